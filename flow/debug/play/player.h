/* Playing graphs with no game. The scene is a function of the inputs, so any frame can be reached
 * again from a checkpoint before it. */
#ifndef FLOW_DEBUG_PLAY_PLAYER_H
#define FLOW_DEBUG_PLAY_PLAYER_H

#include "debug/debugger.h"

/* A request that changed the scene, after so many updates. */
typedef struct flow_recorded {
    uint64_t frame;
    const char *line;
    const char *text; /* for people */
    /* For an `answer`: the function, and its outputs by name. */
    const char *function;
    const flow_item *outputs;
} flow_recorded;

/* The scene after so many updates, and before the inputs that follow them. */
typedef struct flow_checkpoint {
    uint64_t frame;
    uint64_t load, edition;  /* the player's and the debugger's, when it was made */
    flow_buffer save, notes; /* the second has the debugger's writers and counts */
} flow_checkpoint;

typedef struct flow_player {
    flow_debugger *debugger;
    bool running, hurrying; /* in real time, and towards some frame at full speed */
    uint64_t load;          /* how often graphs were loaded */
    uint64_t last;          /* the latest frame that the inputs lead to */
    FLOW_ARRAY(flow_recorded) inputs;
    uint32_t done;    /* inputs that lie in the past */
    flow_map answers; /* from a function's name to 1 + its latest `answer` among those */
    flow_arena arena;
    FLOW_ARRAY(flow_checkpoint) checkpoints;
    uint64_t spacing;          /* frames between them */
    double checkpoint_seconds; /* that the last one took */
} flow_player;

#endif
