/* Translating a tick into a batch. A first pass follows each value from its definition to its last
 * use, to find those that can live in a column; a second gives the rest places and writes steps. */
#include "vm/batch/batch.h"
#include "vm/batch/eligibility.h"
#include "vm/batch/executor.h"

#include <string.h>

enum {
    MAX_SCRATCH = 1 << 19,    /* bytes of places; with more, blocks would leave the cache */
    MAX_HELD_WORDS = 256,     /* for each row */
    NEVER_DENSE = UINT16_MAX, /* a `dense_from` */
    WELL_FILLED = FLOW_BLOCK / 4
};

/* Instructions are numbered from 1 here, so that 0 is before them all. */
typedef struct value {
    uint32_t defined, last_use;
    uint32_t until; /* the first instruction after the branch or loop that defines it, or 0 */
    /* The column that holds it from instruction `since` to its last use, or FLOW_NONE. */
    uint32_t cell, since;
    uint32_t place; /* FLOW_NONE until it has one */
    uint8_t kind;
    bool uniform;
    bool redirectable; /* a kernel computes it for every lane, and could do so into a column */
    uint32_t import;   /* the value that stands for it in the last loop to use it, or 0 */
    uint32_t origin;   /* for such a one, the value that it stands for */
    uint32_t found;    /* 1 + where in scratch the scene puts it, or 0 */
    uint32_t query;    /* the search that found it, if it is an entity */
} value;

typedef struct column {
    uint32_t stored, touched; /* the last instructions to change it, and to depend on it */
    uint32_t place;           /* 1 + its place, or 0 */
} column;

/* The values that an instruction reads and defines, as they follow each other in `uses`. */
typedef struct usage {
    uint32_t reads, defines;
} usage;

typedef struct planner {
    const flow_batch_target *target;
    const flow_blob_body *body;
    const flow_instruction *code;
    flow_arena work;
    flow_batch batch;

    /* Value r is what register r starts with: dt, a constant, or in a hostile blob, zero. */
    value *values;
    uint32_t value_count;
    uint32_t *current; /* [register]: its value */
    uint32_t *uses;
    column *columns;
    uint32_t entities; /* as column.place */
    uint32_t stray;    /* an instruction that reads a value after its `until`, or 0 */

    uint32_t *imports, *next_import; /* values, loop by loop, and then a 0 */
    struct {
        uint32_t start;                     /* its SELECT, or 0 outside loops */
        const uint32_t *question, *imports; /* in `uses`, and in `imports` */
        flow_batch_step *opener;
    } loop;

    flow_place *places;
    uint32_t *next_free, free[FLOW_KIND_W + 1]; /* lists of scratch places, as 1 + the place */
    size_t scratch;
    flow_batch_step *steps, *next_uniform, *next_step;
    uint32_t *next_operand;

    uint32_t depth;
    struct {
        uint32_t end; /* the first instruction after the branch */
        flow_batch_step *opener;
    } branches[FLOW_MAX_NESTING];
} planner;

static usage usage_of(const flow_instruction *at) {
    if (at->code < FLOW_OPERATION_COUNT) {
        const uint8_t *operands = flow_operations[at->code].operands;
        return (usage){1U + (operands[1] != FLOW_KIND_O) + (operands[2] != FLOW_KIND_O), 1};
    }
    if (flow_code_loads(at->code)) return (usage){0, 1};
    if (flow_code_stores(at->code)) return (usage){1, 0};
    switch (at->code) {
    case FLOW_OP_SERVICE: return (usage){at->b, at->c};
    case FLOW_OP_IF: return (usage){1, 0};
    case FLOW_OP_KEEP: return (usage){at->d, 0};
    case FLOW_OP_ELSE:
    case FLOW_OP_NEXT: return (usage){0, 0};
    case FLOW_OP_EACH:
    case FLOW_OP_SELF:
    case FLOW_OP_CLOCK:
    case FLOW_OP_RANDOM: return (usage){0, 1};
    default: return (usage){1, 1};
    }
}

