/* What LuaJIT calls through the FFI. None of it can call Lua: a call that RUNS is made only while
 * the scene has `no_lua_callbacks`, or else so that it can be suspended (see resumable.h).
 *
 * A function returns 0 if it is done, or DECLINED if it has changed nothing, in which case the
 * classic method is called and raises the error, so that both paths fail alike. FAILED is for a
 * call that went wrong after it had begun. One that returns a number declines with a negative one.
 *
 * Values come as words, in memory that all calls share, and go back there as doubles. A debug hook
 * or a finalizer may make a call of its own at any point of another. So each use of that memory
 * takes the next turn (see marshal.lua), and a call whose turn has passed is declined. */
#include "ffi/entry_points.h"

#include "api/functions.h"
#include "core/breeding.h"
#include "core/numbers.h"
#include "core/prepared.h"
#include "ffi/resumable.h"

/* The shared memory has room for the largest list, a transaction's, and then the turn. */
enum { SHARED_WORDS = 320 };
_Static_assert((int)TRANSACTION_MAX_WORDS <= SHARED_WORDS, "the shared memory is too small");

#define REQUIRE_TURN()                                                                             \
    if (!scene->scene || words[SHARED_WORDS].integer != turn) return DECLINED

/* Declines unless the scene is open and `number` is a handle, which it declares as `entity`. */
#define REQUIRE_ENTITY_OR(entity, number, declined)                                                \
    flow_entity entity;                                                                            \
    if (!scene->scene || !to_entity(number, &(entity))) return declined
#define REQUIRE_ENTITY(entity, number) REQUIRE_ENTITY_OR(entity, number, DECLINED)

/* As bits, negative numbers and NaN are greater than any handle. */
static inline bool to_entity(double number, flow_entity *entity) {
    if ((flow_value){.number = number}.bits > (flow_value){.number = BINDING_MAX_WHOLE}.bits)
        return false;
    *entity = (flow_entity)(int64_t)number;
    return (double)(int64_t)*entity >= number;
}

static inline int begun(flow_status status) { return status == FLOW_OK ? 0 : FAILED; }

/* Any value but a vec3 or a quat as a double, or NaN to decline. A NaN that was stored declines
 * too. */
static double get(binding *scene, double number, flow_property property, uint32_t type) {
    flow_entity entity;
    flow_value value;
    if (!scene->scene || !to_entity(number, &entity) ||
        flow_get(scene->scene, entity, property, &value) != FLOW_OK)
        return NAN;
    return number_of_word(type, value);
}

/* A field of objects, whose handles need no check. ffi/objects.lua lays these out. */
typedef struct field {
    flow_accessor accessor;
    const binding *scene;
} field;

