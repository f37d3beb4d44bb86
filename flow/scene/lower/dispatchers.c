#include "scene/lower/dispatchers.h"

#include "scene/events/dispatch.h"
#include "scene/lower/bursts.h"
#include "scene/lower/entries.h"
#include "scene/lower/guests.h"
#include "scene/lower/habits.h"
#include "scene/lower/prefetch.h"
#include "scene/lower/routine.h"
#include "scene/transactions/transactions.h"

enum {
    WORD = sizeof(flow_value),
    MOST_CASES = 12,
    LARGEST_ROUTINE = 300, /* instructions, as is the next */
    LARGEST = 1200,
    AHEAD = 8 /* records */
};

/* What one kind of record runs: an event's handlers, or else a resume. */
typedef struct dispatch_case {
    flow_value head;
    uint32_t *const *gate;
    const flow_handler *handlers;
    const flow_resume *resume;
    uint32_t count;
} dispatch_case;

typedef struct dispatcher {
    flow_lowering *l;
    bool queued;
    dispatch_case cases[MOST_CASES];
    uint32_t count, routines, size;
    flow_habits does;
    flow_reg at, end;
    flow_label next, done;
} dispatcher;

static flow_attachment *attachment_of(const dispatch_case *c, uint32_t i) {
    return c->resume ? c->resume->attachment : c->handlers[i].attachment;
}

static uint32_t routine_of(const dispatch_case *c, uint32_t i) {
    return c->resume ? c->resume->routine : c->handlers[i].routine;
}

static const flow_ir *visit(flow_lowering *l, const dispatch_case *c, uint32_t i) {
    flow_visit(l, attachment_of(c, i), attachment_of(c, i)->variant);
    return flow_lifted(l, routine_of(c, i));
}

/* In the queue, only what adds nothing to it can run. */
static void consider(dispatcher *d, dispatch_case c) {
    flow_habits does = d->does;
    uint32_t size = d->size;
    for (uint32_t i = 0; i < c.count; i++) {
        const flow_attachment *attachment = attachment_of(&c, i);
        if (!flow_may_visit(d->l, attachment)) return;
        uint32_t own = flow_blob_routines(attachment->graph->blob)[routine_of(&c, i)]
                           .bodies[attachment->variant]
                           .code.count;
        if (d->count == MOST_CASES || own > LARGEST_ROUTINE || (size += own) > LARGEST) return;
        flow_habits its = flow_habits_of(d->l, visit(d->l, &c, i));
        does.queues |= its.queues;
        does.branches |= its.branches;
    }
    if (d->queued && does.queues) return;
    d->cases[d->count++] = c;
    d->routines += c.count;
    d->does = does;
    d->size = size;
}

static void consider_outcome(dispatcher *d, const flow_table *table, uint32_t code) {
    if (!code) return;
    const flow_resume *resume = &table->resumes[code - FLOW_CODE_RESUME];
    consider(d, (dispatch_case){flow_head(code, flow_pins_words(resume->args)), &resume->gate,
                                .resume = resume, 1});
}

static void find_cases(dispatcher *d, const flow_table *table) {
    for (uint32_t i = 0; d->queued && i < table->request_count; i++) {
        consider_outcome(d, table, table->requests[i].plan->accepted);
        consider_outcome(d, table, table->requests[i].plan->rejected);
    }
    for (const flow_handler *at = table->handlers; at < table->handlers + table->handler_count;
         at++) {
        if (at->code <= FLOW_DESTROYED || at->code >= FLOW_CODE_RESUME ||
            flow_own_handler(table, at->code) != at)
            continue;
        uint32_t count = 1;
        while (at[count].code == at->code && at[count].hearing == FLOW_HEARS_SELF) count++;
        consider(d, (dispatch_case){d->l->scene->events.items[at->code].head, &at->gate, at,
                                    .count = count});
    }
}

void flow_pass_gate(flow_lowering *l, uint32_t *const *gate, flow_label closed) {
    flow_lir *f = l->f;
    flow_label counted = flow_lir_label(f);
    flow_reg countdown = lir_load_word(f, lir_at(lir_import(f, gate), 0));
    lir_branch(f, lir_any(countdown), counted);
    lir_cold(f, counted);
    lir_branch(f,
               lir_test(lir_load(f, FLOW_LIR_INT, 4, lir_at(countdown, 0)), WITHIN, lir_int(f, 1)),
               closed);
    lir_increase(f, 4, lir_at(countdown, 0), -1);
    lir_rejoin(f);
}

