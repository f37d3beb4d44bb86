#include "reply.h"

#include <stdlib.h>
#include <string.h>

reply failure(unsigned status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    json_t *text = json_vsprintf(format, args);
    va_end(args);
    reply made = json_reply(
        json_pack("{so}", "error", text ? text : json_string("the request is not UTF-8")));
    made.status = status;
    return made;
}

reply json_reply(json_t *value) {
    char *body = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return (reply){.status = body ? 200 : 500, .body = body, .size = body ? strlen(body) : 0};
}

reply buffer_reply(flow_buffer *bytes) {
    if (!bytes->failed) return (reply){.status = 200, .body = bytes->bytes, .size = bytes->size};
    flow_buffer_free(bytes);
    return failure(500, "out of memory");
}

bool succeeded(reply step) {
    free(step.body);
    return !step.status;
}
