/* An entity's last words are the records that its `destroyed` handlers queue. They keep their place
 * in the queue, between two markers:
 *
 *   | destroyed | queued since `destroy` | marker | last words | marker |
 *                 FLOW_DEAF                         FLOW_LAST_WORDS
 *
 * What is queued while they are delivered makes the next round. The handle dies after a round that
 * queues nothing. A marker is a `destroyed` record with one word, the place in `deaths`. */
#include "scene/events/last_words.h"

#include "scene/core/errors.h"
#include "scene/events/dispatch.h"

#include <string.h>

enum { MOST_ROUNDS = 16, MARKER_WORDS = 3 };

static inline void put_marker(flow_value *at, flow_entity entity, uint32_t death) {
    at[0] = flow_head(FLOW_DESTROYED, 1);
    at[1].entity = entity;
    at[2].bits = death;
}

static inline void begin_round(flow_scene *scene, flow_entity entity, uint32_t death) {
    scene->world.dying[(uint32_t)entity] = FLOW_LAST_WORDS;
    scene->deaths.items[death].mark = scene->queue_shift + scene->queue.count;
}

/* Makes a round of the queue's words from `first` on. False if there is to be none. */
static inline bool add_round(flow_scene *scene, flow_entity entity, uint32_t death,
                             uint32_t first) {
    flow_records *queue = &scene->queue;
    if (first >= queue->count || scene->deaths.items[death].rounds++ == MOST_ROUNDS) return false;
    if (FLOW_UNLIKELY(queue->count + 2 * MARKER_WORDS > queue->capacity) &&
        !flow_succeeded(scene, flow_records_grow(scene, queue, 2 * (size_t)MARKER_WORDS)))
        return false;
    put_marker(queue->items + queue->count, entity, death);
    queue->count += MARKER_WORDS;
    if (!first) {
        begin_round(scene, entity, death);
        return true;
    }
    flow_value *words = queue->items + first;
    memmove(words + MARKER_WORDS, words, (queue->count - first) * sizeof *words);
    put_marker(words, entity, death);
    queue->count += MARKER_WORDS;
    scene->world.dying[(uint32_t)entity] = FLOW_DEAF;
    scene->deaf++;
    return true;
}

/* Most last words are one record in a queue that was empty. Such a round needs no marker. */
static inline void deliver_lone_records(flow_scene *scene, flow_entity entity, uint32_t death) {
    flow_records *queue = &scene->queue;
    scene->world.dying[(uint32_t)entity] = FLOW_LAST_WORDS;
    uint32_t rounds = 0;
    for (; queue->count && rounds < MOST_ROUNDS; rounds++) {
        const flow_value *at = queue->items;
        if (FLOW_UNLIKELY(queue->count != 2 + at->head.words || at->head.event == FLOW_DESTROYED ||
                          !scene->budget))
            break;
        scene->budget--;
        queue->count = 0;
        if (!flow_deliver_alike(scene, at->head.event, at[1].entity, at + 2))
            flow_deliver(scene, at->head.event, at[1].entity, at + 2);
    }
    scene->deaths.items[death].rounds = rounds;
}

void flow_deliver_death(flow_scene *scene, flow_entity entity, flow_slot slot,
                        const flow_value *args) {
    uint8_t stage = scene->world.dying[(uint32_t)entity];
    uint32_t death, first = scene->queue.count;
    if (stage == FLOW_DOOMED) {
        death = flow_list_death(scene, slot);
        flow_dispatch(flow_route_of(scene, FLOW_DESTROYED, slot.prefab), entity, slot.row, args);
        if (!first) deliver_lone_records(scene, entity, death);
    } else {
        scene->budget++; /* a marker is no event */
        death = (uint32_t)args->bits;
        if (stage == FLOW_DEAF) {
            scene->deaf--;
            begin_round(scene, entity, death);
            return;
        }
        first = scene->deaths.items[death].mark - scene->queue_shift;
    }
    if (!add_round(scene, entity, death, first)) flow_kill(scene, entity, death);
}
