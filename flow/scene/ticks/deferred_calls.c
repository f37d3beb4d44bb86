#include "scene/ticks/deferred_calls.h"

#include "scene/core/records.h"
#include "scene/threads/workers.h"

static inline bool record(flow_context *context, uint32_t service, uint32_t row, uint32_t index,
                          const flow_value *values, uint32_t count) {
    flow_worker *worker = context->worker;
    worker->tape[0] = flow_head(context->node << 8 | service, count);
    worker->tape[1] = flow_head(row, index);
    for (uint32_t i = 0; i < count; i++) worker->tape[FLOW_CALL_WORDS + i] = values[i];
    worker->tape += FLOW_CALL_WORDS + count;
    return true;
}

#define IF_DEFERRED(...) __VA_ARGS__
#define IF_READS(...)
#define IF_COMMUTES(...)
#define IF_SERIAL(...)
#define IF_CLOBBERS(...)
#define RECORDER(code, name, order, ...)                                                           \
    IF_##order(static bool record_##name(flow_context *context, uint32_t row, uint32_t index,      \
                                         flow_value *values, uint32_t count) {                     \
        return record(context, FLOW_SERVICE_##code, row, index, values, count);                    \
    })
FLOW_SERVICES(RECORDER)

static bool charge(flow_context *context, uint32_t row, uint32_t iterations) {
    (void)row;
    flow_worker *worker = context->worker;
    worker->spent += iterations;
    return worker->spent <= worker->budget;
}

void flow_worker_services(const flow_scene *scene, flow_services *services) {
    *services = *scene->services;
    services->charge = charge;
#define USE_RECORDER(code, name, order, ...)                                                       \
    IF_##order(services->run[FLOW_SERVICE_##code] = record_##name;)
    FLOW_SERVICES(USE_RECORDER)
}

void flow_replay(flow_context *context, flow_value *call, size_t words) {
    context->self = 0;
    for (const flow_value *end = call + words; call < end;
         call += FLOW_CALL_WORDS + call->head.words) {
        context->node = call->head.event >> 8;
        context->services->run[call->head.event & 0xFF](context, call[1].head.event,
                                                        call[1].head.words, call + FLOW_CALL_WORDS,
                                                        call->head.words);
    }
}
