/* Delivering a row of events from outside. Records of one kind for one prefab go to the graph as a
 * burst. Where kinds are mixed, the end of each burst would be a wrong guess for the processor, so
 * they go to the prefab's dispatcher. Where prefabs are mixed too, they go as a stretch. */
#include "scene/events/inbox.h"

#include "scene/core/errors.h"
#include "scene/events/audited.h"
#include "scene/events/dispatch.h"
#include "scene/events/stretch.h"
#include "scene/storage/layout.h"

enum { SHORT_BURST = 4 }; /* records */

FLOW_COLD static void refuse_record(flow_scene *scene, const flow_value *record, size_t offset) {
    flow_event event = record->head.event;
    const char *fault = "is cut short";
    if (event <= FLOW_DESTROYED || event >= scene->events.count)
        fault = "names no event that can be sent";
    else if (record->bits != scene->events.items[event].head.bits)
        fault = "has the wrong number of words for its event";
    flow_keep_error(scene, flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the record at word %llu %s",
                                       (unsigned long long)offset, fault));
}

static inline const flow_value *words_on(const flow_value *at, ptrdiff_t words,
                                         const flow_value *end) {
    return end - at > words ? at + words : end;
}

/* Hands the records to the prefab's dispatcher, if the first is for that prefab too. */
static const flow_value *dispatch_mixed(flow_scene *scene, flow_prefab prefab, const flow_value *at,
                                        const flow_value *stop) {
    const flow_table *table = scene->tables.items[prefab];
    if (!table->joint.outside || stop - at < 2 ||
        flow_locate_likely(scene, at[1].entity).prefab != prefab)
        return at;
    scene->world.interrupted = false;
    return table->joint.outside(table->context, 0, at, table->joint.outside_data, stop);
}

/* Delivers what is queued, and says whether records may still go unaudited. */
static bool is_settled(flow_scene *scene) {
    if (scene->queue.count) flow_drain(scene);
    return !scene->auditing;
}

void flow_deliver_records(flow_scene *scene, const flow_value *records, size_t words,
                          bool from_host) {
    const flow_value *end = records + words;
    const flow_value *stop = words_on(records, FLOW_REVIEW_WORDS, end);
    for (const flow_value *at = records; at < end;) {
        const flow_event_entry *event = flow_event_of(scene, at, end);
        if (!event) {
            refuse_record(scene, at, (size_t)(at - records));
            return;
        }
        flow_slot slot = flow_locate_likely(scene, at[1].entity);
        if (FLOW_UNLIKELY(!slot.prefab)) {
            /* A save leaves it out, so it must not bring the next review nearer. */
            stop = words_on(stop, 2 + at->head.words, end);
            at += 2 + at->head.words;
            continue;
        }
        if (FLOW_UNLIKELY(at >= stop)) {
            flow_review(scene);
            stop = words_on(at, FLOW_REVIEW_WORDS, end);
        }
        if (FLOW_UNLIKELY(scene->auditing)) {
            flow_deliver_audited(scene, at, from_host);
            at += 2 + at->head.words;
            continue;
        }
        const flow_value *first = at;
        const flow_route *route = flow_event_route(event, slot.prefab);
        at = flow_dispatch_burst(scene, route, slot.row, at, flow_burst_end(at, stop - at, end));
        ptrdiff_t few = SHORT_BURST * (2 + (ptrdiff_t)first->head.words);
        if (at - first < few && is_settled(scene))
            at = dispatch_mixed(scene, slot.prefab, at, stop);
        if (at - first < few && is_settled(scene)) at = flow_deliver_stretch(scene, at, stop, end);
        if (scene->queue.count) flow_drain(scene);
    }
}
