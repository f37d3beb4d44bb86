/* Running a batch over a range of rows. */
#include "base/attributes.h"
#include "vm/batch/batch.h"

#include <string.h>

/* Fewer rows than this are quicker stepped. */
enum { SHORTEST_RANGE = 8 };

/* An open branch: the lanes that reached it, and those that its ELSE will take. */
typedef struct branch {
    flow_lanes before, others;
    uint32_t count, other_count;
} branch;

typedef struct run {
    flow_batch_block block;
    const flow_batch *batch;
    bool listed;                 /* block.list is up to date */
    uint32_t dense_from;         /* the highest that the active lanes meet */
    const flow_batch_step *loop; /* the SELECT whose pairs these are; set only within a loop */
    /* Each lane's deferred calls: for each, its step's number and then its words. */
    flow_value *held;
    flow_lanes holding;
    uint16_t held_words[FLOW_BLOCK];
    branch branches[FLOW_MAX_NESTING];
} run;

static uint32_t list_lanes(const flow_lanes *lanes, uint8_t *list) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < FLOW_BLOCK_WORDS; word++)
        for (uint64_t bits = lanes->words[word]; bits; bits &= bits - 1)
            list[count++] = (uint8_t)(64 * word + flow_lowest_bit(bits));
    return count;
}

static flow_lanes first_lanes(uint32_t count) {
    flow_lanes lanes = {{0}};
    for (uint32_t word = 0; 64 * word < count; word++)
        lanes.words[word] = count - 64 * word >= 64 ? UINT64_MAX : ((uint64_t)1 << count % 64) - 1;
    return lanes;
}

static void make_list(run *r) {
    if (r->listed) return;
    r->listed = true;
    enum { FEW = 16 };
    flow_lanes leading = first_lanes(r->block.count > FEW ? r->block.count : 0);
    if (r->block.count <= FEW || memcmp(&leading, &r->block.active, sizeof leading) != 0) {
        list_lanes(&r->block.active, r->block.list);
        return;
    }
    for (uint32_t lane = 0; lane < FLOW_BLOCK; lane++) r->block.list[lane] = (uint8_t)lane;
}

/* Without an instruction for it, the compiler would call its library for each word. */
static uint32_t count_lanes(const flow_lanes *lanes) {
    uint64_t sums = 0;
    for (size_t i = 0; i < FLOW_BLOCK_WORDS; i++) {
        uint64_t x = lanes->words[i];
        x -= x >> 1 & 0x5555555555555555U;
        x = (x & 0x3333333333333333U) + (x >> 2 & 0x3333333333333333U);
        sums += (x + (x >> 4)) & 0x0F0F0F0F0F0F0F0FU;
    }
    sums = (sums + (sums >> 8)) & 0x00FF00FF00FF00FFU;
    return (uint32_t)(sums * 0x0001000100010001U >> 48);
}

/* A block that is not a whole number of chunks is never dense: that would pass the range's end. */
static void activate(run *r, const flow_lanes *lanes, uint32_t count) {
    flow_batch_block *block = &r->block;
    block->active = *lanes;
    block->count = count;
    r->listed = false;
    r->dense_from = block->size % FLOW_CHUNK ? 0
                    : count == block->size   ? FLOW_ALL_LANES
                                             : count + (FLOW_BLOCK - block->size) / 4;
}

static void activate_all(run *r, uint32_t first, uint32_t size) {
    flow_lanes all = first_lanes(size);
    r->block.first = first;
    r->block.size = size;
    activate(r, &all, size);
}

static void split(run *r, const flow_batch_step *step, branch *open) {
    flow_batch_block *block = &r->block;
    flow_lanes taken = {{0}};
    r->batch->kernels->pack(block->places[step->a], step->strides[0],
                            (block->size + FLOW_CHUNK - 1) / FLOW_CHUNK, taken.chunks);
    open->before = block->active;
    open->count = block->count;
    for (size_t i = 0; i < FLOW_BLOCK_WORDS; i++) {
        open->others.words[i] = block->active.words[i] & ~taken.words[i];
        taken.words[i] &= block->active.words[i];
    }
    activate(r, &taken, count_lanes(&taken));
    open->other_count = open->count - block->count;
}

static flow_batch_operand operand_of(const run *r, uint32_t index) {
    if (index == FLOW_NONE) return (flow_batch_operand){0};
    const flow_place *place = &r->batch->places[index];
    flow_batch_operand operand = {r->block.places[index],
                                  place->home == FLOW_IN_UNIFORM ? 0 : FLOW_BLOCK - 1, place->kind,
                                  place->home == FLOW_IN_ENTITIES, NULL};
    if (place->home == FLOW_IN_FOUND && place->kind == FLOW_KIND_W)
        operand.slots = ((const flow_found *)operand.lanes)->slots;
    return operand;
}

