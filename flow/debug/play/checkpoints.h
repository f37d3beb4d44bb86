/* Saves of a played scene, from which a rewind starts. The first, of frame 0, is never dropped. */
#ifndef FLOW_DEBUG_PLAY_CHECKPOINTS_H
#define FLOW_DEBUG_PLAY_CHECKPOINTS_H

#include "debug/play/player.h"

/* Makes one if it is time to. When they take too much memory, every other one goes. */
void flow_keep_checkpoint(flow_player *player);
/* Drops those after that frame. */
void flow_drop_checkpoints(flow_player *player, uint64_t frame);
/* Takes the scene and the debugger back to the last one at or before that frame. */
flow_status flow_restore_checkpoint(flow_player *player, uint64_t frame, flow_error *error);
/* Puts a scene's state into another, which has other graphs. */
flow_status flow_carry_state(flow_debugger *d, flow_scene *from, flow_scene *to, flow_error *error);
void flow_checkpoints_free(flow_player *player);

#endif
