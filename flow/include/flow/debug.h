/* The debugger (docs/debugging.md). It speaks lines of JSON over a link that the host supplies, and
 * knows no socket: flow_attach.h connects it to the editor. */
#ifndef FLOW_DEBUG_H
#define FLOW_DEBUG_H

#include "scene.h"

/* Both functions return false once the other end has gone. */
typedef struct flow_debug_link {
    /* Waits so long for a line. `*line` is NULL if none came, and else good until the next call. */
    bool (*receive)(void *user, double seconds, const char **line);
    bool (*send)(void *user, const char *line, size_t size); /* it has no line feed */
    void (*close)(void *user);                               /* may be NULL */
    void *user;
} flow_debug_link;

typedef struct flow_debug_def {
    flow_debug_link link;
    const char *name; /* of the game, for the editor to show; may be NULL */
    /* The host calls flow_debug_poll() and flow_debug_next_edit() itself, as a binding does that
     * has its own part in a reload. */
    bool manual;
} flow_debug_def;

/* IDLE. From now on each update first answers the editor and takes its edits. Graphs run as under a
 * trace, and a breakpoint waits inside whichever call reached it. The scene closes the link when it
 * is freed or detached, when the other end has gone, and if this fails. */
FLOW_API flow_status flow_debug_attach(flow_scene *scene, const flow_debug_def *def);
/* IDLE. The scene runs at full speed again. Without a debugger this does nothing. */
FLOW_API flow_status flow_debug_detach(flow_scene *scene);
FLOW_API bool flow_debug_attached(const flow_scene *scene);

/* RUNS. Answers the editor now, as while the game is paused. It does nothing without a debugger, or
 * while the scene is busy. */
FLOW_API void flow_debug_poll(flow_scene *scene);

/* For `manual`: takes the oldest edit that waits, if there is one. Reload it, and free both. */
FLOW_API bool flow_debug_next_edit(flow_scene *scene, flow_graph **running, flow_graph **edited);
/* Tells the editor how a reload went, or what it dropped. */
FLOW_API void flow_debug_note_reload(flow_scene *scene, const char *text);

/* Plays graphs with no game, in a scene of its own, until the other end of the link has gone. The
 * graphs come over the link. `allocator` may be NULL. */
FLOW_API flow_status flow_play(const flow_debug_link *link, const flow_allocator *allocator);

#endif
