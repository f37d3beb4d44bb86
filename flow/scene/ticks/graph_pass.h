/* Graphs' passes on workers. */
#ifndef FLOW_SCENE_TICKS_GRAPH_PASS_H
#define FLOW_SCENE_TICKS_GRAPH_PASS_H

#include "scene/core/scene.h"

/* The memory that sweeps work in, kept from one to the next. */
typedef struct flow_sweeps {
    flow_services services; /* a worker's */
    FLOW_ARRAY(flow_value) tapes;
    FLOW_ARRAY(uint32_t) tape_lengths;
    FLOW_ARRAY(uint32_t) order; /* of a gathered pass */
    FLOW_ARRAY(char) undo;
    FLOW_ARRAY(uint32_t) written; /* the columns in `undo` */
} flow_sweeps;

/* Sets scene->sweeps. False when out of memory. */
bool flow_sweeps_new(flow_scene *scene);
void flow_sweeps_free(flow_scene *scene);
/* Gives the memory back; the next sweep takes what it needs. */
void flow_sweeps_trim(flow_scene *scene);

/* Runs the pass of `first` in the scene's phase, and perhaps some that follow, and returns the
 * last. If it returns NULL it has changed nothing. */
flow_attachment *flow_sweep(flow_scene *scene, flow_attachment *first, double dt);

#endif
