/* Expressions, parsed by precedence climbing straight into query nodes. */
#include "compiler/graph/expression.h"
#include "compiler/graph/data.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/pins.h"
#include "compiler/graph/references.h"
#include "compiler/graph/wires.h"

#include <stdlib.h>
#include <string.h>

typedef struct parser {
    flow_model *model;
    flow_node *node;
    const flow_input *input;
    const flow_item *text;
    const char *at;
    const char *token; /* the last that was taken */
    int depth;
    bool failed; /* only the first fault is reported, and then every loop ends */
} parser;

/* As in Lua: an operator binds on its left and right with these strengths. Longer tokens first. */
static const struct binary {
    const char *token, *row;
    int left, right;
} binaries[] = {
    {"or", "or", 1, 1},          {"and", "and", 2, 2},      {"<<", "shift_left", 7, 7},
    {">>", "shift_right", 7, 7}, {"<=", "at_most", 3, 3},   {">=", "at_least", 3, 3},
    {"<", "less", 3, 3},         {">", "greater", 3, 3},    {"==", "equal", 3, 3},
    {"~=", "not_equal", 3, 3},   {"!=", "not_equal", 3, 3}, {"|", "bit_or", 4, 4},
    {"~", "bit_xor", 5, 5},      {"&", "bit_and", 6, 6},    {"+", "add", 10, 10},
    {"-", "sub", 10, 10},        {"*", "mul", 11, 11},      {"//", "floor_div", 11, 11},
    {"/", "div", 11, 11},        {"..", "concat", 9, 9},    {"%", "mod", 11, 11},
    {"^", "pow", 14, 13},
};
enum { UNARY = 12 };

static flow_wire unknown(const parser *p) { return (flow_wire){p->model->unknown, 0}; }

static flow_wire fail(parser *p, const char *message) {
    if (!p->failed) flow_input_fault(p->model, p->node, p->input, p->token, message);
    p->failed = true;
    return unknown(p);
}

static flow_wire expected(parser *p, const char *what) {
    flow_work *work = &p->model->work;
    size_t length = 0;
    while (p->at[length] && length < 24) length += flow_utf8_length(p->at + length);
    const char *hint = "";
    p->token = p->at;
    if (!strncmp(p->at, "\xE2\x80", 2))
        hint = "; use straight quotes ('), not curly ones, and a plain minus";
    if (!strncmp(p->at, "&&", 2) || !strncmp(p->at, "||", 2) || *p->at == '!')
        hint = "; write and, or, not";
    if (*p->at == '=') hint = "; a comparison is written ==";
    if (!length)
        return fail(p, flow_format(work, "the expression ends where %s should follow", what));
    return fail(p, flow_format(work, "expected %s at \"%.*s\"%s", what, (int)length, p->at, hint));
}

static bool is_letter(const char *at) {
    if (!strncmp(at, "\xE2\x80", 2) || !strncmp(at, "\xC2\xA0", 2)) return false;
    return *at == '_' || *at & 0x80 || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z');
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (is_letter(text + length) || (length && text[length] >= '0' && text[length] <= '9'))
        length += flow_utf8_length(text + length);
    return length;
}

bool flow_is_word(const char *text) {
    static const char *const keywords[] = {"self", "nil", "true", "false", "and", "or", "not"};
    for (size_t i = 0; i < FLOW_COUNT_OF(keywords); i++)
        if (!strcmp(text, keywords[i])) return false;
    return *text && !text[word_length(text)];
}

static bool sees(parser *p, const char *token) {
    p->at += strspn(p->at, " \t\r\n");
    if (*p->at != *token || p->failed) return false;
    size_t length = strlen(token);
    if (strncmp(p->at, token, length) != 0) return false;
    if (*token == '&' || *token == '|' || !strcmp(token, ".")) return p->at[1] != *token;
    return !is_letter(token) || word_length(p->at) == length;
}

static bool takes(parser *p, const char *token) {
    if (!sees(p, token)) return false;
    p->at += strlen(token);
    return true;
}

static const char *take_word(parser *p) {
    p->at += strspn(p->at, " \t\r\n");
    size_t length = word_length(p->at);
    p->token = p->at;
    p->at += length;
    return length ? flow_slice(&p->model->work, p->at - length, length) : NULL;
}

