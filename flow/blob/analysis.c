#include "blob/analysis.h"

/* A tick that could hold back more for one row runs in order instead. */
enum { MAX_DEFERRED = 1 << 12 };

/* How a routine is reached from the tick. */
typedef struct reach {
    uint32_t times; /* at most, for one row; it stops growing past MAX_DEFERRED */
    bool looped;
} reach;

typedef struct analysis {
    const flow_blob *blob;
    const uint32_t *own_cells;
    flow_tick_plan *plan;
    reach *reached;          /* [routine] */
    bool *stored;            /* [cell] */
    uint32_t *readers;       /* [cell]: 1 + an instruction that reads it on other entities, or 0 */
    uint32_t asks_who_lives; /* 1 + an ALIVE or a FIND, or 0 */
} analysis;

static uint32_t add_capped(uint32_t sum, uint32_t more) {
    return sum + more > MAX_DEFERRED ? MAX_DEFERRED + 1 : sum + more;
}

static void depend(analysis *a, flow_obstacle obstacle, uint32_t instruction) {
    if (!a->plan->independent) return;
    a->plan->independent = false;
    a->plan->obstacle = obstacle;
    a->plan->culprit = instruction;
}

static void note_read(analysis *a, uint32_t remote_cell, uint32_t instruction) {
    uint32_t cell = a->own_cells[remote_cell];
    if (cell != FLOW_NONE) a->readers[cell] = instruction + 1;
}

static void note_property(analysis *a, uint32_t index, uint32_t instruction) {
    if (index == FLOW_NONE) return;
    const flow_blob_remote *remote = &flow_blob_remotes(a->blob)[index];
    for (uint32_t i = 0; i < flow_type_words(remote->type); i++)
        note_read(a, remote->cell + i, instruction);
}

static void note_query(analysis *a, const flow_instruction *at, uint32_t instruction) {
    const flow_blob_query *query = &flow_blob_queries(a->blob)[at->d];
    if (query->shape != FLOW_EVERYWHERE) note_property(a, query->position, instruction);
    note_property(a, query->value, instruction);
    for (uint32_t i = 0; i < query->test_count; i++)
        note_property(a, query->tests[i].property, instruction);
    a->plan->queries |= (uint64_t)1 << at->d % 64;
    /* An overflow ends an impulse as the budget does. */
    a->plan->charges |= (query->flags & FLOW_QUERY_INT) != 0;
}

/* Whether a grid can answer a QUERY or SELECT for many rows at less cost than one by one. */
static bool suits_bulk(const flow_blob *blob, const flow_instruction *at) {
    const flow_blob_query *query = &flow_blob_queries(blob)[at->d];
    if (query->shape != FLOW_BALL || query->test_count > 1) return false;
    if (query->test_count &&
        (query->tests[0].comparison > FLOW_NOT_EQUAL ||
         flow_blob_remotes(blob)[query->tests[0].property].type == FLOW_NUMBER))
        return false;
    return at->flags == FLOW_SERVICE_SELECT || query->fold == FLOW_FOLD_COUNT ||
           query->fold == FLOW_FOLD_NEAREST;
}

static void note_service(analysis *a, const flow_instruction *at, uint32_t instruction, reach how) {
    flow_order order = flow_service_orders[at->flags];
    flow_tick_plan *plan = a->plan;
    if (at->flags == FLOW_SERVICE_QUERY || at->flags == FLOW_SERVICE_SELECT) {
        note_query(a, at, instruction);
        bool suits = suits_bulk(a->blob, at);
        plan->searches |= suits;
        bool seeks = suits && at->flags == FLOW_SERVICE_QUERY &&
                     flow_blob_queries(a->blob)[at->d].fold == FLOW_FOLD_NEAREST;
        plan->seeks |= seeks;
        plan->charges |= !seeks;
    } else if (at->flags == FLOW_SERVICE_FAIL) {
        plan->charges = true; /* it ends an impulse as the budget does */
    } else if (flow_reads_list(at->flags)) {
        plan->charges = true;
    } else if (at->flags == FLOW_SERVICE_FIND) {
        a->asks_who_lives = instruction + 1;
    } else if (order >= FLOW_SERIAL || at->flags == FLOW_SERVICE_BROADCAST) {
        /* The budget may refuse a broadcast, which depends on the rows before. */
        depend(a, FLOW_ACTS_IN_TURN, instruction);
    } else if (order == FLOW_DEFERRED) {
        plan->deferred_calls = add_capped(plan->deferred_calls, how.times);
        plan->deferred_words = add_capped(plan->deferred_words, how.times * at->b);
        if (how.looped || plan->deferred_calls > MAX_DEFERRED ||
            plan->deferred_words > MAX_DEFERRED)
            depend(a, FLOW_DEFERS_TOO_MUCH, instruction);
    }
}

