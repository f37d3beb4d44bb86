#include "worker/tape.h"

#include "system/text.h"
#include "worker/stage.h"
#include "worker/vm.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct recorder {
    const worker *self;
    tape made;
    json_t *names; /* as keys */
    size_t records, capacity;
} recorder;

static FILE *open_file(const worker *self, const char *mode) {
    FILE *file = fopen(lua_pushfstring(self->L, "%s/tape", self->work), mode);
    if (!file) vm_fail(self->L, "cannot open %s: %s", lua_tostring(self->L, -1), strerror(errno));
    lua_pop(self->L, 1);
    return file;
}

/* NULL if the scene does not know the event. */
static const tape_event *add_event(const worker *self, tape *into, const char *name) {
    flow_event event = flow_find_event(self->scene, name);
    for (size_t i = 0; i < into->event_count; i++)
        if (into->events[i].event == event) return &into->events[i];
    if (event <= FLOW_DESTROYED) return NULL;
    const flow_event_def *def = flow_describe_event(self->scene, event);
    into->events = allocated(realloc(into->events, ++into->event_count * sizeof *into->events));
    tape_event *added = &into->events[into->event_count - 1];
    *added = (tape_event){allocated(strdup(name)), event, layout_of(def->values)};
    if (added->words.count > into->widest) into->widest = added->words.count;
    return added;
}

static double check_entity(lua_State *L, const worker *self, int index) {
    double handle = luaL_checknumber(L, index);
    uint64_t number =
        handle >= 1 && handle < 0x1p53 ? flow_spawn_number(self->scene, (flow_entity)handle) : 0;
    luaL_argcheck(L, number && number <= self->spawned_count, index,
                  "not a living entity that setup spawned");
    return (double)number;
}

static double check_word(lua_State *L, recorder *state, int index, flow_type type) {
    luaL_argcheck(L, !flow_is_counted(type), index, "the tape holds no lists or text");
    switch (type) {
    case FLOW_BOOL: luaL_checktype(L, index, LUA_TBOOLEAN); return lua_toboolean(L, index);
    case FLOW_ENTITY: return lua_isnil(L, index) ? 0 : check_entity(L, state->self, index);
    case FLOW_NAME:
        luaL_checktype(L, index, LUA_TSTRING);
        luaL_argcheck(L, json_object_set(state->names, lua_tostring(L, index), json_null()) == 0,
                      index, "not UTF-8");
        return word_from_text(state->self, lua_tostring(L, index));
    default: break;
    }
    luaL_checktype(L, index, LUA_TNUMBER);
    double number = lua_tonumber(L, index);
    if (type == FLOW_INT && (number != floor(number) || number < INT32_MIN || number > INT32_MAX))
        luaL_argerror(L, index, "a whole number of 32 bits expected");
    return number;
}

static int post(lua_State *L) {
    enum { ENTITY = 2, EVENT, VALUES };
    recorder *state = lua_touserdata(L, lua_upvalueindex(1));
    if (!lua_istable(L, 1)) return luaL_error(L, "write tape:post(...), with a colon");
    tape *made = &state->made;
    const char *name = luaL_checkstring(L, EVENT);
    const tape_event *event = add_event(state->self, made, name);
    if (!event) return luaL_error(L, "no behaviour declares the event \"%s\"", name);
    int count = (int)event->words.count, given = lua_gettop(L) - EVENT;
    if (given != count)
        return luaL_error(L, "the event \"%s\" takes %d values, not %d", name, count, given);
    if (made->words + 2 + FLOW_MAX_WORDS > state->capacity) {
        state->capacity = 2 * (made->words + 2 + FLOW_MAX_WORDS);
        made->frame = allocated(realloc(made->frame, state->capacity * sizeof(double)));
    }
    double *record = made->frame + made->words;
    record[0] = (double)(event - made->events);
    record[1] = check_entity(L, state->self, ENTITY);
    for (int i = 0; i < count; i++)
        record[2 + i] = check_word(L, state, VALUES + i, event->words.types[i]);
    made->words += 2 + (size_t)count;
    state->records++;
    return 0;
}

