#include "describing.h"

#include "drafts.h"

#include <string.h>

static bool collect(void *user, const void *bytes, size_t size) {
    flow_buffer_add(user, bytes, size);
    return true;
}

typedef flow_status (*asker)(const flow_draft *graph, const void *question, flow_buffer *answer,
                             flow_error *error);

static reply ask_about(const server *s, const char *path, json_t *texts, asker ask,
                       const void *question) {
    draft d;
    flow_buffer answer = {.size = 0};
    flow_error error;
    reply made = draft_open(&d, &s->folder, path, texts);
    if (!made.status)
        made = ask(&d.graph, question, &answer, &error) == FLOW_OK
                   ? buffer_reply(&answer)
                   : failure(error.status == FLOW_ERROR_UNKNOWN ? 404 : 400, "%s", error.message);
    draft_close(&d);
    return made;
}

static reply ask_draft(const request *r, asker ask, const void *question) {
    return ask_about(r->server, text_in(r, "path"), json_object_get(r->json, "texts"), ask,
                     question);
}

static json_t *parsed(reply answer) {
    json_t *value = answer.status == 200 ? json_loadb(answer.body, answer.size, 0, NULL) : NULL;
    free(answer.body);
    return value;
}

/* An object with a key for each file on disk and each unsaved one. */
static json_t *all_paths(const request *r) {
    json_t *paths = json_object(), *files = folder_list(&r->server->folder), *file;
    size_t index;
    json_array_foreach(files, index, file)
        json_object_set_new(paths, json_string_value(json_object_get(file, "path")), json_true());
    json_object_update_missing(paths, json_object_get(r->json, "texts"));
    json_decref(files);
    return paths;
}

/* What follows the folder of `beside` in a path that lies in or below that folder, or NULL. */
static const char *below(const char *beside, const char *path) {
    size_t length = strrchr(beside, '/') ? (size_t)(strrchr(beside, '/') - beside) + 1 : 0;
    return strncmp(beside, path, length) != 0 ? NULL : path + length;
}

reply get_catalog(const request *r) {
    (void)r;
    flow_buffer answer = {.size = 0};
    answer.failed |= flow_describe_catalog(NULL, collect, &answer, NULL) != FLOW_OK;
    return buffer_reply(&answer);
}

static flow_status ask_graph(const flow_draft *graph, const void *question, flow_buffer *answer,
                             flow_error *error) {
    (void)question;
    return flow_describe_graph(graph, collect, answer, error);
}

reply check_draft(const request *r) { return ask_draft(r, ask_graph, NULL); }

static flow_status ask_offers(const flow_draft *graph, const void *pin, flow_buffer *answer,
                              flow_error *error) {
    return flow_describe_offers(graph, pin, collect, answer, error);
}

reply offer_nodes(const request *r) {
    flow_pin_place pin = {.node = NULL};
    json_t *given = json_object_get(r->json, "pin");
    if (given && json_unpack(given, "{ss ss ss}", "node", &pin.node, "side", &pin.side, "name",
                             &pin.name) != 0)
        return failure(400, "a \"pin\" needs a node, a side and a name");
    return ask_draft(r, ask_offers, given ? &pin : NULL);
}

static flow_status ask_completions(const flow_draft *graph, const void *cursor, flow_buffer *answer,
                                   flow_error *error) {
    return flow_describe_completions(graph, cursor, collect, answer, error);
}

/* One graph cannot know these names: they are those of the files near it. */
static void add_neighbours(const request *r, const char *setting, json_t *options) {
    bool files = !strcmp(setting, "file");
    if (!files && strcmp(setting, "prefab") != 0 && strcmp(setting, "behaviour") != 0) return;
    json_t *paths = all_paths(r), *unused;
    const char *path;
    json_object_foreach(paths, path, unused) {
        const char *name = below(text_in(r, "path"), path);
        if (!name || !is_graph_path(name) ||
            (files ? !strcmp(path, text_in(r, "path")) : strchr(name, '/') != NULL))
            continue;
        json_array_append_new(options, json_pack("{ss% ss ss}", "label", name,
                                                 strlen(name) - (files ? 0 : strlen(".flow")),
                                                 "kind", setting, "detail", ""));
    }
    json_decref(paths);
}

