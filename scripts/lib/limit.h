/* What the limit.c files share: short ways to declare a behaviour and to reach a property. */
#ifndef SCRIPTS_LIMIT_H
#define SCRIPTS_LIMIT_H

#include <flowbench.h>

#include <string.h>

#define ITEMS(type, ...) ((const type[]){__VA_ARGS__})
#define COUNT(type, ...) (sizeof ITEMS(type, __VA_ARGS__) / sizeof(type))
#define LIST(items, count, type, ...)                                                              \
    .items = ITEMS(type, __VA_ARGS__), .count = COUNT(type, __VA_ARGS__)

#define PINS(...)                                                                                  \
    { LIST(items, count, flow_pin, __VA_ARGS__) }
#define PROPERTIES(...) LIST(properties, property_count, flow_field_def, __VA_ARGS__)
#define VARIABLES(...) LIST(variables, variable_count, flow_field_def, __VA_ARGS__)
#define EVENTS(...) LIST(events, event_count, flow_event_def, __VA_ARGS__)
#define FUNCTIONS(...) LIST(functions, function_count, flow_function_def, __VA_ARGS__)
#define HANDLERS(...) LIST(handlers, handler_count, flow_handler_def, __VA_ARGS__)

#define FIELD(text, kind)                                                                          \
    { .name = (text), .type = FLOW_##kind }
#define NUMBER(text, first)                                                                        \
    {                                                                                              \
        .name = (text), .type = FLOW_NUMBER, .value = { {.number = (first)} }                      \
    }
#define ON(name)                                                                                   \
    { .event = #name, .run = on_##name }

/* Opens the handler that ON(name) lists. */
#define HANDLER(name)                                                                              \
    static flow_status on_##name(flow_scene *scene, const flow_message *message,                   \
                                 __attribute__((unused)) void *user)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        flow_status tried = (call);                                                                \
        if (tried != FLOW_OK) return tried;                                                        \
    } while (0)

/* For a list of names, as NAMES(X): a variable for each, and its look-up in flowbench_start(). */
#define DECLARE_NAME(name) static flow_name name;
#define INTERN_NAME(name) TRY(flow_intern(scene, #name, &(name)));

/* get_number(), set_number() and so on. As in a graph, a dead entity reads as zero. */
#define ACCESSORS(type, member)                                                                    \
    static inline type get_##member(flow_scene *scene, flow_entity entity,                         \
                                    flow_property property) {                                      \
        flow_value value = {0};                                                                    \
        flow_get(scene, entity, property, &value);                                                 \
        return value.member;                                                                       \
    }                                                                                              \
    static inline void set_##member(flow_scene *scene, flow_entity entity, flow_property property, \
                                    type to) {                                                     \
        flow_value value = {0};                                                                    \
        value.member = to;                                                                         \
        flow_set(scene, entity, property, &value);                                                 \
    }
ACCESSORS(bool, boolean)
ACCESSORS(int32_t, integer)
ACCESSORS(double, number)
ACCESSORS(flow_entity, entity)
ACCESSORS(flow_name, name)
#undef ACCESSORS

/* Adds to an int, and returns the sum. */
static inline int32_t add_integer(flow_scene *scene, flow_entity entity, flow_property property,
                                  int32_t step) {
    int32_t sum = get_integer(scene, entity, property) + step;
    set_integer(scene, entity, property, sum);
    return sum;
}

static inline double draw(flow_scene *scene, flow_entity entity) {
    double number = 0;
    flow_random(scene, entity, &number);
    return number;
}

static inline double smaller(double a, double b) { return b < a ? b : a; }
static inline double larger(double a, double b) { return a < b ? b : a; }
static inline double lerp(double a, double b, double t) { return a + (b - a) * t; }

/* For a host function that takes one name. */
static inline flow_status call_with_name(flow_scene *scene, flow_entity self,
                                         flow_function function, flow_name name) {
    return flow_call_function(scene, self, function, &(flow_value){.name = name}, NULL);
}

static inline const flow_behaviour_def *find_behaviour(const flow_behaviour_def *const *list,
                                                       const char *name) {
    while (*list && strcmp((*list)->name, name) != 0) list++;
    return *list;
}

/* Defines flowbench_behaviour(), from pointers to the behaviours. */
#define BEHAVIOURS(...)                                                                            \
    const flow_behaviour_def *flowbench_behaviour(const char *name) {                              \
        static const flow_behaviour_def *const all[] = {__VA_ARGS__, NULL};                        \
        return find_behaviour(all, name);                                                          \
    }

#endif
