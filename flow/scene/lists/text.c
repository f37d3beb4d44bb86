#include "scene/lists/text.h"

#include "base/pattern.h"
#include "scene/lists/cost.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

static void add(flow_buffer *text, const char *piece) {
    flow_buffer_add(text, piece, strlen(piece));
}

static void print_whole(flow_buffer *text, uint64_t whole) {
    char digits[20], *first = digits + sizeof digits;
    do *--first = (char)('0' + whole % 10);
    while (whole /= 10);
    flow_buffer_add(text, first, (size_t)(digits + sizeof digits - first));
}

/* What rounds to zero has no minus. The locale's decimal mark may take several bytes. */
static void print_rounded(flow_buffer *text, double number, flow_style style) {
    char local[DBL_MAX_10_EXP + FLOW_MAX_DECIMALS + 24];
    size_t size = (size_t)snprintf(local, sizeof local, "%.*f", (int)style.decimals, fabs(number));
    add(text, number < 0 && strpbrk(local, "123456789") ? "-" : style.plus ? "+" : "");
    flow_buffer_add(text, local, strspn(local, "0123456789"));
    if (!style.decimals) return;
    add(text, ".");
    add(text, local + size - style.decimals);
}

static void print_number(flow_buffer *text, double number, flow_style style) {
    if (style.rounds && isfinite(number)) {
        print_rounded(text, number, style);
        return;
    }
    if (style.plus && !signbit(number) && !isnan(number)) add(text, "+");
    if (fabs(number) < 1e15 && number == floor(number)) {
        if (signbit(number)) add(text, "-");
        print_whole(text, (uint64_t)fabs(number));
    } else {
        add(text, flow_number_text(number).text);
    }
}

static void print_entity(const flow_scene *scene, flow_buffer *text, flow_entity entity) {
    const char *prefab = flow_prefab_name(scene, flow_prefab_of(scene, entity));
    add(text, prefab ? prefab : entity ? "dead" : "nil");
    if (!prefab) return;
    add(text, "#");
    print_whole(text, flow_spawn_number(scene, entity));
}

/* Widens what was written from `start` on, whose width is in characters of UTF-8. */
static void pad(flow_buffer *text, uint32_t start, flow_style style, bool numeric) {
    if (!style.width || text->failed) return;
    uint32_t missing = style.width, end = text->size;
    for (uint32_t at = start; at < end && missing; at++)
        missing -= (text->bytes[at] & 0xC0) != 0x80;
    for (uint32_t i = 0; i < missing; i++) add(text, " ");
    if (!missing || text->failed) return;
    char *first = text->bytes + start;
    bool sign = *first == '-' || *first == '+';
    bool zeros = numeric && style.zeros && !style.align && first[sign] <= '9';
    if (zeros) first += sign;
    uint32_t before = style.align == '^'                                ? missing / 2
                      : style.align == '>' || (numeric && !style.align) ? missing
                                                                        : 0;
    memmove(first + before, first, (size_t)(text->bytes + end - first));
    memset(first, zeros ? '0' : ' ', before);
}

static void print_word(const flow_scene *scene, flow_buffer *text, flow_type type, flow_value value,
                       flow_style style) {
    uint32_t start = text->size;
    if (type == FLOW_TEXT) {
        flow_items bytes = flow_items_of(scene, type, value);
        flow_buffer_add(text, bytes.words, bytes.length);
    } else if (type == FLOW_NAME) {
        add(text, flow_name_text(scene, value.name));
    } else if (type == FLOW_BOOL) {
        add(text, flow_read_B(value) ? "true" : "false");
    } else if (type == FLOW_ENTITY) {
        print_entity(scene, text, value.entity);
    } else {
        print_number(text, flow_as_number(type, value), style);
    }
    pad(text, start, style, flow_type_is_scalar(type));
}

static void print_item(const flow_scene *scene, flow_buffer *text, flow_type type,
                       const flow_value *value, flow_style style) {
    uint32_t words = flow_type_words(type);
    for (uint32_t i = 0; i < words; i++) {
        if (words > 1) add(text, i ? ", " : "(");
        print_word(scene, text, flow_word_type(type), value[i], style);
    }
    if (words > 1) add(text, ")");
}