/* The last word that was taken stands for `name`. */
static void refer(parser *p, uint32_t kind, const char *name) {
    flow_refer(p->model, p->node->scope->file, p->text, kind, name, p->token,
               word_length(p->token));
}

static flow_node *part(parser *p, const flow_node_def *row) {
    flow_node *made = flow_part_new(p->model, p->node, p->input->name, row, NULL);
    made->line = p->text->line;
    made->expression = p->text;
    made->offset = (uint32_t)(p->token - p->text->text);
    return made;
}

static flow_wire apply(parser *p, const char *row, const char *spelling, flow_wire a, flow_wire b) {
    flow_node *made = part(p, flow_row_find(p->model, row));
    made->subject = spelling;
    made->inputs.items[0].source = a;
    if (b.node) made->inputs.items[1].source = b;
    return (flow_wire){made, 0};
}

/* For a part that is FLOW_ROW_OPEN_ENDED. */
static flow_node *without_optional_inputs(flow_node *made) {
    while (made->inputs.count &&
           made->row->inputs[made->inputs.count - 1].fallback == FLOW_OPTIONAL)
        made->inputs.count--;
    return made;
}

static void add_operand(parser *p, flow_node *made, flow_wire operand) {
    const char *name = flow_format(&p->model->work, "%u", made->inputs.count + 1);
    flow_add_input(p->model, made, &(flow_pin_row){.name = name}, NULL)->source = operand;
}

/* `a .. b .. c` is one part, so that no text is made on the way. */
static flow_wire concatenate(parser *p, flow_wire left, flow_wire right) {
    const flow_node_def *row = flow_row_find(p->model, "concat");
    flow_node *made = left.node;
    if (made->row != row || !made->owner || made->inputs.count >= FLOW_MAX_PINS) {
        made = without_optional_inputs(part(p, row));
        add_operand(p, made, left);
    }
    add_operand(p, made, right);
    return (flow_wire){made, 0};
}

static flow_wire literal(parser *p, flow_type type, flow_value value) {
    return flow_literal_new(p->model, p->node, p->input->name, type,
                            (flow_value[FLOW_MAX_VALUE_WORDS]){value});
}

/* As in Lua, 5 is an int and 5.0 a number, and so is a whole number too large for an int. */
static flow_wire read_number(parser *p, double number, size_t length) {
    bool whole = strspn(p->at, "0123456789") == length && number <= INT32_MAX;
    if (!strncmp(p->at, "0x", 2) && strspn(p->at + 2, "0123456789abcdefABCDEF")) {
        char *end;
        unsigned long long bits = strtoull(p->at, &end, 16);
        p->at = end;
        if (bits > UINT32_MAX) return fail(p, "a hexadecimal int has at most 32 bits");
        flow_wire made = literal(p, FLOW_INT, (flow_value){.bits = bits});
        made.node->constant = bits <= INT32_MAX;
        if (bits > INT32_MAX) made.node->spelling = FLOW_SPELT_AS_BITS;
        return made;
    }
    p->at += length;
    return whole ? literal(p, FLOW_INT, flow_word_I((int32_t)number))
                 : literal(p, FLOW_NUMBER, flow_word_N(number));
}

static flow_wire read_name(parser *p) {
    const char *start = p->at + 1, *end = strchr(start, *p->at);
    if (!end) return fail(p, "a name's quote is not closed");
    p->at = end + 1;
    const char *text = flow_slice(&p->model->work, start, (size_t)(end - start));
    flow_wire made = literal(p, FLOW_NAME, (flow_value){.name = flow_name_use(p->model, text)});
    made.node->subject = text;
    return made;
}

bool flow_row_is_function(const flow_node_def *row) {
    return row && row->flags & FLOW_ROW_QUERY && !row->settings[0].name;
}

