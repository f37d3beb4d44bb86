/* Laying the accumulators out, and combining them when the effect phase ends. */
#include "scene/effects/accumulator.h"

#include "scene/core/fixed_point.h"
#include "scene/storage/layout.h"

#include <string.h>

/* Spans start on cache lines, so that most entries lie within one. */
enum { LINE_WORDS = 8 };

static size_t count_pages(const flow_scene *scene) {
    return scene->accumulators->size / FLOW_ACCUMULATOR_PAGE + 1;
}

/* The size changes only between updates, so an accumulator that grows is empty. Its marks come
 * first. */
bool flow_accumulator_reserve(flow_scene *scene, flow_worker *worker) {
    size_t size = scene->accumulators->size;
    if (worker->accumulator && size <= worker->accumulator_room) return true;
    size_t room = size + size / 4, marks = room / FLOW_ACCUMULATOR_PAGE / sizeof(uint64_t) + 1;
    if (!flow_reserve(&scene->def.allocator, &worker->accumulator_block, marks + LINE_WORDS + room))
        return false;
    uint64_t *block = worker->accumulator_block.items;
    memset(block, 0, (marks + LINE_WORDS + room) * sizeof *block);
    worker->marks = (bool *)block;
    worker->accumulator = block + marks + -(uintptr_t)(block + marks) / sizeof *block % LINE_WORDS;
    worker->accumulator_room = room;
    return true;
}

bool flow_effects_open(flow_scene *scene) {
    size_t prefabs = scene->tables.count, count = scene->effects.count * prefabs, size = 0;
    if (!flow_reserve(&scene->def.allocator, &scene->accumulators->spans, count + 1)) return false;
    memset(scene->accumulators->spans.items, 0, count * sizeof *scene->accumulators->spans.items);
    for (size_t prefab = 1; prefab < prefabs; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->effect_count; i++) {
            flow_effect effect = table->effects[i].effect;
            uint32_t words = flow_entry_words(&scene->effects.items[effect]);
            scene->accumulators->spans.items[effect * prefabs + prefab] =
                (flow_accumulator_span){size, words};
            size += ((size_t)table->count * words + LINE_WORDS - 1) / LINE_WORDS * LINE_WORDS;
        }
    }
    scene->accumulators->size = size;
    return flow_accumulator_reserve(scene, &scene->threads->serial);
}

void flow_effects_discard(flow_scene *scene, uint64_t effects) {
    for (flow_worker *worker = scene->threads->workers;
         worker < scene->threads->workers + scene->def.threads; worker++) {
        for (flow_effect effect = 1; effect < scene->effects.count; effect++) {
            if (!(worker->affected & effects & flow_effect_bit(effect))) continue;
            for (size_t prefab = 1; prefab < scene->tables.count; prefab++) {
                flow_accumulator_span span = flow_spans_of(scene, effect)[prefab];
                memset(worker->accumulator + span.start, 0,
                       scene->tables.items[prefab]->count * span.words * sizeof(uint64_t));
            }
        }
        worker->affected &= ~effects;
    }
}

/* ---- Combining ------------------------------------------------------------------------------- */

/* One pass over the tables' entries for some effects, which moves all accumulators into one. */
typedef struct merge {
    const flow_scene *scene;
    uint64_t effects;
    bool publishes; /* and then that one into the tables; else it is the serial accumulator */
    uint32_t worker_count;
    const flow_worker *workers[1 + FLOW_MAX_THREADS];
} merge;

static inline flow_value combined(const flow_effect_def *def, const uint64_t *entry,
                                  uint32_t component) {
    uint64_t word = entry[1 + component];
    switch (def->combine) {
    case FLOW_COMBINE_SUM:
        return def->type == FLOW_INT ? flow_word_W(word) : flow_word_N(flow_from_fixed(word));
    case FLOW_COMBINE_AVERAGE:
        return flow_word_N(flow_from_fixed(word) / (double)(int64_t)entry[0]);
    case FLOW_COMBINE_MIN:
    case FLOW_COMBINE_MAX: {
        double value = flow_from_rank(word, def->combine);
        return def->type == FLOW_INT ? flow_word_I(flow_to_int(value)) : flow_word_N(value);
    }
    default: return flow_word_W(word);
    }
}

/* Inlined for each common kind of effect, which is then a constant. */
FLOW_INLINED void publish_as(flow_type type, flow_combine combine, const flow_table *table,
                             uint32_t column, const uint64_t *entry, size_t first, size_t end) {
    const flow_effect_def def = {.type = type, .combine = combine};
    size_t words = flow_type_words(type), stride = flow_entry_words(&def);
    uint32_t size = flow_cell_size(type);
    int32_t *counts = flow_column_cells(table, column + (uint32_t)words);
    char *cells[FLOW_MAX_VALUE_WORDS] = {0};
    uint64_t otherwise[FLOW_MAX_VALUE_WORDS] = {0};
    for (size_t i = 0; i < words; i++) {
        cells[i] = flow_column_cells(table, column + (uint32_t)i);
        otherwise[i] = table->columns[column + i].initial.bits;
    }
    for (size_t row = first; row < end; row++, entry += stride) {
        uint64_t count = entry[0], given = -(uint64_t)(count != 0); /* a branch would be a guess */
        for (uint32_t i = 0; i < words; i++) {
            uint64_t bits = otherwise[i] ^ ((combined(&def, entry, i).bits ^ otherwise[i]) & given);
            flow_cell_write(cells[i] + row * size, size, flow_word_W(bits));
        }
        counts[row] = (int32_t)(uint32_t)count;
    }
}