static void print_styled(const flow_scene *scene, flow_buffer *text, flow_type type,
                         const flow_value *value, flow_style style) {
    flow_type item = flow_item_type(type);
    if (!item) {
        print_item(scene, text, type, value, style);
        return;
    }
    flow_items items = flow_items_of(scene, type, *value);
    add(text, "[");
    for (size_t i = 0; i < items.length && text->size <= FLOW_MAX_LENGTH; i++) {
        if (i) add(text, ", ");
        print_item(scene, text, item, items.words + i * flow_type_words(item), style);
    }
    add(text, "]");
}

void flow_print_value(const flow_scene *scene, flow_buffer *text, flow_type type,
                      const flow_value *value) {
    print_styled(scene, text, type, value, (flow_style){0});
}

flow_buffer *flow_heap_scratch(flow_scene *scene) {
    flow_buffer *scratch = &scene->heap.scratch;
    scratch->allocator = scene->def.allocator;
    scratch->size = 0;
    scratch->failed = false;
    return scratch;
}

/* ---- The services ---------------------------------------------------------------------------- */

/* Digits take far longer than copying does, so every few bytes are a step. */
static bool give_text(flow_context *context, uint32_t row, const flow_buffer *text,
                      flow_value *made) {
    enum { BYTES_FOR_A_STEP = 2 };
    flow_scene *scene = flow_scene_of(context);
    if (text->failed) return flow_node_failed(context, row, flow_refuse_memory(scene));
    return flow_pay(context, row, 1 + text->size / BYTES_FOR_A_STEP) &&
           flow_node_succeeded(context, row,
                               flow_heap_make(scene, FLOW_TEXT, text->bytes, text->size, made));
}

bool flow_pay_for_printing(flow_context *context, uint32_t row, flow_pins pins,
                           const flow_value *values) {
    uint32_t steps = 0;
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        if (flow_is_counted(pins.items[i].type)) steps += flow_length(*values);
    return flow_pay(context, row, steps);
}

static flow_pins pins_of_site(const flow_context *context, uint32_t index, flow_pin *room) {
    return flow_pins_of(context->blob, flow_blob_sites(context->blob)[index].pins, room);
}

FLOW_SERVICE(join) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_pin room[FLOW_MAX_PINS];
    flow_pins pins = pins_of_site(context, index, room);
    if (!flow_pay_for_printing(context, row, pins, values)) return false;
    flow_buffer *text = flow_heap_scratch(scene);
    const flow_value *value = values;
    for (size_t i = 0; i < pins.count && text->size <= FLOW_MAX_LENGTH; i++) {
        flow_print_value(scene, text, pins.items[i].type, value);
        value += flow_type_words(pins.items[i].type);
    }
    return give_text(context, row, text, values);
}

static flow_pattern pattern_of(const flow_scene *scene, flow_type type, flow_value value) {
    size_t size;
    const char *text = flow_read_text(scene, value, &size);
    if (type != FLOW_TEXT) size = strlen(text = flow_name_text(scene, value.name));
    return (flow_pattern){.at = text, .end = text + size};
}

FLOW_SERVICE(format) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_pin room[FLOW_MAX_PINS] = {0};
    flow_pins pins = pins_of_site(context, index, room);
    if (!flow_pay_for_printing(context, row, pins, values + 1)) return false;
    flow_buffer *text = flow_heap_scratch(scene);
    bool needed = flow_read_B(values[0]);
    const flow_value *given = values + 1;
    flow_pattern pattern = pattern_of(scene, pins.items[0].type, given[0]);
    const char *whole = pattern.at;
    if (!flow_pay_for_words(context, row, (size_t)(pattern.end - whole))) return false;
    flow_pattern_piece piece;
    while (needed && text->size <= FLOW_MAX_LENGTH && flow_pattern_next(&pattern, &piece)) {
        if (piece.text)
            flow_buffer_add(text, piece.text, piece.size);
        else if (piece.value + 1 >= pins.count)
            pattern.fault = "it asks for more values than it is given";
        else
            print_styled(scene, text, pins.items[piece.value + 1].type,
                         given + flow_pins_words((flow_pins){room, piece.value + 1}), piece.style);
    }
    if (!give_text(context, row, text, values)) return false;
    return !pattern.fault ||
           flow_node_failed(context, row,
                            flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the pattern \"%.200s\": %s",
                                        whole, pattern.fault));
}
