#include "worker/state.h"

#include "system/text.h"
#include "worker/host.h"
#include "worker/vm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SPAWNS = 1 << 30, MOST_KEYS_TOLD = 12 };

typedef struct observed_property {
    flow_property property;
    subject about;
} observed_property;

typedef struct observed_prefab {
    subject about;
    observed_property *properties;
    size_t count;
} observed_prefab;

/* plain.lua's or tuned.lua's `state` is called twice, since a property may name an entity that is
 * put later. */
typedef struct handover {
    const worker *self;
    facts *known; /* NULL the first time, which finds who lives */
    bool *alive;
    size_t capacity, count;
} handover;

static observed_prefab *prefabs; /* by flow_prefab */

static void list_properties(const worker *self, flow_prefab prefab, observed_prefab *into) {
    const flow_property_info *info;
    for (flow_property i = 1; (info = flow_describe_property(self->scene, i)); i++) {
        if (info->variable || !flow_prefab_has(self->scene, prefab, i) ||
            !host_observes(self, "properties", info->name))
            continue;
        into->properties =
            allocated(realloc(into->properties, (into->count + 1) * sizeof *into->properties));
        into->properties[into->count++] = (observed_property){
            i, subject_new(FACT_PROPERTY, info->name, layout_of_type(info->type))};
    }
}

static uint32_t find_plain_property(const flow_scene *scene, const char *name) {
    flow_property property = flow_find_property(scene, name);
    return property && !flow_describe_property(scene, property)->variable ? property : 0;
}

static void describe_prefabs(const worker *self) {
    static flow_prefab count;
    if (!count) host_check_observed(self, "properties", find_plain_property);
    for (const char *name; (name = flow_prefab_name(self->scene, count + 1));) {
        count++;
        prefabs = allocated(realloc(prefabs, (count + 1) * sizeof *prefabs));
        prefabs[count] = (observed_prefab){.about = subject_new(FACT_PREFAB, name, (layout){0})};
        list_properties(self, count, &prefabs[count]);
    }
}

static void read_scene(const worker *self, flow_entity entity, const observed_property *property,
                       double *words) {
    flow_value value[FLOW_MAX_VALUE_WORDS];
    vm_check(self, flow_get(self->scene, entity, property->property, value));
    for (uint32_t i = 0; i < property->about.words.count; i++)
        words[i] = word_from_value(self->scene, property->about.words.types[i], value[i]);
}

static size_t add_scene(const worker *self, facts *known) {
    size_t count = flow_count(self->scene, 0);
    flow_entity *living = allocated(calloc(count + 1, sizeof *living));
    flow_list(self->scene, 0, 0, living, count);
    for (size_t i = 0; i < count; i++) {
        const observed_prefab *prefab = &prefabs[flow_prefab_of(self->scene, living[i])];
        uint64_t number = flow_spawn_number(self->scene, living[i]);
        double words[FLOW_MAX_VALUE_WORDS] = {0};
        facts_add(known, self, &prefab->about, number, 0, words);
        for (size_t k = 0; k < prefab->count; k++) {
            read_scene(self, living[i], &prefab->properties[k], words);
            facts_add(known, self, &prefab->properties[k].about, number, 0, words);
        }
    }
    free(living);
    return count;
}

/* The value is on top of the stack. */
static void read_lua(const worker *self, lua_State *L, const subject *about, double *words) {
    bool vector = about->words.count > 1;
    bool read =
        vector ? lua_istable(L, -1) : word_from_lua(self, L, -1, about->words.types[0], words);
    for (int i = 0; vector && read && i < (int)about->words.count; i++) {
        lua_rawgeti(L, -1, i + 1);
        read = word_from_lua(self, L, -1, FLOW_NUMBER, &words[i]);
        lua_pop(L, 1);
    }
    if (!read)
        luaL_error(L, "put: \"%s\" must be %s", about->name,
                   about->words.count == 4              ? "{ x, y, z, w }"
                   : vector                             ? "{ x, y, z }"
                   : about->words.types[0] == FLOW_TEXT ? "a string"
                   : flow_is_counted(about->words.types[0])
                       ? "a table of its items"
                       : "a number, a boolean or a name's text");
}

/* Says which keys of put's table name no property. Such keys are allowed, so that a game can put
 * its objects as they are. The caller frees the text. */
static char *tell_ignored_keys(const worker *self, lua_State *L) {
    const char *keys[MOST_KEYS_TOLD + 1];
    size_t count = 0;
    bool more = false;
    if (!lua_istable(L, 2)) return text_format("%s", "");
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : NULL;
        if (!key || find_plain_property(self->scene, key)) continue;
        size_t at = count;
        for (; at && strcmp(keys[at - 1], key) > 0; at--) keys[at] = keys[at - 1];
        keys[at] = key;
        if (count < MOST_KEYS_TOLD)
            count++;
        else
            more = true;
    }
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(list, text_to_json(keys[i]));
    char *quoted = allocated(json_dumps(list, JSON_EMBED));
    char *text = count ? text_format("; it ignored %s%s, which %s no property", quoted,
                                     more ? " and more" : "", count > 1 ? "name" : "names")
                       : text_format("%s", "");
    free(quoted);
    json_decref(list);
    return text;
}

/* For a property that `put` was not given. The caller frees the text. */
static char *remark_on(const worker *self, lua_State *L, const subject *about) {
    char *ignored = tell_ignored_keys(self, L);
    char *text = text_format(
        "In %s.lua, `put` was given no \"%s\" for this entity, so it took the value after setup%s.",
        KIND_NAMES[self->who.kind], about->name, ignored);
    free(ignored);
    for (char *at = text; (at = strpbrk(at, "\t\n"));) *at = ' ';
    return text;
}