/* `entries` are those of rows [first, end), which are at most FLOW_PIECE_ROWS. */
static void publish(const flow_effect_def *def, const flow_table *table, uint32_t column,
                    const uint64_t *entries, uint32_t first, uint32_t end) {
    static const uint64_t empty[FLOW_MOST_ENTRY_WORDS * FLOW_PIECE_ROWS];
    if (!entries) entries = empty;
    if (def->type == FLOW_VEC3 && def->combine == FLOW_COMBINE_SUM)
        publish_as(FLOW_VEC3, FLOW_COMBINE_SUM, table, column, entries, first, end);
    else if (def->type == FLOW_NUMBER && def->combine == FLOW_COMBINE_SUM)
        publish_as(FLOW_NUMBER, FLOW_COMBINE_SUM, table, column, entries, first, end);
    else if (def->type == FLOW_NUMBER)
        publish_as(FLOW_NUMBER, def->combine, table, column, entries, first, end);
    else if (def->type == FLOW_INT)
        publish_as(FLOW_INT, def->combine, table, column, entries, first, end);
    else
        publish_as(def->type, def->combine, table, column, entries, first, end);
}

static void absorb_all(const flow_effect_def *effect, uint64_t *restrict entries,
                       const uint64_t *restrict more, size_t size) {
    const flow_effect_def def = *effect;
    if (def.combine == FLOW_COMBINE_SUM || def.combine == FLOW_COMBINE_AVERAGE)
        for (size_t i = 0; i < size; i++) entries[i] += more[i];
    else
        for (size_t i = 0; i < size; i += flow_entry_words(&def))
            flow_absorb(&def, entries + i, more + i);
}

static void merge_effect(const merge *m, const flow_table *table, flow_received received,
                         uint32_t first, uint32_t end) {
    const flow_effect_def *def = &m->scene->effects.items[received.effect];
    size_t words = flow_entry_words(def), size = (end - first) * words;
    uint64_t *entries = NULL;
    for (uint32_t i = 0; i < m->worker_count; i++) {
        if (!(m->workers[i]->affected & flow_effect_bit(received.effect))) continue;
        size_t start =
            flow_spans_of(m->scene, received.effect)[table->prefab].start + first * words;
        size_t page = start / FLOW_ACCUMULATOR_PAGE,
               pages = (start + size - 1) / FLOW_ACCUMULATOR_PAGE - page + 1;
        /* The serial accumulator, which is the first, also takes in the others' without a mark. */
        if (i && !memchr(m->workers[i]->marks + page, true, pages)) continue;
        uint64_t *more = m->workers[i]->accumulator + start;
        if (!entries) {
            entries = more;
            continue;
        }
        absorb_all(def, entries, more, size);
        memset(more, 0, size * sizeof *more);
    }
    if (!m->publishes) return;
    publish(def, table, received.column, entries, first, end);
    if (entries) memset(entries, 0, size * sizeof *entries);
}

/* Takes one of `parts` of every table, so that a thread mostly gets the rows that it has run. */
static void merge_part(void *work, uint32_t part, uint32_t parts) {
    const merge *m = work;
    for (uint32_t prefab = 1; prefab < m->scene->tables.count; prefab++) {
        const flow_table *table = m->scene->tables.items[prefab];
        flow_run rows = flow_part_of(table->effect_count ? table->count : 0, part, parts);
        for (uint32_t first = rows.first, end; first < rows.end; first = end) {
            end = rows.end - first > FLOW_PIECE_ROWS ? first + FLOW_PIECE_ROWS : rows.end;
            for (uint32_t i = 0; i < table->effect_count; i++)
                if (m->effects & flow_effect_bit(table->effects[i].effect))
                    merge_effect(m, table, table->effects[i], first, end);
        }
    }
}

static void merge_accumulators(flow_scene *scene, uint64_t effects, bool publishes) {
    merge m = {scene, effects, publishes, 1, {&scene->threads->serial}};
    uint64_t shared = 0;
    for (uint32_t i = 0; scene->threads->workers && i < scene->def.threads; i++) {
        m.workers[m.worker_count++] = &scene->threads->workers[i];
        shared |= scene->threads->workers[i].affected & effects;
    }
    if (!publishes) scene->threads->serial.affected |= m.effects = shared;
    if (shared)
        flow_threads_divide(scene, scene->def.threads, merge_part, &m);
    else if (publishes)
        merge_part(&m, 0, 1);
    for (uint32_t i = 0; shared && i < scene->def.threads; i++)
        scene->threads->workers[i].affected &= ~effects;
}

void flow_effects_collect(flow_scene *scene, uint64_t effects) {
    merge_accumulators(scene, effects, false);
}

void flow_effects_close(flow_scene *scene) {
    merge_accumulators(scene, UINT64_MAX, true);
    scene->threads->serial.affected = 0;
    for (uint32_t i = 0; scene->threads->workers && i < scene->def.threads; i++)
        if (scene->threads->workers[i].accumulator_room >= scene->accumulators->size &&
            scene->threads->workers[i].marks)
            memset(scene->threads->workers[i].marks, 0, count_pages(scene));
}

bool flow_accumulators_new(flow_scene *scene) {
    scene->accumulators = flow_allocate(&scene->def.allocator, 1, sizeof *scene->accumulators);
    return scene->accumulators;
}

void flow_accumulators_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_accumulators *accumulators = scene->accumulators;
    if (!accumulators) return;
    flow_array_free(allocator, &accumulators->spans);
    flow_release(allocator, accumulators, 1, sizeof *accumulators);
}
