#include "scene/linker/units.h"

#include "base/assert.h"
#include "blob/usage.h"
#include "lir/validate.h"
#include "scene/lower/bursts.h"
#include "scene/lower/dispatchers.h"
#include "scene/lower/entries.h"
#include "scene/lower/guests.h"
#include "scene/lower/pairs.h"
#include "scene/lower/parts.h"
#include "scene/lower/passes.h"
#include "scene/lower/pauses.h"
#include "scene/lower/requests.h"
#include "scene/transactions/transactions.h"

/* How a routine is reached. */
enum { DISPATCHED = 1, IN_BURSTS = 2, CALLED = 4, SENT = 8 };

typedef struct task {
    flow_work work;
    flow_lowering l;
    flow_unit_fn visit;
    void *user;
    bool pauses;
} task;

static uint32_t size_of(const flow_attachment *attachment, uint32_t routine) {
    return flow_blob_routines(attachment->graph->blob)[routine]
        .bodies[attachment->variant]
        .code.count;
}

uint64_t flow_linking_cost(const flow_attachment *attachment) {
    uint64_t cost = 0;
    for (uint32_t i = 0; i < attachment->graph->blob->routines.count; i++)
        cost += size_of(attachment, i);
    return cost;
}

/* Returns whether the unit is kept. */
static bool offer(task *t, flow_unit_kind kind, uint32_t index) {
    if (t->l.f->failed) flow_work_stop(&t->work, FLOW_ERROR_MEMORY);
    if (t->l.declined) return false;
    FLOW_VALIDATE(flow_lir_fault(t->l.f));
    flow_lir_prune(t->l.f);
    bool as_pausing = t->pauses && kind == FLOW_UNIT_ENTRY && flow_keeps_to_itself(&t->l, index);
    flow_status status =
        t->visit(t->user, (flow_unit){kind, index, .as_pausing = as_pausing}, t->l.f);
    if (status != FLOW_OK && status != FLOW_ERROR_LIMIT) flow_work_stop(&t->work, status);
    return status == FLOW_OK;
}

/* Linked code takes room on the stack for a tail call too, so long chains of calls are the
 * interpreter's. A routine calls only those after it. */
static void mark_called(task *t, uint8_t *reached) {
    enum { DEEPEST = 32 };
    const flow_blob *blob = t->l.lifter->blob;
    uint32_t *heights = flow_take(&t->work, uint32_t, blob->routines.count);
    for (uint32_t routine = blob->routines.count; routine--;) {
        for (const flow_instruction *at = flow_code_of(blob, routine, t->l.variant);
             at->code != FLOW_OP_RETURN; at++) {
            if (at->code != FLOW_OP_GOSUB) continue;
            if (heights[routine] <= heights[at->d]) heights[routine] = heights[at->d] + 1;
            reached[at->d] |= CALLED;
        }
    }
    for (uint32_t routine = 0; routine < blob->routines.count; routine++)
        if (reached[routine] & CALLED && heights[routine] > DEEPEST) reached[routine] = 0;
}

