/* Passes over many entities: ticks and managers. libflow hands over whole runs of rows, so that one
 * protected call serves many entities, and LuaJIT can compile the loop together with its body. */
#include "api/ticks.h"

#include "api/columns.h"
#include "core/callbacks.h"
#include "core/warnings.h"

typedef struct pass {
    const flow_rows *rows;
    callback *tick; /* NULL for a manager, whose function is the job's argument */
    double dt;
    uint32_t next;     /* the first row that has not been visited */
    uint64_t switches; /* `rows->switches` while every row to come is known to tick */
    bool in_chunk;     /* Lua is looping, and `next` lags by the chunk's position */
    flow_name behaviour;
} pass;

static bool still_ticks(const binding *scene, const pass *job, flow_entity entity) {
    return *job->rows->switches == job->switches ||
           flow_ticking(scene->scene, entity, job->tick->subject->name, job->tick->phase);
}

/* A tick that ends its own entity's ticking, as by destroying it, accounts for one switch, so the
 * rows that follow need not be asked. TICK_LOOP in ffi/install.lua does the same. */
static void loop_in_c(lua_State *L, binding *scene, void *data) {
    pass *job = data;
    lua_rawgeti(L, ANCHORS, job->tick->slot);
    while (job->next < job->rows->count) {
        flow_entity entity = job->rows->entities[job->next++];
        if (!still_ticks(scene, job, entity)) continue;
        uint64_t seen = *job->rows->switches;
        lua_pushvalue(L, 2);
        lua_pushvalue(L, 1);
        push_whole(L, entity);
        lua_pushnumber(L, job->dt);
        lua_call(L, 3, 0);
        if (*job->rows->switches != seen && !still_ticks(scene, job, entity)) job->switches++;
    }
}

/* Lays out the next chunk, and what the tick's loop takes after the tick and the scene. */
static uint32_t begin_chunk(binding *scene, pass *job, double arguments[4]) {
    uint32_t left = job->rows->count - job->next, count = left < TICK_CHUNK ? left : TICK_CHUNK;
    const flow_entity *entities = job->rows->entities + job->next;
    for (uint32_t i = 0; i < count; i++) scene->chunk.entities[i] = (double)(int64_t)entities[i];
    scene->chunk.position = 0;
    job->in_chunk = true;
    arguments[0] = count;
    arguments[1] = job->dt;
    arguments[2] = (double)(int64_t)(uintptr_t)job->rows->switches;
    arguments[3] = (int32_t)job->switches;
    return count;
}

/* The loop leaves, in place of its first entity, how many switches it has accounted for. */
static void end_chunk(const binding *scene, pass *job, uint32_t count) {
    job->switches += (uint32_t)scene->chunk.entities[0];
    job->in_chunk = false;
    job->next += count;
}

static void loop_in_lua(lua_State *L, binding *scene, void *data) {
    pass *job = data;
    while (job->next < job->rows->count) {
        double arguments[4];
        uint32_t count = begin_chunk(scene, job, arguments);
        lua_rawgeti(L, ANCHORS, job->tick->extra_slot);
        lua_rawgeti(L, ANCHORS, job->tick->slot);
        lua_pushvalue(L, 1);
        for (int i = 0; i < 4; i++) lua_pushnumber(L, arguments[i]);
        lua_call(L, 6, 0);
        end_chunk(scene, job, count);
    }
}

static flow_status loop_by_thunk(binding *scene, pass *job) {
    double numbers[6] = {job->tick->extra_slot, job->tick->slot};
    uint32_t count = begin_chunk(scene, job, numbers + 2);
    for (int i = 0; i < 6; i++) scene->pause.words[i].number = numbers[i];
    flow_status status = call_long_thunk(scene, ANCHOR_TICK_THUNK);
    if (status != FLOW_OK) return status;
    end_chunk(scene, job, count);
    return FLOW_OK;
}

/* An error ends one entity's tick, and the pass goes on with the next. */
flow_status flow_binding_tick_each(flow_scene *unused, const flow_rows *rows, double dt,
                                   void *user) {
    (void)unused;
    callback *tick = user;
    binding *scene = tick->owner;
    pass job = {.rows = rows, .tick = tick, .dt = dt, .switches = *rows->switches};
    flow_status result = FLOW_OK;
    scene->ticking = tick;
    while (job.next < rows->count) {
        uint32_t first = job.next;
        note_running(scene, tick, rows->entities[first]);
        flow_status status =
            on_fiber(scene)
                ? loop_by_thunk(scene, &job)
                : flow_binding_protect(scene, tick->extra_slot ? loop_in_lua : loop_in_c, &job, 0);
        if (job.in_chunk) job.next += (uint32_t)scene->chunk.position + 1;
        job.in_chunk = false;
        if (status != FLOW_OK) result = status;
        if (job.next == first) break;
    }
    return stop_running(scene, result);
}

