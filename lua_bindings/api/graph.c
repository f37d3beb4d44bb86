/* Graphs as Lua values. A graph is a userdata that holds a flow_graph, and whose user value is its
 * origin: a table in which the Lua side keeps its path, options and warnings. */
#include "api/graph.h"

#include "core/buffer.h"
#include "core/footprint.h"
#include "core/values.h"

#include <stdio.h>

static const char *const executors[] = {"default", "stepped", "batched", "native"};

flow_graph *flow_lua_to_graph(lua_State *L, int index) {
    flow_graph **held = luaL_testudata(L, index, GRAPH_METATABLE);
    return held ? *held : NULL;
}

flow_graph *flow_binding_check_graph(lua_State *L, int index) {
    flow_graph **held = luaL_testudata(L, index, GRAPH_METATABLE);
    if (!held) flow_binding_raise_argument(L, index, "a graph");
    if (!*held) flow_binding_raise(L, "the graph has been freed");
    return *held;
}

static int graph_collect(lua_State *L) {
    flow_graph **held = luaL_checkudata(L, 1, GRAPH_METATABLE);
    flow_graph_free(*held);
    *held = NULL;
    return 0;
}

static int graph_tostring(lua_State *L) {
    const flow_graph *graph = flow_lua_to_graph(L, 1);
    lua_pushfstring(L, "flow.graph: %s", graph ? flow_graph_name(graph) : "(freed)");
    return 1;
}

static int graph_name(lua_State *L) {
    binding_limit(L, "name", 0);
    lua_pushstring(L, flow_graph_name(flow_binding_check_graph(L, 1)));
    return 1;
}

static int graph_executor(lua_State *L) {
    binding_limit(L, "executor", 0);
    lua_pushstring(L, executors[flow_graph_executor(flow_binding_check_graph(L, 1))]);
    return 1;
}

static int graph_dispatch(lua_State *L) {
    binding_limit(L, "dispatch", 0);
    lua_pushstring(L, flow_graph_dispatch(flow_binding_check_graph(L, 1)));
    return 1;
}

static int graph_origin(lua_State *L) {
    flow_binding_check_graph(L, 1);
    lua_getuservalue(L, 1);
    return 1;
}

static int graph_warnings(lua_State *L) {
    binding_limit(L, "warnings", 0);
    graph_origin(L);
    lua_getfield(L, -1, "warnings");
    if (lua_isnil(L, -1)) lua_newtable(L);
    return 1;
}

static int graph_sources(lua_State *L) {
    binding_limit(L, "sources", 0);
    const flow_graph *graph = flow_binding_check_graph(L, 1);
    lua_newtable(L);
    for (size_t i = 0; flow_graph_source(graph, i); i++) {
        lua_pushstring(L, flow_graph_source(graph, i));
        lua_rawseti(L, -2, (int)i + 1);
    }
    return 1;
}

static int graph_blob(lua_State *L) {
    binding_limit(L, "blob", 0);
    size_t size;
    const char *bytes = flow_graph_blob(flow_binding_check_graph(L, 1), &size);
    lua_pushlstring(L, bytes, size);
    return 1;
}

static int push_written(lua_State *L, buffer *text, flow_status status, const flow_error *error) {
    if (status != FLOW_OK && !text->failed) flow_binding_raise(L, "%s", error->message);
    flow_binding_push_bytes(L, text);
    return 1;
}

static int graph_emit_c(lua_State *L) {
    binding_limit(L, "emit_c", 1);
    const flow_graph *graph = flow_binding_check_graph(L, 1);
    const char *name = luaL_optstring(L, 2, NULL);
    buffer *text = flow_binding_push_buffer(L);
    flow_error error;
    return push_written(L, text, flow_graph_emit_c(graph, name, flow_binding_write, text, &error),
                        &error);
}

static int graph_explain(lua_State *L) {
    binding_limit(L, "explain", 0);
    const flow_graph *graph = flow_binding_check_graph(L, 1);
    buffer *text = flow_binding_push_buffer(L);
    flow_error error;
    return push_written(L, text, flow_graph_explain(graph, flow_binding_write, text, &error),
                        &error);
}

static const luaL_Reg graph_methods[] = {
    {"name", graph_name},         {"executor", graph_executor}, {"dispatch", graph_dispatch},
    {"warnings", graph_warnings}, {"sources", graph_sources},   {"blob", graph_blob},
    {"emit_c", graph_emit_c},     {"explain", graph_explain},   {NULL, NULL},
};

