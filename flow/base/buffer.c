#include "base/buffer.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(flow_buffer *text, size_t size) {
    size_t needed = text->size + size + 1;
    if (!text->failed && needed > text->capacity)
        text->failed = !flow_grow(&text->allocator, &text->bytes, &text->capacity, needed, 1);
    return !text->failed;
}

void flow_buffer_add(flow_buffer *text, const void *bytes, size_t size) {
    if (!make_room(text, size)) return;
    if (size) memcpy(text->bytes + text->size, bytes, size);
    text->size += (uint32_t)size;
    text->bytes[text->size] = 0;
}

void flow_buffer_print_list(flow_buffer *text, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int size = vsnprintf(NULL, 0, format, args);
    if (size < 0) text->failed = true;
    if (make_room(text, (size_t)size))
        text->size +=
            (uint32_t)vsnprintf(text->bytes + text->size, (size_t)size + 1, format, again);
    va_end(again);
}

void flow_buffer_print(flow_buffer *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    flow_buffer_print_list(text, format, args);
    va_end(args);
}

void flow_buffer_free(flow_buffer *text) {
    flow_release(&text->allocator, text->bytes, text->capacity, 1);
    *text = (flow_buffer){.allocator = text->allocator};
}

flow_status flow_buffer_finish(flow_buffer *text, flow_write_fn write, void *user,
                               flow_error *error) {
    flow_status status = FLOW_OK;
    if (text->failed)
        status = flow_error_memory(error);
    else if (text->size && !write(user, text->bytes, text->size))
        status = flow_error_set(error, FLOW_ERROR_FILE, "the output could not be written");
    flow_buffer_free(text);
    return status;
}

flow_digits flow_number_text(double number) {
    if (isnan(number)) return (flow_digits){"nan"};
    if (isinf(number)) return number < 0 ? (flow_digits){"-inf"} : (flow_digits){"inf"};
    char local[48];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, number);
        if (strtod(local, NULL) == number) break;
    }
    /* The locale's decimal mark may take several bytes. */
    flow_digits made = {""};
    size_t size = 0;
    for (const char *at = local; *at; at++) {
        if (strchr("0123456789+-e", *at))
            made.text[size++] = *at;
        else if (!strchr(made.text, '.'))
            made.text[size++] = '.';
    }
    return made;
}