static void visit_rows(lua_State *L, binding *scene, void *data) {
    const pass *job = data;
    if (job->tick) {
        lua_rawgeti(L, ANCHORS, job->tick->slot);
        lua_pushvalue(L, 1);
    }
    lua_rawgeti(L, ANCHORS, ANCHOR_OPEN_ROWS);
    push_whole(L, scene->rows->depth);
    push_whole(L, job->rows->count);
    lua_pushstring(L, flow_prefab_name(scene->scene, job->rows->prefab));
    lua_call(L, 3, 1);
    if (job->tick) lua_pushnumber(L, job->dt);
    lua_call(L, job->tick ? 3 : 1, 0);
}

static flow_status hand_over_rows(binding *scene, pass *job, int arguments) {
    open_rows opened = {job->rows, scene->rows ? scene->rows->depth + 1 : 1, scene->rows, NULL};
    scene->rows = &opened;
    flow_status status = flow_binding_protect(scene, visit_rows, job, arguments);
    flow_binding_close_columns(opened.columns);
    scene->rows = opened.outer;
    return status;
}

flow_status flow_binding_tick_rows(flow_scene *unused, const flow_rows *rows, double dt,
                                   void *user) {
    (void)unused;
    callback *tick = user;
    binding *scene = tick->owner;
    note_running(scene, tick, rows->entities[0]);
    return stop_running(scene,
                        hand_over_rows(scene, &(pass){.rows = rows, .tick = tick, .dt = dt}, 0));
}

/* ---- Managers. The visitor is at 3 in the method's frame. ------------------------------------ */

static void visit_entities(lua_State *L, binding *scene, void *data) {
    const pass *job = data;
    for (uint32_t i = 0; i < job->rows->count; i++) {
        flow_entity entity = job->rows->entities[i];
        if (*job->rows->switches != job->switches &&
            (!flow_alive(scene->scene, entity) ||
             (job->behaviour && !flow_enabled(scene->scene, entity, job->behaviour))))
            continue;
        lua_pushvalue(L, 2);
        push_whole(L, entity);
        lua_call(L, 1, 0);
    }
}

typedef struct manager {
    binding *scene;
    flow_name behaviour;
    bool whole_rows;
} manager;

static flow_status manage(flow_scene *unused, const flow_rows *rows, void *user) {
    (void)unused;
    const manager *asked = user;
    pass job = {.rows = rows, .switches = *rows->switches, .behaviour = asked->behaviour};
    lua_pushvalue(asked->scene->entry->L, 3);
    if (asked->whole_rows) return hand_over_rows(asked->scene, &job, 1);
    return flow_binding_protect(asked->scene, visit_entities, &job, 1);
}

static flow_name check_behaviour(lua_State *L, binding *scene) {
    if (lua_isnoneornil(L, 2)) return 0;
    flow_name behaviour = check_symbol(L, scene, 2, ROLE_NAME)->name;
    if (!behaviour) flow_binding_raise_argument(L, 2, "a behaviour's name");
    return behaviour;
}

static int run_manager(lua_State *L, bool whole_rows) {
    binding *scene = binding_method(L, whole_rows ? "each_rows" : "each", 2);
    manager asked = {scene, check_behaviour(L, scene), whole_rows};
    if (!lua_isfunction(L, 3)) flow_binding_raise_argument(L, 3, "a function");
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, flow_each(scene->scene, asked.behaviour, manage, &asked));
    return 0;
}

static int scene_each(lua_State *L) { return run_manager(L, false); }

static int scene_each_rows(lua_State *L) { return run_manager(L, true); }

static int push_list(lua_State *L, binding *scene, flow_name behaviour, flow_prefab prefab) {
    size_t count = flow_list(scene->scene, behaviour, prefab, NULL, 0);
    lua_settop(L, 3);
    if (lua_isnil(L, 3))
        lua_createtable(L, (int)count, 0);
    else if (!lua_istable(L, 3))
        flow_binding_raise_argument(L, 3, "a table");
    flow_entity *entities = flow_binding_scratch(L, count * sizeof *entities);
    size_t listed = flow_list(binding_open(L, scene), behaviour, prefab, entities, count);
    if (listed < count) count = listed;
    for (size_t i = 0; i < count; i++) {
        push_whole(L, entities[i]);
        lua_rawseti(L, -2, (int)i + 1);
    }
    for (size_t stale = lua_rawlen(L, -1); stale > count; stale--) {
        lua_pushnil(L);
        lua_rawseti(L, -2, (int)stale);
    }
    return 1;
}

static int scene_list(lua_State *L) {
    binding *scene = binding_method(L, "list", 2);
    push_list(L, scene, check_behaviour(L, scene), 0);
    binding_log_warnings(L, binding_self(L));
    return 1;
}

static int scene_entities(lua_State *L) {
    binding *scene = binding_method(L, "entities", 2);
    flow_prefab prefab = lua_isnoneornil(L, 2) ? 0 : check_symbol(L, scene, 2, ROLE_PREFAB)->prefab;
    return push_list(L, scene, 0, prefab);
}

const luaL_Reg flow_binding_manager_methods[] = {
    {"each", scene_each}, {"each_rows", scene_each_rows},
    {"list", scene_list}, {"entities", scene_entities},
    {NULL, NULL},
};
