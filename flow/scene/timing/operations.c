/* The count profile again, weighed by the code that each node became. */
#include "flow/timing.h"
#include "scene/storage/table.h"

typedef struct reader {
    const flow_attachment *attachment;
    flow_operations_fn visit;
    void *user;
} reader;

static const flow_instruction *next_trace(const flow_instruction *at, const flow_instruction *end) {
    while (at < end && !flow_is_call(at, FLOW_SERVICE_TRACE)) at++;
    return at < end ? at : NULL;
}

/* A node's inputs are computed before its TRACE, and it acts after it. So an instruction ran as
 * often as the TRACE before it if they are of one node, and otherwise as the one after it. */
static void read_routine(const reader *r, flow_span code) {
    const flow_blob *blob = r->attachment->graph->blob;
    const flow_instruction *at = flow_blob_instructions(blob) + code.first, *end = at + code.count;
    const flow_instruction *before = NULL, *after = next_trace(at, end);
    const flow_instruction *filter_end = at;
    uint32_t search = 0; /* the node of the last SELECT, which a `where` belongs to */
    for (; at < end; at++) {
        if (flow_is_call(at, FLOW_SERVICE_SELECT) && at >= filter_end) search = at->node;
        if (at->code == FLOW_OP_EACH && at->flags & FLOW_FILTERS && at >= filter_end)
            filter_end = at + at->d;
        if (at == after) {
            before = at;
            after = next_trace(at + 1, end);
            continue;
        }
        const flow_instruction *trace =
            before && (before->node == at->node || !after) ? before : after;
        const flow_blob_node *node = flow_blob_node_at(blob, at < filter_end ? search : at->node);
        uint64_t runs = trace ? r->attachment->profile[trace->d] : 0;
        if (node && runs)
            r->visit(r->user, r->attachment->text, flow_blob_text(blob, node->id), runs);
    }
}

void flow_read_operations(const flow_scene *scene, flow_operations_fn visit, void *user) {
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++) {
            reader r = {&table->attachments[i], visit, user};
            const flow_blob *blob = r.attachment->profile ? r.attachment->graph->blob : NULL;
            for (uint32_t k = 0; blob && k < blob->routines.count; k++)
                read_routine(&r, flow_blob_routines(blob)[k].bodies[FLOW_TRACED].code);
        }
    }
}
