#include "base/error.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

const char *flow_version(void) { return FLOW_VERSION; }

const char *flow_status_text(flow_status status) {
#define TEXT(name, text) text,
    static const char *const texts[] = {FLOW_STATUSES(TEXT)};
#undef TEXT
    return (size_t)status < FLOW_COUNT_OF(texts) ? texts[status] : "unknown status";
}

const char *flow_type_text(flow_type type) {
#define NAME_OF(code, name, ...) [FLOW_##code] = (name),
    static const char *const texts[] = {FLOW_TYPES(NAME_OF)};
    return (size_t)type < FLOW_COUNT_OF(texts) ? texts[type] : NULL;
}

const char *flow_type_phrase(flow_type type) {
#define PHRASE_OF(code, name, phrase, ...) [FLOW_##code] = (phrase),
    static const char *const phrases[] = {FLOW_TYPES(PHRASE_OF)};
    return flow_type_text(type) ? phrases[type] : "a value";
}

flow_status flow_error_set_list(flow_error *error, flow_status status, const char *format,
                                va_list args) {
    if (!error) return status;
    /* An argument may be the message that is being replaced. */
    flow_error made = {.status = status};
    if (vsnprintf(made.message, sizeof made.message, format, args) >= (int)sizeof made.message) {
        size_t end = sizeof made.message - sizeof "...";
        while (end && (made.message[end] & 0xC0) == 0x80) end--;
        memcpy(made.message + end, "...", sizeof "...");
    }
    *error = made;
    return status;
}

flow_status flow_error_set(flow_error *error, flow_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    flow_error_set_list(error, status, format, args);
    va_end(args);
    return status;
}

flow_status flow_error_memory(flow_error *error) {
    return flow_error_set(error, FLOW_ERROR_MEMORY, "%s", flow_status_text(FLOW_ERROR_MEMORY));
}
