#include "worker/parts.h"

#include "system/text.h"
#include "worker/lua_parts.h"
#include "worker/vm.h"

#include <errno.h>
#include <flow/timing.h>
#include <stdlib.h>
#include <string.h>

void parts_begin(const worker *self, bool tally) {
    lua_parts_clear();
    if (!contender_uses_scene(&self->who)) return;
    if (tally) vm_check(self, flow_set_profile(self->scene, true));
    vm_check(self, flow_set_time_profile(self->scene, true));
}

/* As in "tower/aim", "tower (hit)" for a behaviour in Lua or C, and "play_sound". */
static json_t *label(const char *behaviour, const char *name, const char *subject) {
    char *text = *name || !*subject
                     ? text_format("%s%s%s", behaviour, *behaviour && *name ? "/" : "", name)
                     : text_format("%s (%s)", behaviour, subject);
    json_t *string = text_to_json(text);
    free(text);
    return string;
}

/* ---- Times ---------------------------------------------------------------------------------- */

static void add_time(void *parts, const flow_part_time *part) {
    json_array_append_new(
        parts,
        json_pack("{ss so so so sI sI sf}", "kind", flow_part_kind_text(part->kind), "behaviour",
                  text_to_json(part->behaviour), "name", text_to_json(part->name), "subject",
                  text_to_json(part->subject), "calls", (json_int_t)part->calls, "members",
                  (json_int_t)part->members, "ns", part->seconds * 1e9));
}

static bool write_to(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

static void write_trace(const worker *self) {
    const char *path = lua_pushfstring(self->L, "%s/%s.trace", self->work, self->name);
    FILE *file = fopen(path, "w");
    bool written = file && flow_write_chrome_trace(self->scene, write_to, file) == FLOW_OK;
    if (!file || fclose(file) != 0 || !written)
        vm_fail(self->L, "cannot write %s: %s", path, strerror(errno));
    lua_pop(self->L, 1);
}

json_t *parts_profile(const worker *self, double frames_ns) {
    json_t *functions = lua_parts_finish(self), *parts = json_array(), *function;
    if (contender_uses_scene(&self->who)) {
        vm_check(self, flow_read_time_profile(self->scene, add_time, parts));
        write_trace(self);
    }
    size_t i;
    json_array_foreach(functions, i, function) {
        double share = json_number_value(json_object_get(function, "share"));
        json_object_update_new(function,
                               json_pack("{ss sf}", "kind", "lua", "ns", share * frames_ns));
        json_array_append(parts, function);
    }
    json_decref(functions);
    return json_pack("{sf so}", "ns", frames_ns, "parts", parts);
}

/* ---- Work ----------------------------------------------------------------------------------- */

/* Takes over `part`. */
static void add_work(json_t *work, const char *unit, json_t *part, json_int_t count) {
    if (count && !json_object_get(work, unit)) json_object_set_new(work, unit, json_object());
    json_t *counts = json_object_get(work, unit);
    const char *key = json_string_value(part);
    if (count)
        json_object_set_new(counts, key,
                            json_integer(json_integer_value(json_object_get(counts, key)) + count));
    json_decref(part);
}

static void add_calls(void *work, const flow_part_time *part) {
    if (part->kind <= FLOW_PART_BEHAVIOUR) return;
    add_work(work, "calls", label(part->behaviour, part->name, part->subject),
             (json_int_t)part->calls);
    add_work(work, part->kind == FLOW_PART_LOOP ? "turns" : "members",
             label(part->behaviour, part->name, part->subject), (json_int_t)part->members);
}

static void add_operations(void *work, const char *behaviour, const char *node, uint64_t runs) {
    add_work(work, "operations", label(behaviour, node, ""), (json_int_t)runs);
}

/* The profile lists parts by their times, and a baseline must come out the same every time. */
static json_t *with_sorted_keys(json_t *object) {
    char *text = allocated(json_dumps(object, JSON_SORT_KEYS));
    json_t *sorted = allocated(json_loads(text, 0, NULL));
    free(text);
    json_decref(object);
    return sorted;
}

json_t *parts_tally(const worker *self) {
    json_t *functions = lua_parts_finish(self), *work = json_object(), *places = json_object(),
           *function;
    vm_check(self, flow_read_time_profile(self->scene, add_calls, work));
    flow_read_operations(self->scene, add_operations, work);
    work = with_sorted_keys(work);
    size_t i;
    json_array_foreach(functions, i, function) {
        json_t *name = json_object_get(function, "name");
        add_work(work, "lua", json_incref(name),
                 json_integer_value(json_object_get(function, "instructions")));
        add_work(work, "garbage", json_incref(name),
                 json_integer_value(json_object_get(function, "garbage")));
        json_object_set(places, json_string_value(name), json_object_get(function, "place"));
    }
    json_decref(functions);
    return json_pack("{so so}", "work", work, "places", places);
}