/* A game's own query function comes first, as its node types do. */
static flow_node *new_call(parser *p, const char *name) {
    flow_model *model = p->model;
    flow_declaration *function = flow_declaration_find(model, FLOW_FUNCTIONS, name);
    const flow_node_def *row = flow_row_find(model, name);
    if (function && function->query && function->lists[FLOW_LIST_OUTPUTS].count) {
        const flow_signature *inputs = &function->lists[FLOW_LIST_INPUTS];
        flow_node *call = part(p, flow_row_find(model, "call"));
        call->declaration = function;
        refer(p, FLOW_FUNCTIONS, name);
        for (uint32_t i = 0; i < inputs->count; i++)
            flow_add_input(
                model, call,
                &(flow_pin_row){.name = inputs->items[i].name, .type = inputs->items[i].type}, NULL)
                ->enumeration = inputs->items[i].enumeration;
        flow_add_outputs(model, call, &function->lists[FLOW_LIST_OUTPUTS]);
        return call;
    }
    if (flow_row_is_function(row)) return part(p, row);
    flow_guess guess = {.given = name};
    for (uint32_t i = 0; i < model->rows.count; i++)
        if (flow_row_is_function(model->rows.items[i]))
            flow_guess_offer(&guess, model->rows.items[i]->name);
    if (row || function)
        fail(p, flow_format(&model->work,
                            "\"%s\" cannot be called in an expression: make it a node", name));
    else
        fail(p, flow_format(&model->work, "unknown function \"%s\"%s", name,
                            flow_guess_hint(&model->work, &guess)));
    return NULL;
}

static flow_wire read_binary(parser *p, int strength);

/* NOLINTBEGIN(misc-no-recursion): at most FLOW_MAX_EXPRESSION_DEPTH deep */
static flow_wire read_call(parser *p, const char *name) {
    flow_node *call = new_call(p, name);
    if (!call) return unknown(p);
    bool open_ended = call->row->flags & FLOW_ROW_OPEN_ENDED;
    if (open_ended) without_optional_inputs(call);
    uint32_t count = 0, wanted = call->inputs.count;
    for (bool more = !sees(p, ")"); more; more = takes(p, ",")) {
        flow_wire operand = read_binary(p, 0);
        if (count == wanted && open_ended)
            add_operand(p, call, operand);
        else if (count == wanted && call->row->flags & FLOW_ROW_VARIADIC)
            call = apply(p, name, NULL, (flow_wire){call, 0}, operand).node;
        else if (count++ < wanted)
            call->inputs.items[count - 1].source = operand;
    }
    if (!takes(p, ")")) expected(p, "a comma or )");
    bool missing = false;
    for (uint32_t i = 0; i < wanted; i++) {
        if (call->inputs.items[i].source.node) continue;
        call->inputs.items[i].source = unknown(p);
        missing = true;
    }
    if (!missing && count <= wanted) return (flow_wire){call, 0};
    const char *pins = "";
    for (uint32_t i = 0; i < wanted; i++)
        pins = flow_concat(&p->model->work, pins, i ? ", " : "", call->inputs.items[i].name);
    return fail(p, flow_format(&p->model->work, "%s(%s) takes %u value%s, not %u", name, pins,
                               wanted, wanted == 1 ? "" : "s", count));
}

static flow_wire read_output(parser *p, flow_node *from) {
    refer(p, FLOW_A_NODE, from->item->key);
    const char *name = takes(p, ".") ? take_word(p) : NULL;
    flow_wire source = name ? flow_output_find(from, name) : (flow_wire){0};
    if (source.node) return source;
    p->failed = true;
    return flow_output_missing(p->model, p->node, p->input, from, name);
}

static flow_wire read_declared(parser *p, const char *row, flow_section section,
                               flow_declaration *declaration) {
    if (!declaration) return unknown(p);
    refer(p, section, declaration->item->key);
    flow_node *made = part(p, flow_row_find(p->model, row));
    made->declaration = declaration;
    made->outputs.items[0].type = declaration->type;
    return (flow_wire){made, 0};
}

/* The first few outputs of this name, as in "ai.dt or step.dt". */
static const char *outputs_named(const parser *p, const char *word) {
    const flow_scope *scope = p->node->scope;
    const char *found = NULL;
    for (uint32_t i = 0, count = 0; i < scope->table->count && count < 3; i++) {
        if (&scope->nodes[i] == p->node && p->node->query) continue;
        if (!flow_output_find(&scope->nodes[i], word).node) continue;
        found = flow_format(&p->model->work, "%s%s%s.%s", found ? found : "", count++ ? " or " : "",
                            scope->table->items[i].key, word);
    }
    return found;
}

