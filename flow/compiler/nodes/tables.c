/* Nodes that read tables. Reading never fails by itself, so a column that nothing uses costs
 * nothing; a test of the row comes first, and that fails. */
#include "blob/keys.h"
#include "compiler/graph/data.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/nodes/catalog.h"

enum { FEW_ROWS = 8 }; /* whose keys are compared in place, with no search */

/* The key's inputs follow `row`, if there is one. */
static bool has_key(const flow_node *node) { return node->args < node->inputs.count; }

static void shape_key(flow_model *model, flow_node *node) {
    const flow_data *data = node->declaration->data;
    const flow_item *key = flow_setting(node, "key");
    struct flow_parameter columns[FLOW_MAX_KEYS];
    if (!data->key_count)
        flow_node_fault(model, node, key, "table \"%s\" has no \"key\"", node->subject);
    for (uint32_t i = 0; i < data->key_count; i++) {
        columns[i] = data->columns.items[data->key_columns[i]];
        flow_add_key(model, node, &columns[i], flow_item_find(key, columns[i].name));
    }
    if (data->key_count)
        flow_expect_named(model, node, "key", &(flow_signature){columns, data->key_count}, NULL);
}

FLOW_SHAPE(shape_row_of) {
    if (flow_setting_declared(model, node, "table", FLOW_TABLES)) shape_key(model, node);
}

FLOW_SHAPE(shape_lookup) {
    node->args = 1;
    if (!flow_setting_declared(model, node, "table", FLOW_TABLES)) return;
    if (!flow_item_find(node->item, "key") == !node->inputs.items[0].item)
        flow_node_fault(model, node, NULL, "give either \"row\" or \"key\"");
    else if (flow_setting(node, "key"))
        shape_key(model, node);
    flow_add_outputs(model, node, &node->declaration->data->columns);
}

/* The row that literals alone choose, 0 if they choose none, or FLOW_NONE. */
static uint32_t literal_row(const flow_model *model, const flow_node *node) {
    const flow_data *data = node->declaration->data;
    uint32_t first = has_key(node) ? node->args : 0;
    flow_value words[FLOW_MAX_KEYS] = {{0}};
    for (uint32_t i = first; i < node->inputs.count; i++) {
        const flow_input *input = &node->inputs.items[i];
        if (flow_input_type(node, i) != input->type ||
            input->source.node->row != model->catalog->literal)
            return FLOW_NONE;
        words[i - first] = input->source.node->value[0];
    }
    if (has_key(node)) return flow_row_by_key(data, words);
    return words[0].bits <= data->rows ? (uint32_t)words[0].bits : 0;
}

/* What a message says before the row or the key. */
static const char *lack_of(flow_work *work, const flow_node *node) {
    const flow_declaration *table = node->declaration;
    bool members = flow_is_enum(table);
    uint32_t rows = table->data->rows;
    if (has_key(node))
        return flow_format(work, members ? "enum \"%s\" has no" : "table \"%s\" has no row with",
                           table->name);
    return flow_format(work, "%s \"%s\" has %u %s%s, and no", members ? "enum" : "table",
                       table->name, rows, members ? "member" : "row", rows == 1 ? "" : "s");
}

/* In `waves[x]`, an int is a row unless the key is one int. */
static void settle_index(flow_model *model, flow_node *node) {
    flow_input *row = node->inputs.items, *last = row + node->inputs.count - 1;
    flow_type type = flow_source_type(last->source);
    if (node->inputs.count == 2 && type == FLOW_INT && last->type != FLOW_INT) {
        row->source = last->source;
        node->inputs.count = 1;
    } else if (last == row && type == FLOW_NAME) {
        flow_node_fault(model, node, NULL,
                        "table \"%s\" is read by a row's number, unless its \"key\" is one column",
                        node->declaration->name);
        node->faulty = true;
    } else if (node->inputs.count == 2 && type == FLOW_NUMBER && last->type != FLOW_INT) {
        flow_node_fault(model, node, NULL,
                        "a row of \"%s\" is chosen by an int, not a number: use to_int",
                        node->declaration->name);
        node->faulty = true;
    }
}