static bool writes_register(const flow_blob *blob, const flow_instruction *at, uint32_t target) {
    if (at->code == FLOW_OP_REPEAT || at->code == FLOW_OP_EACH) return at->b == target;
    if (at->code != FLOW_OP_SERVICE)
        return at->code < FLOW_OP_IF && !flow_code_stores(at->code) && at->d == target;
    for (uint32_t i = 0; i < at->c; i++)
        if (flow_blob_operands(blob)[at->a + at->b + i] == target) return true;
    return false;
}

static uint32_t end_of_block(const flow_blob *blob, const flow_blob_body *body, uint32_t place) {
    for (uint32_t i = place; i-- > body->code.first;) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        bool opens = at->code >= FLOW_OP_IF && at->code <= FLOW_OP_EACH;
        if (opens && i + at->d > place) return i + at->d;
    }
    return body->code.first + body->code.count;
}

/* Whether the DESTROY at `place` takes the result of a SELF that runs on every way to it. A loop
 * could bring another value round, but no independent tick destroys in a loop. */
static bool destroys_self(const flow_blob *blob, const flow_blob_body *body, uint32_t place) {
    const flow_instruction *code = flow_blob_instructions(blob);
    uint32_t entity = flow_blob_operands(blob)[code[place].a];
    for (uint32_t i = place; i-- > body->code.first;)
        if (writes_register(blob, &code[i], entity))
            return code[i].code == FLOW_OP_SELF && end_of_block(blob, body, i) > place;
    return false;
}

static void note_body(analysis *a, const flow_blob_body *body, reach entered) {
    uint32_t loops = 0;
    for (uint32_t i = body->code.first; i < body->code.first + body->code.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(a->blob)[i];
        if (at->code < FLOW_OP_STORE_B) continue;
        reach how = {entered.times, entered.looped || loops};
        a->plan->local &= !flow_code_fetches(at->code) && at->code != FLOW_OP_SERVICE &&
                          at->code != FLOW_OP_REPEAT;
        if (at->code <= FLOW_OP_STORE_W) {
            a->stored[at->d] = true;
        } else if (at->code <= FLOW_OP_FETCH_W) {
            note_read(a, at->b, i);
        } else if (at->code == FLOW_OP_SERVICE) {
            note_service(a, at, i, how);
            if (at->flags != FLOW_SERVICE_DESTROY || !a->plan->independent) continue;
            a->plan->destroys = true;
            /* Another entity may be a later row, which then has no tick. */
            if (!destroys_self(a->blob, body, i)) depend(a, FLOW_DESTROYS_ANOTHER, i);
        } else if (at->code == FLOW_OP_ALIVE) {
            a->asks_who_lives = i + 1;
        } else if (at->code == FLOW_OP_GOSUB) {
            reach *callee = &a->reached[at->d];
            *callee = (reach){add_capped(callee->times, how.times), callee->looped || how.looped};
        } else {
            loops += at->code == FLOW_OP_REPEAT || at->code == FLOW_OP_EACH;
            loops -= at->code == FLOW_OP_NEXT;
            a->plan->charges |= at->code == FLOW_OP_REPEAT;
            a->plan->draws |= at->code == FLOW_OP_RANDOM;
        }
    }
}

bool flow_analyse_tick(const flow_blob *blob, const uint32_t *own_cells, flow_phase phase,
                       flow_variant variant, flow_allocator allocator, flow_tick_plan *plan) {
    flow_arena work = {.allocator = allocator};
    analysis a = {.blob = blob, .own_cells = own_cells, .plan = plan};
    a.reached = flow_arena_take(&work, blob->routines.count, sizeof *a.reached);
    a.stored = flow_arena_take(&work, blob->cell_count, sizeof *a.stored);
    a.readers = flow_arena_take(&work, blob->cell_count, sizeof *a.readers);
    bool made = a.reached && a.stored && a.readers;
    if (made) {
        *plan = (flow_tick_plan){.independent = true, .local = true};
        a.reached[blob->ticks[phase].routine].times = 1;
        for (uint32_t i = blob->ticks[phase].routine; i < blob->routines.count; i++)
            if (a.reached[i].times)
                note_body(&a, &flow_blob_routines(blob)[i].bodies[variant], a.reached[i]);
        for (uint32_t cell = 0; cell < blob->cell_count; cell++)
            if (a.stored[cell] && a.readers[cell])
                depend(&a, FLOW_READS_WHAT_IT_WRITES, a.readers[cell] - 1);
        if (plan->destroys && a.asks_who_lives)
            depend(&a, FLOW_SEES_ITS_DEATHS, a.asks_who_lives - 1);
    }
    flow_arena_free(&work);
    return made;
}
