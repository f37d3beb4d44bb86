/* Starting timers. Every list and the heap are threaded through the records, so that nothing else
 * about a timer can need memory. */
#include "scene/timers/timers.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/diagnostics/blame.h"
#include "scene/events/dispatch.h"
#include "scene/timers/far.h"

#include <string.h>

enum {
    FIRST_POOL = 2048,
    /* With fewer timers, all that can join the open groups fit too. */
    NEAR_THE_LIMIT = FLOW_MAX_TIMERS - (FLOW_MOST_ROOM << FLOW_OPEN_GROUP_BITS)
};

/* A group is fired where it lies, so the pool that holds it stays until then. */
static bool grow_pool(const flow_allocator *allocator, flow_timers *timers) {
    if (!timers->firing || timers->outgrown.items)
        return flow_reserve(allocator, &timers->pool, FIRST_POOL);
    flow_timer_pool larger = {0};
    if (!flow_grow(allocator, &larger.items, &larger.capacity,
                   2 * (size_t)timers->pool.capacity + FIRST_POOL, sizeof *larger.items))
        return false;
    larger.count = timers->pool.count;
    memcpy(larger.items, timers->pool.items, larger.count * sizeof *larger.items);
    timers->outgrown = timers->pool;
    timers->pool = larger;
    return true;
}

/* The pool grows unless a sweep frees half of it, so that sweeps stay rare. */
FLOW_COLD static flow_status make_room(flow_scene *scene, flow_timers *timers, uint32_t size) {
    const flow_allocator *allocator = &scene->def.allocator;
    uint32_t count = timers->count;
    if (!timers->wheel)
        timers->wheel = flow_allocate(allocator, FLOW_TIMER_LISTS, sizeof(uint32_t));
    if (!timers->wheel) return flow_refuse_memory(scene);
    if (timers == scene->timers) flow_timers_sweep(scene);
    if (timers->count >= FLOW_MAX_TIMERS)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "a scene holds at most %d timers",
                           FLOW_MAX_TIMERS);
    if (timers->spare[size] && timers->count <= count / 2) return FLOW_OK;
    flow_timers_close_groups(timers);
    if (timers->pool.count + FIRST_POOL > timers->pool.capacity && !grow_pool(allocator, timers))
        return timers->spare[size] ? FLOW_OK : flow_refuse_memory(scene);
    if (!timers->pool.count) timers->pool.count = 1;
    return FLOW_OK;
}

static inline void write_record(flow_timers *timers, flow_timer *group, flow_value head,
                                flow_entity entity, const flow_value *args) {
    flow_copy_words(
        flow_group_append(group, &timers->count, head.head.event, head.head.words, entity), args,
        head.head.words);
}

/* Returns whether the new group may be open. Where following new groups would cost more than a
 * search of all, or finds no memory, it gives that up. */
FLOW_COLD static bool note_group(flow_scene *scene, flow_timers *timers, uint32_t link) {
    timers->follows_groups = timers->follows_groups &&
                             timers->new_groups.count < timers->count + FLOW_WHEEL_SIZE &&
                             flow_push(&scene->def.allocator, &timers->new_groups, link);
    timers->quiet_below = timers->follows_groups ? 0 : NEAR_THE_LIMIT - 1;
    if (timers->count < NEAR_THE_LIMIT) return true;
    flow_timers_close_groups(timers);
    return false;
}

/* Makes a group of one, with at least `room` words. */
static inline flow_status add(flow_scene *scene, flow_timers *timers, uint64_t clock,
                              const flow_timer *head, const flow_value *args,
                              flow_repetition repetition, uint32_t room) {
    uint16_t periodic = repetition.period ? FLOW_REPETITION_WORDS : 0;
    uint32_t size = 2 + head->words + periodic;
    if (size < room) size = room;
    if (FLOW_UNLIKELY(timers->count >= FLOW_MAX_TIMERS ||
                      (!timers->spare[size] &&
                       timers->pool.count + FLOW_TIMER_HEAD + size > timers->pool.capacity)))
        FLOW_TRY(make_room(scene, timers, size));
    uint32_t link = flow_timer_take(timers, size);
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    timer->due = head->due;
    timer->sequence = ++timers->sequence;
    timer->used = timer->count = 0;
    timer->room = (uint16_t)size;
    timer->periodic = periodic;
    write_record(timers, timer, flow_head(head->code, head->words), head->entity, args);
    flow_timers_place(timers, clock, link);
    bool is_open = timers->count < timers->quiet_below || note_group(scene, timers, link);
    timers->open[flow_group_place(head->due - clock)] =
        (flow_open_group){is_open ? head->due - clock + 1 : 0, timer};
    if (!periodic) return FLOW_OK;
    /* It keeps its place in the order for good, so no later timer may join an earlier group. */
    memcpy(timer->args + head->words, &repetition, sizeof repetition);
    flow_timers_close_groups(timers);
    return FLOW_OK;
}

flow_status flow_timers_add(flow_scene *scene, flow_timers *timers, uint64_t clock,
                            const flow_timer *head, const flow_value *args,
                            flow_repetition repetition) {
    return add(scene, timers, clock, head, args, repetition, 0);
}

flow_status flow_start_periodic(flow_scene *scene, flow_entity entity, flow_value head,
                                flow_repetition repetition, const flow_value *args) {
    if (repetition.period >= FLOW_FOREVER) return FLOW_OK;
    if (repetition.period < FLOW_SHORTEST_PERIOD) repetition.period = FLOW_SHORTEST_PERIOD;
    flow_timer first = {.due = scene->world.clock + repetition.period,
                        .entity = entity,
                        .code = head.head.event,
                        .words = head.head.words};
    return flow_timers_add(scene, scene->timers, scene->world.clock, &first, args, repetition);
}

