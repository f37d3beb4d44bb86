/* What LuaJIT calls through the FFI. None of it can reach Lua: ffi/install.lua makes a call that
 * RUNS only while the scene has `no_lua_callbacks`, and a callback finds no `entry` to run in
 * regardless.
 *
 * A function returns 0 if it is done, or DECLINED if it has changed nothing, in which case the
 * classic method is called and raises the error, so that both paths fail alike. FAILED is for a
 * call that went wrong after it had begun. Values travel as words, and an entity as a double. */
#include "ffi/entry_points.h"

#include "api/functions.h"
#include "core/callbacks.h"
#include "core/prepared.h"

#include <math.h>

enum { DECLINED = 1, FAILED = 2, STAGED = 3 };

/* Declines unless the scene is open and `number` is a handle, which it declares as `entity`. */
#define REQUIRE_ENTITY(entity, number)                                                             \
    flow_entity entity;                                                                            \
    if (!scene->scene || !to_entity(number, &(entity))) return DECLINED

static inline bool to_entity(double number, flow_entity *entity) {
    if (!(number >= 0 && number <= BINDING_MAX_WHOLE)) return false;
    *entity = (flow_entity)(int64_t)number;
    return (double)(int64_t)*entity == number;
}

static inline int begun(flow_status status) { return status == FLOW_OK ? 0 : FAILED; }

/* Any value but a vec3 as a double, or NaN to decline. A NaN that was stored declines too, which is
 * as well: the FFI would take one with certain bits for a pointer. */
static double get(binding *scene, double number, flow_property property, flow_type type) {
    flow_entity entity;
    flow_value value;
    if (!scene->scene || !to_entity(number, &entity) ||
        flow_get(scene->scene, entity, property, &value) != FLOW_OK)
        return NAN;
    if (type == FLOW_NUMBER) return value.number == value.number ? value.number : NAN;
    if (type == FLOW_INT) return value.integer;
    return type == FLOW_BOOL ? value.boolean : (double)(int64_t)value.bits;
}

static int get_vector(binding *scene, double number, flow_property property, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    if (flow_get(scene->scene, entity, property, words) != FLOW_OK) return DECLINED;
    return isunordered(words[0].number, words[1].number) || isnan(words[2].number);
}

/* Any status but FLOW_OK declines, here and wherever a failure changes nothing. */
static int set(binding *scene, double number, flow_property property, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set(scene->scene, entity, property, words);
}

/* An event that may reach Lua is only STAGED, which spares send_staged() all reading of values. */
static int send(binding *scene, double number, flow_event event, flow_value *words, int count) {
    REQUIRE_ENTITY(entity, number);
    if (scene->no_lua_callbacks) return begun(flow_send(scene->scene, entity, event, words));
    scene->staged.entity = entity;
    scene->staged.event = event;
    for (int i = 0; i < count; i++) scene->staged.words[i] = words[i];
    return STAGED;
}

/* A classic function that all scenes share, so it takes what their closures have as upvalues. The
 * scene is busy from here on, so nothing else is staged while the words are in use. */
static int send_staged(lua_State *L) {
    binding *scene = lua_touserdata(L, 2);
    entry call = {.L = L, .scene = 1, .anchors = 3, .handler = 4};
    scene->entry = &call;
    end_running(scene, &call,
                flow_send(binding_open(L, scene), scene->staged.entity, scene->staged.event,
                          scene->staged.words));
    return 0;
}

static int post(binding *scene, double number, flow_event event, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_post(scene->scene, entity, event, words);
}

static int broadcast(binding *scene, double behaviour, flow_event event, flow_value *words) {
    if (!scene->scene) return DECLINED;
    return begun(flow_broadcast(scene->scene, (flow_name)behaviour, event, words));
}

static int after(binding *scene, double seconds, double number, flow_event event,
                 flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_after(scene->scene, seconds, entity, event, words);
}

static int every(binding *scene, double seconds, double number, flow_event event,
                 flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_every(scene->scene, seconds, entity, event, words);
}

static int cancel(binding *scene, double number, flow_event event) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_cancel(scene->scene, entity, event);
}

static int update(binding *scene, double dt) {
    return scene->scene ? begun(flow_update(scene->scene, dt)) : DECLINED;
}

/* ---- Entities. A result is a double in words[0]. --------------------------------------------- */

static int spawn_into(binding *scene, flow_prefab prefab, const flow_override *overrides,
                      size_t count, flow_value *words) {
    flow_entity entity = 0;
    if (!scene->scene) return DECLINED;
    flow_status status = flow_spawn(scene->scene, prefab, overrides, count, &entity);
    words->number = (double)(int64_t)entity;
    return begun(status);
}

