#include "compiler/graph/data.h"

#include "abi/types.h"
#include "base/hash.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"

#include <string.h>

typedef struct reading {
    flow_model *model;
    const char *what;
    flow_declaration *made;
} reading;

#define FAULT(r, item, format, ...)                                                                \
    flow_item_fault((r)->model, (r)->made->file, item, "%s" format, (r)->what, __VA_ARGS__)

static const char *about(const reading *r, const char *part) {
    return flow_concat(&r->model->work, r->what, ": ", part);
}

static bool expect(const reading *r, const flow_item *item, flow_form form, const char *part) {
    return item->form == form || flow_expect(r->model, r->made->file, item, form, about(r, part));
}

flow_declaration *flow_data_find(const flow_model *model, const char *name) {
    flow_declaration *found = NULL;
    for (flow_section section = FLOW_ENUMS; !found && section <= FLOW_TABLES; section++)
        found = flow_declaration_find(model, section, name);
    return found;
}

uint32_t flow_column_named(const flow_data *data, const char *name) {
    for (uint32_t i = 0; i < data->columns.count; i++)
        if (!strcmp(data->columns.items[i].name, name)) return i;
    return FLOW_NONE;
}

const char *flow_member_fault(flow_model *model, const flow_declaration *enumeration,
                              const char *name) {
    const flow_data *data = enumeration->data;
    if (!data->rows || flow_row_by_key(data, &(flow_value){.name = flow_name_hash(name)}))
        return NULL;
    flow_guess guess = {.given = name};
    for (uint32_t i = 0; i < data->rows; i++)
        flow_guess_offer(&guess, enumeration->item->items[i].text);
    return flow_format(&model->work, "enum \"%s\" has no member \"%s\"%s", enumeration->name, name,
                       flow_guess_hint(&model->work, &guess));
}

static bool make_rows(const reading *r, const flow_item *rows) {
    flow_data *data = r->made->data;
    if (rows->count > FLOW_MAX_ROWS || rows->count * data->columns.count > FLOW_MAX_CELLS) {
        FAULT(r, rows, " is past the limit of %d rows or %d cells", FLOW_MAX_ROWS, FLOW_MAX_CELLS);
        return false;
    }
    data->rows = rows->count;
    for (uint32_t i = 0; i < data->columns.count; i++)
        data->cells[i] =
            flow_take(&r->model->work, flow_value,
                      (size_t)data->rows * flow_type_words(data->columns.items[i].type));
    data->keys = flow_take(&r->model->work, flow_value,
                           data->key_count ? (size_t)data->rows * (data->key_count + 1) : 0);
    return true;
}

/* Returns an earlier row that has the same key, or 0. */
static uint32_t index_row(const reading *r, uint32_t place) {
    flow_data *data = r->made->data;
    if (!data->key_count) return 0;
    flow_value *key = data->keys + (size_t)place * (data->key_count + 1);
    for (uint32_t i = 0; i < data->key_count; i++)
        key[i] = data->cells[data->key_columns[i]][place];
    key[data->key_count].bits = place + 1;
    uint32_t earlier = flow_row_by_key(data, key);
    if (!earlier)
        flow_lookup_put(&r->model->work, &data->rows_by_key, key, data->key_count * sizeof *key,
                        place + 1);
    return earlier;
}

/* A faulty enum is left with no rows, and then takes any name without more faults. */
static void read_enum(const reading *r) {
    const flow_item *members = r->made->item;
    flow_data *data = r->made->data;
    struct flow_parameter *column = flow_take(&r->model->work, struct flow_parameter, 1);
    *column = (struct flow_parameter){.name = "member", .type = FLOW_NAME};
    data->columns = (flow_signature){column, 1};
    data->key_count = 1;
    r->made->type = FLOW_NAME;
    if (!flow_expect(r->model, r->made->file, members, FLOW_FORM_LIST, r->what)) return;
    if (!members->count) FAULT(r, members, " %s", "needs at least one member");
    for (uint32_t i = 0; i < members->count; i++)
        if (!expect(r, &members->items[i], FLOW_FORM_TEXT, "each member")) return;
    if (!make_rows(r, members)) return;
    for (uint32_t i = 0; i < members->count; i++) {
        const flow_item *member = &members->items[i];
        data->cells[0][i].name = flow_name_use(r->model, member->text);
        if (!*member->text) FAULT(r, member, ": %s", "a member's name cannot be empty");
        if (index_row(r, i)) FAULT(r, member, ": \"%s\" stands twice", member->text);
    }
}

