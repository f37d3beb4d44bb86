/* Building text and bytes, whatever the host's locale. */
#ifndef FLOW_BASE_BUFFER_H
#define FLOW_BASE_BUFFER_H

#include "base/error.h"

/* Set `allocator` and zero the rest. After a failure it ignores what is added, so check `failed`
 * once, at the end. `bytes` ends in a NUL once anything has been added. */
typedef struct flow_buffer {
    flow_allocator allocator;
    char *bytes;
    uint32_t size, capacity;
    bool failed;
} flow_buffer;

void flow_buffer_add(flow_buffer *text, const void *bytes, size_t size);
/* Not for floating point, which would follow the locale: see flow_number_text(). */
void flow_buffer_print(flow_buffer *text, const char *format, ...) FLOW_PRINTF(2, 3);
void flow_buffer_print_list(flow_buffer *text, const char *format, va_list args) FLOW_PRINTF(2, 0);
void flow_buffer_free(flow_buffer *text);
/* Hands the text to `write` and frees it. */
flow_status flow_buffer_finish(flow_buffer *text, flow_write_fn write, void *user,
                               flow_error *error);

typedef struct flow_digits {
    char text[32];
} flow_digits;

/* The fewest digits that read back the same, as in "0.1", "3" or "1e+20"; or "nan", "inf", "-inf".
 */
flow_digits flow_number_text(double number);

#endif