static inline field *field_at(int64_t address) {
    return (field *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static double get_field(int64_t address, int64_t entity) {
    flow_scene *scene = field_at(address)->scene->scene;
    return scene ? flow_get_scalar(&field_at(address)->accessor, (flow_entity)entity, scene) : NAN;
}

static int set_field(int64_t address, int64_t entity, double number) {
    flow_scene *scene = field_at(address)->scene->scene;
    if (!scene) return DECLINED;
    return (int)flow_set_scalar(&field_at(address)->accessor, (flow_entity)entity, scene, number);
}

static int get_vector(binding *scene, double number, flow_property property, flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    if (flow_get(scene->scene, entity, property, words) != FLOW_OK) return DECLINED;
    return isunordered(words[0].number, words[1].number) || isnan(words[2].number);
}

static int get_quat(binding *scene, double number, flow_property property, flow_value *words) {
    return get_vector(scene, number, property, words) || isnan(words[3].number);
}

/* Any status but FLOW_OK declines, here and wherever a failure changes nothing. */
static int set(binding *scene, double number, flow_property property, flow_value *words, int turn) {
    REQUIRE_TURN();
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set(scene->scene, entity, property, words);
}

static int send(binding *scene, double number, flow_event event, flow_value *words, int turn) {
    REQUIRE_TURN();
    REQUIRE_ENTITY(entity, number);
    return scene->no_lua_callbacks ? begun(flow_send(scene->scene, entity, event, words))
                                   : DECLINED;
}

static flow_status send_what_is_staged(const binding *scene) {
    return flow_send(scene->scene, scene->staged.entity, scene->staged.event, scene->staged.words);
}

static int send_on_fiber(void *scene) { return leave_fiber(scene, send_what_is_staged(scene)); }

/* For an event that may reach Lua. `whole` is `number` as the FFI converts it. Nobody is found for
 * one that is no handle. */
static int start_send(binding *scene, int64_t whole, double number, flow_event event,
                      flow_value *words, int turn) {
    REQUIRE_TURN();
    if (!BINDING_LIKELY(!islessgreater((double)whole, number) && may_suspend(scene)))
        return DECLINED;
    return start_pausing(scene, (flow_entity)whole, event, words);
}

static int finish_send(binding *scene) { return flow_binding_finish_send(scene); }

/* Word by word, as they were written. Most events have few, so those are copied uncounted. */
BINDING_INLINE void stage_words(binding *scene, const volatile flow_value *from, int count) {
    enum { FEW = 3 };
    for (int i = 0; i < FEW; i++) scene->staged.words[i] = from[i];
    for (int i = FEW; i < count; i++) scene->staged.words[i] = from[i];
}

/* For one that start_send() has declined. If it cannot be suspended it is only STAGED, which spares
 * send_staged() all reading of values. The scene is busy while the words are in use, so nothing
 * else is staged then. */
static int send_whole(binding *scene, double number, flow_event event, int count, flow_value *words,
                      int turn) {
    REQUIRE_TURN();
    REQUIRE_ENTITY(entity, number);
    scene->staged.entity = entity;
    scene->staged.event = event;
    scene->staged.turn = turn;
    stage_words(scene, words, count);
    if (!may_suspend(scene) || !has_fiber(scene)) return STAGED;
    begin_suspending(scene);
    return enter_fiber(scene, send_on_fiber);
}

/* A classic function that all scenes share, so it takes what their closures have as upvalues. Then
 * come the turn, and a function with its arguments that sends the event if another was staged
 * since. */
static int send_staged(lua_State *L) {
    enum { AT_SCENE = 1, AT_BINDING, AT_ANCHORS, AT_TRACEBACK, AT_TURN, AT_CLASSIC };
    binding *scene = lua_touserdata(L, AT_BINDING);
    binding_open(L, scene);
    if (scene->staged.turn != lua_tointeger(L, AT_TURN)) {
        lua_call(L, lua_gettop(L) - AT_CLASSIC, 0);
        return 0;
    }
    entry call = {.L = L, .scene = AT_SCENE, .anchors = AT_ANCHORS, .handler = AT_TRACEBACK};
    scene->entry = &call;
    end_running(scene, &call, send_what_is_staged(scene));
    return 0;
}

static int resume(binding *scene) { return go_on(scene); }

static int post(binding *scene, double number, flow_event event, flow_value *words, int turn) {
    REQUIRE_TURN();
    REQUIRE_ENTITY(entity, number);
    return (int)flow_post(scene->scene, entity, event, words);
}

static int broadcast(binding *scene, double behaviour, flow_event event, flow_value *words,
                     int turn) {
    REQUIRE_TURN();
    if (!scene->no_lua_callbacks) return DECLINED;
    return begun(flow_broadcast(scene->scene, (flow_name)behaviour, event, words));
}

/* The ticket, or 0 to decline. */
static double start_timer(binding *scene, double seconds, bool periodic, double number,
                          flow_event event, flow_value *words, int turn) {
    REQUIRE_ENTITY_OR(entity, number, 0);
    flow_ticket ticket;
    if (words[SHARED_WORDS].integer != turn ||
        flow_ticket_start(scene->tickets, seconds, periodic, entity, event, words, &ticket))
        return 0;
    return (double)(int64_t)ticket;
}

static int cancel_timer(binding *scene, double number) {
    REQUIRE_ENTITY(ticket, number);
    if (ticket && ticket < FLOW_FIRST_TICKET) return DECLINED;
    return (int)flow_ticket_cancel(scene->tickets, ticket);
}

static int cancel(binding *scene, double number, flow_event event) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_cancel(scene->scene, entity, event);
}

static int update_on_fiber(void *argument) {
    binding *scene = argument;
    return leave_fiber(scene, flow_update(scene->scene, scene->resumable.dt));
}

static int update(binding *scene, double dt) {
    if (!scene->scene || names_are_due(scene)) return DECLINED;
    if (scene->no_lua_callbacks) return begun(flow_update(scene->scene, dt));
    if (!may_suspend(scene) || !has_fiber(scene)) return DECLINED;
    scene->resumable.dt = dt;
    begin_suspending(scene);
    return enter_fiber(scene, update_on_fiber);
}

/* ---- Entities -------------------------------------------------------------------------------- */

/* The entity, or -DECLINED or -FAILED. */
static double spawn_with(binding *scene, flow_prefab prefab, const flow_override *overrides,
                         size_t count) {
    flow_entity entity = 0;
    if (!scene->scene || !scene->no_lua_callbacks || overbreeds(scene, prefab)) return -DECLINED;
    if (spawn_or_undo(scene, prefab, overrides, count, &entity) != FLOW_OK) return -FAILED;
    return (double)(int64_t)entity;
}

/* The words hold `count` overrides, each a property and room for any value. */
static double spawn(binding *scene, flow_prefab prefab, int count, flow_value *words, int turn) {
    _Static_assert(sizeof(flow_override) == (1 + FLOW_MAX_VALUE_WORDS) * sizeof(flow_value),
                   "ffi/entities.lua lays them out");
    if (words[SHARED_WORDS].integer != turn) return -DECLINED;
    return spawn_with(scene, prefab, (const flow_override *)words, (size_t)count);
}

static double run_spawner(binding *scene, const spawner *made, flow_value *words, int turn) {
    if (words[SHARED_WORDS].integer != turn) return -DECLINED;
    flow_override overrides[FLOW_MAX_PINS];
    spawner_fill(made, words, overrides);
    return spawn_with(scene, made->prefab, overrides, made->count);
}

static int destroy(binding *scene, double number) {
    REQUIRE_ENTITY(entity, number);
    return scene->no_lua_callbacks ? begun(flow_destroy(scene->scene, entity)) : DECLINED;
}

static int alive(binding *scene, double number) {
    REQUIRE_ENTITY_OR(entity, number, -1);
    return flow_alive(scene->scene, entity);
}

static int count(binding *scene, flow_prefab prefab) {
    return scene->scene ? (int)flow_count(scene->scene, prefab) : -1;
}

static int prefab_of(binding *scene, double number) {
    REQUIRE_ENTITY_OR(entity, number, -1);
    return (int)flow_prefab_of(scene->scene, entity);
}

static int has(binding *scene, double number, flow_property property) {
    REQUIRE_ENTITY_OR(entity, number, -1);
    flow_prefab prefab = flow_prefab_of(scene->scene, entity);
    return prefab && flow_prefab_has(scene->scene, prefab, property);
}

static double spawn_number(binding *scene, double number) {
    REQUIRE_ENTITY_OR(entity, number, -1);
    return (double)(int64_t)flow_spawn_number(scene->scene, entity);
}

static double draw(binding *scene, double number) {
    REQUIRE_ENTITY_OR(entity, number, -1);
    double drawn;
    return flow_random(scene->scene, entity, &drawn) == FLOW_OK ? drawn : -1;
}

static double clock_time(binding *scene) { return scene->scene ? flow_time(scene->scene) : -1; }

static int busy(binding *scene) { return scene->scene ? flow_scene_busy(scene->scene) : -1; }

static int set_name(binding *scene, double number, double name) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set_name(scene->scene, entity, (flow_name)name);
}