/* Past MAX_SCRATCH the offset is of no use, but the batch is then given up. */
static uint32_t take_scratch(planner *p, size_t size) {
    size_t offset = p->scratch;
    if (offset <= MAX_SCRATCH) p->scratch += (size + 63) & ~(size_t)63;
    return (uint32_t)offset;
}

static bool ends_loop(const flow_instruction *at) {
    return flow_is_call(at, FLOW_SERVICE_DROP) || flow_is_call(at, FLOW_SERVICE_FOLD);
}

/* ---- Following values ----------------------------------------------------------------------- */

static void note_use(planner *p, value *used, uint32_t now) {
    used->last_use = now;
    if (used->cell == FLOW_NONE) return;
    if (p->columns[used->cell].stored > used->since)
        used->cell = FLOW_NONE;
    else
        p->columns[used->cell].touched = now;
}

/* A result can be written straight to the column if nothing in between depends on what it held. */
static void note_store(planner *p, value *stored, uint32_t cell, uint32_t now, bool in_branch) {
    column *target = &p->columns[cell];
    if (stored->redirectable && !in_branch && target->touched <= stored->defined) {
        stored->redirectable = false;
        stored->cell = cell;
        stored->since = now;
    }
    target->stored = target->touched = now;
}

/* The value that a loop reads for this one. */
static uint32_t imported(planner *p, uint32_t index) {
    value *outer = &p->values[index];
    if (outer->uniform || outer->defined >= p->loop.start) return index;
    if (p->values[outer->import].defined != p->loop.start) {
        *p->next_import++ = outer->import = p->value_count++;
        p->values[outer->import] = (value){.defined = p->loop.start,
                                           .cell = FLOW_NONE,
                                           .place = FLOW_NONE,
                                           .kind = outer->kind,
                                           .origin = index};
    }
    return outer->import;
}

/* The scene reads the question, and the imports their origins, until the last block of pairs. */
static void note_loop_end(planner *p, uint32_t now) {
    for (uint32_t i = 0; i < p->code[p->loop.start - 1].b; i++)
        note_use(p, &p->values[p->loop.question[i]], now);
    for (const uint32_t *i = p->loop.imports; i < p->next_import; i++)
        note_use(p, &p->values[p->values[*i].origin], now);
    p->loop.start = 0;
}

/* A member's position comes with it, from the grid. */
static void note_found(planner *p, const flow_instruction *at, value *made) {
    const flow_blob *blob = p->target->blob;
    if (at->code == FLOW_OP_EACH) {
        made->found = 1 + offsetof(flow_pairs, members);
        made->query = p->code[p->loop.start - 1].d;
    } else if (flow_is_call(at, FLOW_SERVICE_QUERY) && made->kind == FLOW_KIND_W &&
               flow_blob_queries(blob)[at->d].fold == FLOW_FOLD_NEAREST) {
        made->found = 1 + take_scratch(p, sizeof(flow_found));
        made->query = at->d;
    } else if (at->code == FLOW_OP_FETCH_N) {
        const value *entity = &p->values[imported(p, p->current[at->a])];
        if (!entity->found) return;
        const flow_blob_query *query = &flow_blob_queries(blob)[entity->query];
        if (query->shape == FLOW_EVERYWHERE) return;
        size_t axis = at->b - flow_blob_remotes(blob)[query->position].cell;
        if (axis < 3)
            made->found = entity->found + (uint32_t)(offsetof(flow_found, positions) +
                                                     axis * FLOW_BLOCK * sizeof(double));
    }
}

static void note_definition(planner *p, const flow_instruction *at, uint32_t reg, uint32_t now,
                            bool uniform, bool in_branch) {
    value *made = &p->values[p->value_count];
    *made = (value){.defined = now, .last_use = now, .cell = FLOW_NONE, .place = FLOW_NONE};
    made->kind = p->values[reg].kind;
    note_found(p, at, made);
    p->current[reg] = p->value_count++;
    made->uniform = uniform && (at->code < FLOW_OPERATION_COUNT || at->code == FLOW_OP_CLOCK);
    if (flow_code_loads(at->code)) p->columns[at->a].touched = now;
    if (made->kind == FLOW_KIND_B) return;
    if (flow_code_loads(at->code)) {
        made->cell = at->a;
        made->since = now;
    } else {
        made->redirectable = !in_branch && !p->loop.start && !made->found && !made->uniform &&
                             at->code != FLOW_OP_SELF && at->code != FLOW_OP_SERVICE;
    }
}