static flow_wire unknown_word(parser *p, const char *word) {
    static const char *const words[] = {"self", "true", "false", "nil", "pi"};
    flow_model *model = p->model;
    const flow_scope *scope = p->node->scope;
    if (flow_declaration_find(model, FLOW_PROPERTIES, word))
        return fail(p,
                    flow_format(&model->work, "\"%s\" is a property: write self.%s", word, word));
    const char *outputs = outputs_named(p, word);
    if (outputs)
        return fail(
            p, flow_format(&model->work, "\"%s\" is a node's output: write %s", word, outputs));
    const flow_item *tables[] = {flow_item_find(&scope->file->root, "variables"), scope->table};
    flow_guess guess = {.given = word};
    for (size_t i = 0; i < FLOW_COUNT_OF(tables); i++)
        for (uint32_t j = 0;
             tables[i] && tables[i]->form == FLOW_FORM_OBJECT && j < tables[i]->count; j++)
            flow_guess_offer(&guess, tables[i]->items[j].key);
    for (flow_section section = FLOW_ENUMS; section <= FLOW_TABLES; section++)
        for (uint32_t i = 0; i < model->sections[section].all.count; i++)
            flow_guess_offer(&guess, model->sections[section].all.items[i]->name);
    for (size_t i = 0; i < FLOW_COUNT_OF(words); i++) flow_guess_offer(&guess, words[i]);
    return fail(p, flow_format(&model->work, "there is no variable or node \"%s\"%s", word,
                               flow_guess_hint(&model->work, &guess)));
}

/* An enum, a constant or a table, unless a node or a variable hides it. */
static flow_declaration *data_named(const parser *p, const char *word) {
    const flow_scope *scope = p->node->scope;
    flow_declaration *found = word ? flow_data_find(p->model, word) : NULL;
    return found && !flow_node_find(scope, word) && !flow_variable_find(p->model, scope, word)
               ? found
               : NULL;
}

static void refer_to_data(parser *p, const flow_declaration *data) {
    refer(p,
          flow_is_enum(data) ? FLOW_ENUMS
          : data->data       ? FLOW_TABLES
                             : FLOW_CONSTANTS,
          data->name);
}

/* A `lookup` or a `row_of`, with the values up to `close` as its row or key. Whether one value is a
 * row or a key is settled with its type. */
static flow_node *read_key(parser *p, const char *row, flow_declaration *table, const char *close) {
    const flow_data *data = table->data;
    flow_node *made = part(p, flow_row_find(p->model, row));
    made->declaration = table;
    made->args = made->inputs.count;
    flow_wire given[FLOW_MAX_KEYS];
    uint32_t count = 0;
    do given[count++] = read_binary(p, 0);
    while (count < FLOW_MAX_KEYS && takes(p, ","));
    if (!takes(p, close)) expected(p, close);
    bool may_be_row = made->args && count == 1;
    if (count != data->key_count && !may_be_row)
        fail(p,
             data->key_count
                 ? flow_format(&p->model->work, "the key of \"%s\" has %u value%s, not %u",
                               table->name, data->key_count, data->key_count == 1 ? "" : "s", count)
                 : flow_format(&p->model->work, "table \"%s\" has no \"key\"", table->name));
    made->faulty = p->failed;
    if (count != data->key_count && may_be_row) made->inputs.items[0].source = given[0];
    for (uint32_t i = 0; count == data->key_count && i < count; i++) {
        flow_add_key(p->model, made, &data->columns.items[data->key_columns[i]], NULL);
        made->inputs.items[made->args + i].source = given[i];
    }
    return made;
}

static flow_wire read_row_of(parser *p) {
    flow_declaration *table = data_named(p, take_word(p));
    if (!table || !table->data || !takes(p, ","))
        return fail(p, "row_of takes a table or an enum, and then a key");
    refer_to_data(p, table);
    return (flow_wire){read_key(p, "row_of", table, ")"), 0};
}