/* The words hold `count` overrides, each a property and room for any value. */
static int spawn(binding *scene, flow_prefab prefab, int count, flow_value *words) {
    _Static_assert(sizeof(flow_override) == (1 + FLOW_MAX_VALUE_WORDS) * sizeof(flow_value),
                   "ffi/entities.lua lays them out");
    return spawn_into(scene, prefab, (const flow_override *)words, (size_t)count, words);
}

static int run_spawner(binding *scene, const spawner *made, flow_value *words) {
    flow_override overrides[FLOW_MAX_PINS];
    spawner_fill(made, words, overrides);
    return spawn_into(scene, made->prefab, overrides, made->count, words);
}

static int destroy(binding *scene, double number) {
    REQUIRE_ENTITY(entity, number);
    return begun(flow_destroy(scene->scene, entity));
}

static int answer(flow_value *words, double number) {
    words->number = number;
    return 0;
}

static int alive(binding *scene, double number, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return answer(words, flow_alive(scene->scene, entity));
}

static int count(binding *scene, flow_prefab prefab, flow_value *words) {
    return scene->scene ? answer(words, (double)flow_count(scene->scene, prefab)) : DECLINED;
}

static int prefab_of(binding *scene, double number, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return answer(words, flow_prefab_of(scene->scene, entity));
}

static int has(binding *scene, double number, flow_property property, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    flow_prefab prefab = flow_prefab_of(scene->scene, entity);
    return answer(words, prefab && flow_prefab_has(scene->scene, prefab, property));
}

static int spawn_number(binding *scene, double number, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return answer(words, (double)(int64_t)flow_spawn_number(scene->scene, entity));
}

static int draw(binding *scene, double number, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_random(scene->scene, entity, &words->number);
}

static int clock_time(binding *scene, flow_value *words) {
    return scene->scene ? answer(words, flow_time(scene->scene)) : DECLINED;
}

static int busy(binding *scene, flow_value *words) {
    return scene->scene ? answer(words, flow_scene_busy(scene->scene)) : DECLINED;
}

static int set_name(binding *scene, double number, double name) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set_name(scene->scene, entity, (flow_name)name);
}

static int find(binding *scene, double name, flow_value *words) {
    if (!scene->scene) return DECLINED;
    return answer(words, (double)(int64_t)flow_find_entity(scene->scene, (flow_name)name));
}

static int enable(binding *scene, double number, double behaviour, bool on) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set_enabled(scene->scene, entity, (flow_name)behaviour, on);
}

static int enabled(binding *scene, double number, double behaviour, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return answer(words, flow_enabled(scene->scene, entity, (flow_name)behaviour));
}

static int set_ticking(binding *scene, double number, double behaviour, int phase, bool on) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set_ticking(scene->scene, entity, (flow_name)behaviour, (flow_phase)phase, on);
}

/* Whether the tick that Lua is looping over is still on for this entity. */
static bool ticking(binding *scene, double number) {
    const callback *tick = scene->ticking;
    return flow_ticking(scene->scene, (flow_entity)number, tick->subject->name, tick->phase);
}

static double *chunk(binding *scene) { return &scene->chunk.position; }

/* ---- Host functions ------------------------------------------------------------------------- */

/* The slot of a Lua function to call, -1 for call_in_c(), or 0 for the classic method. */
static int route(binding *scene, double number, const symbol *function) {
    flow_entity self;
    if (!scene->scene || !to_entity(number, &self)) return 0;
    if (function->bound) return flow_binding_shortcut(scene, function);
    return scene->leaf_callbacks && scene->no_lua_callbacks ? -1 : 0;
}

static int call_in_c(binding *scene, double number, const symbol *function, flow_value *words) {
    flow_value outputs[FLOW_MAX_WORDS];
    flow_status status = flow_call_function(scene->scene, (flow_entity)(int64_t)number,
                                            function->function, words, outputs);
    for (int i = 0; i < function->output_shape->words; i++) words[i] = outputs[i];
    return begun(status);
}

/* ---- Armies --------------------------------------------------------------------------------- */

/* Leaves the value's three numbers, the entity and the count, all as doubles. */
static int aggregate(binding *scene, const query *made, int fold, flow_value *words) {
    flow_query_args args;
    flow_folded result;
    query_fill(made, words, &args);
    if (!scene->scene ||
        flow_aggregate(scene->scene, made->number, (flow_fold)fold, &args, &result))
        return DECLINED;
    for (int i = 0; i < 3; i++) words[i].number = result.value[i];
    words[3].number = (double)(int64_t)result.entity;
    words[4].number = result.count;
    return 0;
}

