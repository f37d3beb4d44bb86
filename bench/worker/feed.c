#include "worker/feed.h"

#include "system/text.h"
#include "worker/vm.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_COLUMN = 3 }; /* in SLOT_ARRAYS, after the events and the entities */

static int array_count(const feed *events) { return FIRST_COLUMN - 1 + (int)events->source.widest; }

/* Whether events and names come as texts, and bools as booleans. */
static bool is_natural(feed_form form) { return form == FEED_GAMEPLAY || form == FEED_PLAIN; }

static feed_form choose_form(const worker *self) {
    lua_State *L = self->L;
    if (self->who.kind == KIND_PLAIN) return FEED_PLAIN;
    if (self->who.kind != KIND_TUNED)
        return lua_isnil(L, SLOT_FRAME) ? FEED_RECORDS : FEED_GAMEPLAY;
    if (!vm_has(L, SLOT_MODULE, "tape")) return self->who.vm == VM_LUAJIT ? FEED_FFI : FEED_TABLES;
    const char *asked = vm_text_at(L, SLOT_MODULE, "tape");
    if (asked && strcmp(asked, "tables") == 0) return FEED_TABLES;
    if (asked && strcmp(asked, "ffi") == 0 && self->who.vm != VM_LUA54) return FEED_FFI;
    vm_fail(L, "tuned.lua: `tape` must be \"tables\", or on LuaJIT \"ffi\"");
}

/* Pushes tuned.lua's own number for an event or a name, if it has a table of them. */
static bool push_chosen(lua_State *L, const char *table, const char *key) {
    if (!vm_has(L, SLOT_MODULE, table)) return false;
    lua_getfield(L, SLOT_MODULE, table);
    if (!lua_istable(L, -1)) vm_fail(L, "tuned.lua: `%s` must be a table", table);
    lua_getfield(L, -1, key);
    lua_remove(L, -2);
    if (lua_type(L, -1) != LUA_TNUMBER)
        vm_fail(L, "tuned.lua: `%s` has no number for \"%s\", which is on the tape", table, key);
    return true;
}

static void map_events(const worker *self, const feed *events) {
    lua_State *L = self->L;
    lua_newtable(L);
    for (size_t i = 0; i < events->source.event_count; i++) {
        const char *name = events->source.events[i].name;
        if (is_natural(events->form)) {
            lua_pushstring(L, name);
        } else if (!push_chosen(L, "events", name)) {
            if (i) vm_fail(L, "tuned.lua must return `events`, since the tape has several");
            lua_pushinteger(L, 1);
        }
        lua_rawseti(L, -2, (int)i + 1);
    }
    lua_replace(L, SLOT_EVENTS);
}

static void map_names(const worker *self, const feed *events) {
    lua_State *L = self->L;
    lua_newtable(L);
    const char *text;
    json_t *unused;
    json_object_foreach((json_t *)events->source.names, text, unused) {
        word_push(L, FLOW_NAME, word_from_text(self, text));
        if (is_natural(events->form))
            lua_pushstring(L, text);
        else if (!push_chosen(L, "names", text))
            lua_pushvalue(L, -1);
        lua_rawset(L, -3);
    }
    lua_replace(L, SLOT_NAMES);
}

static void push_pointer(const worker *self, const char *type, void *pointer) {
    vm_push_helper(self, "run_calls", "cast");
    lua_pushstring(self->L, type);
    lua_pushlightuserdata(self->L, pointer);
    lua_call(self->L, 2, 1);
}

static void make_arrays(const worker *self, feed *events) {
    lua_State *L = self->L;
    size_t length = events->source.most_records + 1;
    if (events->form == FEED_FFI) {
        events->events = allocated(calloc(length, sizeof(int32_t)));
        events->entities = allocated(calloc(length, sizeof(int32_t)));
        events->columns = allocated(calloc(length * events->source.widest + 1, sizeof(double)));
    }
    lua_newtable(L);
    for (int i = 1; i <= array_count(events); i++) {
        if (events->form != FEED_FFI)
            lua_createtable(L, (int)length, 0);
        else if (i < FIRST_COLUMN)
            push_pointer(self, "int32_t *", i == 1 ? events->events : events->entities);
        else
            push_pointer(self, "double *", events->columns + (size_t)(i - FIRST_COLUMN) * length);
        lua_rawseti(L, -2, i);
    }
    lua_replace(L, SLOT_ARRAYS);
    luaL_checkstack(L, array_count(events) + LUA_MINSTACK, "the tape's arrays");
}

feed feed_open(const worker *self) {
    feed events = {.form = choose_form(self), .source = tape_open(self)};
    for (size_t n = 1; n <= self->spawned_count && self->spawned[n] &&
                       self->spawned[n] - self->spawned[1] == n - 1;
         n++)
        events.consecutive = n;
    if (events.form == FEED_RECORDS) {
        events.records = allocated(calloc(events.source.most_words + 1, sizeof *events.records));
    } else {
        map_events(self, &events);
        map_names(self, &events);
        make_arrays(self, &events);
    }
    return events;
}