static void read_constant(const reading *r) {
    static const char *const keys[] = {"type", "of", "value", "note", NULL};
    flow_declaration *made = r->made;
    const flow_item *value = flow_constant_item(made);
    if (made->item->form == FLOW_FORM_OBJECT)
        flow_expect_keys(r->model, made->file, made->item, keys, r->what);
    if (!value) {
        FAULT(r, made->item, ": %s", "\"value\" is missing");
        return;
    }
    if (flow_item_find(made->item, "type")) {
        made->type = flow_type_read(r->model, made->file, made->item, r->what, &made->enumeration);
        if (!made->type) return;
    } else {
        made->type = flow_literal_read(r->model, value, made->value);
        if (made->type == FLOW_INT && value->decimal) made->type = FLOW_NUMBER;
    }
    const char *fault =
        flow_literal_as(r->model, value, made->type, made->enumeration, made->value);
    if (fault) FAULT(r, value, " %s", fault);
}

const char *flow_column_fault(flow_model *model, const flow_declaration *table, const char *name) {
    const flow_signature *columns = &table->data->columns;
    flow_guess guess = {.given = name};
    for (uint32_t i = 0; i < columns->count; i++) flow_guess_offer(&guess, columns->items[i].name);
    return flow_format(&model->work, "\"%s\" has no column \"%s\"%s", table->name, name,
                       flow_guess_hint(&model->work, &guess));
}

static void read_key(const reading *r, const flow_item *key) {
    flow_data *data = r->made->data;
    bool list = key->form == FLOW_FORM_LIST;
    if (list && key->count > FLOW_MAX_KEYS) {
        FAULT(r, key, ": \"key\" is past the limit of %d columns", FLOW_MAX_KEYS);
        return;
    }
    for (uint32_t i = 0; i < (list ? key->count : 1); i++) {
        const flow_item *name = list ? &key->items[i] : key;
        if (!expect(r, name, FLOW_FORM_TEXT, "a column in \"key\"")) continue;
        uint32_t column = flow_column_named(data, name->text);
        flow_type type = column == FLOW_NONE ? 0 : data->columns.items[column].type;
        bool repeated = false;
        for (uint32_t j = 0; j < data->key_count; j++) repeated |= data->key_columns[j] == column;
        if (!type)
            FAULT(r, name, ": \"key\": %s", flow_column_fault(r->model, r->made, name->text));
        else if (type != FLOW_NAME && type != FLOW_INT && type != FLOW_BOOL)
            FAULT(r, name, ": a key is an enum, a name, an int or a bool, but \"%s\" is %s",
                  name->text, flow_type_phrase(type));
        else if (repeated)
            FAULT(r, name, ": \"key\": \"%s\" stands twice", name->text);
        else
            data->key_columns[data->key_count++] = column;
    }
}

static bool read_cell(const reading *r, const flow_item *row, uint32_t place, uint32_t index) {
    flow_data *data = r->made->data;
    const struct flow_parameter *column = &data->columns.items[index];
    const flow_item *cell = row->form == FLOW_FORM_OBJECT ? flow_item_find(row, column->name)
                            : index < row->count          ? &row->items[index]
                                                          : NULL;
    if (!cell) cell = column->fallback;
    flow_value value[FLOW_MAX_VALUE_WORDS] = {{0}};
    const char *fault =
        cell ? flow_literal_as(r->model, cell, column->type, column->enumeration, value)
             : "is missing, and its column has no \"default\"";
    if (fault) FAULT(r, cell ? cell : row, ": row %u: \"%s\" %s", place + 1, column->name, fault);
    size_t words = flow_type_words(column->type);
    memcpy(data->cells[index] + place * words, value, words * sizeof *value);
    return !fault;
}

static void read_row(const reading *r, const flow_item *row, uint32_t place) {
    const flow_data *data = r->made->data;
    if (row->form < FLOW_FORM_LIST) {
        FAULT(r, row, ": row %u must be a list or an object, not %s", place + 1,
              flow_form_text(row->form));
        return;
    }
    if (row->form == FLOW_FORM_LIST && row->count > data->columns.count)
        FAULT(r, row, ": row %u has %u values, but there are %u columns", place + 1, row->count,
              data->columns.count);
    for (uint32_t i = 0; row->form == FLOW_FORM_OBJECT && i < row->count; i++)
        if (flow_column_named(data, row->items[i].key) == FLOW_NONE)
            FAULT(r, &row->items[i], ": row %u: %s", place + 1,
                  flow_column_fault(r->model, r->made, row->items[i].key));
    bool whole = true;
    for (uint32_t i = 0; i < data->columns.count; i++) whole &= read_cell(r, row, place, i);
    uint32_t earlier = whole ? index_row(r, place) : 0;
    if (earlier) FAULT(r, row, ": row %u has the same key as row %u", place + 1, earlier);
}

