/* The requests that play graphs and reach debuggers. */
#ifndef FLOWEDIT_DEBUGGING_H
#define FLOWEDIT_DEBUGGING_H

#include "server.h"

reply list_sessions(const request *r);
reply play_draft(const request *r);
reply ask_session(const request *r);
reply end_session(const request *r);
/* The sessions, with the path of each graph. Content helps to find those, so ask before a save. */
json_t *sessions_with_paths(server *s);
/* Sends each game the graphs that take in a file which has just been saved. */
void reload_games(server *s, json_t *games, const char *saved);

#endif
