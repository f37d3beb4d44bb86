/* A scene for graphs that have no game, with stand-ins for what a game would supply. */
#ifndef FLOW_DEBUG_PLAY_STAND_INS_H
#define FLOW_DEBUG_PLAY_STAND_INS_H

#include "debug/play/player.h"

/* Each graph gets a prefab of its name. Only the first must fit: one that clashes with those before
 * it is left out. The functions and node types only log their calls. */
flow_status flow_build_stage(flow_player *player, flow_debug_request *request,
                             flow_graph *const *graphs, size_t count, flow_scene **scene);

#endif
