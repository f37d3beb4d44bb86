/* Playing graphs on a thread of their own, with a limit on their memory. */
#ifndef FLOWEDIT_PLAYER_H
#define FLOWEDIT_PLAYER_H

#include "sessions.h"

/* The id of a new session that waits for its graphs, or 0. */
int start_player(sessions *all, const char *path);

#endif