/* The results are those of step `end`, which for a loop is not the one that asks. */
static void describe_call(const run *r, const flow_batch_step *step, const flow_batch_step *end,
                          flow_bulk *call) {
    const flow_batch_block *block = &r->block;
    call->context = block->context;
    call->index = step->source->d;
    call->node = block->context->node = step->source->node;
    call->first = block->first;
    call->size = block->size;
    call->count = block->count;
    call->list = block->list;
    call->pairs = block->pairs;
    call->nearest =
        step->nearest ? (void *)((char *)block->context->scratch + step->nearest - 1) : NULL;
    call->in_count = step->source->b;
    call->out_count = end->source->c;
    for (size_t i = 0; i < call->in_count; i++) call->in[i] = operand_of(r, step->operands[i]);
    for (size_t i = 0; i < call->out_count; i++)
        call->out[i] = operand_of(r, end->operands[end->source->b + i]);
}

static bool serve(const run *r, const flow_batch_step *step) {
    const flow_bulk_services *bulk = r->block.context->services->bulk;
    uint32_t service = step->source->flags;
    flow_bulk call;
    describe_call(r, step, step, &call);
    if (service == FLOW_SERVICE_QUERY) return bulk->query(&call);
    if (service == FLOW_SERVICE_AFFECT) return bulk->affect(&call);
    for (size_t i = 0; i < call.count; i++)
        if (!flow_bulk_single(&call, service, call.list[i])) return false;
    return true;
}

static void hold(run *r, const flow_batch_step *step) {
    uint32_t count = step->source->b;
    for (size_t i = 0; i < r->block.count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it lists the active lanes */
        size_t lane = r->block.list[i];
        flow_value *record = r->held + lane * r->batch->held_words + r->held_words[lane];
        record[0].bits = (uint64_t)(step - r->batch->steps);
        for (size_t k = 0; k < count; k++)
            record[1 + k] = flow_batch_operand_read(operand_of(r, step->operands[k]), lane);
        r->held_words[lane] += 1 + count;
    }
    for (size_t i = 0; i < FLOW_BLOCK_WORDS; i++) r->holding.words[i] |= r->block.active.words[i];
}

/* In the order that stepping would have made the calls. */
static void commit(run *r) {
    flow_context *context = r->block.context;
    uint8_t lanes[FLOW_BLOCK];
    for (uint32_t i = 0, count = list_lanes(&r->holding, lanes); i < count; i++) {
        flow_value *record = r->held + (size_t)lanes[i] * r->batch->held_words;
        for (flow_value *end = record + r->held_words[lanes[i]]; record < end;) {
            const flow_instruction *at = r->batch->steps[record->bits].source;
            context->node = at->node;
            context->services->run[at->flags](context, r->block.first + lanes[i], at->d, record + 1,
                                              at->b);
            record += 1 + at->b;
        }
        r->held_words[lanes[i]] = 0;
    }
    r->holding = (flow_lanes){{0}};
}

/* ---- Loops ---------------------------------------------------------------------------------- */

static bool run_steps(run *r, const flow_batch_step *step, const flow_batch_step *end);

