#include "new_scene.h"

#include "api/columns.h"
#include "api/debugging.h"
#include "api/declarations.h"
#include "api/describe.h"
#include "api/effects.h"
#include "api/entities.h"
#include "api/events.h"
#include "api/functions.h"
#include "api/live.h"
#include "api/native.h"
#include "api/nodes.h"
#include "api/objects.h"
#include "api/properties.h"
#include "api/queries.h"
#include "api/rows.h"
#include "api/saves.h"
#include "api/scene.h"
#include "api/ticks.h"
#include "api/timers.h"
#include "api/timing.h"
#include "core/breeding.h"
#include "core/callbacks.h"
#include "core/footprint.h"
#include "core/options.h"
#include "core/stack.h"
#include "ffi/entry_points.h"
#include "ffi/resumable.h"

#define BINDING_METATABLE "flow.binding"

binding *flow_binding_at(lua_State *L, int index) {
    if (!lua_istable(L, index)) return NULL;
    lua_getfield(L, index, "_binding");
    binding *scene = luaL_testudata(L, -1, BINDING_METATABLE);
    lua_pop(L, 1);
    return scene;
}

/* A busy scene is finalized only when the state is closed from a callback, as os.exit may do. */
static int collect(lua_State *L) {
    binding *scene = luaL_checkudata(L, 1, BINDING_METATABLE);
    if (scene->scene && flow_scene_busy(scene->scene)) return 0;
    flow_binding_close(scene);
    return 0;
}

/* flow_binding_new_scene()'s frame. */
enum { AT_OPTIONS = 1, AT_ALLOCATOR, AT_BINDING, AT_ANCHORS };

static void push_functions(lua_State *L, const luaL_Reg *const *lists) {
    lua_newtable(L);
    for (; *lists; lists++) {
        lua_pushvalue(L, AT_BINDING);
        lua_pushvalue(L, AT_ANCHORS);
        luaL_setfuncs(L, *lists, 2);
    }
}

static void push_anchors(lua_State *L, binding *scene) {
    lua_createtable(L, 4 * ANCHOR_FIXED, 0);
    scene->anchor_count = ANCHOR_FIXED;
    lua_pushcfunction(L, flow_binding_traceback);
    lua_rawseti(L, AT_ANCHORS, ANCHOR_TRACEBACK);
    lua_pushvalue(L, AT_BINDING);
    lua_pushvalue(L, AT_ANCHORS);
    lua_pushcclosure(L, flow_binding_run_job, 2);
    lua_rawseti(L, AT_ANCHORS, ANCHOR_PROTECTED);
    const int tables[] = {ANCHOR_SYMBOLS, ANCHOR_LISTENERS, ANCHOR_BEHAVIOURS};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        lua_newtable(L);
        lua_rawseti(L, AT_ANCHORS, tables[i]);
    }
    flow_binding_start_symbols(L, scene, AT_ANCHORS);
}

/* Takes checked options. Returns the scene's table and its private functions. */
int flow_binding_new_scene(lua_State *L) {
    lua_settop(L, AT_OPTIONS);
    flow_lua_options host = flow_binding_options(L);
    flow_scene_def def = {.seed = (uint32_t)flow_binding_number_field(L, "seed"),
                          .budget = (uint64_t)flow_binding_number_field(L, "budget"),
                          .plan = (flow_plan)flow_binding_number_field(L, "plan"),
                          .threads = (uint32_t)flow_binding_number_field(L, "threads")};
    def.allocator = flow_binding_push_allocator(L);
    binding *scene = flow_binding_push_memory(L, sizeof *scene);
    scene->no_lua_callbacks = 1;
    flow_binding_limit_breeding(scene, def.budget);
    scene->leaf_callbacks = host.leaf_functions;
    scene->open_stack = flow_binding_probe_stack(L);
    luaL_newmetatable(L, BINDING_METATABLE);
    lua_pushcfunction(L, collect);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, AT_BINDING);
    push_anchors(L, scene);

    push_functions(L, (const luaL_Reg *const[]){
                          flow_binding_scene_methods, flow_binding_entity_methods,
                          flow_binding_property_methods, flow_binding_event_methods,
                          flow_binding_function_methods, flow_binding_node_methods,
                          flow_binding_query_methods, flow_binding_effect_methods,
                          flow_binding_live_methods, flow_binding_timing_methods,
                          flow_binding_manager_methods, flow_binding_describe_methods,
                          flow_binding_timer_methods, flow_binding_native_methods, NULL});
    scene->self = lua_topointer(L, -1);
    lua_pushvalue(L, AT_BINDING);
    lua_setfield(L, -2, "_binding");
    lua_pushvalue(L, -1);
    lua_rawseti(L, AT_ANCHORS, ANCHOR_SCENE);
    push_functions(
        L, (const luaL_Reg *const[]){flow_binding_scene_privates, flow_binding_declaration_privates,
                                     flow_binding_rows_privates, flow_binding_live_privates,
                                     flow_binding_column_privates, flow_binding_direct_privates,
                                     flow_binding_resumable_privates, flow_binding_object_privates,
                                     flow_binding_timer_privates, flow_binding_debugging_privates,
                                     flow_binding_save_privates, NULL});
    lua_pushvalue(L, AT_ANCHORS);
    lua_setfield(L, -2, "anchors");

    scene->scene = flow_scene_new(&def);
    if (scene->scene) scene->tickets = flow_tickets_new(scene->scene);
    if (!scene->tickets) flow_binding_raise(L, "out of memory");
    const flow_event_def wake = {WAKE_EVENT, {&(flow_pin){"job", FLOW_NUMBER}, 1}};
    binding_check(L, scene, flow_define_event(scene->scene, &wake, NULL));
    flow_set_log(scene->scene, flow_binding_log, scene);
    return 2;
}