static double find(binding *scene, double name) {
    return scene->scene ? (double)(int64_t)flow_find_entity(scene->scene, (flow_name)name) : -1;
}

static int enable(binding *scene, double number, double behaviour, bool on) {
    REQUIRE_ENTITY(entity, number);
    return (int)flow_set_enabled(scene->scene, entity, (flow_name)behaviour, on);
}

static int enabled(binding *scene, double number, double behaviour) {
    REQUIRE_ENTITY_OR(entity, number, -1);
    bool on = flow_enabled(scene->scene, entity, (flow_name)behaviour);
    return !on && flow_has_warnings(scene->scene) ? -1 : on;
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

/* Most columns have no NaN at all, so they are looked through a pair of cells at a time. */
static bool has_nan(const flow_value *cells, size_t count) {
#if defined(__GNUC__)
    typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
    typedef int32_t mask __attribute__((vector_size(16)));
    const pair *pairs = (const pair *)(const void *)cells;
    mask found = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < count / 2; i++)
        found |= (mask)(pairs[i] != pairs[i]); /* NOLINT(misc-redundant-expression) */
    return found[0] || found[2] || (count % 2 && isnan(cells[count - 1].number));
#else
    bool found = false;
    for (size_t i = 0; i < count; i++) found |= isnan(cells[i].number) != 0;
    return found;
#endif
}

/* Before Lua reads a column of numbers directly: see tame(). */
static void tame_nans(binding *scene, flow_value *cells, int count) {
    if (!scene->foreign_numbers || !has_nan(cells, (size_t)count)) return;
    const uint64_t infinity = 0x7FF0000000000000U;
    for (int i = 0; i < count; i++)
        if (cells[i].bits << 13 && (cells[i].bits & INT64_MAX) > infinity) cells[i].number = NAN;
}