/* After an interruption the scene runs the event's other handlers, which may have been switched. */
static void lower_handler(dispatcher *d, const dispatch_case *c, uint32_t i, flow_address args) {
    flow_lowering *l = d->l;
    flow_lir *f = l->f;
    flow_label after = flow_lir_label(f), interrupted = flow_lir_label(f);
    const flow_ir *ir = visit(l, c, i);
    flow_enter_context(l);
    l->failed = flow_lir_label(f);
    l->at_hand = (flow_at_hand){0};
    bool interrupts = flow_habits_of(l, ir).interrupts;
    flow_routine_frame frame = flow_open_frame(l, ir, args);
    if (interrupts) frame.lasting_args = args;
    flow_lower_body(l, &frame);
    lir_cold(f, l->failed);
    lir_call(f, lir_import(f, flow_close_lists), lir_import(f, l->attachment->context));
    lir_leave_cold(f, after);
    lir_place(f, after);
    if (!interrupts || i + 1 == c->count) return;
    lir_branch(f, flow_is_interrupted(l), interrupted);
    lir_cold(f, interrupted);
    lir_call(f, lir_import(f, flow_deliver_rest), lir_import(f, &c->handlers[i + 1]), l->self,
             l->row, lir_address(f, args));
    lir_leave_cold(f, d->next);
}

static void lower_case(dispatcher *d, const dispatch_case *c, flow_reg head) {
    flow_lir *f = d->l->f;
    flow_label another = flow_lir_label(f);
    size_t size = WORD * (2 + (size_t)c->head.head.words);
    lir_branch(f, lir_test(head, UNEQUAL, lir_word(f, c->head.bits)), another);
    if (c->head.head.words)
        lir_branch(f, lir_test(d->end, BELOW, lir_address(f, lir_at(d->at, size))), d->done);
    flow_pass_gate(d->l, c->gate, d->done);
    if (d->queued) lir_increase(f, WORD, lir_member(d->l->world, flow_scene, budget), -1);
    lir_update(f, ADD, d->at, lir_word(f, size));
    for (uint32_t i = 0; i < c->count; i++)
        lower_handler(d, c, i, lir_past(lir_at(d->at, (size_t)2 * WORD), -(ptrdiff_t)size));
    lir_jump(f, d->next);
    lir_place(f, another);
}

/* Moves `ahead` on by one record, and asks for what the first few cases would use. */
static void look_ahead(dispatcher *d, flow_reg ahead, flow_reg last, flow_label past) {
    flow_lir *f = d->l->f;
    lir_branch(f, lir_test(last, BELOW, ahead), past);
    for (uint32_t i = 0; i < d->count && i < 2; i++) {
        const flow_ir *ir = visit(d->l, &d->cases[i], 0);
        flow_enter_context(d->l);
        flow_prefetch_in_order(d->l, ir, lir_at(ahead, WORD));
    }
    flow_reg words = lir_load(f, FLOW_LIR_INT, 4, lir_at(ahead, offsetof(flow_value, head.words)));
    lir_move(f, ahead, lir_address(f, (flow_address){ahead, words, WORD, 2 * WORD}));
}

static flow_reg start_ahead(dispatcher *d, flow_reg last) {
    flow_lir *f = d->l->f;
    flow_label top = flow_lir_label(f), after = flow_lir_label(f);
    flow_reg ahead = lir_copy(f, FLOW_LIR_WORD, d->at),
             left = lir_copy(f, FLOW_LIR_INT, lir_int(f, AHEAD));
    lir_place(f, top);
    look_ahead(d, ahead, last, after);
    lir_update(f, SUB, left, lir_int(f, 1));
    lir_branch(f, lir_any(left), top);
    lir_place(f, after);
    return ahead;
}

bool flow_lower_dispatcher(flow_lowering *l, bool queued) {
    flow_lir *f = l->f;
    dispatcher d = {l, queued, .count = 0};
    flow_lowering_reset(l);
    find_cases(&d, l->attachment->table);
    if (d.routines < (queued ? 1 : 2)) return false; /* one routine has a burst */

    flow_begin_unit(l, 5, 3);
    d.at = lir_argument(f, FLOW_LIR_WORD, 2);
    d.end = lir_argument(f, FLOW_LIR_WORD, 4);
    d.next = flow_lir_label(f);
    d.done = flow_lir_label(f);
    flow_label top = flow_lir_label(f), found = flow_lir_label(f), again = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    l->dispatched = false;
    flow_reg last = lir_by(f, SUB, d.end, (uint64_t)2 * WORD);
    flow_reg ahead = d.does.branches ? start_ahead(&d, last) : 0;

    lir_place(f, top);
    lir_branch(f, lir_test(last, BELOW, d.at), d.done);
    if (ahead) look_ahead(&d, ahead, last, again);
    lir_place(f, again);
    l->self = lir_load_word(f, lir_at(d.at, WORD));
    flow_find_own_row(l, found, d.done);
    lir_place(f, found);
    flow_reg head = lir_load_word(f, lir_at(d.at, 0));
    for (uint32_t i = 0; i < d.count; i++) lower_case(&d, &d.cases[i], head);
    lir_jump(f, d.done);
    lir_place(f, d.next);
    if (d.does.queues) flow_lower_drain(l, d.done);
    lir_jump(f, top);
    lir_place(f, d.done);
    lir_return(f, d.at);
    return true;
}
