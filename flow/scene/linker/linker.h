/* Giving linked code to the attachments that wait for it: generated C that the scene was given, or
 * else machine code. An attachment that gets neither runs as its graph does by itself, with the
 * same bits. */
#ifndef FLOW_SCENE_LINKER_LINKER_H
#define FLOW_SCENE_LINKER_LINKER_H

#include "scene/core/scene.h"

/* Only while nothing runs. Attachments that have never had code all get it. Those whose code went
 * stale in mid-game get it until `allowance` instructions of blobs have been linked, so that an
 * update never stalls. Nothing here is an error: after running out of memory it tries again at the
 * next update. */
void flow_link_code(flow_scene *scene, uint64_t allowance);

/* Before an update: gives sparse ticks that have become dense their columns, and links. */
void flow_catch_up_code(flow_scene *scene);

#endif
