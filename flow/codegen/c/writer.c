/* Words of generated C: names, literals and comments. Any text from a blob may be hostile. */
#include "codegen/c/writer.h"
#include "codegen/c/emit.h"

#include <string.h>

enum { LONGEST_TEXT = 200, LONGEST_NAME = 40, DEEPEST_INDENT = 16 };

void flow_write_identifier(flow_buffer *text, const char *name, size_t most) {
    for (size_t i = 0; name[i] && i < most; i++) {
        char c = name[i];
        bool fits = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        flow_buffer_add(text, fits ? &c : "_", 1);
    }
}

/* Beside what ends a comment or a string, this escapes trigraphs, and the characters that control
 * a terminal or turn text around. */
void flow_write_text(flow_buffer *text, const char *string, size_t most) {
    const unsigned char *at = (const unsigned char *)string, *start = at;
    for (bool escaped = false; *at; at++) {
        if ((*at & 0xC0) != 0x80) {
            if ((size_t)(at - start) >= most) break;
            escaped = *at < ' ' || strchr("*?\\\"\x7F\xC2", *at) || (*at == 0xE2 && at[1] <= 0x81);
        } else if (at == start) {
            escaped = true;
        }
        if (escaped)
            flow_buffer_print(text, "\\%03o", *at);
        else
            flow_buffer_add(text, at, 1);
    }
}

static void write_number(flow_buffer *text, flow_value value) {
    if (value.bits && !isnormal(value.number)) {
        flow_buffer_print(text, "flow_read_N(flow_word_W(0x%016llXU))",
                          (unsigned long long)value.bits);
        return;
    }
    flow_digits digits = flow_number_text(value.number);
    flow_buffer_print(text, "%s%s", digits.text, strpbrk(digits.text, ".e") ? "" : ".0");
}

static void write_register(flow_writer *w, uint32_t reg) {
    flow_buffer *text = &w->text;
    if (!flow_register_is_constant(w, reg)) {
        flow_buffer_print(text, "%c%u", "obinw"[w->kinds[reg]], (unsigned)reg);
        return;
    }
    flow_value value = flow_blob_registers(w->blob)[w->body->registers.first + reg];
    switch (w->kinds[reg]) {
    case FLOW_KIND_B: flow_buffer_print(text, "%s", flow_read_B(value) ? "true" : "false"); break;
    case FLOW_KIND_I: flow_buffer_print(text, "%ld", (long)flow_read_I(value)); break;
    case FLOW_KIND_N: write_number(text, value); break;
    default: flow_buffer_print(text, "UINT64_C(%llu)", (unsigned long long)value.bits); break;
    }
}

static void write_function(flow_writer *w, uint32_t routine) {
    bool watched = w->variant == FLOW_WATCHED && !w->functions[routine][FLOW_WATCHED].shared;
    flow_buffer_print(&w->text, "%s_", w->symbol);
    flow_write_identifier(
        &w->text, flow_blob_text(w->blob, flow_blob_routines(w->blob)[routine].name), LONGEST_NAME);
    flow_buffer_print(&w->text, "_%u%s", (unsigned)routine, watched ? "_watched" : "");
}

static void write_item(flow_writer *w, char letter, uint32_t item) {
    switch (letter) {
    case 'k': flow_buffer_print(&w->text, "%c", flow_kind_letter(item)); break;
    case 'r': write_register(w, item); break;
    case 't': flow_write_text(&w->text, flow_blob_text(w->blob, item), LONGEST_TEXT); break;
    case 'i': flow_write_identifier(&w->text, flow_blob_text(w->blob, item), LONGEST_NAME); break;
    case 'f': write_function(w, item); break;
    default: flow_buffer_print(&w->text, "%u", (unsigned)item); break;
    }
}

void flow_write(flow_writer *w, const char *format, ...) {
    flow_buffer *text = &w->text;
    va_list args;
    va_start(args, format);
    while (*format) {
        if (*format != '\n' && text->size && text->bytes[text->size - 1] == '\n')
            for (uint32_t i = 0; i < w->indent && i < DEEPEST_INDENT; i++)
                flow_buffer_add(text, "    ", 4);
        size_t size = *format == '%' ? 2 : *format == '\n' ? 1 : strcspn(format, "%\n");
        if (*format != '%')
            flow_buffer_add(text, format, size);
        else if (format[1] == 's')
            flow_buffer_print(text, "%s", va_arg(args, const char *));
        else
            write_item(w, format[1], va_arg(args, uint32_t));
        format += size;
    }
    va_end(args);
}

void flow_take_body(flow_writer *w, uint32_t routine, flow_variant variant) {
    w->routine = routine;
    w->variant = variant;
    w->body = &flow_blob_routines(w->blob)[routine].bodies[variant];
    w->code = flow_blob_instructions(w->blob) + w->body->code.first;
    w->kinds = flow_blob_kinds(w->blob) + w->body->registers.first;
    w->origin = 0;
}

void flow_write_origin(flow_writer *w, uint32_t index) {
    const flow_blob_node *node = flow_blob_node_at(w->blob, w->code[index].node);
    flow_string origin = node ? node->id : 0;
    if (origin && origin != w->origin) flow_write(w, "/* %t */\n", origin);
    w->origin = origin;
}

/* They start as zeros, so that even a hostile blob reads nothing undefined. */
void flow_write_temporaries(flow_writer *w) {
    enum { PER_LINE = 8 };
    for (uint32_t kind = FLOW_KIND_B; kind <= FLOW_KIND_W; kind++) {
        uint32_t written = 0;
        for (uint32_t i = w->body->arguments + w->body->constants; i < w->body->registers.count;
             i++) {
            if (w->kinds[i] != kind) continue;
            if (written++ % PER_LINE)
                flow_write(w, ", %r = 0", i);
            else
                flow_write(w, written > 1 ? ";\nflow_%k %r = 0" : "flow_%k %r = 0", kind, i);
        }
        if (written) flow_write(w, ";\n");
    }
}

void flow_write_operation(flow_writer *w, const flow_instruction *at) {
    const flow_operation *operation = &flow_operations[at->code];
    const uint32_t operands[] = {at->a, at->b, at->c};
    bool picks = at->code == FLOW_OP_SELECT_N || at->code == FLOW_OP_SELECT_I ||
                 at->code == FLOW_OP_SELECT_W;
    if (picks && !w->vector)
        flow_write(w, "%r = flow_pick_%k(", at->d, operation->result);
    else
        flow_write(w, "%r = %s(", at->d, operation->function);
    for (size_t i = 0; i < 3 && operation->operands[i]; i++) {
        if (!flow_is_bound(w, at, operands[i]))
            flow_write(w, "%s%r", i ? ", " : "", operands[i]);
        else
            flow_write(w, w->vector ? "%sbound%u" : "%sflow_unseen(%r)", i ? ", " : "",
                       operands[i]);
    }
    flow_write(w, ");\n");
}

const char *flow_service_code(uint32_t service) {
#define CODE(code, name, order, ...) #code,
    static const char *const codes[] = {FLOW_SERVICES(CODE)};
#undef CODE
    return codes[service];
}

void flow_default_symbol(const flow_blob *blob, flow_buffer *symbol) {
    flow_buffer_print(symbol, "flow_native_");
    flow_write_identifier(symbol, flow_blob_text(blob, blob->name), LONGEST_TEXT);
}