/* The ends of the open branches and loops, from 1 on. */
typedef struct scopes {
    uint32_t depth, ends[1 + FLOW_MAX_NESTING];
} scopes;

static void follow_scopes(scopes *open, const flow_instruction *at, uint32_t now) {
    while (open->depth && open->ends[open->depth] <= now + (at->code == FLOW_OP_ELSE))
        open->depth--;
    if (at->code == FLOW_OP_IF || at->code == FLOW_OP_ELSE || at->code == FLOW_OP_EACH)
        open->ends[++open->depth] = now + at->d;
}

/* Returns how many steps are uniform. */
static uint32_t follow_values(planner *p) {
    uint32_t *use = p->uses, uniform_steps = 0, branch_end = 0;
    scopes open = {0};
    for (uint32_t now = 1; now < p->body->code.count; now++) {
        const flow_instruction *at = &p->code[now - 1];
        bool service = at->code == FLOW_OP_SERVICE, uniform = true, in_branch = now < branch_end;
        const uint32_t abc[] = {at->a, at->b, at->c};
        const uint32_t *registers = service ? flow_blob_operands(p->target->blob) + at->a : abc;
        usage count = usage_of(at);
        for (uint32_t i = 0; i < count.reads; i++) {
            uint32_t until = p->values[p->current[registers[i]]].until;
            if (until && until <= now) p->stray = now;
            *use = imported(p, p->current[registers[i]]);
            value *used = &p->values[*use++];
            note_use(p, used, now);
            uniform &= used->uniform;
        }
        if (flow_code_stores(at->code)) note_store(p, &p->values[use[-1]], at->d, now, in_branch);
        if ((at->code == FLOW_OP_IF || at->code == FLOW_OP_ELSE) && now + at->d > branch_end)
            branch_end = now + at->d;
        if (flow_is_call(at, FLOW_SERVICE_SELECT)) {
            p->loop.start = now;
            p->loop.imports = p->next_import;
            p->loop.question = use - count.reads;
        }
        if (ends_loop(at)) note_loop_end(p, now);
        follow_scopes(&open, at, now);
        for (uint32_t i = 0; i < count.defines; i++) {
            uint32_t reg = service                    ? registers[at->b + i]
                           : at->code == FLOW_OP_EACH ? at->b
                                                      : at->d;
            *use++ = p->value_count;
            note_definition(p, at, reg, now, uniform, in_branch);
            p->values[use[-1]].until = open.ends[open.depth];
            uniform_steps += p->values[use[-1]].uniform;
        }
    }
    return uniform_steps;
}

/* ---- Places --------------------------------------------------------------------------------- */

static uint32_t add_place(planner *p, flow_home home, flow_machine_type kind, uint32_t index) {
    if (home <= FLOW_IN_UNIFORM) {
        index = take_scratch(p, sizeof(flow_value) *
                                    (home == FLOW_IN_UNIFORM ? FLOW_CHUNK : FLOW_BLOCK));
    } else if (home != FLOW_IN_FOUND) {
        p->batch.moving_count++;
    }
    p->places[p->batch.place_count] = (flow_place){(uint8_t)home, (uint8_t)kind, index, {0}};
    return p->batch.place_count++;
}

static uint32_t column_place(planner *p, uint32_t cell, flow_machine_type kind) {
    uint32_t *place = &p->columns[cell].place;
    if (!*place) *place = 1 + add_place(p, FLOW_IN_COLUMN, kind, cell);
    return *place - 1;
}