static const flow_item *required_list(const reading *r, const char *key) {
    const flow_item *list = flow_item_find(r->made->item, key);
    if (!list) FAULT(r, r->made->item, ": \"%s\" is missing", key);
    return list && expect(r, list, FLOW_FORM_LIST, flow_format(&r->model->work, "\"%s\"", key))
               ? list
               : NULL;
}

static void read_table(const reading *r) {
    static const char *const keys[] = {"columns", "key", "rows", "note", NULL};
    const flow_declaration *made = r->made;
    flow_expect_keys(r->model, made->file, made->item, keys, r->what);
    made->data->faulty = true;
    if (made->item->form != FLOW_FORM_OBJECT) return;
    uint32_t faults = r->model->work.log->faults;
    const flow_item *columns = required_list(r, "columns"), *rows = required_list(r, "rows"),
                    *key = flow_item_find(made->item, "key");
    made->data->columns = flow_values_read(r->model, made->file, columns, r->what);
    if (columns && !columns->count) FAULT(r, columns, " %s", "needs at least one column");
    for (uint32_t i = 0; i < made->data->columns.count; i++)
        if (flow_is_counted(made->data->columns.items[i].type))
            FAULT(
                r, columns,
                ": column \"%s\" cannot hold a list or text; a name serves wherever text is wanted",
                made->data->columns.items[i].name);
    if (!rows || r->model->work.log->faults > faults) return;
    if (key) read_key(r, key);
    if (r->model->work.log->faults > faults || !make_rows(r, rows)) return;
    for (uint32_t i = 0; i < rows->count; i++) read_row(r, &rows->items[i], i);
    made->data->faulty = r->model->work.log->faults > faults;
}

static void check_name(const reading *r, flow_section section) {
    static const char *const words[] = {"self", "nil", "true", "false",  "pi",
                                        "and",  "or",  "not",  "effects"};
    const flow_declaration *made = r->made, *known = flow_data_find(r->model, made->name);
    for (size_t i = 0; i < FLOW_COUNT_OF(words); i++)
        if (!strcmp(made->name, words[i]))
            FAULT(r, made->item, ": %s", "expressions already have this name");
    for (flow_type type = FLOW_BOOL; section == FLOW_ENUMS && flow_is_type(type); type++)
        if (!strcmp(made->name, flow_type_text(type)))
            FAULT(r, made->item, ": %s", "a built-in type has this name");
    if (known && known != flow_declaration_find(r->model, section, made->name))
        FAULT(r, made->item, " has the same name as the %s at %s:%u",
              flow_is_enum(known) ? "enum" : "constant or table", known->file->path,
              known->item->line);
}

bool flow_data_agree(const flow_declaration *a, const flow_declaration *b) {
    const flow_data *x = a->data, *y = b->data;
    if (!x)
        return a->type == b->type && a->enumeration == b->enumeration &&
               !memcmp(&a->value->bits, &b->value->bits, sizeof a->value);
    bool same = x->rows == y->rows && x->columns.count == y->columns.count &&
                x->key_count == y->key_count &&
                !memcmp(x->key_columns, y->key_columns, sizeof x->key_columns);
    for (uint32_t i = 0; same && i < x->columns.count; i++) {
        const struct flow_parameter *first = &x->columns.items[i], *second = &y->columns.items[i];
        size_t size = (size_t)x->rows * flow_type_words(first->type) * sizeof(flow_value);
        same = first->type == second->type && !strcmp(first->name, second->name) &&
               (flow_is_enum(a) || first->enumeration == second->enumeration) &&
               (!size || !memcmp(&x->cells[i]->bits, &y->cells[i]->bits, size));
    }
    return same;
}

void flow_data_read(flow_model *model, flow_section section, const char *what,
                    flow_declaration *made) {
    reading r = {model, what, made};
    check_name(&r, section);
    if (section != FLOW_CONSTANTS) made->data = flow_take(&model->work, flow_data, 1);
    (section == FLOW_ENUMS ? read_enum : section == FLOW_TABLES ? read_table : read_constant)(&r);
}
