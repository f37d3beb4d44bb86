#include "player.h"

#include "lines.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MAX_MEMORY = 1 << 30 };

typedef struct player {
    int sockets[2]; /* the session's end, and the player's */
    size_t memory;
    pthread_t thread;
} player;

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    player *p = user;
    void *resized = NULL;
    if (!new_size)
        free(block);
    else if (new_size <= MAX_MEMORY - (p->memory - old_size))
        resized = realloc(block, new_size);
    if (resized || !new_size) p->memory += new_size - old_size;
    return resized;
}

static void *play(void *user) {
    player *p = user;
    flow_lines lines = flow_lines_on(p->sockets[1]);
    flow_debug_link link = flow_lines_link(&lines);
    flow_play(&link, &(flow_allocator){resize, p});
    shutdown(p->sockets[1], SHUT_RDWR);
    flow_lines_free(&lines);
    return NULL;
}

static void free_player(player *p) {
    close(p->sockets[0]);
    close(p->sockets[1]);
    free(p);
}

static void join_player(void *user) {
    player *p = user;
    pthread_join(p->thread, NULL);
    free_player(p);
}

int start_player(sessions *all, const char *path) {
    player *p = malloc(sizeof *p);
    if (!p) return 0;
    *p = (player){.sockets = {-1, -1}};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, p->sockets) == 0 &&
        pthread_create(&p->thread, NULL, play, p) == 0)
        return sessions_add(all, p->sockets[0], path, join_player, p);
    free_player(p);
    return 0;
}
