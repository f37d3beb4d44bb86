/* Saying what is wrong, and where. */
#include "compiler/graph/diagnostics.h"

#include <string.h>

void flow_file_fault(flow_model *model, const flow_file *file, uint32_t line, const char *format,
                     ...) {
    va_list args;
    va_start(args, format);
    flow_work_report(&model->work, false, file->path, line, "", format, args);
    va_end(args);
}

static const char *subject_of(flow_model *model, const flow_node *node) {
    if (!node->pin) return flow_format(&model->work, "node \"%s\": ", node->id);
    return flow_format(&model->work, "node \"%s\": input \"%s\": ", node->id, node->pin);
}

void flow_node_fault(flow_model *model, const flow_node *node, const flow_item *where,
                     const char *format, ...) {
    const char *subject = subject_of(model, node);
    va_list args;
    va_start(args, format);
    flow_work_report(&model->work, false, node->scope->file->path, where ? where->line : node->line,
                     subject, format, args);
    va_end(args);
}

void flow_node_warning(flow_model *model, const flow_node *node, const char *format, ...) {
    if (model->work.log->warnings == FLOW_MAX_FAULTS) return;
    const char *subject = subject_of(model, node);
    va_list args;
    va_start(args, format);
    flow_work_report(&model->work, true, node->scope->file->path, node->line, subject, format,
                     args);
    va_end(args);
}

static bool looks_unquoted(const char *text, flow_form form) {
    double number;
    size_t sign = *text == '-', length = flow_decimal_read(text + sign, &number);
    if (form == FLOW_FORM_NUMBER) return length && !text[sign + length];
    return form == FLOW_FORM_BOOL && (!strcmp(text, "true") || !strcmp(text, "false"));
}

static const char *quoted_by_mistake(flow_model *model, const flow_item *item, flow_form form) {
    if (item->form != FLOW_FORM_TEXT || !looks_unquoted(item->text, form)) return NULL;
    return flow_format(&model->work, "\"%s\" is text: remove the quotes", item->text);
}

bool flow_expect(flow_model *model, const flow_file *file, const flow_item *item, flow_form form,
                 const char *what) {
    if (item->form == form) return true;
    const char *cause = quoted_by_mistake(model, item, form);
    flow_file_fault(model, file, item->line, "%s must be %s, %s%s", what, flow_form_text(form),
                    cause ? "but " : "not ", cause ? cause : flow_form_text(item->form));
    return false;
}

const char *flow_literal_mismatch(flow_model *model, const flow_item *item, flow_type wanted) {
    flow_work *work = &model->work;
    bool numeric = wanted == FLOW_INT || wanted == FLOW_NUMBER;
    const char *cause = NULL;
    if (numeric || wanted == FLOW_BOOL)
        cause = quoted_by_mistake(model, item, numeric ? FLOW_FORM_NUMBER : FLOW_FORM_BOOL);
    for (uint32_t i = 0; item->form == FLOW_FORM_LIST && i < item->count && !cause; i++)
        cause = quoted_by_mistake(model, &item->items[i], FLOW_FORM_NUMBER);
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
        flow_file_fault(model, file, item->items[i].line, "%s: unknown key \"%s\"%s", what,
                        guess.given, flow_guess_hint(&model->work, &guess));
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
    flow_file_fault(model, file, item->line, "%s cannot be \"%s\"%s", what, item->text,
                    flow_guess_hint(&model->work, &guess));
    return 0;
}
