#include "scene/lists/text.h"

#include "base/pattern.h"
#include "scene/core/names.h"
#include "scene/lists/cost.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

/* Where `size` more bytes go, with room for FLOW_SHORT_NAME past them. NULL after a failure. Unlike
 * flow_buffer_add(), what writes there leaves no NUL. */
FLOW_INLINED char *end_of(flow_buffer *text, size_t size) {
    size_t needed = text->size + size + FLOW_SHORT_NAME;
    if (FLOW_UNLIKELY(needed > text->capacity) &&
        !flow_grow(&text->allocator, &text->bytes, &text->capacity, needed, 1)) {
        text->failed = true;
        return NULL;
    }
    return text->bytes + text->size;
}

FLOW_INLINED void add_bytes(flow_buffer *text, const void *bytes, size_t size) {
    char *end = end_of(text, size);
    if (!end) return;
    text->size += (uint32_t)size;
    memcpy(end, bytes, size);
}

FLOW_INLINED void add(flow_buffer *text, const char *piece) {
    add_bytes(text, piece, strlen(piece));
}

/* For bytes of which at least FLOW_SHORT_NAME can be read, as also those of a block of the heap. */
FLOW_INLINED void copy_padded(char *to, const void *bytes, size_t size) {
    _Static_assert(FLOW_SHORT_NAME <= 2 * sizeof(flow_value), "the least block is too short");
    if (FLOW_UNLIKELY(size > FLOW_SHORT_NAME))
        memcpy(to, bytes, size);
    else
        memcpy(to, bytes, FLOW_SHORT_NAME);
}

FLOW_INLINED void add_padded(flow_buffer *text, const void *bytes, size_t size) {
    char *end = end_of(text, size);
    if (!end) return;
    text->size += (uint32_t)size;
    copy_padded(end, bytes, size);
}

/* With leading zeros up to `least` digits. */
FLOW_INLINED void print_whole(flow_buffer *text, uint64_t whole, uint32_t least) {
    uint32_t size = 1;
    for (uint64_t rest = whole; rest >= 10; rest /= 10) size++;
    if (size < least) size = least;
    char *first = end_of(text, size);
    if (!first) return;
    text->size += size;
    for (; size > 1; whole /= 10) first[--size] = (char)('0' + whole % 10);
    *first = (char)('0' + whole);
}

/* False if the product with a power of ten, which is itself rounded, might round the other way. */
static bool print_scaled(flow_buffer *text, double number, flow_style style) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000};
    if (style.decimals >= FLOW_COUNT_OF(powers)) return false;
    uint32_t power = powers[style.decimals];
    double scaled = fabs(number) * power;
    if (scaled >= 0x1p40) return false;
    uint64_t units = (uint64_t)scaled;
    double past_half = scaled - (double)units - 0.5;
    if (fabs(past_half) < 0x1p-10) return false;
    units += past_half > 0;
    if (number < 0 && units)
        add(text, "-");
    else if (style.plus)
        add(text, "+");
    print_whole(text, units / power, 1);
    if (!style.decimals) return true;
    add(text, ".");
    print_whole(text, units % power, style.decimals);
    return true;
}

/* What rounds to zero has no minus. The locale's decimal mark may take several bytes. */
static void print_rounded(flow_buffer *text, double number, flow_style style) {
    if (print_scaled(text, number, style)) return;
    char local[DBL_MAX_10_EXP + FLOW_MAX_DECIMALS + 24];
    size_t size = (size_t)snprintf(local, sizeof local, "%.*f", (int)style.decimals, fabs(number));
    add(text, number < 0 && strpbrk(local, "123456789") ? "-" : style.plus ? "+" : "");
    add_bytes(text, local, strspn(local, "0123456789"));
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
        print_whole(text, (uint64_t)fabs(number), 1);
    } else {
        add(text, flow_number_text(number).text);
    }
}

