/* The timed calls as "complete" events of the Trace Event Format, whose times are microseconds. */
#include "base/buffer.h"
#include "scene/core/errors.h"
#include "scene/timing/parts.h"

static void print_escaped(flow_buffer *text, const char *name) {
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            flow_buffer_print(text, "\\u%04x", *at);
        else
            flow_buffer_add(text, at, 1);
    }
}

/* As in "tower/aim (enemy)". */
static void print_name(flow_buffer *text, const flow_part_time *part) {
    if (part->kind == FLOW_PART_UPDATE) flow_buffer_print(text, "update");
    print_escaped(text, part->behaviour);
    if (*part->behaviour && *part->name) flow_buffer_print(text, "/");
    print_escaped(text, part->name);
    if (!*part->subject) return;
    flow_buffer_print(text, " (");
    print_escaped(text, part->subject);
    flow_buffer_print(text, ")");
}

static void print_call(flow_buffer *text, const flow_time_profile *profile,
                       const flow_timed_call *call) {
    unsigned long long began = call->began - profile->began, lasted = call->nanoseconds;
    flow_buffer_print(text, ",\n{\"name\":\"");
    print_name(text, &call->part->names);
    /* The first worker is the thread that called the update. */
    flow_buffer_print(text,
                      "\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%llu.%03llu,"
                      "\"dur\":%llu.%03llu,\"args\":{\"one in\":%u}}",
                      flow_part_kind_text(call->part->names.kind), call->thread ? call->thread : 1,
                      began / 1000, began % 1000, lasted / 1000, lasted % 1000, call->weight);
}

flow_status flow_write_chrome_trace(flow_scene *scene, flow_write_fn write, void *user) {
    if (scene->busy) return flow_refuse_busy(scene, "write the trace");
    const flow_time_profile *profile = scene->time_profile;
    uint64_t count = profile ? atomic_load(&profile->call_count) : 0;
    flow_buffer text = {.allocator = scene->def.allocator};
    flow_buffer_print(
        &text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
               "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"Flow\"}}");
    for (uint64_t i = count > FLOW_TIMED_CALLS ? count - FLOW_TIMED_CALLS : 0; i < count; i++)
        print_call(&text, profile, &profile->calls[i % FLOW_TIMED_CALLS]);
    flow_buffer_print(&text, "\n]}\n");
    return flow_buffer_finish(&text, write, user, &scene->error);
}