reply complete_name(const request *r) {
    flow_cursor cursor = {text_in(r, "node"), text_in(r, "setting"), text_in(r, "before")};
    reply answer = ask_draft(r, ask_completions, &cursor);
    if (answer.status != 200 || !cursor.setting) return answer;
    json_t *found = parsed(answer);
    add_neighbours(r, cursor.setting, json_object_get(found, "options"));
    return json_reply(found);
}

/* ---- Renaming ------------------------------------------------------------------------------- */

typedef struct plan {
    const request *r;
    json_t *paths;
    json_t *edits;
    json_t *edited; /* has a key for each file whose edits are among them */
    json_t *homes;  /* the files that declare the name */
} plan;

static flow_status ask_renaming(const flow_draft *graph, const void *renaming, flow_buffer *answer,
                                flow_error *error) {
    return flow_describe_renaming(graph, renaming, collect, answer, error);
}

/* Several graphs take in one file, and each gives the same edits for it. */
static void take_edits(plan *p, json_t *answer, const char *kind) {
    json_t *earlier = json_copy(p->edited), *edit;
    size_t index;
    json_array_foreach(json_object_get(answer, "edits"), index, edit) {
        json_t *file = json_object_get(edit, "file");
        const char *first = json_string_value(json_array_get(json_object_get(edit, "key"), 0));
        if (json_object_get(earlier, json_string_value(file))) continue;
        json_array_append(p->edits, edit);
        json_object_set_new(p->edited, json_string_value(file), json_true());
        if (json_object_get(edit, "name") && !strcmp(first, kind))
            json_array_append(p->homes, file);
    }
    json_decref(earlier);
}

/* In each graph that lies in or below the folder of `beside`. Only a clash is a failure. */
static reply follow(plan *p, const flow_renaming *renaming, const char *beside) {
    const char *path;
    json_t *unused;
    json_object_foreach(p->paths, path, unused) {
        if (!below(beside, path)) continue;
        reply answer = ask_about(p->r->server, path, json_object_get(p->r->json, "texts"),
                                 ask_renaming, renaming);
        if (answer.status == 400) return answer;
        json_t *found = parsed(answer);
        take_edits(p, found, renaming->kind);
        json_decref(found);
    }
    return no_reply;
}

/* Other graphs know a variable as the property "behaviour.variable". */
static reply follow_variable(plan *p, const flow_renaming *variable, const char *behaviour) {
    json_t *name = json_sprintf("%s.%s", behaviour, variable->name),
           *to = json_sprintf("%s.%s", behaviour, variable->to);
    flow_renaming property = {
        .kind = "properties", .name = json_string_value(name), .to = json_string_value(to)};
    reply failed = follow(p, &property, text_in(p->r, "path"));
    json_decref(name);
    json_decref(to);
    return failed;
}

static reply follow_everywhere(plan *p, flow_renaming renaming, const char *behaviour) {
    if (!strcmp(renaming.kind, "file")) return follow(p, &renaming, "");
    for (size_t i = 0; i < json_array_size(p->homes); i++) {
        renaming.declared_in = json_string_value(json_array_get(p->homes, i));
        TRY(follow(p, &renaming, ""));
    }
    return behaviour && !strcmp(renaming.kind, "variables")
               ? follow_variable(p, &renaming, behaviour)
               : no_reply;
}

reply plan_rename(const request *r) {
    flow_renaming renaming = {
        .kind = text_in(r, "kind"), .name = text_in(r, "name"), .to = text_in(r, "to")};
    reply saved = ask_about(r->server, text_in(r, "path"), NULL, ask_renaming, &renaming);
    renaming.keep_was = saved.status == 404;
    free(saved.body);
    reply made = ask_draft(r, ask_renaming, &renaming);
    if (made.status != 200) return made;
    json_t *first = parsed(made);
    plan p = {r, all_paths(r), json_array(), json_object(), json_array()};
    take_edits(&p, first, renaming.kind);
    if (!strcmp(renaming.kind, "file") &&
        (!is_graph_path(renaming.to) || json_object_get(p.paths, renaming.to)))
        made = failure(400, "\"%s\" is taken, or is no path of a .flow file within the folder",
                       renaming.to);
    else
        made =
            follow_everywhere(&p, renaming, json_string_value(json_object_get(first, "behaviour")));
    if (!made.status) made = json_reply(json_pack("{sO}", "edits", p.edits));
    json_t *const held[] = {first, p.paths, p.edits, p.edited, p.homes};
    for (size_t i = 0; i < sizeof held / sizeof(json_t *); i++) json_decref(held[i]);
    return made;
}