/* Places are reused within a kind, so a result may share its lanes with an operand. */
static uint32_t take_place(planner *p, const value *made) {
    if (made->cell != FLOW_NONE) return column_place(p, made->cell, made->kind);
    if (made->found) return add_place(p, FLOW_IN_FOUND, made->kind, made->found - 1);
    if (made->uniform) return add_place(p, FLOW_IN_UNIFORM, made->kind, 0);
    if (!p->free[made->kind]) return add_place(p, FLOW_IN_SCRATCH, made->kind, 0);
    uint32_t place = p->free[made->kind] - 1;
    p->free[made->kind] = p->next_free[place];
    return place;
}

static void give_back(planner *p, value *used, uint32_t now) {
    if (used->last_use != now || p->places[used->place].home != FLOW_IN_SCRATCH) return;
    used->last_use = 0;
    p->next_free[used->place] = p->free[used->kind];
    p->free[used->kind] = used->place + 1;
}

static uint32_t place_of(planner *p, uint32_t index) {
    const flow_blob_body *body = p->body;
    value *used = &p->values[index];
    if (used->place != FLOW_NONE) return used->place;
    used->place = take_place(p, used);
    if (index < body->arguments + body->constants)
        p->places[used->place].value =
            flow_blob_registers(p->target->blob)[body->registers.first + index];
    return used->place;
}

/* ---- Steps ---------------------------------------------------------------------------------- */

static void choose_kernels(const planner *p, flow_batch_step *step) {
    uint32_t code = step->code;
    bool blends = flow_code_stores(code) && code != FLOW_OP_STORE_B && p->depth;
    bool has_effect = code == FLOW_OP_RANDOM || flow_code_stores(code);
    step->sparse = flow_sparse_kernels[code];
    step->dense = p->batch.kernels->dense[blends ? FLOW_BLEND_I + code - FLOW_OP_STORE_I : code];
    step->dense_from = !step->dense            ? NEVER_DENSE
                       : has_effect && !blends ? FLOW_ALL_LANES
                                               : WELL_FILLED;
}

static void aim(planner *p, flow_batch_step *opener) {
    opener->d = (uint32_t)(p->next_step - opener - 1);
}

/* A step that is a RETURN ends a branch. An ELSE keeps its IF's open. */
static void close_branches(planner *p, uint32_t now) {
    for (; p->depth && p->branches[p->depth - 1].end == now; p->depth--) {
        aim(p, p->branches[p->depth - 1].opener);
        *p->next_step++ = (flow_batch_step){.code = FLOW_OP_RETURN, .dense_from = NEVER_DENSE};
    }
}

static void open_branch(planner *p, const flow_instruction *at, uint32_t now) {
    if (at->code == FLOW_OP_ELSE) aim(p, p->branches[--p->depth].opener);
    p->branches[p->depth].end = now + at->d;
    p->branches[p->depth++].opener = p->next_step;
}

/* Follows the SELECT's own step. */
static void open_loop(planner *p, const uint32_t *question, uint32_t now) {
    p->loop.question = question;
    p->loop.opener = p->next_step - 1;
    int words = 0;
    for (p->loop.imports = p->next_import; p->values[*p->next_import].defined == now;) {
        uint32_t i = *p->next_import++;
        const value *inner = &p->values[i];
        uint8_t code = inner->kind == FLOW_KIND_I ? FLOW_IMPORT_I : FLOW_IMPORT_W;
        *p->next_step++ = (flow_batch_step){.dense = p->batch.kernels->dense[code],
                                            .code = code,
                                            .d = place_of(p, i),
                                            .a = place_of(p, inner->origin)};
        words = code == FLOW_IMPORT_W ? words + 1 : 0;
        if (words < 3) continue;
        for (; words; words--)
            p->next_step[-words].dense =
                p->batch.kernels->dense[words == 3 ? FLOW_IMPORT_THREE : FLOW_IMPORTED];
    }
}

static void close_loop(planner *p, uint32_t now) {
    aim(p, p->loop.opener);
    for (uint32_t i = 0; i < p->loop.opener->source->b; i++)
        give_back(p, &p->values[p->loop.question[i]], now);
    for (const uint32_t *i = p->loop.imports; i < p->next_import; i++)
        give_back(p, &p->values[p->values[*i].origin], now);
}

