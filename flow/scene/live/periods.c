#include "scene/live/periods.h"

#include "base/hash.h"
#include "blob/operands.h"
#include "scene/timers/timers.h"

/* NULL unless the register holds a constant. */
static const flow_value *constant_in(const flow_blob *blob, const flow_blob_body *body,
                                     uint32_t number) {
    return number - body->arguments < body->constants
               ? &flow_blob_registers(blob)[body->registers.first + number]
               : NULL;
}

static bool repeats(const flow_blob *blob, const flow_blob_body *body, const flow_instruction *at) {
    if (!flow_is_call(at, FLOW_SERVICE_START)) return flow_is_call(at, FLOW_SERVICE_EVERY);
    const flow_value *flag = constant_in(blob, body, flow_blob_operands(blob)[at->a + 1]);
    return !flag || flow_read_B(*flag);
}

static bool has_periods(const flow_blob *blob, const flow_blob_body *body) {
    for (uint32_t i = 0; i < body->code.count; i++)
        if (repeats(blob, body, flow_blob_instructions(blob) + body->code.first + i)) return true;
    return false;
}

/* ---- Formulas -------------------------------------------------------------------------------- */

/* Whatever an edit elsewhere may renumber is hashed by name. */
typedef struct hashing {
    const flow_blob *blob;
    flow_formula *cells; /* the remote ones come last */
    flow_formula *registers;
    flow_formula lists[FLOW_MAX_LOOPS]; /* a ring of those that are open */
    uint32_t depth;
} hashing;

static flow_formula plain(uint64_t hash) { return (flow_formula){{hash, hash}}; }

static flow_formula with(flow_formula a, flow_formula b) {
    return (flow_formula){
        {flow_mix(a.hashes[0] + 1) + b.hashes[0], flow_mix(a.hashes[1] + 1) + b.hashes[1]}};
}

static flow_formula named(const flow_blob *blob, flow_string name, flow_string was) {
    return (flow_formula){{flow_name_hash(flow_blob_text(blob, name)),
                           flow_name_hash(flow_blob_text(blob, was ? was : name))}};
}

static void hash_cells(const flow_blob *blob, flow_formula *cells) {
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        for (uint32_t word = 0; word < flow_type_words((flow_type)field->type); word++)
            cells[field->cell + word] = with(plain(word), named(blob, field->name, field->was));
    }
    for (uint32_t i = 0; i < blob->remotes.count; i++) {
        const flow_blob_remote *remote = &flow_blob_remotes(blob)[i];
        for (uint32_t word = 0; word < flow_type_words((flow_type)remote->type); word++)
            cells[blob->cell_count + remote->cell + word] =
                with(plain(word), named(blob, remote->name, 0));
    }
}

static flow_formula of_remote(const flow_blob *blob, uint32_t remote) {
    return remote == FLOW_NONE ? plain(0) : named(blob, flow_blob_remotes(blob)[remote].name, 0);
}

static flow_formula of_query(const flow_blob *blob, const flow_blob_query *query) {
    flow_formula hash = plain(query->flags << 16 | query->shape << 8 | query->fold);
    hash = with(with(hash, named(blob, query->population, 0)), of_remote(blob, query->position));
    for (uint32_t i = 0; i < query->test_count; i++)
        hash = with(with(hash, plain(query->tests[i].comparison)),
                    of_remote(blob, query->tests[i].property));
    return with(hash, of_remote(blob, query->value));
}

/* What a service's index stands for, where that bears on its results. */
static flow_formula of_subject(const flow_blob *blob, const flow_instruction *at) {
    switch (at->flags) {
    case FLOW_SERVICE_CALL: return named(blob, flow_blob_functions(blob)[at->d].name, 0);
    case FLOW_SERVICE_SPAWN: return named(blob, flow_blob_spawns(blob)[at->d].prefab, 0);
    case FLOW_SERVICE_NODE:
        return named(blob, flow_blob_node_types(blob)[flow_blob_customs(blob)[at->d].type].name, 0);
    case FLOW_SERVICE_QUERY:
    case FLOW_SERVICE_SELECT:
    case FLOW_SERVICE_FOLD: return of_query(blob, &flow_blob_queries(blob)[at->d]);
    default: return plain(0);
    }
}

static flow_formula *top_list(hashing *h) { return &h->lists[h->depth % FLOW_MAX_LOOPS]; }

