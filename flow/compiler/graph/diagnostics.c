/* Saying what is wrong, and where. */
#include "compiler/graph/diagnostics.h"

#include <string.h>

/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_DEPTH deep */
static bool holds(const flow_item *outer, const flow_item *item) {
    if (!outer || outer == item) return outer;
    for (uint32_t i = 0; outer->form >= FLOW_FORM_LIST && i < outer->count; i++)
        if (holds(&outer->items[i], item)) return true;
    return false;
}

/* The pin or the setting in which `where` stands. */
static const char *pin_at(const flow_node *node, const flow_item *where) {
    if (node->pin || !where) return node->pin;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (holds(node->inputs.items[i].item, where)) return node->inputs.items[i].name;
    for (uint32_t i = 0; i < node->outs.count; i++)
        if (holds(node->outs.items[i].item, where)) return node->outs.items[i].name;
    for (uint32_t i = 0;
         node->item && node->item->form == FLOW_FORM_OBJECT && i < node->item->count; i++)
        if (holds(&node->item->items[i], where)) return node->item->items[i].key;
    return NULL;
}

static flow_diagnostic place_in(const flow_node *node, const flow_item *where) {
    flow_diagnostic place = {.file = node->scope->file->path,
                             .line = where ? where->line : node->line,
                             .node = node->id,
                             .pin = pin_at(node, where),
                             .expression = node->expression ? node->expression->text : NULL,
                             .offset = node->offset};
    if (!where) where = node->expression ? node->expression : node->item;
    if (!where && node->owner) where = node->owner->item;
    place.column = where && where->line == place.line ? where->column : 1;
    return place;
}

static FLOW_PRINTF(3, 4) void report(flow_model *model, flow_diagnostic place, const char *format,
                                     ...) {
    va_list args;
    va_start(args, format);
    flow_work_report(&model->work, place, format, args);
    va_end(args);
}

void flow_item_fault(flow_model *model, const flow_file *file, const flow_item *where,
                     const char *format, ...) {
    flow_diagnostic place = {.file = file->path, .line = where->line, .column = where->column};
    if (model->reading && holds(model->reading->item, where))
        place = place_in(model->reading, where);
    va_list args;
    va_start(args, format);
    flow_work_report(&model->work, place, format, args);
    va_end(args);
}

static FLOW_PRINTF(4, 0) void report_node(flow_model *model, const flow_node *node,
                                          flow_diagnostic place, const char *format, va_list args) {
    if (place.warning && model->work.log->warnings == FLOW_MAX_FAULTS) return;
    flow_buffer text = {.allocator = model->work.allocator};
    flow_buffer_print(&text, "node \"%s\": ", node->id);
    if (node->pin) flow_buffer_print(&text, "input \"%s\": ", node->pin);
    flow_buffer_print_list(&text, format, args);
    report(model, place, "%s", text.bytes);
}

void flow_node_fault(flow_model *model, const flow_node *node, const flow_item *where,
                     const char *format, ...) {
    va_list args;
    va_start(args, format);
    report_node(model, node, place_in(node, where), format, args);
    va_end(args);
}

void flow_input_fault(flow_model *model, const flow_node *node, const flow_input *input,
                      const char *at, const char *message) {
    const flow_item *where = at ? input->item->items : input->item;
    flow_diagnostic place = place_in(node, where);
    place.pin = input->name;
    if (at) place.expression = where->text;
    if (at) place.offset = (uint32_t)(at - where->text);
    report(model, place, "node \"%s\": input \"%s\"%s%s", node->id, input->name, at ? ": " : " ",
           message);
}

void flow_node_warning(flow_model *model, const flow_node *node, const char *format, ...) {
    flow_diagnostic place = place_in(node, NULL);
    place.warning = true;
    va_list args;
    va_start(args, format);
    report_node(model, node, place, format, args);
    va_end(args);
}

void flow_node_advice(flow_model *model, const flow_node *node, const char *format, ...) {
    flow_diagnostic place = place_in(node, NULL);
    place.warning = place.advice = true;
    va_list args;
    va_start(args, format);
    report_node(model, node, place, format, args);
    va_end(args);
}

