/* What is done once for a scenario, before any contender runs. */
#include "system/files.h"
#include "system/text.h"
#include "worker/modules.h"
#include "worker/native.h"
#include "worker/stage.h"
#include "worker/tape.h"
#include "worker/vm.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BEHAVIOURS_SHOWN = 3 };

/* Which kinds of contender the folder's files allow. */
typedef struct forms {
    bool has[KIND_C + 1];
} forms;

static forms find_forms(worker *self) {
    lua_State *L = self->L;
    self->prepared = json_pack("{s{} s[]}", "modules", "functions");
    stage_read_scenario(self);
    stage_enter_generated(self, true);
    vm_push_helper(self, "scenario_file", "forms");
    lua_pushvalue(L, SLOT_SCENARIO);
    lua_call(L, 1, 3);
    forms found = {{[KIND_FLOW] = lua_toboolean(L, -3),
                    [KIND_LUA] = lua_toboolean(L, -2),
                    [KIND_PLAIN] = lua_toboolean(L, -1),
                    [KIND_TUNED] = !self->plain_only && file_exists("tuned.lua"),
                    [KIND_C] = !self->plain_only && file_exists("limit.c")}};
    lua_pop(L, 3);
    return found;
}

static json_t *all_names(bool lua_in_frames) {
    json_t *names = json_array();
    for (int i = 0; i < CONTENDER_COUNT; i++) {
        const contender *each = &CONTENDERS[i];
        json_array_append_new(names, json_string(each->base));
        for (int vm = VM_LUAJIT; lua_in_frames && each->kind == KIND_FLOW && vm < VM_COUNT; vm++)
            json_array_append_new(names, json_sprintf("%s@%s", each->base, VM_NAMES[vm]));
    }
    return names;
}

static bool has_variant(lua_State *L, const char *variant) {
    lua_getfield(L, SLOT_SCENARIO, "variants");
    bool has = vm_has(L, lua_gettop(L), variant);
    lua_pop(L, 1);
    return has;
}

static json_t *choose_contenders(const worker *self, forms found, bool lua_in_frames) {
    json_t *names = json_incref(json_object_get(self->job, "only"));
    if (!names) names = vm_json_at(self->L, SLOT_SCENARIO, "contenders");
    if (!names) names = all_names(lua_in_frames);
    json_t *chosen = json_array(), *seen = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        contender parsed;
        if (!contender_parse(name, &parsed))
            vm_fail(self->L, "scenario.lua: \"%s\" is not a contender; see `flowbench list`", name);
        if (!found.has[parsed.kind] || json_object_get(seen, name) ||
            (parsed.variant && !has_variant(self->L, parsed.variant)))
            continue;
        json_object_set(seen, name, json_null());
        json_array_append_new(chosen,
                              json_pack("{ss ss ss}", "name", name, "kind", KIND_NAMES[parsed.kind],
                                        "vm", VM_NAMES[parsed.vm]));
    }
    json_decref(seen);
    json_decref(names);
    return chosen;
}

static void write_json(const worker *self, const char *name, const json_t *value) {
    const char *path = lua_pushfstring(self->L, "%s/%s.json", self->work, name);
    if (json_dump_file(value, path, 0) != 0)
        vm_fail(self->L, "cannot write %s: %s", path, strerror(errno));
    lua_pop(self->L, 1);
}

static void build_for(worker *self, const json_t *contenders, bool keep) {
    bool limit = keep;
    write_json(self, "prepared", self->prepared);
    for (size_t i = 0; i < json_array_size(contenders); i++) {
        contender parsed;
        contender_parse(text_at(json_array_get(contenders, i), "name"), &parsed);
        if (native_is_wanted(&parsed)) native_build(self, parsed.variant, keep);
        limit |= parsed.kind == KIND_C;
    }
    if (limit) modules_build_c(self, "limit", keep);
    write_json(self, "prepared", self->prepared);
}

static void add_source(json_t *behaviour, const char *key, const char *name, const char *end) {
    char *path = text_format("%s%s", name, end), *text = file_read(path, NULL);
    if (text) json_object_set_new(behaviour, key, text_to_json(text));
    free(text);
    free(path);
}