/* Pairs lie in scratch, so the block can be rounded up to whole chunks. */
/* NOLINTNEXTLINE(misc-no-recursion): no loop lies within another */
static bool visit_pairs(void *user) {
    run *r = user;
    flow_pairs *pairs = r->block.pairs;
    const flow_instruction *first = r->loop->source + 1;
    flow_lanes all = first_lanes(pairs->count);
    r->block.size = (pairs->count + FLOW_CHUNK - 1) / FLOW_CHUNK * FLOW_CHUNK;
    activate(r, &all, pairs->count);
    pairs->kept =
        first->code == FLOW_OP_EACH && first->flags & FLOW_FILTERS ? (flow_lanes){{0}} : all;
    return run_steps(r, r->loop + 1, r->loop + 1 + r->loop->d);
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static FLOW_NOINLINE bool run_loop(const run *outer, const flow_batch_step *select) {
    flow_context *context = outer->block.context;
    flow_bulk call;
    describe_call(outer, select, select + 1 + select->d, &call);
    call.affects = FLOW_NONE;
    for (const flow_batch_step *step = select + select->d; step > select; step--)
        if (step->code == FLOW_OP_SERVICE && step->source->flags == FLOW_SERVICE_AFFECT &&
            outer->block.places[step->operands[0]] == context->scratch)
            call.affects = step->source->d;
    call.impersonal = true;
    for (const flow_batch_step *step = select + select->d; step > select; step--)
        call.impersonal &= step->code != FLOW_OP_SERVICE && step->code != FLOW_IMPORT_I &&
                           step->code != FLOW_IMPORT_W;
    run r;
    r.batch = outer->batch;
    r.loop = select;
    r.block.context = context;
    r.block.places = outer->block.places;
    r.block.first = outer->block.first;
    r.block.pairs = context->scratch;
    return context->services->bulk->loop(&call, r.block.pairs, visit_pairs, &r);
}

/* A loop has one KEEP, so what it writes for the lanes that are not active is never read. */
static void keep(const run *r, const flow_batch_step *step) {
    flow_pairs *pairs = r->block.context->scratch;
    const uint32_t places[] = {step->a, step->b, step->c};
    pairs->kept = r->block.active;
    for (size_t i = 0; i < step->source->d && i < FLOW_COUNT_OF(places); i++) {
        const double *values = r->block.places[places[i]];
        for (size_t lane = 0; lane < pairs->count; lane++)
            pairs->values[i][lane] = values[step->strides[i] ? lane : 0];
    }
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static bool run_service(run *r, const flow_batch_step **step) {
    uint32_t service = (*step)->source->flags;
    make_list(r);
    if (service == FLOW_SERVICE_SELECT) {
        const flow_batch_step *select = *step;
        *step += 1 + select->d;
        return run_loop(r, select);
    }
    if (flow_service_orders[service] != FLOW_DEFERRED) return serve(r, *step);
    hold(r, *step);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
static bool run_steps(run *r, const flow_batch_step *step, const flow_batch_step *end) {
    branch *top = r->branches;
    for (; step < end; step++) {
        if (step->dense_from <= r->dense_from) {
            step->dense(step, &r->block);
        } else if (step->sparse) {
            make_list(r);
            step->sparse(step, &r->block);
        } else if (step->code == FLOW_OP_IF) {
            split(r, step, top++);
            if (!r->block.count) step += step->d;
        } else if (step->code == FLOW_OP_ELSE) {
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): an IF came first */
            activate(r, &top[-1].others, top[-1].other_count);
            if (!r->block.count) step += step->d;
        } else if (step->code == FLOW_OP_RETURN) {
            top--;
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): likewise */
            activate(r, &top->before, top->count);
        } else if (step->code == FLOW_OP_KEEP) {
            keep(r, step);
        } else if (step->code == FLOW_OP_NEXT) {
            const flow_pairs *pairs = r->block.context->scratch;
            activate(r, &pairs->kept, count_lanes(&pairs->kept));
            if (!r->block.count) break;
        } else if (!run_service(r, &step)) {
            return false;
        }
    }
    return true;
}

static void start_range(run *r, flow_value dt) {
    const flow_batch *batch = r->batch;
    for (uint32_t i = 0; i < batch->place_count; i++) {
        const flow_place *place = &batch->places[i];
        if (place->home >= FLOW_IN_COLUMN) continue;
        r->block.places[i] = (char *)r->block.context->scratch + place->index;
        if (place->home != FLOW_IN_UNIFORM) continue;
        flow_batch_operand all = operand_of(r, i);
        flow_value value = i == batch->dt ? dt : place->value;
        for (size_t lane = 0; lane < FLOW_CHUNK; lane++) flow_batch_operand_write(all, lane, value);
    }
    activate_all(r, 0, FLOW_CHUNK);
    run_steps(r, batch->steps, batch->steps + batch->uniform_steps);
}

static void start_block(run *r, uint32_t first, uint32_t size) {
    const flow_context *context = r->block.context;
    for (uint32_t i = 0; i < r->batch->moving_count; i++) {
        const flow_place *place = &r->batch->places[r->batch->moving[i]];
        char *column = place->home == FLOW_IN_COLUMN ? context->cells[place->index].base
                                                     : (void *)context->entities;
        r->block.places[r->batch->moving[i]] =
            column + (size_t)first * flow_machine_size(place->kind);
    }
    activate_all(r, first, size);
}

bool flow_batch_run(flow_context *context, uint32_t first, uint32_t end, const flow_value *args,
                    const void *data) {
    const flow_batch *batch = data;
    if (end - first < SHORTEST_RANGE)
        return batch->row_by_row(context, first, end, args, batch->row_by_row_data);
    run r;
    r.batch = batch;
    r.block.context = context;
    r.block.pairs = NULL;
    r.block.places = (void *)((char *)context->scratch + batch->places_offset);
    r.held = (void *)((char *)context->scratch + batch->held_offset);
    r.holding = (flow_lanes){{0}};
    if (batch->held_words) memset(r.held_words, 0, sizeof r.held_words);
    start_range(&r, args[0]);
    for (uint32_t size; first < end; first += size) {
        size = end - first < FLOW_BLOCK ? end - first : FLOW_BLOCK;
        if (size > FLOW_CHUNK) size -= size % FLOW_CHUNK;
        start_block(&r, first, size);
        bool ran =
            run_steps(&r, batch->steps + batch->uniform_steps, batch->steps + batch->step_count);
        if (batch->held_words) commit(&r);
        if (!ran) return false;
    }
    return true;
}
