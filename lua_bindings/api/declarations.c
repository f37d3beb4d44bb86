/* Declarations: from the lists that declare.lua has checked to libflow's descriptors.
 * Each reader takes the table on top of the stack. Descriptors point at the lists' strings, and
 * their memory is kept by the table at AT_KEEPER. */
#include "api/declarations.h"

#include "api/graph.h"
#include "api/queries.h"
#include "api/ticks.h"
#include "api/transactions.h"
#include "core/callbacks.h"

enum { AT_DEF = 1, AT_KEEPER };

typedef void read_item(lua_State *L, binding *scene, void *item);

static void *keep_memory(lua_State *L, size_t size) {
    void *memory = flow_binding_push_memory(L, size);
    lua_rawseti(L, AT_KEEPER, (int)lua_rawlen(L, AT_KEEPER) + 1);
    return memory;
}

static void *read_list(lua_State *L, binding *scene, const char *key, read_item *read, size_t size,
                       size_t *count) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_getfield(L, -1, key);
    *count = lua_rawlen(L, -1);
    char *items = keep_memory(L, *count * size);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(L, -1, (int)i + 1);
        read(L, scene, items + i * size);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return items;
}

#define READ_LIST(key, read, type, count) read_list(L, scene, key, read, sizeof(type), count)

static void read_pin(lua_State *L, binding *scene, void *item) {
    (void)scene;
    *(flow_pin *)item = (flow_pin){flow_binding_text_field(L, "name"),
                                   (flow_type)flow_binding_number_field(L, "type")};
}

static flow_pins read_pins(lua_State *L, binding *scene, const char *key) {
    flow_pins pins;
    pins.items = READ_LIST(key, read_pin, flow_pin, &pins.count);
    return pins;
}

static void read_default(lua_State *L, binding *scene, flow_pin field, flow_value *value) {
    lua_getfield(L, -1, "default");
    if (!lua_isnil(L, -1)) {
        shape *values =
            keep_memory(L, sizeof *values + FLOW_MAX_VALUE_WORDS * sizeof *values->items);
        values->kind = "the value of";
        values->name = field.name;
        flow_binding_extend_shape(values, field.type, NULL);
        flow_binding_read_field(L, scene, values, 0, value);
        if (field.type == FLOW_NAME) flow_binding_symbol(L, scene, -1, ROLE_TEXT); /* pins it */
        /* A behaviour's definition is kept, for each prefab that takes it. */
        if (flow_is_counted(field.type)) flow_retain_value(scene->scene, *value);
    }
    lua_pop(L, 1);
}

static void read_field(lua_State *L, binding *scene, void *item) {
    flow_field_def *field = item;
    flow_pin pin;
    read_pin(L, scene, &pin);
    *field = (flow_field_def){.name = pin.name,
                              .type = pin.type,
                              .foreign = flow_binding_flag_field(L, "foreign"),
                              .guessed = flow_binding_flag_field(L, "guessed")};
    read_default(L, scene, pin, field->value);
}

static void read_effect(lua_State *L, binding *scene, void *item) {
    flow_effect_def *effect = item;
    flow_pin pin;
    read_pin(L, scene, &pin);
    *effect = (flow_effect_def){.name = pin.name,
                                .type = pin.type,
                                .combine = (flow_combine)flow_binding_number_field(L, "combine"),
                                .foreign = flow_binding_flag_field(L, "foreign")};
    read_default(L, scene, pin, effect->value);
}

static void read_event(lua_State *L, binding *scene, void *item) {
    *(flow_event_def *)item =
        (flow_event_def){flow_binding_text_field(L, "name"), read_pins(L, scene, "values")};
}

static void read_function(lua_State *L, binding *scene, void *item) {
    flow_function_def *function = item;
    function->name = flow_binding_text_field(L, "name");
    function->inputs = read_pins(L, scene, "inputs");
    function->outputs = read_pins(L, scene, "outputs");
    function->query = flow_binding_flag_field(L, "query");
}

static callback *read_callback(lua_State *L, binding *scene, const char *subject) {
    symbol *found = flow_binding_symbol_of(L, scene, subject);
    lua_getfield(L, -1, "run");
    flow_binding_expect_callbacks(scene);
    callback *made = flow_binding_new_callback(L, scene, found);
    /* For lua/tracing.lua. */
    lua_pushvalue(L, -1);
    push_whole(L, made->slot);
    lua_rawset(L, AT_KEEPER);
    return made;
}