static bool looks_unquoted(const char *text, flow_form form) {
    double number;
    size_t sign = *text == '-', length = flow_decimal_read(text + sign, &number);
    if (form == FLOW_FORM_NUMBER) return length && !text[sign + length];
    return form == FLOW_FORM_BOOL && (!strcmp(text, "true") || !strcmp(text, "false"));
}

const char *flow_quoted_by_mistake(flow_model *model, const flow_item *item, flow_form form) {
    if (item->form != FLOW_FORM_TEXT || !looks_unquoted(item->text, form)) return NULL;
    return flow_format(&model->work, "\"%s\" is text: remove the quotes", item->text);
}

bool flow_expect(flow_model *model, const flow_file *file, const flow_item *item, flow_form form,
                 const char *what) {
    if (item->form == form) return true;
    const char *cause = flow_quoted_by_mistake(model, item, form);
    flow_item_fault(model, file, item, "%s must be %s, %s%s", what, flow_form_text(form),
                    cause ? "but " : "not ", cause ? cause : flow_form_text(item->form));
    return false;
}

const char *flow_literal_mismatch(flow_model *model, const flow_item *item, flow_type wanted) {
    flow_work *work = &model->work;
    bool numeric = wanted == FLOW_INT || wanted == FLOW_NUMBER;
    const char *cause = NULL;
    if (numeric || wanted == FLOW_BOOL)
        cause = flow_quoted_by_mistake(model, item, numeric ? FLOW_FORM_NUMBER : FLOW_FORM_BOOL);
    for (uint32_t i = 0; item->form == FLOW_FORM_LIST && i < item->count && !cause; i++)
        cause = flow_quoted_by_mistake(model, &item->items[i], FLOW_FORM_NUMBER);
    if (!cause && item->form == FLOW_FORM_TEXT)
        cause = flow_format(
            work, "\"%s\" is a name%s", item->text,
            strpbrk(item->text, ".( ")
                ? "; a wire is written {\"from\": ...} and an expression {\"expr\": ...}"
                : "");
    if (!cause && item->form == FLOW_FORM_NUMBER)
        cause = flow_format(work, "%s is %s", flow_number_text(item->number).text,
                            wanted == FLOW_INT ? "not a whole number of 32 bits" : "a number");
    if (!cause && item->form == FLOW_FORM_LIST && (!wanted || wanted == FLOW_VEC3))
        cause = "this list is not three numbers, [x, y, z]";
    if (!cause && item->form == FLOW_FORM_LIST && wanted == FLOW_QUAT)
        cause = "this list is not four numbers, [x, y, z, w]";
    if (!cause) cause = flow_concat(work, "it is given ", flow_form_text(item->form), "");
    return flow_format(work, "needs %s, but %s", flow_type_phrase(wanted), cause);
}

static bool is_among(const char *const *texts, flow_guess *guess, uint32_t *place) {
    for (*place = 0; texts[*place]; ++*place)
        if (!strcmp(texts[*place], guess->given)) return true;
    for (; *texts; texts++) flow_guess_offer(guess, *texts);
    return false;
}

bool flow_expect_keys(flow_model *model, const flow_file *file, const flow_item *item,
                      const char *const *keys, const char *what) {
    if (!flow_expect(model, file, item, FLOW_FORM_OBJECT, what)) return false;
    bool known = true;
    for (uint32_t i = 0, place; i < item->count; i++) {
        flow_guess guess = {.given = item->items[i].key};
        if (is_among(keys, &guess, &place)) continue;
        flow_item_fault(model, file, &item->items[i], "%s: unknown key \"%s\"%s", what, guess.given,
                        flow_guess_hint(&model->work, &guess));
        known = false;
    }
    return known;
}

uint32_t flow_choose(flow_model *model, const flow_file *file, const flow_item *item,
                     const char *const *choices, const char *what) {
    if (!item || !flow_expect(model, file, item, FLOW_FORM_TEXT, what)) return 0;
    flow_guess guess = {.given = item->text};
    uint32_t place;
    if (is_among(choices, &guess, &place)) return place;
    flow_item_fault(model, file, item, "%s cannot be \"%s\"%s", what, item->text,
                    flow_guess_hint(&model->work, &guess));
    return 0;
}