static flow_wire read_cell(parser *p, flow_declaration *table) {
    flow_node *made = read_key(p, "lookup", table, "]");
    const char *name = flow_is_enum(table) ? "member" : takes(p, ".") ? take_word(p) : NULL;
    uint32_t column = name ? flow_column_named(table->data, name) : FLOW_NONE;
    if (column == FLOW_NONE) {
        flow_add_output(p->model, made, "value", 0);
        made->faulty = true;
        return name ? fail(p, flow_column_fault(p->model, table, name))
                    : expected(p, "a dot and a column's name");
    }
    flow_add_outputs(p->model, made, &(flow_signature){&table->data->columns.items[column], 1});
    return (flow_wire){made, 0};
}

static flow_wire read_data(parser *p, flow_declaration *declared) {
    flow_model *model = p->model;
    const flow_value *value = declared->value;
    refer_to_data(p, declared);
    if (declared->data && takes(p, "[")) return read_cell(p, declared);
    const char *member = flow_is_enum(declared) && takes(p, ".") ? take_word(p) : NULL;
    const char *fault = member ? flow_member_fault(model, declared, member) : NULL;
    if (fault) return fail(p, fault);
    if (declared->data && !member)
        return expected(p, flow_is_enum(declared) ? "a dot and a member" : "[ and a row or a key");
    flow_value named[FLOW_MAX_VALUE_WORDS] = {{.name = member ? flow_name_use(model, member) : 0}};
    flow_wire made =
        flow_literal_new(model, p->node, p->input->name, declared->type, member ? named : value);
    const flow_item *spelt = flow_constant_item(declared);
    made.node->subject = member                                   ? member
                         : spelt && spelt->form == FLOW_FORM_TEXT ? spelt->text
                                                                  : NULL;
    made.node->outputs.items[0].enumeration = declared->enumeration;
    return made;
}

/* `#waves`. No wire, with nothing read, unless a whole table or enum follows. */
static flow_wire read_row_count(parser *p) {
    const char *start = p->at;
    const flow_declaration *table = takes(p, "#") ? data_named(p, take_word(p)) : NULL;
    if (table && table->data && !sees(p, "[") && !sees(p, "(") &&
        (!sees(p, ".") || sees(p, ".."))) {
        refer_to_data(p, table);
        return literal(p, FLOW_INT, flow_word_I((int32_t)table->data->rows));
    }
    p->at = start;
    return (flow_wire){0};
}

static flow_wire read_word(parser *p, const char *word) {
    flow_model *model = p->model;
    if (takes(p, "("))
        return !strcmp(word, "row_of") && !flow_declaration_find(model, FLOW_FUNCTIONS, word)
                   ? read_row_of(p)
                   : read_call(p, word);
    if (!strcmp(word, "self")) return (flow_wire){part(p, p->model->catalog->self), 0};
    if (!strcmp(word, "nil")) return literal(p, FLOW_ENTITY, flow_word_W(0));
    if (!strcmp(word, "true") || !strcmp(word, "false"))
        return literal(p, FLOW_BOOL, flow_word_B(*word == 't'));
    flow_node *node = flow_node_find(p->node->scope, word);
    if (node) return read_output(p, node);
    flow_declaration *variable = flow_variable_find(model, p->node->scope, word);
    if (variable) return read_declared(p, "get_variable", FLOW_VARIABLES, variable);
    flow_declaration *data = flow_data_find(model, word);
    if (data) return read_data(p, data);
    if (!strcmp(word, "pi")) return literal(p, FLOW_NUMBER, flow_word_N(3.141592653589793));
    if (strcmp(word, "effects") != 0) return unknown_word(p, word);
    const char *name = takes(p, ".") ? take_word(p) : NULL;
    if (!name) return expected(p, "a dot and an effect's name");
    return read_declared(p, "effect", FLOW_EFFECTS,
                         flow_declaration_need(model, p->node, p->text, FLOW_EFFECTS, name));
}

