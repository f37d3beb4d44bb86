#include "files.h"

#include "debugging.h"

#include <string.h>

reply list_files(const request *r) {
    const folder *f = &r->server->folder;
    json_t *name = json_string(f->root);
    return json_reply(
        json_pack("{so so}", "folder", name ? name : json_string(""), "files", folder_list(f)));
}

static reply read_file(const folder *f, const char *path) {
    flow_buffer bytes = {.size = 0};
    reply made = folder_read(f, path, &bytes);
    if (made.status) {
        flow_buffer_free(&bytes);
        return made;
    }
    made = buffer_reply(&bytes);
    made.type = "application/octet-stream";
    memcpy(made.etag, version_of(made.body, made.size).text, sizeof made.etag);
    return made;
}

reply get_file(const request *r) { return read_file(&r->server->folder, r->path); }

reply put_file(const request *r) {
    bool creates = r->if_none_match && !strcmp(r->if_none_match, "*");
    if (creates == (r->if_match != NULL))
        return failure(
            428,
            "a write needs If-Match with the file's version, or If-None-Match: * for a new file");
    json_t *games = sessions_with_paths(r->server);
    reply failed = folder_write(&r->server->folder, r->path, r->body, r->if_match);
    if (!failed.status) reload_games(r->server, games, r->path);
    json_decref(games);
    TRY(failed);
    return json_reply(json_pack("{ss}", "version", version_of(r->body->bytes, r->body->size).text));
}

reply move_file(const request *r) {
    const char *from = text_in(r, "from"), *to = text_in(r, "to");
    TRY(folder_move(&r->server->folder, from, to));
    reply moved = read_file(&r->server->folder, to);
    if (moved.status != 200) return moved;
    free(moved.body);
    return json_reply(json_pack("{ss}", "version", moved.etag));
}
