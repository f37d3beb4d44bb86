/* Asking for memory ahead of a row of records. A handler finds its entity's row and then its cells,
 * one miss after another, and a wrong guess at a branch stops the processor from looking further.
 * This loop has no such branch, so the misses of many records overlap. */
#include "scene/core.h"

flow_touches flow_touches_of(const flow_blob *blob, const flow_blob_body *body) {
    static const uint8_t shifts[] = {0, 2, 3, 3}; /* by kind, from FLOW_KIND_B */
    flow_touches touches = {{0}};
    uint32_t count = 0;
    const flow_instruction *at = flow_blob_instructions(blob) + body->code.first;
    for (; at->code != FLOW_OP_RETURN && count < FLOW_MOST_TOUCHES; at++) {
        size_t offset = offsetof(flow_context, streams), shift = 2;
        if (flow_cell_used(at) != FLOW_NONE) {
            offset = offsetof(flow_context, columns) + flow_cell_used(at) * sizeof(void *);
            shift = shifts[flow_kind_used(at) - FLOW_KIND_B];
        } else if (at->code != FLOW_OP_RANDOM) {
            continue;
        }
        bool skip = offset > UINT16_MAX >> 2;
        for (uint32_t i = 0; i < count; i++) skip |= touches.cells[i] >> 2 == offset;
        if (!skip) touches.cells[count++] = (uint16_t)(offset << 2 | shift);
    }
    for (uint32_t i = count; i < FLOW_MOST_TOUCHES; i++)
        touches.cells[i] = count ? touches.cells[0] : 0;
    return touches;
}

static inline void touch(const flow_context *context, const flow_touches *touches, size_t row) {
    for (size_t i = 0; i < FLOW_MOST_TOUCHES; i++) {
        uintptr_t column;
        memcpy(&column, (const char *)context + (touches->cells[i] >> 2), sizeof column);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it need not point at anything */
        FLOW_PREFETCH((const void *)(column + (row << (touches->cells[i] & 3))));
    }
}

const flow_value *flow_foresee_events(const flow_scene *scene, const flow_value *at,
                                      const flow_value *end) {
    enum { RECORDS = 64 };
    for (size_t i = 0; i < RECORDS && at < end; i++, at += 2 + at->head.words) {
        if (at->head.event >= scene->events.count ||
            (size_t)(end - at) < 2 + (size_t)at->head.words)
            return end;
        if (at->head.event <= FLOW_DESTROYED) return end;
        flow_slot slot = flow_locate(&scene->world, at[1].entity);
        const flow_route *route = &scene->events.items[at->head.event].routes[slot.prefab];
        touch(route->context, &route->touches, slot.row);
    }
    return at;
}

void flow_foresee_timers(const flow_scene *scene, const flow_value *at, const flow_value *end) {
    for (; at < end; at += 2 + at->head.words) {
        flow_slot slot = flow_locate(&scene->world, at[1].entity);
        if (!slot.prefab || at->head.event < FLOW_CODE_RESUME) continue;
        const flow_resume *resume =
            &scene->tables.items[slot.prefab]->resumes[at->head.event - FLOW_CODE_RESUME];
        touch(resume->attachment->context, &resume->touches, slot.row);
    }
}
