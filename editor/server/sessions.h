/* The scenes that are being debugged. Each is a socket with a debugger at its other end, and has a
 * thread that reads what the debugger says. Any thread may call these. */
#ifndef FLOWEDIT_SESSIONS_H
#define FLOWEDIT_SESSIONS_H

#include "reply.h"

#include <pthread.h>

typedef struct sessions {
    pthread_mutex_t lock; /* guards the list, and all in each session but its socket */
    pthread_cond_t changed;
    struct session *first;
    int last_id, count; /* the count includes those that are ending */
    bool closed;
} sessions;

#define SESSIONS_INITIALIZER                                                                       \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* `played` is the path of the graph that the server plays, or NULL for a game. `release` is called
 * when the socket is no longer used, also after a failure. Returns the id, or 0 for too many. */
int sessions_add(sessions *all, int socket, const char *played, void (*release)(void *user),
                 void *user);
/* A list of { id, played?, name?, graphs? }, the last two as the debugger gave them. */
json_t *sessions_list(sessions *all);
/* Sends the request, whose "id" it sets, and waits for the answer. */
reply sessions_ask(sessions *all, int id, json_t *request);
/* Sends it, and wants no answer. */
void sessions_tell(sessions *all, int id, json_t *request);
reply sessions_end(sessions *all, int id);
/* Ends them all, and waits until they have. */
void sessions_close(sessions *all);

#endif