static int select_members(binding *scene, const query *made, bool ordered, flow_value *words) {
    flow_query_args args;
    size_t found;
    query_fill(made, words, &args);
    if (!scene->scene ||
        flow_select(scene->scene, made->number, &args, ordered, &scene->members, &found))
        return DECLINED;
    return answer(words, (double)(int64_t)found);
}

static double member(binding *scene, int index) { return (double)(int64_t)scene->members[index]; }

static int affect(binding *scene, double from, double to, flow_effect effect, double priority,
                  flow_value *words) {
    REQUIRE_ENTITY(giver, from);
    REQUIRE_ENTITY(target, to);
    return (int)flow_affect(scene->scene, giver, target, effect, words, priority);
}

/* Leaves the value, and the count as an int after the longest value. */
static int get_effect(binding *scene, double number, flow_effect effect, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_get_effect(scene->scene, entity, effect, words,
                                &words[FLOW_MAX_VALUE_WORDS].integer);
}

static int request(binding *scene, const transaction *made, flow_value *words) {
    return scene->scene ? (int)transaction_request(scene->scene, made, words) : DECLINED;
}

/* ---- The table of entry points --------------------------------------------------------------- */

/* X(function, result, parameters). Each row is checked against the function's prototype, and gives
 * the FFI its signature. TO(type) is a pointer, which the FFI passes as `void *`. ID is the number
 * of a property, an event or the like, which it passes as an int, the cheapest to convert. */
/* clang-format off */
#define ENTRY_POINTS(X) \
    X(get,            double,   (TO(binding), double, ID, ID)) \
    X(get_vector,     int,      (TO(binding), double, ID, TO(flow_value))) \
    X(set,            int,      (TO(binding), double, ID, TO(flow_value))) \
    X(send,           int,      (TO(binding), double, ID, TO(flow_value), int)) \
    X(post,           int,      (TO(binding), double, ID, TO(flow_value))) \
    X(broadcast,      int,      (TO(binding), double, ID, TO(flow_value))) \
    X(after,          int,      (TO(binding), double, double, ID, TO(flow_value))) \
    X(every,          int,      (TO(binding), double, double, ID, TO(flow_value))) \
    X(cancel,         int,      (TO(binding), double, ID)) \
    X(update,         int,      (TO(binding), double)) \
    X(spawn,          int,      (TO(binding), ID, int, TO(flow_value))) \
    X(run_spawner,    int,      (TO(binding), TO(const spawner), TO(flow_value))) \
    X(destroy,        int,      (TO(binding), double)) \
    X(alive,          int,      (TO(binding), double, TO(flow_value))) \
    X(count,          int,      (TO(binding), ID, TO(flow_value))) \
    X(prefab_of,      int,      (TO(binding), double, TO(flow_value))) \
    X(has,            int,      (TO(binding), double, ID, TO(flow_value))) \
    X(spawn_number,   int,      (TO(binding), double, TO(flow_value))) \
    X(draw,           int,      (TO(binding), double, TO(flow_value))) \
    X(clock_time,     int,      (TO(binding), TO(flow_value))) \
    X(busy,           int,      (TO(binding), TO(flow_value))) \
    X(set_name,       int,      (TO(binding), double, double)) \
    X(find,           int,      (TO(binding), double, TO(flow_value))) \
    X(enable,         int,      (TO(binding), double, double, bool)) \
    X(enabled,        int,      (TO(binding), double, double, TO(flow_value))) \
    X(set_ticking,    int,      (TO(binding), double, double, int, bool)) \
    X(ticking,        bool,     (TO(binding), double)) \
    X(chunk,          double *, (TO(binding))) \
    X(route,          int,      (TO(binding), double, TO(const symbol))) \
    X(call_in_c,      int,      (TO(binding), double, TO(const symbol), TO(flow_value))) \
    X(aggregate,      int,      (TO(binding), TO(const query), int, TO(flow_value))) \
    X(select_members, int,      (TO(binding), TO(const query), bool, TO(flow_value))) \
    X(member,         double,   (TO(binding), int)) \
    X(affect,         int,      (TO(binding), double, double, ID, double, TO(flow_value))) \
    X(get_effect,     int,      (TO(binding), double, ID, TO(flow_value))) \
    X(request,        int,      (TO(binding), TO(const transaction), TO(flow_value)))