/* ---- Host functions ------------------------------------------------------------------------- */

/* The slot of a Lua function to call, -1 for call_in_c(), or 0 for the classic method. */
static int route(binding *scene, double number, const symbol *function) {
    flow_entity self;
    if (!scene->scene || !to_entity(number, &self)) return 0;
    if (function->bound) return flow_binding_shortcut(scene, function);
    return scene->leaf_callbacks && scene->no_lua_callbacks ? -1 : 0;
}

static int call_in_c(binding *scene, double number, const symbol *function, double *results,
                     flow_value *words, int turn) {
    REQUIRE_TURN();
    flow_value outputs[FLOW_MAX_WORDS];
    if (!scene->no_lua_callbacks) return DECLINED;
    flow_status status = flow_call_function(scene->scene, (flow_entity)(int64_t)number,
                                            function->function, words, outputs);
    const shape *values = function->output_shape;
    for (int i = 0; status == FLOW_OK && i < values->words; i++)
        results[i] = number_of_word(values->items[i].type, outputs[i]);
    return begun(status);
}

/* ---- Armies --------------------------------------------------------------------------------- */

/* Leaves the value's three numbers, the entity and the count, all as doubles. */
static int aggregate(binding *scene, const query *made, int fold, flow_value *words, int turn) {
    REQUIRE_TURN();
    flow_query_args args;
    flow_folded result;
    query_fill(made, words, &args);
    if (flow_aggregate(scene->scene, made->number, (flow_fold)fold, &args, &result) ||
        (!result.count && flow_has_warnings(scene->scene)))
        return DECLINED;
    for (int i = 0; i < 3; i++) words[i].number = tame(result.value[i]);
    words[3].number = (double)(int64_t)result.entity;
    words[4].number = result.count;
    return 0;
}

/* Leaves the count, and the members too if there is room for them. */
static int select_members(binding *scene, const query *made, bool ordered, double *members,
                          int room, flow_value *words, int turn) {
    REQUIRE_TURN();
    flow_query_args args;
    const flow_entity *selected;
    size_t found;
    query_fill(made, words, &args);
    if (flow_select(scene->scene, made->number, &args, ordered, &selected, &found) ||
        (!found && flow_has_warnings(scene->scene)))
        return DECLINED;
    for (size_t i = 0; found <= (size_t)room && i < found; i++)
        members[i] = (double)(int64_t)selected[i];
    words->number = (double)(int64_t)found;
    return 0;
}

static int affect(binding *scene, double from, double to, flow_effect effect, double priority,
                  flow_value *words, int turn) {
    REQUIRE_TURN();
    REQUIRE_ENTITY(giver, from);
    REQUIRE_ENTITY(target, to);
    return (int)flow_affect(scene->scene, giver, target, effect, words, priority);
}

/* Leaves the value, and the count after the longest value. */
static int get_effect(binding *scene, double number, flow_effect effect, uint32_t type,
                      flow_value *words) {
    REQUIRE_ENTITY(entity, number);
    int32_t given;
    if (flow_get_effect(scene->scene, entity, effect, words, &given)) return DECLINED;
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        words[i].number = number_of_word(type, words[i]);
    words[FLOW_MAX_VALUE_WORDS].number = given;
    return 0;
}

static int request(binding *scene, const transaction *made, flow_value *words, int turn) {
    REQUIRE_TURN();
    return (int)transaction_request(scene->scene, made, words);
}

/* ---- The table of entry points --------------------------------------------------------------- */

/* X(function, result, parameters). Each row is checked against the function's prototype, and gives
 * the FFI its signature. TO(type) is a pointer, which the FFI passes as `void *`. ID is the number
 * of a property, an event or the like, which it passes as an int, the cheapest to convert. */
