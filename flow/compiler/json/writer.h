/* Writing JSON on one line. Each value takes its key, which is NULL in a list and at the top. */
#ifndef FLOW_COMPILER_JSON_WRITER_H
#define FLOW_COMPILER_JSON_WRITER_H

#include "base/buffer.h"

/* `bracket` is { or [, and then } or ]. */
void flow_json_open(flow_buffer *json, const char *key, char bracket);
void flow_json_close(flow_buffer *json, char bracket);

/* NULL writes nothing, not even the key. Bytes that are not UTF-8 become U+FFFD. */
void flow_json_text(flow_buffer *json, const char *key, const char *text);
/* It must be finite. */
void flow_json_number(flow_buffer *json, const char *key, double number);
void flow_json_flag(flow_buffer *json, const char *key, bool flag);
/* A value that is JSON already. */
void flow_json_raw(flow_buffer *json, const char *key, const char *value);

#endif