static void offer_routines(task *t) {
    const flow_blob *blob = t->l.lifter->blob;
    uint8_t *reached = flow_take(&t->work, uint8_t, blob->routines.count);
    for (const flow_blob_handler *at = flow_blob_handlers(blob);
         at < flow_blob_handlers(blob) + blob->handlers.count; at++)
        reached[at->routine] |=
            DISPATCHED | (at->hearing == FLOW_HEARS_SELF && at->event != FLOW_NONE &&
                                  t->l.attachment->events[at->event] > FLOW_DESTROYED
                              ? IN_BURSTS | SENT
                              : 0);
    for (uint32_t i = 0; i < blob->resumes.count; i++)
        reached[flow_blob_resumes(blob)[i].routine] |= DISPATCHED | IN_BURSTS;
    for (uint32_t i = 0; i < blob->requests.count; i++) {
        reached[flow_blob_resumes(blob)[flow_blob_requests(blob)[i].accepted].routine] &=
            ~IN_BURSTS;
        reached[flow_blob_resumes(blob)[flow_blob_requests(blob)[i].rejected].routine] &=
            ~IN_BURSTS;
    }
    mark_called(t, reached);
    uint32_t *imports = flow_take(&t->work, uint32_t, blob->routines.count);
    for (uint32_t routine = 0; routine < blob->routines.count; routine++) {
        bool fits =
            reached[routine] && size_of(t->l.attachment, routine) <= FLOW_LARGEST_LINKED_ROUTINE;
        if (fits) flow_lower_entry(&t->l, routine, !(reached[routine] & CALLED));
        if (!fits || !offer(t, FLOW_UNIT_ENTRY, routine)) reached[routine] = 0;
        imports[routine] = t->l.f->imports.count;
    }
    /* These come apart, so that a scene which has no use for them keeps them out of its cache. */
    for (uint32_t routine = 0; routine < blob->routines.count; routine++) {
        if (!(reached[routine] & IN_BURSTS)) continue;
        flow_lower_burst(&t->l, routine, imports[routine]);
        offer(t, FLOW_UNIT_BURST, routine);
    }
    for (uint32_t routine = 0; t->pauses && routine < blob->routines.count; routine++) {
        if (!(reached[routine] & SENT) || flow_keeps_to_itself(&t->l, routine)) continue;
        flow_lower_pausing(&t->l, routine);
        offer(t, FLOW_UNIT_PAUSING, routine);
    }
}

/* A grid answers a block of rows much sooner than one row after another, so a tick that searches
 * one stays with the batched executor. So does a loop, which on workers must be undone as a whole.
 */
static void offer_tick(task *t, flow_phase phase) {
    const flow_ticker *ticker = &t->l.attachment->ticks[phase];
    const flow_tick_plan *plan = &t->l.attachment->graph->ticks[phase][ticker->variant];
    if (!ticker->present || size_of(t->l.attachment, t->l.lifter->blob->ticks[phase].routine) >
                                FLOW_LARGEST_LINKED_ROUTINE)
        return;
    flow_visit(&t->l, t->l.attachment, ticker->variant);
    bool ranges = ticker->independent && !ticker->sparse;
    uint32_t query;
    if (ranges && phase == FLOW_PHASE_EFFECT && flow_lower_pair_loop(&t->l, &query))
        offer(t, FLOW_UNIT_PAIRS, query);
    bool shares = !plan->queries && phase != FLOW_PHASE_TICK;
    if (ranges && !(plan->batched && (plan->searches || (plan->charges && !shares)))) {
        flow_lower_dense_pass(&t->l, phase, true);
        offer(t, FLOW_UNIT_RANGE, phase);
    }
    if (ranges && !plan->charges && !plan->seeks) return;
    if (ticker->sparse)
        flow_lower_sparse_pass(&t->l, phase);
    else
        flow_lower_dense_pass(&t->l, phase, false);
    offer(t, FLOW_UNIT_PASS, phase);
}

static void offer_joint(task *t) {
    flow_attachment *host = t->l.attachment, *first = host;
    const flow_table *table = host->table;
    if (flow_lower_dispatcher(&t->l, false)) offer(t, FLOW_UNIT_OUTSIDE, 0);
    if (flow_lower_dispatcher(&t->l, true)) offer(t, FLOW_UNIT_QUEUED, 0);
    uint32_t count = 0;
    for (flow_attachment *at = host; table->attachment_count > 1 && count + 1 < FLOW_MOST_FUSED &&
                                     at < table->attachments + table->attachment_count;
         at++) {
        if (flow_can_fuse(&t->l, at)) {
            if (!count++) first = at;
        } else if (count < 2) {
            count = 0;
        } else {
            break;
        }
    }
    if (count > 1) {
        flow_lower_fused_pass(&t->l, first, count);
        offer(t, FLOW_UNIT_FUSED, (uint32_t)(first - table->attachments) * FLOW_MOST_FUSED + count);
    }
    flow_visit(&t->l, host, host->variant);
}