/* A table of handles would push the scene out of the cache between frames, which nothing does to
 * the contenders that take spawn numbers. */
static flow_entity handle_of(const worker *self, const feed *events, double number) {
    size_t index = (size_t)number;
    if (index - 1 < events->consecutive) return self->spawned[1] + (index - 1);
    if (index && (index > self->spawned_count || !self->spawned[index]))
        vm_fail(self->L, "the tape names entity %zu, which setup did not spawn here", index);
    return self->spawned[index];
}

static void load_record(const worker *self, const feed *events, const tape_event *event,
                        const double *record, flow_value *into) {
    into[0] = (flow_value){.head = {event->event, event->words.count}};
    into[1].entity = handle_of(self, events, record[1]);
    for (uint32_t i = 0; i < event->words.count; i++) {
        into[2 + i] = word_to_value(event->words.types[i], record[2 + i]);
        if (event->words.types[i] == FLOW_ENTITY)
            into[2 + i].entity = handle_of(self, events, record[2 + i]);
    }
}

static void push_word(const worker *self, const feed *events, flow_type type, double word) {
    feed_form form = events->form;
    lua_State *L = self->L;
    if (is_natural(form) && type == FLOW_BOOL)
        lua_pushboolean(L, word != 0);
    else if (form == FEED_GAMEPLAY && type == FLOW_ENTITY && word == 0)
        lua_pushnil(L);
    else if (form == FEED_GAMEPLAY && type == FLOW_ENTITY)
        lua_pushinteger(L, (lua_Integer)handle_of(self, events, word));
    else
        word_push(L, type, word);
    if (type == FLOW_NAME) lua_rawget(L, SLOT_NAMES);
}

/* The arrays are on the stack from `first`. */
static void load_row(const worker *self, const feed *events, const tape_event *event,
                     const double *record, int first) {
    lua_State *L = self->L;
    lua_rawgeti(L, SLOT_EVENTS, (int)record[0] + 1);
    lua_rawseti(L, first, events->count);
    push_word(self, events, FLOW_ENTITY, record[1]);
    lua_rawseti(L, first + 1, events->count);
    for (uint32_t i = 0; i < events->source.widest; i++) {
        if (i < event->words.count)
            push_word(self, events, event->words.types[i], record[2 + i]);
        else
            lua_pushinteger(L, 0);
        lua_rawseti(L, first + 2 + (int)i, events->count);
    }
}

static double pop_number(lua_State *L) {
    double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static void load_ffi_row(const worker *self, const feed *events, const tape_event *event,
                         const double *record) {
    lua_rawgeti(self->L, SLOT_EVENTS, (int)record[0] + 1);
    events->events[events->count] = (int32_t)pop_number(self->L);
    events->entities[events->count] = (int32_t)record[1];
    for (uint32_t i = 0; i < events->source.widest; i++) {
        double word = i < event->words.count ? record[2 + i] : 0;
        if (i < event->words.count && event->words.types[i] == FLOW_NAME) {
            push_word(self, events, FLOW_NAME, word);
            word = pop_number(self->L);
        }
        events->columns[i * (events->source.most_records + 1) + (size_t)events->count] = word;
    }
}

static void push_arrays(lua_State *L, const feed *events) {
    for (int i = 1; i <= array_count(events); i++) lua_rawgeti(L, SLOT_ARRAYS, i);
}

static void push_call(const worker *self, feed *events) {
    lua_State *L = self->L;
    lua_pushvalue(L, SLOT_FRAME);
    int function = lua_gettop(L);
    if (events->form == FEED_PLAIN) lua_pushnumber(L, self->dt);
    if (!self->plain_only) {
        lua_pushinteger(L, events->count);
        push_arrays(L, events);
    }
    events->arguments = lua_gettop(L) - function;
}

void feed_load_frame(const worker *self, feed *events) {
    tape *source = &events->source;
    tape_read_frame(self, source);
    int top = lua_gettop(self->L);
    if (events->form != FEED_RECORDS) push_arrays(self->L, events);
    events->count = 0;
    for (size_t at = 0; at < source->words;) {
        const double *record = source->frame + at;
        const tape_event *event = &source->events[(size_t)record[0]];
        events->count++;
        if (events->form == FEED_RECORDS)
            load_record(self, events, event, record, events->records + at);
        else if (events->form == FEED_FFI)
            load_ffi_row(self, events, event, record);
        else
            load_row(self, events, event, record, top + 1);
        at += 2 + event->words.count;
    }
    lua_settop(self->L, top);
    if (events->form != FEED_RECORDS) push_call(self, events);
}

flow_status feed_run_frame(const worker *self, const feed *events) {
    if (events->form == FEED_RECORDS)
        return flow_update_with(self->scene, self->dt, events->records, events->source.words);
    lua_State *L = self->L;
    lua_call(L, events->arguments, 0);
    if (events->form == FEED_GAMEPLAY && flow_lua_update_with(L, SLOT_SCENE, self->dt, NULL, 0))
        lua_error(L);
    return FLOW_OK;
}