/* Fills in a step's places, and returns whether there is anything for it to do. */
static bool place_step(planner *p, flow_batch_step *step, const uint32_t *use, uint32_t now) {
    const flow_instruction *at = step->source;
    usage count = usage_of(at);
    uint32_t abcd[4] = {0}, *places = abcd;
    if (at->code == FLOW_OP_SERVICE) {
        step->operands = places = p->next_operand;
        p->next_operand += count.reads + count.defines;
    }
    for (uint32_t i = 0; i < count.reads; i++) places[i] = place_of(p, use[i]);
    for (uint32_t i = 0; i < count.reads; i++) give_back(p, &p->values[use[i]], now);
    if (at->code == FLOW_OP_SELF) {
        if (!p->entities) p->entities = 1 + add_place(p, FLOW_IN_ENTITIES, FLOW_KIND_W, 0);
        p->values[*use].place = p->entities - 1;
        return false;
    }
    for (uint32_t i = count.reads; i < count.reads + count.defines; i++)
        places[i] = place_of(p, use[i]);
    for (uint32_t i = count.reads; i < count.reads + count.defines; i++) {
        if (at->code == FLOW_OP_SERVICE && p->values[use[i]].found)
            step->nearest = p->values[use[i]].found;
        else if (at->code == FLOW_OP_SERVICE && p->values[use[i]].last_use == now)
            places[i] = FLOW_NONE;
        give_back(p, &p->values[use[i]], now);
    }
    if (at->code == FLOW_OP_SERVICE || at->code == FLOW_OP_NEXT) return true;
    if (count.defines && p->values[use[count.reads]].found) return false;

    step->d = flow_code_stores(at->code) ? column_place(p, at->d, p->values[*use].kind)
                                         : abcd[count.reads];
    step->a = flow_code_loads(at->code) ? column_place(p, at->a, p->values[*use].kind) : abcd[0];
    step->b = abcd[1];
    step->c = abcd[2];
    const uint32_t operands[] = {step->a, step->b, step->c};
    for (size_t i = 0; i < FLOW_COUNT_OF(operands); i++)
        step->strides[i] = p->places[operands[i]].home == FLOW_IN_UNIFORM ? 0 : FLOW_CHUNK;
    return step->d != step->a || !(flow_code_loads(at->code) || flow_code_stores(at->code));
}

static void write_steps(planner *p) {
    const uint32_t *use = p->uses;
    p->next_import = p->imports;
    p->batch.dt = place_of(p, 0);
    for (uint32_t now = 1; now < p->body->code.count; now++) {
        const flow_instruction *at = &p->code[now - 1];
        usage count = usage_of(at);
        flow_batch_step step = {.code = at->code, .source = at};
        close_branches(p, now);
        if (at->code == FLOW_OP_IF || at->code == FLOW_OP_ELSE) open_branch(p, at, now);
        if (ends_loop(at)) close_loop(p, now);
        if (place_step(p, &step, use, now)) {
            bool uniform = count.defines && p->values[use[count.reads]].uniform;
            choose_kernels(p, &step);
            *(uniform ? p->next_uniform++ : p->next_step++) = step;
        }
        if (flow_is_call(at, FLOW_SERVICE_SELECT)) open_loop(p, use, now);
        use += count.reads + count.defines;
    }
    close_branches(p, p->body->code.count);
}

/* ---- The whole ------------------------------------------------------------------------------ */

