#include "sessions.h"

#include "lines.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

enum { MAX_SESSIONS = 16, PATIENCE_SECONDS = 5 };

typedef struct waiter {
    struct waiter *next;
    json_int_t id;
    json_t *answer;
} waiter;

typedef struct session {
    struct session *next;
    sessions *all;
    int id, holds;
    bool ended;
    json_t *facts; /* for the list */
    json_int_t last_request;
    waiter *waiters;
    flow_lines lines;
    pthread_mutex_t sending;
    void (*release)(void *user);
    void *user;
} session;

static session *hold(sessions *all, int id) {
    pthread_mutex_lock(&all->lock);
    session *s = all->first;
    while (s && s->id != id) s = s->next;
    if (s) s->holds++;
    pthread_mutex_unlock(&all->lock);
    return s;
}

static void let_go(session *s) {
    sessions *all = s->all;
    pthread_mutex_lock(&all->lock);
    bool last = !--s->holds;
    pthread_mutex_unlock(&all->lock);
    if (!last) return;
    s->release(s->user);
    flow_lines_free(&s->lines);
    json_decref(s->facts);
    free(s);
    pthread_mutex_lock(&all->lock);
    all->count--;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

/* Under the lock. */
static void end(session *s) {
    if (s->ended) return;
    session **link = &s->all->first;
    while (*link != s) link = &(*link)->next;
    *link = s->next;
    s->ended = true;
    shutdown(s->lines.socket, SHUT_RDWR);
    pthread_cond_broadcast(&s->all->changed);
}

/* Under the lock. An answer that nobody waits for any more is dropped. */
static void take_message(session *s, json_t *message) {
    json_t *id = json_object_get(message, "id");
    if (!id && json_is_array(json_object_get(message, "graphs"))) {
        json_object_set_new(s->facts, "graphs", json_deep_copy(json_object_get(message, "graphs")));
        json_object_set_new(s->facts, "name", json_deep_copy(json_object_get(message, "name")));
    }
    for (waiter *w = s->waiters; w; w = w->next)
        if (w->id == json_integer_value(id) && !w->answer) w->answer = json_incref(message);
    json_decref(message);
    pthread_cond_broadcast(&s->all->changed);
}

static void *listen_to(void *user) {
    session *s = user;
    for (const char *line = NULL; flow_lines_receive(&s->lines, 3600, &line);) {
        json_t *message = line ? json_loads(line, 0, NULL) : NULL;
        pthread_mutex_lock(&s->all->lock);
        take_message(s, message);
        pthread_mutex_unlock(&s->all->lock);
    }
    pthread_mutex_lock(&s->all->lock);
    end(s);
    pthread_mutex_unlock(&s->all->lock);
    let_go(s);
    return NULL;
}

int sessions_add(sessions *all, int socket, const char *played, void (*release)(void *user),
                 void *user) {
    session *s = malloc(sizeof *s);
    pthread_t thread;
    pthread_mutex_lock(&all->lock);
    int id = s && !all->closed && all->count < MAX_SESSIONS ? ++all->last_id : 0;
    if (id) {
        *s = (session){.next = all->first,
                       .all = all,
                       .id = id,
                       .holds = 1,
                       .facts = json_pack("{si ss*}", "id", id, "played", played),
                       .lines = flow_lines_on(socket),
                       .sending = PTHREAD_MUTEX_INITIALIZER,
                       .release = release,
                       .user = user};
        if (pthread_create(&thread, NULL, listen_to, s) == 0) {
            pthread_detach(thread);
            all->first = s;
            all->count++;
        } else {
            json_decref(s->facts);
            id = 0;
        }
    }
    pthread_mutex_unlock(&all->lock);
    if (id) return id;
    free(s);
    shutdown(socket, SHUT_RDWR);
    release(user);
    return 0;
}

json_t *sessions_list(sessions *all) {
    json_t *list = json_array();
    pthread_mutex_lock(&all->lock);
    for (const session *s = all->first; s; s = s->next)
        json_array_insert_new(list, 0, json_deep_copy(s->facts));
    pthread_mutex_unlock(&all->lock);
    return list;
}

/* Half a line cannot be taken back, so a failure ends the session. */
static void send_request(session *s, json_t *request) {
    char *line = json_dumps(request, JSON_COMPACT);
    pthread_mutex_lock(&s->sending);
    if (!line || !flow_lines_send(&s->lines, line, strlen(line)))
        shutdown(s->lines.socket, SHUT_RDWR);
    pthread_mutex_unlock(&s->sending);
    free(line);
}

static reply no_session(void) { return failure(404, "the session has ended"); }

/* Under the lock. */
static reply await(session *s, waiter *w) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    while (!w->answer && !s->ended)
        if (pthread_cond_clockwait(&s->all->changed, &s->all->lock, CLOCK_MONOTONIC, &deadline) ==
            ETIMEDOUT)
            break;
    waiter **link = &s->waiters;
    while (*link != w) link = &(*link)->next;
    *link = w->next;
    if (!w->answer)
        return s->ended ? no_session()
                        : failure(504,
                                  "the scene has not answered for %d seconds: it is busy, or is "
                                  "not being updated",
                                  PATIENCE_SECONDS);
    bool failed = json_object_get(w->answer, "error");
    json_object_del(w->answer, "id");
    reply made = json_reply(w->answer);
    if (failed) made.status = 400;
    return made;
}

reply sessions_ask(sessions *all, int id, json_t *request) {
    session *s = hold(all, id);
    if (!s) return no_session();
    pthread_mutex_lock(&all->lock);
    waiter w = {s->waiters, ++s->last_request, NULL};
    s->waiters = &w;
    pthread_mutex_unlock(&all->lock);
    json_object_set_new(request, "id", json_integer(w.id));
    send_request(s, request);
    pthread_mutex_lock(&all->lock);
    reply made = await(s, &w);
    pthread_mutex_unlock(&all->lock);
    let_go(s);
    return made;
}

void sessions_tell(sessions *all, int id, json_t *request) {
    session *s = hold(all, id);
    if (!s) return;
    send_request(s, request);
    let_go(s);
}

reply sessions_end(sessions *all, int id) {
    session *s = hold(all, id);
    if (!s) return no_session();
    pthread_mutex_lock(&all->lock);
    end(s);
    pthread_mutex_unlock(&all->lock);
    let_go(s);
    return json_reply(json_object());
}

void sessions_close(sessions *all) {
    pthread_mutex_lock(&all->lock);
    all->closed = true;
    while (all->first) end(all->first);
    while (all->count) pthread_cond_wait(&all->changed, &all->lock);
    pthread_mutex_unlock(&all->lock);
}
