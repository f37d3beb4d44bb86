#include "scene/live/periods.h"

#include "base/hash.h"
#include "blob/operands.h"
#include "scene/timers/timers.h"

#include <string.h>

/* NULL unless the register holds a constant. */
static const flow_value *constant_in(const flow_blob *blob, const flow_blob_body *body,
                                     uint32_t number) {
    return number - body->arguments < body->constants
               ? &flow_blob_registers(blob)[body->registers.first + number]
               : NULL;
}

static bool read_period(const flow_blob *blob, const flow_blob_body *body,
                        const flow_instruction *at, flow_period *period) {
    bool of_event = at->flags == FLOW_SERVICE_SCHEDULE;
    if (at->code != FLOW_OP_SERVICE || (!of_event && at->flags != FLOW_SERVICE_START)) return false;
    const uint32_t *operands = flow_blob_operands(blob) + at->a + of_event;
    const flow_value *units = constant_in(blob, body, operands[0]),
                     *repeats = constant_in(blob, body, operands[1]);
    if (repeats && !flow_read_B(*repeats)) return false;
    *period = (flow_period){of_event, at->d, FLOW_WIRED_PERIOD};
    if (units)
        period->units = units->bits < FLOW_SHORTEST_PERIOD ? FLOW_SHORTEST_PERIOD
                        : units->bits < FLOW_FOREVER       ? units->bits
                                                           : FLOW_FOREVER;
    return true;
}

bool flow_next_period(flow_periods *periods, flow_period *period) {
    const flow_blob *blob = periods->blob;
    for (; periods->routine < blob->routines.count; periods->routine++, periods->instruction = 0) {
        const flow_blob_body *body = &flow_blob_routines(blob)[periods->routine].bodies[FLOW_PLAIN];
        const flow_instruction *code = flow_blob_instructions(blob) + body->code.first;
        while (periods->instruction < body->code.count)
            if (read_period(blob, body, &code[periods->instruction++], period)) return true;
    }
    return false;
}

/* ---- Wired periods --------------------------------------------------------------------------- */

static uint64_t with_text(uint64_t hash, const flow_blob *blob, flow_string name) {
    const char *text = flow_blob_text(blob, name);
    return (flow_mix(hash) + flow_hash(text, strlen(text))) | 1;
}

/* Hashes the cells by name, since an edit elsewhere may renumber them. The remote ones come last.
 */
static void hash_cells(const flow_blob *blob, uint64_t *cells) {
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        for (uint32_t word = 0; word < flow_type_words((flow_type)field->type); word++)
            cells[field->cell + word] = with_text(word, blob, field->name);
    }
    for (uint32_t i = 0; i < blob->remotes.count; i++) {
        const flow_blob_remote *remote = &flow_blob_remotes(blob)[i];
        for (uint32_t word = 0; word < flow_type_words((flow_type)remote->type); word++)
            cells[blob->cell_count + remote->cell + word] = with_text(word, blob, remote->name);
    }
}

/* What a loop or a service gives is taken to depend on the whole graph. */
static void hash_results(const flow_blob *blob, const flow_instruction *at, const uint64_t *cells,
                         uint64_t *registers) {
    if (at->code == FLOW_OP_SERVICE) {
        for (uint32_t i = 0; i < at->c; i++)
            registers[flow_blob_operands(blob)[at->a + at->b + i]] = blob->envelope.checksum;
    } else if (at->code == FLOW_OP_REPEAT || at->code == FLOW_OP_EACH) {
        registers[at->b] = blob->envelope.checksum;
    } else if (at->code <= FLOW_OP_ALIVE && !flow_code_stores(at->code)) {
        const uint32_t read[] = {at->a, at->b, at->c};
        uint64_t hash = at->code;
        if (flow_code_loads(at->code)) hash += cells[at->a];
        if (flow_code_fetches(at->code)) hash += cells[blob->cell_count + at->b];
        for (uint32_t i = 0; i < flow_registers_read(at); i++)
            hash = flow_mix(hash) + registers[read[i]];
        registers[at->d] = flow_mix(hash);
    }
}

typedef struct comparison {
    const flow_allocator *allocator;
    const flow_blob *blob;
    flow_map *wires;
    void (*gone)(void *user, const flow_period *period);
    void *user;
    uint64_t *cells;
} comparison;

static bool compare_wire(const comparison *work, const flow_period *period, uint64_t wire) {
    const flow_blob *blob = work->blob;
    const flow_blob_resume *resume =
        period->of_event ? NULL : &flow_blob_resumes(blob)[period->index];
    uint64_t key =
        with_text(wire, blob, resume ? resume->name : flow_blob_events(blob)[period->index].name);
    if (work->gone) {
        if (!flow_map_get(work->wires, key)) work->gone(work->user, period);
        return true;
    }
    return flow_map_set(work->allocator, work->wires, key, 1) &&
           (!resume ||
            flow_map_set(work->allocator, work->wires, with_text(wire, blob, resume->was), 1));
}

static bool compare_routine(const comparison *work, const flow_blob_body *body) {
    const flow_blob *blob = work->blob;
    const flow_instruction *code = flow_blob_instructions(blob) + body->code.first;
    uint64_t *registers = flow_allocate(work->allocator, body->registers.count, sizeof *registers);
    bool room = registers;
    for (uint32_t i = 0; room && i < body->registers.count; i++) {
        const flow_value *constant = constant_in(blob, body, i);
        registers[i] = constant ? constant->bits : flow_mix(i + 1);
    }
    for (const flow_instruction *at = code; room && at < code + body->code.count; at++) {
        flow_period period;
        if (read_period(blob, body, at, &period) && period.units == FLOW_WIRED_PERIOD)
            room = compare_wire(work, &period,
                                registers[flow_blob_operands(blob)[at->a + period.of_event]]);
        hash_results(blob, at, work->cells, registers);
    }
    flow_release(work->allocator, registers, body->registers.count, sizeof *registers);
    return room;
}

bool flow_compare_wires(const flow_allocator *allocator, const flow_blob *blob, flow_map *wires,
                        void (*gone)(void *user, const flow_period *period), void *user) {
    size_t cell_count = (size_t)blob->cell_count + blob->remote_cell_count + 1;
    comparison work = {allocator, blob, wires, gone, user, NULL};
    bool room = true;
    flow_period period;
    for (flow_periods periods = {.blob = blob}; room && flow_next_period(&periods, &period);) {
        if (period.units != FLOW_WIRED_PERIOD) continue;
        if (!work.cells) {
            work.cells = flow_allocate(allocator, cell_count, sizeof *work.cells);
            if (!work.cells) return false;
            hash_cells(blob, work.cells);
        }
        room =
            compare_routine(&work, &flow_blob_routines(blob)[periods.routine].bodies[FLOW_PLAIN]);
        periods.routine++;
        periods.instruction = 0;
    }
    flow_release(allocator, work.cells, cell_count, sizeof *work.cells);
    return room;
}