static void read_handler(lua_State *L, binding *scene, void *item) {
    flow_handler_def *handler = item;
    *handler = (flow_handler_def){.event = flow_binding_text_field(L, "event"),
                                  .change = flow_binding_text_field(L, "change"),
                                  .any = flow_binding_flag_field(L, "any"),
                                  .entity = flow_binding_text_field(L, "entity"),
                                  .run = flow_binding_deliver};
    callback *made = read_callback(L, scene, handler->event ? handler->event : handler->change);
    made->takes_scene = true;
    made->takes_source = handler->any || handler->entity;
    made->of_change = !handler->event;
    handler->user = made;
}

static void add_tick_loop(lua_State *L, binding *scene, callback *tick) {
    lua_rawgeti(L, ANCHORS, ANCHOR_TICK_LOOP);
    if (!lua_toboolean(L, -1)) {
        lua_pop(L, 1);
        return;
    }
    lua_call(L, 0, 1);
    tick->extra_slot = flow_binding_anchor(L, scene);
}

static void read_tick(lua_State *L, binding *scene, flow_behaviour_def *def, flow_phase phase) {
    bool whole_rows = flow_binding_flag_field(L, "rows");
    callback *tick = read_callback(L, scene, def->name);
    flow_binding_resolve(L, scene, tick->subject, ROLE_NAME);
    tick->phase = phase;
    tick->behaviour = def->name;
    if (!whole_rows) add_tick_loop(L, scene, tick);
    def->ticks[phase] =
        (flow_tick_def){.rows = whole_rows ? flow_binding_tick_rows : flow_binding_tick_each,
                        .user = tick,
                        .start_off = flow_binding_flag_field(L, "start_off"),
                        .no_columns = !whole_rows};
}

/* Takes a behaviour's lists. Returns the keeper, whose first item is the flow_behaviour_def. */
static int build_behaviour(lua_State *L) {
    binding *scene = binding_of(L);
    lua_settop(L, AT_DEF);
    lua_newtable(L);
    flow_behaviour_def *def = keep_memory(L, sizeof *def);
    lua_pushvalue(L, AT_DEF);
    def->name = flow_binding_text_field(L, "name");
    def->properties = READ_LIST("properties", read_field, flow_field_def, &def->property_count);
    def->variables = READ_LIST("variables", read_field, flow_field_def, &def->variable_count);
    def->events = READ_LIST("events", read_event, flow_event_def, &def->event_count);
    def->functions = READ_LIST("functions", read_function, flow_function_def, &def->function_count);
    def->effects = READ_LIST("effects", read_effect, flow_effect_def, &def->effect_count);
    def->handlers = READ_LIST("handlers", read_handler, flow_handler_def, &def->handler_count);
    for (size_t i = 0; i < def->handler_count; i++)
        ((callback *)def->handlers[i].user)->behaviour = def->name;
    lua_getfield(L, AT_DEF, "ticks");
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        lua_rawgeti(L, -1, phase + 1);
        if (lua_istable(L, -1)) read_tick(L, scene, def, (flow_phase)phase);
        lua_pop(L, 1);
    }
    lua_settop(L, AT_KEEPER);
    return 1;
}

/* A behaviour is built once for each scene, however many prefabs list it. */
const flow_behaviour_def *flow_binding_find_behaviour(lua_State *L) {
    int behaviour = lua_gettop(L), built = behaviour + 1;
    lua_rawgeti(L, ANCHORS, ANCHOR_BEHAVIOURS);
    lua_pushvalue(L, behaviour);
    lua_rawget(L, built);
    if (lua_isnil(L, -1)) {
        flow_binding_push_closure(L, build_behaviour, NULL);
        lua_pushvalue(L, behaviour);
        lua_call(L, 1, 1);
        lua_pushvalue(L, behaviour);
        lua_pushvalue(L, -2);
        lua_rawset(L, built);
    }
    lua_rawgeti(L, -1, 1);
    const flow_behaviour_def *def = lua_touserdata(L, -1);
    lua_settop(L, behaviour);
    return def;
}