/* The tape object and `random` are on top of the stack. */
static void record_frame(recorder *state, long frame) {
    lua_State *L = state->self->L;
    tape *made = &state->made;
    made->words = state->records = 0;
    alarm(state->self->timeout);
    if (vm_has(L, SLOT_SCENARIO, "tape")) {
        int random = lua_gettop(L);
        lua_getfield(L, SLOT_SCENARIO, "tape");
        lua_pushvalue(L, random - 1);
        lua_pushvalue(L, SLOT_WORLD);
        lua_pushvalue(L, random);
        lua_pushinteger(L, frame);
        lua_call(L, 4, 0);
    }
    if (made->words > made->most_words) made->most_words = made->words;
    if (state->records > made->most_records) made->most_records = state->records;
    fwrite(&(double){(double)made->words}, sizeof(double), 1, made->file);
    if (made->words) fwrite(made->frame, sizeof(double), made->words, made->file);
}

static json_t *signature_of(const layout *words) {
    json_t *types = json_array();
    for (uint32_t i = 0; i < words->count; i++)
        json_array_append_new(types, json_integer(words->types[i]));
    return types;
}

static json_t *describe(const recorder *state) {
    json_t *events = json_array();
    for (size_t i = 0; i < state->made.event_count; i++) {
        const tape_event *event = &state->made.events[i];
        json_array_append_new(events, json_pack("{so so}", "name", text_to_json(event->name),
                                                "types", signature_of(&event->words)));
    }
    return json_pack("{so so sI sI}", "events", events, "names", state->names, "most_records",
                     (json_int_t)state->made.most_records, "most_words",
                     (json_int_t)state->made.most_words);
}

size_t tape_record(worker *self) {
    lua_State *L = self->L;
    recorder *state = lua_newuserdata(L, sizeof *state);
    *state = (recorder){.self = self, .made.file = open_file(self, "wb"), .names = json_object()};
    lua_newtable(L);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, post, 1);
    lua_setfield(L, -2, "post");
    stage_push_random(self, 1);
    size_t timed = 0;
    for (long frame = 1; frame <= self->warmup + self->frames; frame++) {
        record_frame(state, frame);
        if (frame > self->warmup) timed += state->records;
    }
    bool failed = ferror(state->made.file);
    if (fclose(state->made.file) != 0 || failed)
        vm_fail(L, "cannot write the tape in %s: %s", self->work, strerror(errno));
    json_object_set_new(self->prepared, "tape", describe(state));
    lua_pop(L, 3);
    return timed;
}

tape tape_open(const worker *self) {
    const json_t *described = json_object_get(self->prepared, "tape");
    tape played = {
        .file = open_file(self, "rb"),
        .names = json_object_get(described, "names"),
        .most_records = (size_t)json_integer_value(json_object_get(described, "most_records")),
        .most_words = (size_t)json_integer_value(json_object_get(described, "most_words"))};
    played.frame = allocated(calloc(played.most_words + 1, sizeof(double)));
    size_t i;
    json_t *recorded;
    json_array_foreach(json_object_get(described, "events"), i, recorded) {
        const char *name = text_at(recorded, "name");
        const tape_event *event = add_event(self, &played, name);
        if (!event) vm_fail(self->L, "no behaviour declares the tape's event \"%s\"", name);
        json_t *types = signature_of(&event->words);
        if (!json_equal(types, json_object_get(recorded, "types")))
            vm_fail(self->L, "the event \"%s\" has other types here than in the graphs", name);
        json_decref(types);
    }
    const char *text;
    json_object_foreach((json_t *)played.names, text, recorded) word_from_text(self, text);
    return played;
}

void tape_read_frame(const worker *self, tape *played) {
    double words;
    bool counted = fread(&words, sizeof words, 1, played->file) == 1 && words >= 0 &&
                   words <= (double)played->most_words;
    played->words = counted ? (size_t)words : 0;
    if (!counted ||
        fread(played->frame, sizeof words, played->words, played->file) != played->words)
        vm_fail(self->L, "the tape in %s is damaged", self->work);
}
