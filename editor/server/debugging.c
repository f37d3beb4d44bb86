#include "debugging.h"

#include "drafts.h"
#include "player.h"

#include <string.h>

static const char *text_at(json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static const char *file_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool are_neighbours(const char *a, const char *b) {
    return file_name(a) - a == file_name(b) - b && !strncmp(a, b, (size_t)(file_name(a) - a));
}

/* ---- Which file a scene's graph came from --------------------------------------------------- */

/* A graph knows only its file's name and content. Among files of that name, the best lies
 * beside `near`, and the next best has that content. NULL if there is no one best. */
static const char *find_file(json_t *files, json_t *graph, const char *near) {
    const char *name = text_at(graph, "file"), *hash = text_at(graph, "hash"), *best = NULL;
    int best_score = -1;
    size_t index;
    json_t *file;
    json_array_foreach(files, index, file) {
        const char *path = text_at(file, "path");
        if (!name || !hash || strcmp(file_name(path), name) != 0) continue;
        int score = (strstr(text_at(file, "version"), hash) != NULL) +
                    2 * (near && are_neighbours(path, near));
        if (score >= best_score) best = score > best_score ? path : NULL;
        if (score > best_score) best_score = score;
    }
    return best;
}

/* Gives each graph of the session its "path", where one can be found. */
static void find_files(json_t *session, json_t *files) {
    const char *played = text_at(session, "played"), *near = played;
    for (int pass = 0; pass < 2; pass++) {
        size_t index;
        json_t *graph;
        json_array_foreach(json_object_get(session, "graphs"), index, graph) {
            const char *name = text_at(graph, "file");
            if (!pass) json_object_del(graph, "path");
            if (json_object_get(graph, "path")) continue;
            const char *path = played && name && !strcmp(name, file_name(played))
                                   ? played
                                   : find_file(files, graph, pass ? near : played);
            if (path) json_object_set_new(graph, "path", json_string(path));
            if (!near) near = path;
        }
    }
}

json_t *sessions_with_paths(server *s) {
    json_t *list = sessions_list(&s->sessions), *session;
    json_t *files = json_array_size(list) ? folder_list(&s->folder) : NULL;
    size_t index;
    json_array_foreach(list, index, session) find_files(session, files);
    json_decref(files);
    return list;
}

reply list_sessions(const request *r) {
    json_t *list = sessions_with_paths(r->server), *shown = json_array(), *session;
    size_t index;
    json_array_foreach(list, index, session) {
        const char *played = text_at(session, "played"),
                   *name = played ? played : text_at(session, "name");
        json_array_append_new(
            shown, json_pack("{sO ss ss sO}", "id", json_object_get(session, "id"), "kind",
                             played ? "play" : "game", "name", name ? name : "game", "graphs",
                             json_object_get(session, "graphs")));
    }
    json_decref(list);
    return json_reply(json_pack("{so}", "sessions", shown));
}

/* ---- Games ---------------------------------------------------------------------------------- */

static void reload_graph(server *s, int id, json_t *graph, const char *saved) {
    draft d;
    flow_error error;
    bool opened = succeeded(draft_open(&d, &s->folder, text_at(graph, "path"), NULL));
    json_t *blob = opened ? draft_blob(&d, &error) : NULL;
    if (opened && json_object_get(d.files, saved)) {
        json_t *message =
            json_pack("{ss ss* sO* ss*}", "do", "reload", "behaviour", text_at(graph, "behaviour"),
                      "blob", blob, "fault", blob ? NULL : error.message);
        sessions_tell(&s->sessions, id, message);
        json_decref(message);
    }
    json_decref(blob);
    draft_close(&d);
}

void reload_games(server *s, json_t *games, const char *saved) {
    size_t i, j;
    json_t *session, *graph;
    json_array_foreach(games, i, session) {
        if (json_object_get(session, "played")) continue;
        json_array_foreach(json_object_get(session, "graphs"), j, graph)
            reload_graph(s, (int)json_integer_value(json_object_get(session, "id")), graph, saved);
    }
}

static int id_in(const request *r) { return r->id ? (int)strtol(r->id, NULL, 10) : 0; }

reply ask_session(const request *r) {
    const char *action = text_in(r, "do");
    if (action && (!strcmp(action, "load") || !strcmp(action, "reload")))
        return failure(400, "only the server sends \"%s\"", action);
    return sessions_ask(&r->server->sessions, id_in(r), r->json);
}

reply end_session(const request *r) { return sessions_end(&r->server->sessions, id_in(r)); }

/* ---- Playing -------------------------------------------------------------------------------- */

static reply add_blob(const request *r, const char *path, json_t *blobs) {
    draft d;
    flow_error error;
    reply failed = draft_open(&d, &r->server->folder, path, json_object_get(r->json, "texts"));
    if (!failed.status && json_array_append_new(blobs, draft_blob(&d, &error)) != 0)
        failed = failure(400, "%s", error.message);
    draft_close(&d);
    return failed;
}

/* The graph first, and then its neighbours that have no faults, for it to spawn and to look for. */
static reply gather_blobs(const request *r, json_t *blobs) {
    const char *played = text_in(r, "path");
    TRY(add_blob(r, played, blobs));
    json_t *files = folder_list(&r->server->folder), *file;
    size_t index;
    json_array_foreach(files, index, file) {
        const char *path = text_at(file, "path");
        if (strcmp(path, played) != 0 && are_neighbours(path, played))
            succeeded(add_blob(r, path, blobs));
    }
    json_decref(files);
    return no_reply;
}

static reply load(const request *r, json_t *message) {
    sessions *all = &r->server->sessions;
    TRY(gather_blobs(r, json_object_get(message, "blobs")));
    if (r->id) return sessions_ask(all, id_in(r), message);
    int id = start_player(all, text_in(r, "path"));
    if (!id) return failure(503, "there are too many sessions: end one first");
    reply loaded = sessions_ask(all, id, message);
    if (loaded.status != 200) {
        succeeded(sessions_end(all, id));
        return loaded;
    }
    free(loaded.body);
    return json_reply(json_pack("{si}", "id", id));
}

reply play_draft(const request *r) {
    json_t *message = json_pack("{ss s[]}", "do", "load", "blobs");
    reply made = load(r, message);
    json_decref(message);
    return made;
}