FLOW_SHAPE(check_lookup) {
    node->faulty |= !node->declaration || node->declaration->data->faulty;
    if (!node->faulty && !node->item) settle_index(model, node);
    /* What stands between the brackets may be a row or a key, so its type is no further fault. */
    for (uint32_t i = 0; node->faulty && !node->item && i < node->inputs.count; i++)
        if (node->inputs.items[i].source.node)
            node->inputs.items[i].type = flow_source_type(node->inputs.items[i].source);
    if (node->faulty || literal_row(model, node)) return;
    const char *wanted = "";
    for (uint32_t i = has_key(node); i < node->inputs.count; i++) {
        const flow_input *input = &node->inputs.items[i];
        const flow_node *literal = input->source.node;
        /* A misspelt member gets a better message. */
        if (input->enumeration && !flow_row_by_key(input->enumeration->data, literal->value))
            return;
        const char *value =
            input->type == FLOW_INT
                ? flow_format(&model->work, "%d", (int)flow_read_I(literal->value[0]))
            : input->type == FLOW_NAME
                ? flow_concat(&model->work, "'", literal->subject ? literal->subject : "", "'")
            : literal->value[0].bits ? "true"
                                     : "false";
        wanted = flow_format(&model->work, "%s%s %s %s", wanted, *wanted ? " and" : "", input->name,
                             value);
    }
    flow_node_fault(model, node, NULL, "%s%s", lack_of(&model->work, node), wanted);
}

static uint32_t write_column(flow_compiler *c, const char *name, const flow_signature *pins,
                             flow_blob_column column, const flow_value *words, size_t count) {
    column.name = flow_string_of(c, name);
    column.pins = flow_write_pins(c, pins);
    column.first = c->tables.cells.count;
    for (size_t i = 0; i < count; i++) flow_work_push(c->work, &c->tables.cells, words[i]);
    flow_work_push(c->work, &c->tables.columns, column);
    return c->tables.columns.count;
}

/* Returns how far the keys lie from their first places in all, or UINT64_MAX if one is too far. */
static uint64_t place_keys(const flow_data *data, const flow_blob_column *key,
                           flow_value *entries) {
    size_t stride = data->key_count + 1;
    uint64_t distance = 0;
    memset(entries, 0, key->rows * stride * sizeof *entries);
    for (size_t i = 0; i < data->rows; i++) {
        const flow_value *entry = data->keys + i * stride;
        uint32_t place = flow_first_place(key, entry, data->key_count), probes = 1;
        for (; entries[place * stride + data->key_count].bits; distance++) {
            if (probes++ == FLOW_MOST_PROBES) return UINT64_MAX;
            place = flow_next_place(key, place);
        }
        memcpy(entries + place * stride, entry, stride * sizeof *entry);
    }
    return distance;
}

static uint32_t key_column(flow_compiler *c, const flow_node *node) {
    enum {
        SMALL = 64,      /* rows, which get more room */
        EFFORT = 8192,   /* keys that are placed in search of a better seed */
        MOST_FAILED = 32 /* seeds */
    };
    flow_data *data = node->declaration->data;
    if (data->key_written) return data->key_written - 1;
    flow_blob_column tried = {.rows = data->rows * (data->rows <= SMALL ? 4 : 2), .is_key = true},
                     best = tried;
    size_t count = (size_t)tried.rows * (data->key_count + 1);
    flow_value *entries = flow_borrow(c->work, flow_value, count);
    for (uint64_t least = UINT64_MAX;
         least == UINT64_MAX || (least && (uint64_t)tried.seed * data->rows < EFFORT);
         tried.seed++) {
        if (tried.seed == MOST_FAILED && least == UINT64_MAX)
            flow_work_limit(c->work, node->scope->file->path, node->line,
                            "too many keys of table \"%s\" have the same hash",
                            node->declaration->name);
        uint64_t distance = place_keys(data, &tried, entries);
        if (distance >= least) continue;
        least = distance;
        best = tried;
    }
    place_keys(data, &best, entries);
    flow_signature pins = flow_inputs_signature(c, node, node->args);
    data->key_written = write_column(c, node->declaration->name, &pins, best, entries, count);
    return data->key_written - 1;
}

