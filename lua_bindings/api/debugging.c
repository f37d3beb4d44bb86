#include "api/debugging.h"

#include "api/graph.h"
#include "core/callbacks.h"

/* Takes the scene, a link from the module flow_attach, and perhaps a name. */
static int attach(lua_State *L) {
    flow_debug_link *link = luaL_checkudata(L, 2, "flow.link");
    flow_debug_def def = {*link, lua_tostring(L, 3), true};
    const binding *scene = binding_self(L);
    link->close = NULL;
    binding_check(L, scene, flow_debug_attach(scene->scene, &def));
    return 0;
}

static int detach(lua_State *L) {
    const binding *scene = binding_self(L);
    binding_check(L, scene, flow_debug_detach(scene->scene));
    return 0;
}

/* Takes the scene. Returns whether it is still attached. */
static int poll_editor(lua_State *L) {
    binding *scene = binding_self(L);
    entry call;
    begin_running(L, scene, &call, 1);
    flow_debug_poll(scene->scene);
    end_running(scene, &call, FLOW_OK);
    lua_pushboolean(L, flow_debug_attached(scene->scene));
    return 1;
}

/* Returns the running graph and the edited one, or nothing. */
static int next_edit(lua_State *L) {
    flow_graph *running = NULL, *edited = NULL;
    if (!flow_debug_next_edit(binding_of(L)->scene, &running, &edited)) return 0;
    flow_lua_push_graph(L, running);
    flow_lua_push_graph(L, edited);
    return 2;
}

static int note_reload(lua_State *L) {
    flow_debug_note_reload(binding_of(L)->scene, luaL_checkstring(L, 1));
    return 0;
}

const luaL_Reg flow_binding_debugging_privates[] = {{"attach", attach},
                                                    {"detach", detach},
                                                    {"poll_editor", poll_editor},
                                                    {"next_edit", next_edit},
                                                    {"note_reload", note_reload},

                                                    {NULL, NULL}};