#define TO(type) type *
#define ID uint32_t
#define CHECK(name, result, parameters) \
    _Static_assert(_Generic(&name, result (*) parameters: 1, default: 0), \
                   #name "() differs from its row of ENTRY_POINTS");
ENTRY_POINTS(CHECK)
#undef TO
#undef ID
/* clang-format on */

#define TO(type) void *
#define ID int
#define TEXT(tokens) #tokens
#define ENTRY(name, result, parameters)                                                            \
    {#name, #result " (*)" TEXT(parameters), (void (*)(void))(name)},

static const struct entry_point {
    const char *name, *type;
    void (*function)(void);
} entry_points[] = {ENTRY_POINTS(ENTRY)};

/* ---- What the Lua side learns through the classic API ---------------------------------------- */

#define CONSTANT(name)                                                                             \
    { #name, name }

static const struct constant {
    const char *name;
    int value;
} constants[] = {
    CONSTANT(FAILED),        CONSTANT(STAGED),      CONSTANT(ROLE_NAME),
    CONSTANT(ROLE_PROPERTY), CONSTANT(ROLE_EVENT),  CONSTANT(ROLE_FUNCTION),
    CONSTANT(ROLE_EFFECT),   CONSTANT(ROLE_PREFAB), CONSTANT(FLOW_MAX_VALUE_WORDS),
};

void flow_binding_open_direct(lua_State *L) {
    lua_newtable(L);
    for (size_t i = 0; i < sizeof entry_points / sizeof *entry_points; i++) {
        lua_createtable(L, 0, 2);
        lua_pushstring(L, entry_points[i].type);
        lua_setfield(L, -2, "type");
        lua_pushlightuserdata(L, (void *)entry_points[i].function);
        lua_setfield(L, -2, "address");
        lua_setfield(L, -2, entry_points[i].name);
    }
    lua_setfield(L, -2, "entry_points");
    lua_newtable(L);
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        push_whole(L, constants[i].value);
        lua_setfield(L, -2, constants[i].name);
    }
    lua_setfield(L, -2, "constants");
    const luaL_Reg functions[] = {
        {"send_staged", send_staged}, {"traceback", flow_binding_traceback}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}

/* Pushes a shape as text, with a byte for each word's type. */
static void push_shape(lua_State *L, const shape *values) {
    char types[TRANSACTION_MAX_WORDS];
    for (int i = 0; i < values->words; i++) types[i] = (char)values->items[i].type;
    lua_pushlstring(L, types, (size_t)values->words);
}

/* Takes a role and a string. Returns nothing if the scene has no such thing, and otherwise its
 * number and its shape; for a function, its symbol and two shapes. */
static int look_up(lua_State *L) {
    binding *scene = lua_touserdata(L, lua_upvalueindex(1));
    symbol_role role = (symbol_role)lua_tointeger(L, 1);
    if (!scene->scene || lua_type(L, 2) != LUA_TSTRING) return 0;
    symbol *found = flow_binding_symbol(L, scene, 2, role);
    if (!flow_binding_find_role(L, scene, found, role)) return 0;
    if (role == ROLE_FUNCTION) {
        lua_pushlightuserdata(L, found);
        push_shape(L, found->input_shape);
        push_shape(L, found->output_shape);
        return 3;
    }
    const uint64_t numbers[] = {[ROLE_NAME] = found->name,
                                [ROLE_PROPERTY] = found->property,
                                [ROLE_EVENT] = found->event,
                                [ROLE_EFFECT] = found->effect,
                                [ROLE_PREFAB] = found->prefab};
    const shape *const shapes[ROLE_PREFAB + 1] = {[ROLE_PROPERTY] = found->property_shape,
                                                  [ROLE_EVENT] = found->event_shape,
                                                  [ROLE_EFFECT] = found->effect_shape};
    push_whole(L, numbers[role]);
    if (shapes[role]) push_shape(L, shapes[role]);
    return shapes[role] ? 2 : 1;
}

static int name_text(lua_State *L) {
    push_word(L, binding_of(L), FLOW_NAME, (flow_value){.name = (flow_name)lua_tonumber(L, 1)});
    return 1;
}

/* Takes a closure of a prepared call. Returns what was prepared, and its shape. */
static int describe_prepared(lua_State *L) {
    lua_getupvalue(L, 1, 3);
    push_shape(L, *(const shape *const *)lua_touserdata(L, -1));
    return 2;
}

/* Takes a function's name and results, and raises what is wrong with them. */
static int check_results(lua_State *L) {
    binding *scene = binding_of(L);
    flow_value outputs[FLOW_MAX_WORDS];
    read_values(L, scene, 2, check_symbol(L, scene, 1, ROLE_FUNCTION)->output_shape, outputs);
    return 0;
}

static int raise_failure(lua_State *L) { flow_binding_raise_failure(L, binding_of(L)); }

const luaL_Reg flow_binding_direct_privates[] = {
    {"look_up", look_up},
    {"name_text", name_text},
    {"describe_prepared", describe_prepared},
    {"check_results", check_results},
    {"raise_failure", raise_failure},
    {NULL, NULL},
};