static flow_wire read_list(parser *p) {
    flow_node *made = without_optional_inputs(part(p, flow_row_find(p->model, "list")));
    while (!p->failed && !takes(p, "]")) {
        add_operand(p, made, read_binary(p, 0));
        if (!takes(p, ",") && !sees(p, "]")) return expected(p, "a comma or ]");
    }
    return (flow_wire){made, 0};
}

static flow_wire read_primary(parser *p) {
    if (takes(p, "[")) return read_list(p);
    if (takes(p, "(")) {
        flow_wire inner = read_binary(p, 0);
        return takes(p, ")") ? inner : expected(p, "an operator or )");
    }
    double number;
    size_t length = flow_decimal_read(p->at, &number);
    if (length && p->at[length - 1] == '.' && p->at[length] == '.') length--; /* 1..x */
    if (length) return read_number(p, number, length);
    if (*p->at == '\'' || *p->at == '"') return read_name(p);
    const char *word = take_word(p);
    return word ? read_word(p, word) : expected(p, "a value");
}

/* Another behaviour's variable is one property with a dot in its name. */
static const char *take_property(parser *p) {
    const char *word = take_word(p);
    size_t length = word && *p->at == '.' ? word_length(p->at + 1) : 0;
    if (!length) return word;
    const char *both = flow_slice(&p->model->work, p->at - strlen(word), strlen(word) + 1 + length);
    if (!flow_declaration_find(p->model, FLOW_PROPERTIES, both)) return word;
    p->at += 1 + length;
    return both;
}

/* What `.word` means depends on the type before it, which is not known yet. */
static flow_wire read_dots(parser *p) {
    flow_wire value = read_primary(p);
    for (bool indexed; (indexed = takes(p, "[")) || takes(p, ".");) {
        if (indexed) {
            value = apply(p, "item", "[ ]", value, read_binary(p, 0));
            if (!takes(p, "]")) return expected(p, "an operator or ]");
            continue;
        }
        flow_node *dot = part(p, p->model->catalog->dot);
        dot->inputs.items[0].source = value;
        dot->subject = take_property(p);
        dot->offset = (uint32_t)(p->token - p->text->text);
        if (!dot->subject) {
            dot->inputs.items[0].source = unknown(p);
            return expected(p, "a property, or x, y or z");
        }
        value = (flow_wire){dot, 0};
    }
    return value;
}

static flow_wire read_unary(parser *p) {
    static const struct binary unaries[] = {
        {"not", "not", 0, 0}, {"-", "negate", 0, 0}, {"~", "bit_not", 0, 0}, {"#", "size", 0, 0}};
    flow_wire rows = read_row_count(p);
    if (rows.node) return rows;
    for (size_t i = 0; i < FLOW_COUNT_OF(unaries); i++)
        if (takes(p, unaries[i].token))
            return apply(p, unaries[i].row, unaries[i].token, read_binary(p, UNARY),
                         (flow_wire){0});
    return read_dots(p);
}

static flow_wire read_binary(parser *p, int strength) {
    if (p->failed) return unknown(p);
    if (p->depth == FLOW_MAX_EXPRESSION_DEPTH)
        return fail(p, flow_format(&p->model->work, "the expression is nested past the limit of %d",
                                   FLOW_MAX_EXPRESSION_DEPTH));
    p->depth++;
    flow_wire left = read_unary(p);
    for (;;) {
        const struct binary *found = binaries, *end = binaries + FLOW_COUNT_OF(binaries);
        while (found < end && !sees(p, found->token)) found++;
        if (found == end || found->left <= strength) break;
        uint32_t offset = (uint32_t)(p->at - p->text->text);
        p->at += strlen(found->token);
        flow_wire right = read_binary(p, found->right);
        left = *found->token == '.' ? concatenate(p, left, right)
                                    : apply(p, found->row, found->token, left, right);
        left.node->offset = offset;
    }
    p->depth--;
    return left;
}
/* NOLINTEND(misc-no-recursion) */

flow_wire flow_expression_read(flow_model *model, flow_node *node, const flow_input *input,
                               const flow_item *text) {
    parser p = {model, node, input, text, text->text, text->text, 0, false};
    flow_wire value = read_binary(&p, 0);
    if (*p.at) expected(&p, "an operator");
    return p.failed ? unknown(&p) : value;
}
