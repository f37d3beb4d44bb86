/* A range of rows, or of places in a grid. */
#ifndef FLOW_SCENE_CORE_RUN_H
#define FLOW_SCENE_CORE_RUN_H

#include <stdint.h>

/* [first, end) */
typedef struct flow_run {
    uint32_t first, end;
} flow_run;

#endif