static bool make_room(planner *p, const flow_census *found) {
    const flow_blob *blob = p->target->blob;
    size_t registers = p->body->registers.count, instructions = p->body->code.count;
    size_t values = registers + found->results + found->loop_reads, places = values + instructions;
    p->values = flow_arena_take(&p->work, values, sizeof *p->values);
    p->current = flow_arena_take(&p->work, registers, sizeof *p->current);
    p->uses =
        flow_arena_take(&p->work, 4 * instructions + found->service_operands, sizeof *p->uses);
    p->columns = flow_arena_take(&p->work, blob->cell_count, sizeof *p->columns);
    p->places = flow_arena_take(&p->work, places, sizeof *p->places);
    p->next_free = flow_arena_take(&p->work, places, sizeof *p->next_free);
    p->imports = p->next_import =
        flow_arena_take(&p->work, found->loop_reads + 1, sizeof(uint32_t));
    p->steps = flow_arena_take(p->target->arena, instructions + found->branches + found->loop_reads,
                               sizeof *p->steps);
    if (found->loops) take_scratch(p, sizeof(flow_pairs));
    p->next_operand = flow_arena_take(p->target->arena, found->service_operands, sizeof(uint32_t));
    if (!p->values || !p->current || !p->uses || !p->columns || !p->places || !p->next_free ||
        !p->imports || !p->steps || !p->next_operand)
        return false;
    const uint8_t *kinds = flow_blob_kinds(blob) + p->body->registers.first;
    for (uint32_t i = 0; i < registers; i++) {
        p->values[i] =
            (value){.cell = FLOW_NONE, .place = FLOW_NONE, .kind = kinds[i], .uniform = true};
        p->current[i] = p->value_count++;
    }
    return true;
}

/* Moves what the run needs into the target's arena. */
static bool finish(planner *p, flow_tick_plan *plan) {
    const flow_batch_target *target = p->target;
    flow_batch *batch = flow_arena_take(target->arena, 1, sizeof *batch);
    flow_place *places = flow_arena_take(target->arena, p->batch.place_count, sizeof *places);
    uint32_t *moving = flow_arena_take(target->arena, p->batch.moving_count, sizeof *moving);
    if (!batch || !places || !moving) return false;
    *batch = p->batch;
    batch->places = memcpy(places, p->places, batch->place_count * sizeof *places);
    batch->moving = moving;
    for (uint32_t i = 0; i < batch->place_count; i++)
        if (places[i].home >= FLOW_IN_COLUMN) *moving++ = i;
    batch->steps = p->steps;
    batch->step_count = (uint32_t)(p->next_step - p->steps);
    batch->places_offset = (uint32_t)p->scratch;
    batch->held_offset = batch->places_offset + batch->place_count * (uint32_t)sizeof(flow_value);
    size_t size = batch->held_offset + sizeof(flow_value) * FLOW_BLOCK * batch->held_words;
    if (*target->scratch_size < size) *target->scratch_size = size;
    plan->batched = true;
    plan->run = flow_batch_run;
    plan->data = batch;
    return true;
}

static const flow_kernels *kernels_of(const flow_batch_target *target) {
#ifdef FLOW_AVX2
    if (target->avx2) return &flow_avx2_kernels;
#endif
    (void)target;
    return &flow_portable_kernels;
}

bool flow_batch_tick(const flow_batch_target *target, const flow_blob_body *body,
                     flow_tick_plan *plan) {
    planner p = {.target = target, .body = body, .work = {.allocator = target->arena->allocator}};
    p.code = flow_blob_instructions(target->blob) + body->code.first;
    p.batch = (flow_batch){.kernels = kernels_of(target),
                           .row_by_row = target->row_by_row,
                           .row_by_row_data = target->row_by_row_data};
    p.batch.held_words = plan->deferred_calls + plan->deferred_words;
    flow_census found;
    plan->obstacle = flow_take_census(target->blob, body, &found, &plan->culprit);
    if (!plan->obstacle && p.batch.held_words > MAX_HELD_WORDS) plan->obstacle = FLOW_TOO_WIDE;
    if (plan->obstacle) return true;

    bool made = make_room(&p, &found);
    if (made) p.batch.uniform_steps = follow_values(&p);
    if (p.stray) {
        /* No compiled graph does this. The lanes that took another way would hold anything. */
        plan->obstacle = FLOW_READS_OUT_OF_SCOPE;
        plan->culprit = body->code.first + p.stray - 1;
    } else if (made) {
        p.next_uniform = p.steps;
        p.next_step = p.steps + p.batch.uniform_steps;
        write_steps(&p);
        if (p.scratch > MAX_SCRATCH)
            plan->obstacle = FLOW_TOO_WIDE;
        else
            made = finish(&p, plan);
    }
    flow_arena_free(&p.work);
    return made;
}
