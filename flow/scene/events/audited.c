#include "scene/events/audited.h"
#include "scene/core/event_versions.h"

#include "scene/core/errors.h"
#include "scene/events/dispatch.h"

const flow_attachment *flow_receiver(const flow_scene *scene, uint32_t code, flow_entity entity) {
    const flow_table *table = scene->tables.items[flow_locate(&scene->world, entity).prefab];
    uint32_t index = code & FLOW_CODE_INDEX;
    if (!table->prefab) return NULL;
    if (code - index == FLOW_CODE_RESUME) return table->resumes[index].attachment;
    const flow_handler *handler =
        flow_own_handler(table, code == index ? flow_event_home(scene, code) : code);
    return handler ? handler->attachment : NULL;
}

/* A stopped cause loses its records, but entities are still born and still die. So does a record
 * that has no cause for want of memory. */
static void deliver(flow_scene *scene, uint32_t number, const flow_value *record) {
    flow_cause *cause = flow_cause_at(scene->audit, number);
    uint32_t code = record->head.event;
    flow_entity entity = record[1].entity;
    if (!number) *cause = (flow_cause){.stopped = true, .prefab = UINT16_MAX};
    if (cause->stopped && code != FLOW_SPAWNED && code != FLOW_DESTROYED) return;
    uint32_t end = scene->queue.count;
    flow_audit_enter(scene, number, cause->code == code && cause->entity == entity,
                     flow_receiver(scene, code, entity));
    flow_deliver(scene, code, entity, record + 2);
    /* A death moves what its handlers have queued. */
    if (code == FLOW_DESTROYED) scene->audit->queued = end;
    flow_audit_switch(scene, NULL);
}

/* The markers of last_words.c are put in among other records, and have no cause. */
static bool is_marker(const flow_value *record) {
    return record->head.event == FLOW_DESTROYED && record->head.words;
}

/* Notes the cause of each record from word `from` on. Once memory has run short, none has one. */
static bool tag(flow_scene *scene, uint32_t from, uint32_t cause) {
    const flow_records *queue = &scene->queue;
    for (uint32_t at = from; at < queue->count; at += 2 + queue->items[at].head.words)
        if (!is_marker(queue->items + at) &&
            !flow_push(&scene->def.allocator, &scene->audit->tags, cause))
            return flow_keep_error(scene, flow_refuse_memory(scene));
    return true;
}

/* Either there are `roots` records, whose senders are unknown, or `sender` sent them all. */
static void drain(flow_scene *scene, uint32_t next, uint32_t roots, uint32_t sender) {
    enum { LONG = 4096 };
    flow_records *queue = &scene->queue;
    flow_audit *audit = scene->audit;
    uint32_t next_tag = audit->tags.count = 0;
    bool tagging = roots || tag(scene, next, sender);
    while (next < queue->count) {
        if (next >= LONG && next >= queue->count / 4) {
            flow_shorten_queue(scene, next);
            audit->tags.count -= next_tag;
            if (next_tag)
                memmove(audit->tags.items, audit->tags.items + next_tag,
                        audit->tags.count * sizeof *audit->tags.items);
            next = next_tag = 0;
        }
        const flow_value *at = queue->items + next;
        uint32_t end = queue->count, cause = 0;
        next += 2 + at->head.words;
        if (is_marker(at)) {
            flow_deliver(scene, FLOW_DESTROYED, at[1].entity, at + 2);
            scene->budget = 0;
            continue;
        }
        if (roots) {
            roots--;
            cause = flow_audit_root(scene, at->head.event, at[1].entity, false);
        } else if (next_tag < audit->tags.count) {
            cause = flow_audit_follow(scene, audit->tags.items[next_tag++], at->head.event,
                                      at[1].entity);
        }
        deliver(scene, cause, at);
        tagging = tagging && tag(scene, end, cause);
    }
    queue->count = 0;
    flow_audit_enter_loose(scene, 1);
}

void flow_drain_audited(flow_scene *scene, uint32_t next) {
    const flow_records *queue = &scene->queue;
    uint32_t roots = 0;
    for (uint32_t at = next; at < queue->count; at += 2 + queue->items[at].head.words)
        roots += !is_marker(queue->items + at);
    drain(scene, next, roots, 0);
}

void flow_deliver_audited(flow_scene *scene, const flow_value *record, bool from_host) {
    uint32_t cause = flow_audit_root(scene, record->head.event, record[1].entity, from_host);
    deliver(scene, cause, record);
    drain(scene, 0, 0, cause);
}

void flow_drop_multiplied_posts(flow_scene *scene) {
    flow_records *posted = &scene->posted;
    uint32_t kept = 0;
    for (uint32_t at = 0, size; at < posted->count; at += size) {
        const flow_value *record = posted->items + at;
        uint32_t cause = flow_audit_find(scene, record->head.event, record[1].entity);
        size = 2 + record->head.words;
        if (cause && flow_cause_at(scene->audit, cause)->multiplied) continue;
        memmove(posted->items + kept, record, size * sizeof *record);
        kept += size;
    }
    posted->count = kept;
}
