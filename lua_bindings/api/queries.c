/* Queries, and the account of how the scene answers them. */
#include "api/queries.h"

#include "core/buffer.h"
#include "core/prepared.h"
#include "core/values.h"
#include "core/warnings.h"

BINDING_INLINE const query *check_query(lua_State *L, binding *scene, int first,
                                        flow_query_args *args) {
    const query *made = lua_touserdata(L, lua_upvalueindex(3));
    if (lua_topointer(L, 1) != made->self)
        flow_binding_raise(L, "a method needs its own query first: call it with a colon");
    flow_value words[QUERY_MAX_WORDS];
    if (lua_gettop(L) - first + 1 != made->values->words)
        flow_binding_spread_vectors(L, first, made->values);
    /* The entity to leave out may be omitted where it comes last. */
    if (lua_gettop(L) - first + 2 == made->values->words && !made->has_tests) lua_pushnil(L);
    check_values(L, scene, first, made->values, words);
    query_fill(made, words, args);
    return made;
}

BINDING_INLINE int fold(lua_State *L, flow_fold kind) {
    binding *scene = binding_of(L);
    flow_query_args args;
    flow_folded result;
    const query *made = check_query(L, scene, 2, &args);
    binding_check(L, scene, flow_aggregate(scene->scene, made->number, kind, &args, &result));
    if (!result.count) binding_log_warnings(L, scene);
    if (kind == FLOW_FOLD_NEAREST) {
        push_entity(L, result.entity);
        lua_pushnumber(L, result.value[0]);
        return 2;
    }
    int words = kind == FLOW_FOLD_COUNT ? 0 : made->value_words;
    for (int i = 0; i < words; i++) lua_pushnumber(L, result.value[i]);
    if (kind == FLOW_FOLD_MIN || kind == FLOW_FOLD_MAX)
        push_entity(L, result.entity);
    else
        push_whole(L, result.count);
    return words + 1;
}

static int query_count(lua_State *L) { return fold(L, FLOW_FOLD_COUNT); }
static int query_sum(lua_State *L) { return fold(L, FLOW_FOLD_SUM); }
static int query_average(lua_State *L) { return fold(L, FLOW_FOLD_AVERAGE); }
static int query_minimum(lua_State *L) { return fold(L, FLOW_FOLD_MIN); }
static int query_maximum(lua_State *L) { return fold(L, FLOW_FOLD_MAX); }
static int query_nearest(lua_State *L) { return fold(L, FLOW_FOLD_NEAREST); }

static int select_members(lua_State *L, bool ordered) {
    binding *scene = binding_of(L);
    flow_query_args args;
    const flow_entity *members;
    size_t count;
    if (!lua_istable(L, 2)) flow_binding_raise_argument(L, 2, "a table to fill");
    const query *made = check_query(L, scene, 3, &args);
    binding_check(L, scene,
                  flow_select(scene->scene, made->number, &args, ordered, &members, &count));
    for (size_t i = 0; i < count; i++) {
        push_whole(L, members[i]);
        lua_rawseti(L, 2, (int)i + 1);
    }
    lua_pushnil(L);
    lua_rawseti(L, 2, (int)count + 1);
    if (!count) binding_log_warnings(L, scene);
    push_whole(L, count);
    return 1;
}

static int query_select(lua_State *L) { return select_members(L, true); }
static int query_select_unordered(lua_State *L) { return select_members(L, false); }

static const luaL_Reg query_methods[] = {
    {"count", query_count},     {"sum", query_sum},
    {"average", query_average}, {"minimum", query_minimum},
    {"maximum", query_maximum}, {"nearest", query_nearest},
    {"select", query_select},   {"select_unordered", query_select_unordered},
};

static const shape *query_shape(lua_State *L, binding *scene, const flow_query_def *def) {
    const symbol *members =
        flow_binding_resolve_text(L, scene, def->prefab ? def->prefab : def->behaviour, ROLE_TEXT);
    shape *values =
        flow_binding_new_shape(L, scene, "a query over", members->text, QUERY_MAX_WORDS);
    if (def->shape == FLOW_BALL) {
        flow_binding_extend_shape(values, FLOW_VEC3, "center");
        flow_binding_extend_shape(values, FLOW_NUMBER, "radius");
    } else if (def->shape == FLOW_BOX) {
        flow_binding_extend_shape(values, FLOW_VEC3, "min");
        flow_binding_extend_shape(values, FLOW_VEC3, "max");
    }
    flow_binding_extend_shape(values, FLOW_ENTITY, "except");
    for (int i = 0; i < FLOW_MAX_TESTS && def->tests[i].property; i++) {
        const symbol *tested =
            flow_binding_resolve_text(L, scene, def->tests[i].property, ROLE_PROPERTY);
        if (flow_type_words(tested->property_type) > 1)
            flow_binding_raise(L, "a query cannot test \"%s\", which is a %s", tested->text,
                               flow_type_text(tested->property_type));
        flow_binding_extend_shape(values, tested->property_type, tested->text);
    }
    return values;
}

int flow_binding_push_query(lua_State *L, binding *scene, const flow_query_def *def) {
    query *made = flow_binding_allocate(L, scene, sizeof *made);
    made->values = query_shape(L, scene, def);
    made->form = def->shape;
    made->has_tests = def->tests[0].property;
    made->value_words =
        def->value
            ? flow_binding_resolve_text(L, scene, def->value, ROLE_PROPERTY)->property_shape->words
            : 1;
    binding_check(L, scene, flow_define_query(binding_open(L, scene), def, &made->number));
    lua_newtable(L);
    made->self = lua_topointer(L, -1);
    for (size_t i = 0; i < sizeof query_methods / sizeof *query_methods; i++) {
        flow_binding_push_closure(L, query_methods[i].func, made);
        lua_setfield(L, -2, query_methods[i].name);
    }
    push_whole(L, made->value_words);
    return 2;
}

static int scene_explain(lua_State *L) {
    binding_limit(L, "explain", 0);
    buffer *text = flow_binding_push_buffer(L);
    const binding *scene = binding_self(L);
    flow_status status = flow_scene_explain(scene->scene, flow_binding_write, text);
    if (!text->failed) binding_check(L, scene, status);
    flow_binding_push_bytes(L, text);
    return 1;
}

const luaL_Reg flow_binding_query_methods[] = {{"explain", scene_explain}, {NULL, NULL}};