static void print_entity(const flow_scene *scene, flow_buffer *text, flow_entity entity) {
    const char *prefab = flow_prefab_name(scene, flow_prefab_of(scene, entity));
    add(text, prefab ? prefab : entity ? "dead" : "nil");
    if (!prefab) return;
    add(text, "#");
    print_whole(text, flow_spawn_number(scene, entity), 1);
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

FLOW_INLINED void print_name(const flow_scene *scene, flow_buffer *text, flow_name name) {
    const flow_interned *known = flow_interned_of(scene, name);
    if (known) add_padded(text, known->text, known->size);
}

static void print_word(const flow_scene *scene, flow_buffer *text, flow_type type, flow_value value,
                       flow_style style) {
    uint32_t start = text->size;
    if (type == FLOW_TEXT) {
        flow_items bytes = flow_items_of(scene, type, value);
        if (bytes.length) add_padded(text, bytes.words, bytes.length);
    } else if (type == FLOW_NAME) {
        print_name(scene, text, value.name);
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

/* Most of what is printed is names and counts. */
FLOW_INLINED void print_plainly(const flow_scene *scene, flow_buffer *text, flow_type type,
                                const flow_value *value) {
    if (type == FLOW_NAME)
        print_name(scene, text, value->name);
    else if (type == FLOW_INT && flow_read_I(*value) >= 0)
        print_whole(text, (uint32_t)flow_read_I(*value), 1);
    else
        print_styled(scene, text, type, value, (flow_style){0});
}

void flow_print_value(const flow_scene *scene, flow_buffer *text, flow_type type,
                      const flow_value *value) {
    print_plainly(scene, text, type, value);
    flow_buffer_add(text, "", 0);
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
FLOW_INLINED bool give_text(flow_context *context, uint32_t row, const flow_buffer *text,
                            flow_value *made) {
    enum { BYTES_FOR_A_STEP = 2 };
    flow_scene *scene = flow_scene_of(context);
    uint32_t size = text->size;
    if (text->failed) return flow_node_failed(context, row, flow_refuse_memory(scene));
    if (!flow_pay(context, row, 1 + size / BYTES_FOR_A_STEP)) return false;
    made->bits = 0;
    if (!size) return true;
    flow_heap_slot *slot = flow_heap_take(scene, FLOW_TEXT, size, size);
    if (!slot) return flow_node_failed(context, row, scene->error.status);
    copy_padded((char *)slot->items, text->bytes, size);
    ((char *)slot->items)[size] = 0;
    *made = flow_slot_handle(slot, size);
    return true;
}

bool flow_pay_for_printing(flow_context *context, uint32_t row, flow_pins pins,
                           const flow_value *values) {
    uint32_t steps = 0;
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        if (flow_is_counted(pins.items[i].type)) steps += flow_length(*values);
    return flow_pay(context, row, steps);
}

/* The values that a JOIN or a FORMAT is given. */
typedef struct operands {
    const flow_blob_pin *pins;
    const flow_value *words;
    uint32_t count;
    bool narrow; /* each is one word */
} operands;

FLOW_INLINED operands operands_of(const flow_context *context, uint32_t site,
                                  const flow_value *words, uint32_t word_count) {
    flow_span span = flow_blob_sites(context->blob)[site].pins;
    return (operands){flow_blob_pins(context->blob) + span.first, words, span.count,
                      span.count == word_count};
}

FLOW_INLINED const flow_value *operand(operands all, uint32_t place) {
    if (all.narrow) return all.words + place;
    for (uint32_t i = 0; i < place; i++) all.words += flow_type_words((flow_type)all.pins[i].type);
    return all.words;
}

/* As flow_pay_for_printing(). */
FLOW_INLINED bool pay_for_operands(flow_context *context, uint32_t row, operands all) {
    uint32_t steps = 0;
    for (uint32_t i = 0; i < all.count; i++)
        if (FLOW_UNLIKELY(flow_items_size((flow_type)all.pins[i].type, 1)))
            steps += flow_length(*operand(all, i));
    return !steps || flow_pay(context, row, steps);
}

FLOW_SERVICE(join) {
    flow_scene *scene = flow_scene_of(context);
    operands all = operands_of(context, index, values, count);
    if (!pay_for_operands(context, row, all)) return false;
    flow_buffer *text = flow_heap_scratch(scene);
    for (uint32_t i = 0; i < all.count && text->size <= FLOW_MAX_LENGTH; i++)
        print_plainly(scene, text, (flow_type)all.pins[i].type, operand(all, i));
    return give_text(context, row, text, values);
}

FLOW_INLINED flow_pattern pattern_of(const flow_scene *scene, flow_type type, flow_value value) {
    if (type == FLOW_TEXT) {
        flow_items bytes = flow_items_of(scene, type, value);
        return (flow_pattern){(const char *)bytes.words, (const char *)bytes.words + bytes.length,
                              .next = 0};
    }
    const flow_interned *known = flow_interned_of(scene, value.name);
    const char *text = known ? known->text : "";
    return (flow_pattern){text, text + (known ? known->size : 0), .next = 0};
}

/* The first operand is the pattern. */
FLOW_NOINLINE static void print_piece(const flow_scene *scene, flow_buffer *text,
                                      flow_pattern *pattern, const operands *all) {
    flow_pattern_piece piece;
    if (!flow_pattern_next(pattern, &piece)) return;
    if (piece.text)
        add_bytes(text, piece.text, piece.size);
    else if (piece.value + 1 >= all->count)
        pattern->fault = "it asks for more values than it is given";
    else
        print_styled(scene, text, (flow_type)all->pins[piece.value + 1].type,
                     operand(*all, piece.value + 1), piece.style);
}

/* Takes plain letters and {} itself, and leaves the rest to print_piece(). */
FLOW_INLINED void fill_in(const flow_scene *scene, flow_buffer *text, flow_pattern *pattern,
                          const operands *all) {
    for (const char *at = pattern->at; at < pattern->end && text->size <= FLOW_MAX_LENGTH;) {
        if (at[0] == '{' && at + 1 < pattern->end && at[1] == '}' &&
            pattern->next + 1 < all->count) {
            uint32_t place = ++pattern->next;
            print_plainly(scene, text, (flow_type)all->pins[place].type, operand(*all, place));
            at += 2;
        } else if ((unsigned char)*at < '{') {
            size_t most = (size_t)(pattern->end - at), size = 0;
            char *to = end_of(text, most);
            if (!to) return;
            do to[size] = at[size];
            while (++size < most && (unsigned char)at[size] < '{');
            text->size += (uint32_t)size;
            at += size;
        } else {
            pattern->at = at;
            print_piece(scene, text, pattern, all);
            if (pattern->fault) return;
            at = pattern->at;
        }
    }
}

FLOW_SERVICE(format) {
    flow_scene *scene = flow_scene_of(context);
    operands all = operands_of(context, index, values + 1, count - 1);
    if (!pay_for_operands(context, row, all)) return false;
    flow_buffer *text = flow_heap_scratch(scene);
    flow_pattern pattern = pattern_of(scene, (flow_type)all.pins[0].type, all.words[0]);
    const char *whole = pattern.at;
    if (!flow_pay_for_words(context, row, (size_t)(pattern.end - whole))) return false;
    if (flow_read_B(values[0])) fill_in(scene, text, &pattern, &all);
    if (!give_text(context, row, text, values)) return false;
    return !pattern.fault ||
           flow_node_failed(context, row,
                            flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the pattern \"%.200s\": %s",
                                        whole, pattern.fault));
}