/* Registered only once it is whole, in case memory runs out on the way. */
static void push_metatable(lua_State *L) {
    luaL_getmetatable(L, GRAPH_METATABLE);
    if (!lua_isnil(L, -1)) return;
    lua_pop(L, 1);
    lua_newtable(L);
    luaL_setfuncs(
        L, (luaL_Reg[]){{"__gc", graph_collect}, {"__tostring", graph_tostring}, {NULL, NULL}}, 0);
    lua_pushliteral(L, GRAPH_METATABLE);
    lua_setfield(L, -2, "__name");
    lua_newtable(L);
    luaL_setfuncs(L, graph_methods, 0);
    lua_setfield(L, -2, "__index");
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, GRAPH_METATABLE);
}

static flow_graph **push_holder(lua_State *L) {
    flow_graph **held = lua_newuserdata(L, sizeof *held);
    *held = NULL;
    lua_newtable(L);
    lua_setuservalue(L, -2);
    push_metatable(L);
    lua_setmetatable(L, -2);
    return held;
}

void flow_lua_push_graph(lua_State *L, flow_graph *graph) {
    luaL_checkstack(L, 4, NULL);
    *push_holder(L) = graph;
}

/* ---- Compiling ------------------------------------------------------------------------------ */

/* compile()'s frame. */
enum { AT_TEXT = 1, AT_OPTIONS, AT_READER, AT_FILE, AT_ERROR, AT_ALLOCATOR, AT_REPORTS, AT_GRAPH };

typedef struct compilation {
    lua_State *L;
    const char *path; /* that is being read */
    bool raised;      /* by `read`, whose error is at AT_ERROR */
    buffer *reports;
} compilation;

/* Its upvalues are the compilation and the user's function. */
static int call_reader(lua_State *L) {
    const compilation *job = lua_touserdata(L, lua_upvalueindex(1));
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushstring(L, job->path);
    lua_call(L, 1, 1);
    if (lua_toboolean(L, -1) && lua_type(L, -1) != LUA_TSTRING)
        flow_binding_raise_argument(L, -1, "from `read`, a string or nil");
    return 1;
}

static bool read_file(void *user, const char *path, const void **bytes, size_t *size) {
    compilation *job = user;
    if (job->raised) return false;
    job->path = path;
    lua_pushvalue(job->L, AT_READER);
    job->raised = lua_pcall(job->L, 0, 1, 0) != 0;
    lua_replace(job->L, job->raised ? AT_ERROR : AT_FILE);
    if (job->raised || !lua_toboolean(job->L, AT_FILE)) return false;
    *bytes = lua_tolstring(job->L, AT_FILE, size);
    return true;
}

static void report(void *user, const flow_diagnostic *diagnostic) {
    const compilation *job = user;
    char line[16];
    snprintf(line, sizeof line, "%lu", (unsigned long)diagnostic->line);
    flow_binding_write_text(job->reports, diagnostic->warning ? "warning" : "fault");
    flow_binding_write_text(job->reports, diagnostic->file ? diagnostic->file : "");
    flow_binding_write_text(job->reports, line);
    flow_binding_write_text(job->reports, diagnostic->text);
}

/* Takes text, or nil to read `options.path`, and checked options. Returns a graph or false, a flat
 * list of four texts for each diagnostic, and the failure's message. */
static int compile(lua_State *L) {
    lua_settop(L, AT_OPTIONS);
    compilation job = {.L = L};
    const char *path = flow_binding_text_field(L, "path");
    flow_graph_options options = {.executor =
                                      (flow_executor)flow_binding_number_field(L, "executor"),
                                  .compiler = flow_binding_text_field(L, "compiler"),
                                  .cache = flow_binding_text_field(L, "cache"),
                                  .portable = flow_binding_flag_field(L, "portable"),
                                  .strip = flow_binding_flag_field(L, "strip"),
                                  .read = flow_binding_flag_field(L, "read") ? read_file : NULL,
                                  .report = report,
                                  .user = &job};
    lua_pushlightuserdata(L, &job);
    lua_getfield(L, AT_OPTIONS, "read");
    lua_pushcclosure(L, call_reader, 2);
    lua_settop(L, AT_ERROR);
    options.allocator = flow_binding_push_allocator(L);
    job.reports = flow_binding_push_buffer(L);
    flow_graph **held = push_holder(L);

    size_t size;
    const char *text = lua_tolstring(L, AT_TEXT, &size);
    flow_error error = {0};
    flow_status status = text ? flow_graph_compile(text, size, path, &options, held, &error)
                              : flow_graph_load(path, &options, held, &error);
    if (job.raised) {
        lua_pushvalue(L, AT_ERROR);
        return lua_error(L);
    }
    if (status != FLOW_OK) lua_pushboolean(L, false);
    flow_binding_push_texts(L, job.reports);
    lua_pushstring(L, error.message);
    return 3;
}

void flow_binding_open_graphs(lua_State *L) {
    luaL_setfuncs(L, (luaL_Reg[]){{"compile", compile}, {"origin", graph_origin}, {NULL, NULL}}, 0);
}