/* A group that follows a full one is twice as large, so a lone timer wastes no room. The delay's
 * first group in later updates is as large again. */
static inline uint32_t room_for(flow_timers *timers, uint64_t cancelled, uint64_t delay) {
    size_t place = flow_group_place(delay);
    const flow_open_group *open = &timers->open[place];
    flow_usual_group *usual = &timers->usual[place];
    if (open->key == delay + 1) {
        if (open->group->sequence <= cancelled) return 0;
        uint32_t room = FLOW_LEAST_ROOM;
        while (room <= open->group->room && room < FLOW_MOST_ROOM) room *= 2;
        *usual = (flow_usual_group){delay + 1, room, 0};
    }
    if (usual->key != delay + 1) return 0;
    timers->roomy |= 1U << place;
    return usual->room;
}

static inline flow_status start_group(flow_scene *scene, flow_entity entity, flow_value head,
                                      uint64_t cancelled, uint64_t delay, const flow_value *args) {
    if (delay >= FLOW_FOREVER) return FLOW_OK;
    flow_timers *timers = scene->timers;
    flow_timer first = {.due = scene->world.clock + delay,
                        .entity = entity,
                        .code = head.head.event,
                        .words = head.head.words};
    return add(scene, timers, scene->world.clock, &first, args, (flow_repetition){0},
               room_for(timers, cancelled, delay));
}

static inline flow_status start(flow_scene *scene, flow_entity entity, flow_value head,
                                uint64_t cancelled, uint64_t delay, bool periodic,
                                const flow_value *args) {
    flow_timers *timers = scene->timers;
    if (periodic)
        return flow_start_periodic(scene, entity, head, (flow_repetition){delay, 0}, args);
    flow_timer *group = flow_group_for(timers->open, delay, head.head.words, cancelled);
    if (!group) return start_group(scene, entity, head, cancelled, delay, args);
    write_record(timers, group, head, entity, args);
    return FLOW_OK;
}

flow_status flow_start_timer(flow_scene *scene, flow_entity entity, flow_event event,
                             uint64_t delay, bool periodic, const flow_value *args) {
    const flow_event_entry *entry = &scene->events.items[event];
    return start(scene, entity, entry->head, entry->cancelled, delay, periodic, args);
}

FLOW_NOINLINE static bool start_for_graph(flow_context *context, uint32_t row, uint32_t index,
                                          const flow_value *values, uint32_t count) {
    flow_scene *scene = flow_scene_of(context);
    flow_node_succeeded(
        context, row,
        start(scene, flow_self(context, row), flow_head(context->first_resume + index, count - 2),
              context->cancelled[index], values[0].bits, flow_read_B(values[1]), values + 2));
    return true;
}

/* What comes here is mostly a delay that no other timer has, which takes the room of one that has
 * fired. That case is add() with all else left out. */
FLOW_SERVICE(start) {
    const flow_world *world = context->world;
    flow_timers *timers = flow_scene_of(context)->timers;
    uint64_t delay = values[0].bits, due = world->clock + delay;
    size_t place = flow_group_place(delay);
    uint32_t link = timers->spare[count];
    if (!link || delay >= (uint64_t)(FLOW_WHEEL_SIZE - 1) << FLOW_BUCKET_BITS ||
        flow_read_B(values[1]) || timers->open[place].key == delay + 1 ||
        timers->usual[place].key == delay + 1 || timers->count >= timers->quiet_below)
        return start_for_graph(context, row, index, values, count);
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    uint32_t *bucket = &timers->wheel[(due >> FLOW_BUCKET_BITS) % FLOW_WHEEL_SIZE];
    timers->open[place] = (flow_open_group){delay + 1, timer};
    timers->spare[count] = timer->next;
    timers->count++;
    timer->due = due;
    timer->sequence = ++timers->sequence;
    timer->next = *bucket;
    *bucket = link;
    timer->used = (uint16_t)count;
    timer->count = 1;
    timer->periodic = 0;
    timer->code = context->first_resume + index;
    timer->words = count - 2;
    timer->entity = flow_self(context, row);
    flow_copy_words(timer->args, values + 2, count - 2);
    return true;
}

static flow_status schedule(flow_scene *scene, double seconds, flow_entity entity, flow_event event,
                            const flow_value *args, bool periodic) {
    FLOW_TRY(flow_check_event(scene, "start a timer", event, args));
    if (!flow_locate(&scene->world, entity).prefab) return FLOW_OK;
    return flow_start_timer(scene, entity, event, flow_units(seconds), periodic, args);
}

flow_status flow_after(flow_scene *scene, double seconds, flow_entity entity, flow_event event,
                       const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_after(scene, seconds, entity, event, args));
    return schedule(scene, seconds, entity, event, args, false);
}

flow_status flow_every(flow_scene *scene, double seconds, flow_entity entity, flow_event event,
                       const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_every(scene, seconds, entity, event, args));
    return schedule(scene, seconds, entity, event, args, true);
}

void flow_timers_free(flow_scene *scene, flow_timers *timers) {
    flow_array_free(&scene->def.allocator, &timers->pool);
    flow_release(&scene->def.allocator, timers->wheel, FLOW_TIMER_LISTS, sizeof(uint32_t));
    flow_map_free(&scene->def.allocator, &timers->cancels);
    flow_map_free(&scene->def.allocator, &timers->altered);
    flow_array_free(&scene->def.allocator, &timers->new_groups);
    flow_array_free(&scene->def.allocator, &timers->strays);
    *timers = (flow_timers){0};
}
