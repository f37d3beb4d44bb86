/* Building text and bytes, whatever the host's locale. */
#ifndef FLOW_BASE_BUFFER_H
#define FLOW_BASE_BUFFER_H

#include "base/error.h"

/* Set `allocator` and zero the rest. After a failure it ignores what is added, so check `failed`
 * once, at the end. `bytes` ends in a NUL once anything has been added. */
typedef struct flow_text {
    flow_allocator allocator;
    char *bytes;
    uint32_t size, capacity;
    bool failed;
} flow_text;

void flow_text_add(flow_text *text, const void *bytes, size_t size);
/* Not for floating point, which would follow the locale: see flow_number_text(). */
void flow_text_print(flow_text *text, const char *format, ...) FLOW_PRINTF(2, 3);
void flow_text_print_list(flow_text *text, const char *format, va_list args) FLOW_PRINTF(2, 0);
void flow_text_free(flow_text *text);
/* Hands the text to `write` and frees it. */
flow_status flow_text_finish(flow_text *text, flow_write_fn write, void *user, flow_error *error);

typedef struct flow_digits {
    char text[32];
} flow_digits;

/* The fewest digits that read back the same, as in "0.1", "3" or "1e+20"; or "nan", "inf", "-inf".
 */
flow_digits flow_number_text(double number);

#endif