static void hash_service(hashing *h, const flow_instruction *at) {
    const uint32_t *operands = flow_blob_operands(h->blob) + at->a;
    flow_formula hash = with(plain(at->flags), of_subject(h->blob, at));
    for (uint32_t i = 0; i < at->b; i++) hash = with(hash, h->registers[operands[i]]);
    if (at->flags == FLOW_SERVICE_FOLD) hash = with(hash, *top_list(h));
    h->depth += at->flags == FLOW_SERVICE_SELECT;
    h->depth -= at->flags == FLOW_SERVICE_FOLD || at->flags == FLOW_SERVICE_DROP;
    if (at->flags == FLOW_SERVICE_SELECT) *top_list(h) = hash;
    for (uint32_t i = 0; i < at->c; i++) h->registers[operands[at->b + i]] = with(hash, plain(i));
}

static void hash_instruction(hashing *h, const flow_instruction *at) {
    if (at->code == FLOW_OP_SERVICE) {
        hash_service(h, at);
        return;
    }
    const uint32_t read[] = {at->a, at->b, at->c};
    flow_formula hash = plain(at->code);
    if (flow_code_loads(at->code)) hash = with(hash, h->cells[at->a]);
    if (flow_code_fetches(at->code)) hash = with(hash, h->cells[h->blob->cell_count + at->b]);
    for (uint32_t i = 0; i < flow_registers_read(at); i++) hash = with(hash, h->registers[read[i]]);
    if (at->code == FLOW_OP_REPEAT || at->code == FLOW_OP_EACH)
        h->registers[at->b] = at->code == FLOW_OP_EACH ? with(hash, *top_list(h)) : hash;
    else if (at->code <= FLOW_OP_ALIVE && !flow_code_stores(at->code))
        h->registers[at->d] = hash;
    else if (h->depth && !flow_code_stores(at->code)) /* it may decide what a list keeps */
        *top_list(h) = with(*top_list(h), hash);
}

/* ---- Periods --------------------------------------------------------------------------------- */

static flow_period read_period(const hashing *h, const flow_blob_body *body,
                               const flow_instruction *at) {
    const uint32_t *operands = flow_blob_operands(h->blob) + at->a;
    flow_period period = {.resume = FLOW_NONE, .units = FLOW_WIRED_PERIOD};
    if (at->flags == FLOW_SERVICE_EVERY) {
        period.node = h->registers[operands[2]].hashes[0];
        period.was = h->registers[operands[3]].hashes[0];
        operands++;
    } else {
        const flow_blob_resume *resume = &flow_blob_resumes(h->blob)[at->d];
        flow_formula name = named(h->blob, resume->name, resume->was);
        period.resume = at->d;
        period.node = name.hashes[0];
        period.was = name.hashes[1];
    }
    const flow_value *units = constant_in(h->blob, body, operands[0]);
    if (units)
        period.units = units->bits < FLOW_SHORTEST_PERIOD ? FLOW_SHORTEST_PERIOD
                       : units->bits < FLOW_FOREVER       ? units->bits
                                                          : FLOW_FOREVER;
    else
        period.formula = h->registers[operands[0]];
    return period;
}

static bool visit_body(hashing *h, const flow_blob_body *body,
                       bool (*visit)(void *user, const flow_period *period), void *user) {
    const flow_instruction *code = flow_blob_instructions(h->blob) + body->code.first;
    for (uint32_t i = 0; i < body->registers.count; i++) {
        const flow_value *constant = constant_in(h->blob, body, i);
        h->registers[i] = plain(constant ? constant->bits : flow_mix(i + 1));
    }
    for (const flow_instruction *at = code; at < code + body->code.count; at++) {
        if (repeats(h->blob, body, at)) {
            flow_period period = read_period(h, body, at);
            if (!visit(user, &period)) return false;
        }
        hash_instruction(h, at);
    }
    return true;
}

bool flow_each_period(const flow_allocator *allocator, const flow_blob *blob,
                      bool (*visit)(void *user, const flow_period *period), void *user) {
    size_t cell_count = (size_t)blob->cell_count + blob->remote_cell_count + 1;
    hashing h = {.blob = blob};
    bool whole = true;
    for (uint32_t i = 0; whole && i < blob->routines.count; i++) {
        const flow_blob_body *body = &flow_blob_routines(blob)[i].bodies[FLOW_PLAIN];
        if (!has_periods(blob, body)) continue;
        if (!h.cells) {
            h.cells = flow_allocate(allocator, cell_count, sizeof *h.cells);
            if (!h.cells) return false;
            hash_cells(blob, h.cells);
        }
        h.registers = flow_allocate(allocator, body->registers.count, sizeof *h.registers);
        whole = h.registers && visit_body(&h, body, visit, user);
        flow_release(allocator, h.registers, body->registers.count, sizeof *h.registers);
    }
    flow_release(allocator, h.cells, cell_count, sizeof *h.cells);
    return whole;
}
