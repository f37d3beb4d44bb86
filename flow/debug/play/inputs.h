/* The requests that change a played scene: doing, recording and replaying them. */
#ifndef FLOW_DEBUG_PLAY_INPUTS_H
#define FLOW_DEBUG_PLAY_INPUTS_H

#include "debug/play/player.h"

/* Does it. Unless it is refused, it is recorded, and replaces all that was to come. */
flow_status flow_command_input(flow_debugger *d, flow_debug_request *request);
/* Does the recorded inputs of the present frame. */
void flow_replay_inputs(flow_player *player);
/* Takes it that just the inputs before that frame have been done. */
void flow_wind_inputs(flow_player *player, uint64_t frame);

/* The id of one of the game's own nodes in a prefab. */
const char *flow_node_site_id(const flow_table *table, uint32_t site);

#endif
