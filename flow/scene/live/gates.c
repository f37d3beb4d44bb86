#include "scene/live/gates.h"

#include "base/attributes.h"
#include "scene/storage/layout.h"

#include <string.h>

enum { MOST_OUTS = 31 };

typedef struct gate {
    const char *label;
    size_t stem;    /* the length of the label before ".used" */
    uint32_t count; /* 0 in a save of format 1, which knows outs by their order */
    const char *outs[MOST_OUTS];
    size_t sizes[MOST_OUTS];
} gate;

/* False if the label is no gate's. */
static bool read_gate(const char *label, gate *g) {
    const char *at = label && strstr(label, ": state \"") ? strrchr(label, '.') : NULL;
    if (!at || strncmp(at, ".used", 5) != 0) return false;
    *g = (gate){label, (size_t)(at - label), 0, {0}, {0}};
    for (at += 5; (*at == '[' || *at == ',') && g->count < MOST_OUTS; at += g->sizes[g->count++]) {
        g->outs[g->count] = ++at;
        g->sizes[g->count] = strcspn(at, ",]");
    }
    return strcmp(at, g->count ? "]\"" : "\"") == 0;
}

/* The old state of the node that has this label, or FLOW_NONE. */
static uint32_t find_source(const flow_filling *filling, const char *label, gate *old) {
    gate wanted;
    if (!read_gate(label, &wanted)) return FLOW_NONE;
    for (uint32_t i = 0; i < filling->source_names.count; i++) {
        const flow_old_column *source = &filling->sources[i];
        if (source->type == FLOW_INT && strncmp(source->name, label, wanted.stem) == 0 &&
            read_gate(source->name, old) && old->stem == wanted.stem)
            return i;
    }
    return FLOW_NONE;
}

/* Sets the new bit of each old out, or 0. Outs go by their targets. In a list of the same length,
 * one whose targets have changed is known by its place. */
static void match_outs(const gate *old, const gate *edited, uint32_t bits[MOST_OUTS]) {
    uint32_t taken = 0;
    for (uint32_t i = 0; i < MOST_OUTS; i++) {
        bits[i] = 0;
        for (uint32_t k = 0; i < old->count && k < edited->count && !bits[i]; k++)
            if (!(taken >> k & 1) && old->sizes[i] == edited->sizes[k] &&
                memcmp(old->outs[i], edited->outs[k], old->sizes[i]) == 0)
                taken |= bits[i] = 1U << k;
    }
    for (uint32_t i = 0; i < edited->count && (!old->count || old->count == edited->count); i++)
        if (!bits[i] && !(taken >> i & 1)) bits[i] = 1U << i;
}

/* The node's count of outs that have fired, or 0. */
static uint32_t fired_column(const flow_table *table, const gate *g) {
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        const flow_column *column = &table->columns[i];
        if (column->type == FLOW_INT && column->name &&
            strncmp(column->name, g->label, g->stem) == 0 &&
            strcmp(column->name + g->stem, ".fired\"") == 0)
            return i;
    }
    return 0;
}

static void carry(flow_migration *migration, flow_table *table, uint32_t column,
                  const flow_old_column *source, const gate *old, const gate *edited) {
    uint32_t bits[MOST_OUTS], fired = fired_column(table, edited), lost = 0;
    match_outs(old, edited, bits);
    for (uint32_t row = 0; fired && row < table->count; row++) {
        uint32_t used, moved = 0, count = (uint32_t)flow_read_I(flow_cell_load(table, fired, row));
        memcpy(&used, (const char *)source->data[0] + row * sizeof used, sizeof used);
        /* Restored from a save of format 1, a gate that fires in order has only its count. */
        if (!used && count < MOST_OUTS) used = (1U << count) - 1;
        for (uint32_t i = 0; i < MOST_OUTS; i++) {
            moved |= used >> i & 1 ? bits[i] : 0;
            if (!bits[i] && flow_row_entity(table, row)) lost |= used & 1U << i;
        }
        flow_cell_store(table, column, row, flow_word_I((int32_t)moved));
        flow_cell_store(table, fired, row, flow_word_I((flow_I)flow_count_bits(moved)));
    }
    for (uint32_t i = 0; i < MOST_OUTS; i++)
        if (lost >> i & 1)
            flow_note_dropped(migration, "%.*s.outs[%u]\"", (int)old->stem, old->label, i);
}

/* As with all state, a node takes what it `was` unless some state has its present id. */
static void carry_all(flow_migration *migration, const flow_filling *filling, bool renamed) {
    flow_table *table = filling->table;
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        const flow_column *column = &table->columns[i];
        gate old, edited;
        if (filling->filled[i] || column->type != FLOW_INT || !read_gate(column->name, &edited) ||
            !edited.count)
            continue;
        uint32_t source = find_source(filling, column->name, &old);
        if (renamed)
            source = source == FLOW_NONE ? find_source(filling, column->was, &old) : FLOW_NONE;
        if (source == FLOW_NONE || filling->kept[source]) continue;
        filling->kept[source] = true;
        carry(migration, table, i, &filling->sources[source], &old, &edited);
    }
}

void flow_carry_gates(flow_migration *migration, const flow_filling *filling) {
    carry_all(migration, filling, true);
    carry_all(migration, filling, false);
}