static void describe_behaviours(const worker *self, json_t *description) {
    json_t *names = vm_json_at(self->L, SLOT_SCENARIO, "behaviours"), *shown = json_array();
    for (size_t i = 0; i < json_array_size(names) && i < BEHAVIOURS_SHOWN; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_t *behaviour = json_pack("{ss}", "name", name);
        char *path = text_format("%s/%s.flow", self->folder, name);
        if (file_exists(path)) json_object_set_new(behaviour, "graph", text_to_json(path));
        free(path);
        add_source(behaviour, "graph_source", name, ".flow");
        add_source(behaviour, "lua_source", name, ".lua");
        json_array_append_new(shown, behaviour);
    }
    json_object_set_new(description, "behaviour_count",
                        json_integer((json_int_t)json_array_size(names)));
    json_object_set_new(description, "behaviours", shown);
    json_decref(names);
}

static void describe_sources(const worker *self, forms found, json_t *description) {
    json_t *sources = json_array();
    for (contender_kind kind = KIND_PLAIN; kind <= KIND_TUNED; kind++) {
        if (!found.has[kind]) continue;
        vm_push_helper(self, "scenario_file", "sources");
        lua_pushstring(self->L, KIND_NAMES[kind]);
        lua_call(self->L, 1, 1);
        json_t *more = vm_to_json(self->L, lua_gettop(self->L));
        json_array_extend(sources, more);
        json_decref(more);
        lua_pop(self->L, 1);
    }
    json_object_set_new(description, "sources", sources);
}

static json_t *describe(const worker *self, forms found, size_t events, json_t *contenders) {
    static const char *const keys[] = {"description", "size",  "frames", "warmup",
                                       "dt",          "apart", "claim",  "tolerance"};
    json_t *description = json_pack("{ss sI}", "status", "ok", "events", (json_int_t)events);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        json_object_set_new(description, keys[i], vm_json_at(self->L, SLOT_SCENARIO, keys[i]));
    describe_behaviours(self, description);
    describe_sources(self, found, description);
    json_object_set_new(description, "contenders", contenders);
    return description;
}

static void list_functions(worker *self) {
    lua_State *L = self->L;
    vm_push_helper(self, "scenario_file", "functions");
    lua_pushvalue(L, SLOT_BEHAVIOURS);
    lua_call(L, 1, 1);
    json_object_set_new(self->prepared, "functions", vm_to_json(L, lua_gettop(L)));
    lua_pop(L, 1);
}

/* The contender that it is asked to be says which form of the behaviours writes the tape. */
static json_t *prepare(worker *self, bool keep) {
    forms found = find_forms(self);
    bool by_graphs = found.has[KIND_FLOW] && (self->who.kind == KIND_FLOW || !found.has[KIND_LUA]);
    json_object_set_new(self->prepared, "by_graphs", json_boolean(by_graphs));
    modules_build_c(self, "host", keep);
    stage_load_behaviours(self, by_graphs ? KIND_FLOW : KIND_LUA);
    list_functions(self);
    json_t *contenders = choose_contenders(self, found, stage_set_up(self));
    size_t events = tape_record(self);
    build_for(self, contenders, keep);
    return json_pack("{so}", "scenario", describe(self, found, events, contenders));
}

json_t *worker_prepare(worker *self) { return prepare(self, false); }

/* It makes a work folder of its temporary one. A rehearsal of little more than the warm-up seldom
 * ends otherwise than a whole one, and if it does, the C is built when the scenario runs. */
json_t *worker_prebuild(worker *self) {
    self->job = json_pack("{si}", "frames", 1);
    write_json(self, "job", self->job);
    const char *link = lua_pushfstring(self->L, "%s/scenario", self->work);
    if (symlink(self->folder, link) != 0)
        vm_fail(self->L, "cannot make %s: %s", link, strerror(errno));
    json_decref(prepare(self, true));
    modules_sweep(self);
    const char *name;
    json_t *module;
    json_object_foreach(json_object_get(self->prepared, "modules"), name, module) {
        if (text_at(module, "error")) vm_fail(self->L, "%s", text_at(module, "error"));
    }
    return json_object();
}