void flow_binding_forget_change_shapes(lua_State *L, binding *scene) {
    lua_rawgeti(L, ANCHORS, ANCHOR_BEHAVIOURS);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
        lua_rawgeti(L, -1, 1);
        const flow_behaviour_def *def = lua_touserdata(L, -1);
        for (size_t i = 0; i < def->handler_count; i++) {
            callback *handler = def->handlers[i].user;
            if (!handler->of_change) continue;
            scene->thunk_count -= handler->has_thunk;
            handler->inputs = NULL;
            handler->quick = handler->has_thunk = false;
        }
    }
    lua_pop(L, 1);
}

static void read_attachment(lua_State *L, binding *scene, void *item) {
    flow_behaviour *attachment = item;
    attachment->start_off = flow_binding_flag_field(L, "start_off");
    lua_getfield(L, -1, "behaviour");
    const flow_behaviour_def **in_c = luaL_testudata(L, -1, C_BEHAVIOUR_METATABLE);
    if (in_c) {
        attachment->def = *in_c;
        flow_binding_expect_host(scene);
    } else if (lua_istable(L, -1)) {
        attachment->def = flow_binding_find_behaviour(L);
    } else {
        attachment->graph = flow_binding_check_graph(L, -1);
        scene->foreign_numbers = true;
    }
    lua_pop(L, 1);
}

static binding *begin_definition(lua_State *L) {
    binding *scene = binding_of(L);
    lua_settop(L, AT_DEF);
    lua_newtable(L);
    lua_pushvalue(L, AT_DEF);
    return scene;
}

static int define_prefab(lua_State *L) {
    binding *scene = begin_definition(L);
    flow_prefab_def def = {.name = flow_binding_text_field(L, "name"),
                           .extends = flow_binding_text_field(L, "extends")};
    def.properties = READ_LIST("properties", read_field, flow_field_def, &def.property_count);
    def.behaviours = READ_LIST("behaviours", read_attachment, flow_behaviour, &def.behaviour_count);
    binding_check(L, scene, flow_define_prefab(binding_open(L, scene), &def, NULL));
    flow_binding_refresh_events(L, scene);
    return 0;
}

static int define_event(lua_State *L) {
    binding *scene = begin_definition(L);
    flow_event_def def;
    read_event(L, scene, &def);
    binding_check(L, scene, flow_define_event(binding_open(L, scene), &def, NULL));
    return 0;
}

static void read_test(lua_State *L, binding *scene, void *item) {
    (void)scene;
    *(flow_check_def *)item =
        (flow_check_def){.property = flow_binding_text_field(L, "property"),
                         .comparison = (flow_comparison)flow_binding_number_field(L, "comparison"),
                         .limit_property = flow_binding_text_field(L, "limit_property"),
                         .limit = flow_binding_number_field(L, "limit")};
}

static void read_step(lua_State *L, binding *scene, void *item) {
    (void)scene;
    *(flow_step_def *)item = (flow_step_def){flow_binding_text_field(L, "property"),
                                             (flow_step_kind)flow_binding_number_field(L, "kind")};
}

static int define_query(lua_State *L) {
    binding *scene = begin_definition(L);
    flow_query_def def = {.prefab = flow_binding_text_field(L, "prefab"),
                          .behaviour = flow_binding_text_field(L, "behaviour"),
                          .shape = (flow_shape)flow_binding_number_field(L, "shape"),
                          .position = flow_binding_text_field(L, "position"),
                          .value = flow_binding_text_field(L, "value")};
    size_t count;
    const flow_check_def *tests = READ_LIST("where", read_test, flow_check_def, &count);
    for (size_t i = 0; i < count && i < FLOW_MAX_TESTS; i++) {
        def.tests[i].property = tests[i].property;
        def.tests[i].comparison = tests[i].comparison;
    }
    return flow_binding_push_query(L, scene, &def);
}

static int define_transaction(lua_State *L) {
    binding *scene = begin_definition(L);
    flow_transaction_def def = {.name = flow_binding_text_field(L, "name"),
                                .accepted = flow_binding_text_field(L, "accepted"),
                                .rejected = flow_binding_text_field(L, "rejected")};
    def.steps = READ_LIST("steps", read_step, flow_step_def, &def.step_count);
    def.checks = READ_LIST("checks", read_test, flow_check_def, &def.check_count);
    return flow_binding_push_transaction(L, scene, &def);
}

const luaL_Reg flow_binding_declaration_privates[] = {
    {"define_prefab", define_prefab},
    {"define_event", define_event},
    {"define_query", define_query},
    {"define_transaction", define_transaction},
    {NULL, NULL},
};
