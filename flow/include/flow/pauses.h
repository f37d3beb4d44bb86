/* Sends that pause, for a binding to a language that is slow to enter from C.
 *
 * Where its handler would call a host function, such a send returns the function's token. The
 * binding makes the call itself, and resumes the send. Meanwhile the scene is busy, just as in a
 * callback, and the outcome is always that of flow_send(). */
#ifndef FLOW_PAUSES_H
#define FLOW_PAUSES_H

#include "scene.h"

/* What starting or resuming a send gives. Anything larger is a token. */
enum {
    FLOW_SEND_ENDED,      /* with FLOW_OK */
    FLOW_SEND_DECLINED,   /* nothing was done: call flow_send() */
    FLOW_SEND_UNFINISHED, /* the rest may fail or run callbacks: call flow_finish_send() */
    FLOW_FIRST_TOKEN
};

enum { FLOW_PAUSE_WORDS = 12 };

/* It serves one send after another, and needs no setting up. */
typedef struct flow_pause {
    /* A start that gives a token or FLOW_SEND_UNFINISHED sets it to 1. A resume that gives
     * FLOW_SEND_ENDED sets it to 0, and so does flow_finish_send(), before it runs anything. */
    int32_t waiting;
    flow_function function;
    /* The entity, then the function's inputs. Put its outputs here, from the first word on. */
    flow_value words[FLOW_PAUSE_WORDS];
    /* After a token, what flow_resume_send() calls, with NULL last. A binding may spare that step.
     */
    int32_t (*run)(flow_scene *scene, struct flow_pause *pause, const flow_value *args);

    /* Flow's own. */
    uint32_t step, row;
    int32_t state;
    void *context;
    flow_value kept[32];
} flow_pause;

/* Has machine code that is made from now on be ready to pause. That takes a second copy of each
 * handler that calls a function. */
FLOW_API void flow_allow_pauses(flow_scene *scene);
/* Gives a bound function a token, from FLOW_FIRST_TOKEN to INT32_MAX, until it is bound anew. */
FLOW_API flow_status flow_set_token(flow_scene *scene, flow_function function, int32_t token);

/* These two never run a callback. A send is declined unless one handler alone hears it, which is
 * machine code, and which reaches the host through functions only. */
FLOW_API int32_t flow_start_send(flow_scene *scene, flow_entity entity, flow_event event,
                                 const flow_value *args, flow_pause *pause);
/* Only after a token. */
FLOW_API int32_t flow_resume_send(flow_scene *scene, flow_pause *pause);

/* RUNS. Does all the rest of a send without pausing, and returns what flow_send() would. After a
 * token, `status` is the function's. Otherwise it is FLOW_OK, or a failure of the host's own. */
FLOW_API flow_status flow_finish_send(flow_scene *scene, flow_pause *pause, flow_status status);

#endif