static flow_ref find_row(flow_compiler *c, const flow_node *node, const flow_typed_ref *in) {
    const flow_data *data = node->declaration->data;
    uint32_t known = literal_row(c->model, node);
    if (known != FLOW_NONE) return flow_int(c, (int32_t)known);
    if (!has_key(node)) return in[0].at[0];
    if (data->rows > FEW_ROWS) {
        uint32_t column = key_column(c, node);
        flow_put_args(c, node, in);
        flow_serve(c, FLOW_SERVICE_ROW, column);
        return flow_result(c, FLOW_INT).at[0];
    }
    flow_ref row = flow_int(c, 0);
    for (uint32_t place = 0; place < data->rows; place++) {
        flow_ref differs = flow_bool(c, false);
        for (uint32_t i = 0; i < data->key_count; i++) {
            flow_typed_ref given = in[node->args + i],
                           own = flow_emit_literal(c, given.type,
                                                   &data->cells[data->key_columns[i]][place]);
            differs = FLOW_DO(OR_B, differs, flow_emit_unequal(c, given, own));
        }
        row = FLOW_DO(SELECT_I, differs, row, flow_int(c, (int32_t)place + 1));
    }
    return row;
}

static flow_typed_ref read_cell(flow_compiler *c, const flow_declaration *table, uint32_t index,
                                flow_ref row) {
    static const flow_value zero[FLOW_MAX_VALUE_WORDS];
    flow_data *data = table->data;
    struct flow_parameter *column = &data->columns.items[index];
    size_t words = flow_type_words(column->type);
    if (!data->rows) return flow_emit_literal(c, column->type, zero);
    if (flow_is_constant(row)) {
        uint32_t place = (uint32_t)flow_constant_value(&c->context, row).bits - 1;
        return flow_emit_literal(c, column->type,
                                 place < data->rows ? data->cells[index] + place * words : zero);
    }
    if (!data->written[index])
        data->written[index] = write_column(
            c, flow_concat(c->work, table->name, ".", column->name), &(flow_signature){column, 1},
            (flow_blob_column){.rows = data->rows}, data->cells[index], data->rows * words);
    flow_put(c, row);
    flow_serve(c, FLOW_SERVICE_CELL, data->written[index] - 1);
    return flow_result(c, column->type);
}

static void fail_without(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                         flow_ref row) {
    flow_ref last = flow_int(c, (int32_t)node->declaration->data->rows),
             lacks = FLOW_DO(LE_I, row, flow_int(c, 0));
    if (!has_key(node)) lacks = FLOW_DO(OR_B, lacks, FLOW_DO(LT_I, last, row));
    if (!node->record) {
        flow_signature pins = flow_inputs_signature(c, node, 0);
        flow_blob_site site = flow_site_of(c, node, NULL, &pins);
        site.subject = flow_string_of(c, lack_of(c->work, node));
        flow_work_push(c->work, &c->tables.sites, site);
        node->record = c->tables.sites.count;
    }
    flow_if(c, FLOW_DO(AND_B, lacks, flow_is_needed(c)));
    for (uint32_t i = has_key(node); i < node->inputs.count; i++) flow_put_term(c, in[i]);
    flow_serve(c, FLOW_SERVICE_FAIL, node->record - 1);
    flow_end(c);
}

FLOW_EVALUATE(lookup) {
    const flow_declaration *table = node->declaration;
    flow_ref row = find_row(c, node, in);
    if (literal_row(c->model, node) - 1 >= table->data->rows) fail_without(c, node, in, row);
    for (uint32_t i = 0; i < node->outputs.count; i++)
        out[i] =
            read_cell(c, table, flow_column_named(table->data, node->outputs.items[i].name), row);
}

FLOW_EVALUATE(row_of) { *out = flow_scalar(FLOW_INT, find_row(c, node, in)); }

static const flow_node_def rows[] = {
    {.name = "lookup",
     .about = "One row of a table, with an output for each column: the `row` with that number, "
              "from 1, or the one with that `key`, which maps the key's columns to inputs. It "
              "fails if there is none. In an expression it is written `waves[2].count`.",
     .flags = FLOW_ROW_QUERY,
     .settings = {FLOW_NAMED("table"), {"key", FLOW_SETTING_INPUTS, false, NULL}},
     .inputs = {FLOW_PIN_OPTIONAL("row", FLOW_INT)},
     .shape = shape_lookup,
     .check = check_lookup,
     .evaluate = lookup},
    {.name = "row_of",
     .about = "The number of the table's row with that `key`, or 0 if there is none. In an "
              "expression it is written `row_of(towers, 'arrow')`.",
     .flags = FLOW_ROW_QUERY,
     .settings = {FLOW_NAMED("table"), {"key", FLOW_SETTING_INPUTS, true, NULL}},
     .outputs = {FLOW_PIN("value", FLOW_INT)},
     .shape = shape_row_of,
     .evaluate = row_of},
};
FLOW_GROUP(flow_table_nodes, "Tables", rows);
