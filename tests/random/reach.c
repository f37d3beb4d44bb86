#include "reach.h"

#include "scene/core/scene.h"
#include "scene/heap/heap.h"
#include "scene/linker/units.h"
#include "scene/timers/timers.h"

enum { MANY_ROWS = 4 * FLOW_LIR_LANES };

static bool is_linked(const flow_attachment *attachment) {
    return attachment->table->living && attachment->code && attachment->code->units.count;
}

/* The vector loop comes first in its function, and only a list's handle is shifted by so much. */
static flow_status find_vectors(void *found, flow_unit unit, const flow_lir *f) {
    uint32_t met = (uint32_t)(unit.kind == FLOW_UNIT_RANGE) << REACH_VECTORS;
    for (const flow_lir_op *op = f->ops.items; op < f->ops.items + f->ops.count; op++) {
        if (op->code == FLOW_LIR_SHR && f->regs.items[op->in[1]].bits == FLOW_SLOT_SHIFT)
            met |= 1U << REACH_VECTOR_ITEMS;
        if (op->code == FLOW_LIR_STORE && flow_lir_is_vector(flow_lir_type_of(f, op->in[2])))
            *(uint32_t *)found |= met;
    }
    return FLOW_OK;
}

static uint32_t reached_by_vectors(flow_scene *scene, flow_attachment *attachment) {
    uint32_t found = 0;
    flow_lir f = {.allocator = scene->def.allocator};
    flow_each_unit(scene, attachment, 0, false, &f, find_vectors, &found);
    flow_lir_free(&f);
    return found;
}

static uint32_t reached_by_time(const flow_scene *scene, const flow_attachment *at) {
    const flow_blob *blob = at->graph->blob;
    const flow_timers *timers = scene->timers;
    uint32_t reached = (uint32_t)timers->cancels_keys << REACH_CANCEL_ONE;
    if (timers->wheel && timers->wheel[FLOW_HELD_LIST]) reached |= 1U << REACH_HELD_TIMER;
    if (at->ticks[FLOW_PHASE_TICK].rows.count &&
        flow_has_scaled_rows(&scene->scales, at->table->prefab))
        reached |= 1U << REACH_SCALED_TICK;
    for (uint32_t i = 0; i < blob->fields.count; i++)
        if (flow_blob_fields(blob)[i].lack == FLOW_LACK_RESUMES)
            reached |= 1U << REACH_STATE_MACHINE;
    for (uint32_t i = 0; i < blob->instructions.count; i++)
        if (flow_is_call(&flow_blob_instructions(blob)[i], FLOW_SERVICE_LAST_STEP))
            reached |= 1U << REACH_REMAINDER;
    return reached;
}

static uint32_t reached_by_attachment(flow_scene *scene, flow_attachment *at, uint32_t known) {
    const flow_ticker *tick = &at->ticks[FLOW_PHASE_TICK];
    uint32_t reached = (at->kept[1] != NULL) << REACH_RELINKED |
                       (at > at->table->attachments && is_linked(at - 1)) << REACH_SHARED_PREFAB |
                       (tick->crowded && !tick->sparse) << REACH_DENSE_AGAIN;
    const flow_joint_code *joint = &at->table->joint;
    reached |= (tick->part_count && tick->rows.count >= 2 * MANY_ROWS) << REACH_PARTS |
               (joint->fused && at->table->living > FLOW_LIR_LANES) << REACH_FUSED |
               (joint->outside != NULL) << REACH_DISPATCHER |
               (joint->queued != NULL) << REACH_QUEUE_DISPATCHER;
    if (tick->pass && tick->rows.count)
        reached |= 1U << (tick->sparse ? REACH_SPARSE_PASS : REACH_ORDERED_PASS);
    for (uint32_t i = 0; i < at->code->units.count; i++)
        reached |= (at->code->units.items[i].kind == FLOW_UNIT_REQUEST) << REACH_REQUEST;
    if (~known & (1U << REACH_VECTORS | 1U << REACH_VECTOR_ITEMS) && tick->rows.count >= MANY_ROWS)
        reached |= reached_by_vectors(scene, at);
    return reached | reached_by_time(scene, at);
}

uint32_t reached_by_scene(flow_scene *scene, uint32_t known) {
    uint32_t reached = 0;
    for (flow_prefab prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (is_linked(&table->attachments[i]))
                reached |= reached_by_attachment(scene, &table->attachments[i], known | reached);
    }
    return reached;
}

uint32_t reached_by_column(flow_scene *scene, const flow_rows *rows, flow_property property,
                           bool busy) {
    const flow_table *table = scene->tables.items[rows->prefab];
    uint32_t column = flow_column_of(table, property);
    if (!column || !table->columns[column].in_record || !table->attachment_count ||
        !is_linked(table->attachments))
        return 0;
    return 1U << (busy ? REACH_BUSY_PROMOTION : REACH_PROMOTION);
}

uint32_t reached_by_burst(const flow_scene *scene, flow_prefab prefab, flow_event event) {
    const flow_table *table = scene->tables.items[prefab];
    for (const flow_attachment *at = table->attachments;
         at < table->attachments + table->attachment_count; at++) {
        const flow_blob *blob = at->graph->blob;
        for (uint32_t i = 0; is_linked(at) && i < blob->handlers.count; i++) {
            const flow_blob_handler *handler = &flow_blob_handlers(blob)[i];
            if (handler->hearing == FLOW_HEARS_SELF && handler->event != FLOW_NONE &&
                at->events[handler->event] == event && at->entries[handler->routine].burst)
                return 1U << REACH_BURST;
        }
    }
    return 0;
}