static void put_properties(lua_State *L, const handover *state, size_t number, flow_entity original,
                           const observed_prefab *prefab) {
    for (size_t i = 0; i < prefab->count; i++) {
        const subject *about = &prefab->properties[i].about;
        double words[FLOW_MAX_VALUE_WORDS] = {0};
        lua_settop(L, 3);
        if (!lua_isnil(L, 2)) lua_getfield(L, 2, about->name);
        bool given = lua_gettop(L) > 3 && !lua_isnil(L, -1);
        if (given)
            read_lua(state->self, L, about, words);
        else if (original)
            read_scene(state->self, original, &prefab->properties[i], words);
        else
            luaL_error(L, "put: entity %d was spawned after setup, so it needs \"%s\"%s",
                       (int)number, about->name, tell_ignored_keys(state->self, L));
        if (about->words.types[0] == FLOW_ENTITY && words[0] > 0 &&
            (words[0] >= (double)state->capacity || !state->alive[(size_t)words[0]]))
            words[0] = 0;
        char *remark = !given && state->known->lines ? remark_on(state->self, L, about) : NULL;
        state->known->remark = remark;
        facts_add(state->known, state->self, about, number, 0, words);
        state->known->remark = NULL;
        free(remark);
    }
}

static void mark_alive(lua_State *L, handover *state, size_t number) {
    if (number >= state->capacity) {
        state->alive = allocated(realloc(state->alive, 2 * number));
        memset(state->alive + state->capacity, 0, 2 * number - state->capacity);
        state->capacity = 2 * number;
    }
    if (state->alive[number]) luaL_error(L, "put: entity %d was put already", (int)number);
    state->alive[number] = true;
    state->count++;
}

static int put(lua_State *L) {
    handover *state = lua_touserdata(L, lua_upvalueindex(1));
    const worker *self = state->self;
    double given = luaL_checknumber(L, 1);
    luaL_argcheck(L, given >= 1 && given <= MOST_SPAWNS && given == floor(given), 1,
                  "a spawn number expected");
    size_t number = (size_t)given;
    if (!state->known) {
        mark_alive(L, state, number);
        return 0;
    }
    if (!lua_isnoneornil(L, 2)) luaL_checktype(L, 2, LUA_TTABLE);
    flow_entity original = number <= self->spawned_count ? self->spawned[number] : 0;
    flow_prefab prefab = flow_prefab_of(self->scene, original);
    if (!lua_isnoneornil(L, 3)) prefab = flow_find_prefab(self->scene, luaL_checkstring(L, 3));
    luaL_argcheck(L, prefab, 3, "the name of a prefab expected");
    const observed_prefab *observed = &prefabs[prefab];
    facts_add(state->known, self, &observed->about, number, 0, &given);
    put_properties(L, state, number, original, observed);
    return 0;
}

static size_t add_sceneless(const worker *self, facts *known) {
    lua_State *L = self->L;
    handover *state = lua_newuserdata(L, sizeof *state);
    *state = (handover){.self = self};
    lua_pushcclosure(L, put, 1);
    for (int pass = 0; pass < 2; pass++) {
        lua_getfield(L, SLOT_MODULE, "state");
        lua_pushvalue(L, -2);
        lua_call(L, 1, 0);
        state->known = known;
    }
    size_t count = state->count;
    free(state->alive);
    *state = (handover){.self = self};
    lua_pop(L, 1);
    return count;
}

/* Of the table on top of the stack, since only a list's items are compared. */
static void check_is_list(lua_State *L) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) count++;
    if (count != lua_rawlen(L, -1))
        vm_fail(L,
                "`result` must return a list such as { score, #enemies }, with no names or gaps");
}

static void add_result(const worker *self, facts *known) {
    lua_State *L = self->L;
    bool own = !contender_uses_scene(&self->who);
    if (own && !vm_has(L, SLOT_MODULE, "result"))
        vm_fail(L, "%s.lua must return a `result`, since scenario.lua has one",
                KIND_NAMES[self->who.kind]);
    lua_getfield(L, own ? SLOT_MODULE : SLOT_SCENARIO, "result");
    if (self->who.kind != KIND_PLAIN) {
        lua_pushvalue(L, SLOT_SCENE);
        lua_pushvalue(L, SLOT_WORLD);
    }
    lua_call(L, self->who.kind != KIND_PLAIN ? 2 : 0, 1);
    if (!lua_istable(L, -1)) vm_fail(L, "`result` must return a list of numbers");
    if (self->who.kind == KIND_PLAIN) check_is_list(L);
    subject about = {FACT_RESULT, "result", hash_text("result"), layout_of_type(FLOW_NUMBER)};
    for (int i = 1; i <= (int)lua_rawlen(L, -1); i++) {
        double word;
        lua_rawgeti(L, -1, i);
        if (!word_from_lua(self, L, -1, FLOW_NUMBER, &word))
            vm_fail(L, "result %d is a %s, not a number", i, luaL_typename(L, -1));
        lua_pop(L, 1);
        facts_add(known, self, &about, 0, (uint64_t)i, &word);
    }
    lua_pop(L, 1);
}

size_t state_add_facts(const worker *self, facts *known) {
    describe_prefabs(self);
    if (vm_has(self->L, self->plain_only ? SLOT_MODULE : SLOT_SCENARIO, "result"))
        add_result(self, known);
    if (self->plain_only) return 0;
    return contender_uses_scene(&self->who) ? add_scene(self, known) : add_sceneless(self, known);
}