/* clang-format off */
#define WORDS TO(flow_value), int /* with the turn */
#define ENTRY_POINTS(X) \
    X(get,            double,   (TO(binding), double, ID, ID)) \
    X(get_field,      double,   (int64_t, int64_t)) \
    X(set_field,      int,      (int64_t, int64_t, double)) \
    X(get_vector,     int,      (TO(binding), double, ID, TO(flow_value))) \
    X(get_quat,       int,      (TO(binding), double, ID, TO(flow_value))) \
    X(set,            int,      (TO(binding), double, ID, WORDS)) \
    X(send,           int,      (TO(binding), double, ID, WORDS)) \
    X(start_send,     int,      (TO(binding), int64_t, double, ID, WORDS)) \
    X(finish_send,    int,      (TO(binding))) \
    X(send_whole,     int,      (TO(binding), double, ID, int, WORDS)) \
    X(resume,         int,      (TO(binding))) \
    X(post,           int,      (TO(binding), double, ID, WORDS)) \
    X(broadcast,      int,      (TO(binding), double, ID, WORDS)) \
    X(start_timer,    double,   (TO(binding), double, bool, double, ID, WORDS)) \
    X(cancel_timer,   int,      (TO(binding), double)) \
    X(cancel,         int,      (TO(binding), double, ID)) \
    X(update,         int,      (TO(binding), double)) \
    X(spawn,          double,   (TO(binding), ID, int, WORDS)) \
    X(run_spawner,    double,   (TO(binding), TO(const spawner), WORDS)) \
    X(destroy,        int,      (TO(binding), double)) \
    X(alive,          int,      (TO(binding), double)) \
    X(count,          int,      (TO(binding), ID)) \
    X(prefab_of,      int,      (TO(binding), double)) \
    X(has,            int,      (TO(binding), double, ID)) \
    X(spawn_number,   double,   (TO(binding), double)) \
    X(draw,           double,   (TO(binding), double)) \
    X(clock_time,     double,   (TO(binding))) \
    X(busy,           int,      (TO(binding))) \
    X(set_name,       int,      (TO(binding), double, double)) \
    X(find,           double,   (TO(binding), double)) \
    X(enable,         int,      (TO(binding), double, double, bool)) \
    X(enabled,        int,      (TO(binding), double, double)) \
    X(set_ticking,    int,      (TO(binding), double, double, int, bool)) \
    X(ticking,        bool,     (TO(binding), double)) \
    X(chunk,          double *, (TO(binding))) \
    X(tame_nans,      void,     (TO(binding), TO(flow_value), int)) \
    X(route,          int,      (TO(binding), double, TO(const symbol))) \
    X(call_in_c,      int,      (TO(binding), double, TO(const symbol), TO(double), WORDS)) \
    X(aggregate,      int,      (TO(binding), TO(const query), int, WORDS)) \
    X(select_members, int,      (TO(binding), TO(const query), bool, TO(double), int, WORDS)) \
    X(affect,         int,      (TO(binding), double, double, ID, double, WORDS)) \
    X(get_effect,     int,      (TO(binding), double, ID, ID, TO(flow_value))) \
    X(request,        int,      (TO(binding), TO(const transaction), WORDS))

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
    CONSTANT(DECLINED),
    CONSTANT(UNFINISHED),
    CONSTANT(FAILED),
    CONSTANT(STAGED),
    CONSTANT(ROLE_NAME),
    CONSTANT(ANCHOR_NAME_CACHE),
    CONSTANT(ANCHOR_TEXT_CACHE),
    CONSTANT(ROLE_PROPERTY),
    CONSTANT(ROLE_EVENT),
    CONSTANT(ROLE_FUNCTION),
    CONSTANT(ROLE_EFFECT),
    CONSTANT(ROLE_PREFAB),
    CONSTANT(FLOW_MAX_VALUE_WORDS),
    CONSTANT(SHARED_WORDS),
    CONSTANT(FLOW_PAUSE_WORDS),
    CONSTANT(ANCHOR_SCENE),
    CONSTANT(ANCHOR_THUNK_FOR),
    CONSTANT(ANCHOR_JOB_THUNK),
    CONSTANT(ANCHOR_TICK_THUNK),
    CONSTANT(ANCHOR_CLASSIC_THUNK),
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
    flow_binding_open_resumable(L);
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
        flow_binding_push_shape(L, found->input_shape);
        flow_binding_push_shape(L, found->output_shape);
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
    if (shapes[role]) flow_binding_push_shape(L, shapes[role]);
    return shapes[role] ? 2 : 1;
}

static int name_text(lua_State *L) {
    push_word(L, binding_of(L), FLOW_NAME, (flow_value){.name = (flow_name)lua_tonumber(L, 1)});
    return 1;
}

/* Takes a closure of a prepared call. Returns what was prepared, and its shape. */
static int describe_prepared(lua_State *L) {
    lua_getupvalue(L, 1, 3);
    flow_binding_push_shape(L, *(const shape *const *)lua_touserdata(L, -1));
    return 2;
}

/* Takes a function's name and results, and raises what is wrong with them or returns their words.
 */
static int check_results(lua_State *L) {
    binding *scene = binding_of(L);
    flow_value outputs[FLOW_MAX_WORDS];
    const shape *results = check_symbol(L, scene, 1, ROLE_FUNCTION)->output_shape;
    read_values(L, scene, 2, results, outputs);
    return flow_binding_push_values(L, scene, results, outputs);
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