static void offer_parts(task *t) {
    flow_split_part parts[FLOW_MOST_PARTS];
    const flow_ticker *ticker = &t->l.attachment->ticks[FLOW_PHASE_TICK];
    if (!ticker->sparse ||
        size_of(t->l.attachment, t->l.lifter->blob->ticks[FLOW_PHASE_TICK].routine) >
            FLOW_LARGEST_LINKED_ROUTINE)
        return;
    flow_visit(&t->l, t->l.attachment, ticker->variant);
    for (uint32_t i = 0, count = flow_split_tick(&t->l, parts); i < count; i++) {
        flow_lower_rows(&t->l, &parts[i].probe, parts[i].loud);
        if (!offer(t, FLOW_UNIT_PROBE, parts[i].sees)) return;
        flow_lower_rows(&t->l, &parts[i].quiet, 0);
        if (!offer(t, i + 1 < count ? FLOW_UNIT_PART : FLOW_UNIT_LAST_PART, parts[i].column))
            return;
    }
}

static void offer_all(void *user) {
    task *t = user;
    const flow_graph *graph = t->l.attachment->graph;
    flow_open_host(&t->l, &t->work);
    offer_routines(t);
    const uint32_t *differing = flow_compare_steps(&t->l);
    for (uint32_t i = 0; i < graph->blob->requests.count; i += FLOW_JOINT_REQUESTS) {
        flow_lower_requests(&t->l, i, differing);
        offer(t, FLOW_UNIT_REQUEST, i);
    }
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++) offer_tick(t, phase);
    if (flow_is_host(t->l.attachment)) offer_joint(t);
    offer_parts(t);
}

flow_status flow_each_unit(flow_scene *scene, flow_attachment *attachment, uint64_t guesses,
                           bool pauses, flow_lir *f, flow_unit_fn visit, void *user) {
    if (sizeof(void *) != sizeof(uint64_t) ||
        flow_linking_cost(attachment) > FLOW_LARGEST_LINKED_GRAPH)
        return FLOW_OK;
    task t = {.l = {f, scene, attachment, .variant = attachment->variant, guesses},
              .visit = visit,
              .user = user,
              .pauses = pauses};
    flow_status status = flow_work_try(&t.work, scene->def.allocator, offer_all, &t);
    flow_work_free(&t.work);
    return status;
}

void flow_print_unit(const flow_attachment *attachment, flow_unit unit, flow_buffer *text) {
    static const char *const kinds[] = {"once",    "burst", "pausing", "range",  "pass",
                                        "request", "pairs", "outside", "queued", "fused",
                                        "probe",   "part",  "part"};
    const flow_blob *blob = attachment->graph->blob;
    if (unit.kind >= FLOW_UNIT_PROBE) unit.index = FLOW_PHASE_TICK;
    if (unit.kind == FLOW_UNIT_PAIRS) unit.index = FLOW_PHASE_EFFECT;
    flow_string node =
        flow_is_joint(unit.kind) ? 0
        : unit.kind == FLOW_UNIT_REQUEST
            ? flow_blob_requests(blob)[unit.index].node
            : flow_blob_routines(
                  blob)[unit.kind >= FLOW_UNIT_RANGE ? blob->ticks[unit.index].routine : unit.index]
                  .name;
    uint32_t start = text->size;
    flow_buffer_print(text, "%.80s/%.80s/%.80s/%s", attachment->table->name, attachment->text,
                      flow_is_joint(unit.kind) ? "*" : flow_blob_text(blob, node),
                      kinds[unit.kind]);
    for (uint32_t i = start; !text->failed && i < text->size; i++)
        if ((unsigned char)text->bytes[i] < ' ') text->bytes[i] = ' ';
}
