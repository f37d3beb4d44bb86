/* Giving and reading effects. */
#include "scene/effects/effects.h"

#include "base/avx2.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/core/values.h"
#include "scene/effects/accumulator.h"
#include "scene/storage/layout.h"

/* ---- Contributing ---------------------------------------------------------------------------- */

/* The entry of a lone contribution by priority. Executors may differ in the bits of a NaN. */
static void claim(const flow_scene *scene, const flow_effect_def *def, flow_entity giver,
                  const flow_value *value, double priority, uint64_t *entry) {
    uint32_t words = flow_type_words(def->type);
    for (uint32_t i = 0; i < words; i++) {
        bool nan = flow_machine_type_of(def->type) == FLOW_KIND_N && isnan(value[i].number);
        entry[1 + i] = nan ? 0x7FF8000000000000U : flow_clean_bits(def->type, value[i]);
    }
    entry[1 + words] = flow_to_rank(priority, FLOW_COMBINE_MAX);
    entry[2 + words] = flow_spawn_number(scene, giver);
}

/* Apart from the commoner cases, so that they need no frame. */
FLOW_NOINLINE static void contend(const flow_scene *scene, const flow_effect_def *def,
                                  flow_entity giver, const flow_value *value, double priority,
                                  uint64_t *entry) {
    uint64_t more[FLOW_MOST_ENTRY_WORDS] = {1};
    if (isnan(priority)) return;
    claim(scene, def, giver, value, priority, more);
    flow_absorb(def, entry, more);
}

static inline void add_extreme(const flow_effect_def *def, flow_value value, uint64_t *entry) {
    double number = flow_as_number(def->type, value);
    if (isnan(number)) return;
    uint64_t rank = flow_to_rank(number, def->combine);
    entry[0]++;
    entry[1] = entry[1] < rank ? rank : entry[1];
}

/* Adds the words of a value from `first` on, which is no short term. */
FLOW_NOINLINE static void add_binned(const flow_value *value, size_t first, size_t words,
                                     uint64_t *entry, flow_binned_sum *bins) {
    flow_open_bins(entry, bins, words);
    for (size_t i = first; i < words; i++) flow_sum_add(&entry[1 + i], &bins[i], value[i].number);
}

/* One contribution to whoever is in the slot, if it receives the effect. */
FLOW_INLINED void contribute(const flow_scene *scene, flow_worker *worker, flow_effect effect,
                             flow_slot slot, flow_entity giver, const flow_value *value,
                             double priority) {
    flow_accumulator_span span = flow_spans_of(scene, effect)[slot.prefab];
    if (!span.words) return;
    const flow_effect_def *def = &scene->effects.items[effect];
    worker->affected |= flow_effect_bit(effect);
    uint64_t *entry = flow_open_entry(worker->accumulator, worker->marks, span, slot.row);
    if (flow_sums_numbers(def)) {
        size_t i = 0, words = span.words - 1;
        entry[0]++;
        for (; i < words && flow_is_short(value[i].number); i++)
            entry[1 + i] += flow_short_units(value[i].number);
        if (i < words) add_binned(value, i, words, entry, flow_bins_of(worker, span, slot.row));
    } else if (def->combine == FLOW_COMBINE_PRIORITY) {
        contend(scene, def, giver, value, priority, entry);
    } else if (def->combine == FLOW_COMBINE_SUM) {
        entry[0]++;
        entry[1] += (uint64_t)(int64_t)flow_read_I(*value);
    } else if (def->combine == FLOW_COMBINE_ANY) {
        entry[0]++;
        entry[1] |= flow_read_B(*value);
    } else {
        add_extreme(def, *value, entry);
    }
}

/* Who gives matters only by priority, and a tick must look it up. */
static inline flow_entity giver_of(const flow_context *context, flow_effect effect, size_t row) {
    return flow_scene_of(context)->effects.items[effect].combine == FLOW_COMBINE_PRIORITY
               ? flow_self(context, row)
               : 0;
}

static flow_status refuse_phase(flow_scene *scene, const char *verb, flow_effect effect,
                                const char *phase) {
    return flow_refuse(scene, FLOW_ERROR_PHASE, "effect \"%s\" can only be %s in the %s phase",
                       scene->effects.items[effect].name, verb, phase);
}

static bool is_effect(const flow_scene *scene, flow_effect effect) {
    return effect && effect < scene->effects.count;
}

static flow_status refuse_effect(flow_scene *scene, flow_effect effect) {
    return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no effect %u", (unsigned)effect);
}

flow_status flow_affect(flow_scene *scene, flow_entity giver, flow_entity target,
                        flow_effect effect, const flow_value *value, double priority) {
    if (!is_effect(scene, effect)) return refuse_effect(scene, effect);
    if (scene->hooked) return flow_refuse_frozen(scene, "affect");
    if (scene->phase != FLOW_PHASE_EFFECT) return refuse_phase(scene, "given", effect, "effect");
    contribute(scene, flow_worker_of(scene, scene->worker), effect,
               flow_locate(&scene->world, target), giver, value, priority);
    return FLOW_OK;
}

static FLOW_COLD bool affect_out_of_phase(const flow_context *context, flow_effect effect) {
    flow_scene *scene = flow_scene_of(context);
    return !context->worker &&
           flow_keep_error(scene, refuse_phase(scene, "given", effect, "effect"));
}

bool flow_service_affect(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                         uint32_t count) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_effect effect = ((const flow_attachment *)context->attachment)->effects[index];
    if (scene->phase != FLOW_PHASE_EFFECT) return affect_out_of_phase(context, effect);
    contribute(scene, flow_worker_of(scene, context->worker), effect,
               flow_locate(&scene->world, values[0].entity), giver_of(context, effect, row),
               values + 2, values[1].number);
    return true;
}

/* ---- A block of rows at once ----------------------------------------------------------------- */

/* The terms of a sum for every lane, in a vector loop. False unless all are short. */
FLOW_INLINED bool shorten_lanes(uint64_t *restrict units, const double *values, size_t size) {
    uint64_t others = 0;
    for (size_t lane = 0; lane < size; lane++) {
        units[lane] = flow_short_units(values[lane]);
        others |= !flow_is_short(values[lane]);
    }
    return !others;
}

#ifdef FLOW_AVX2_INLINE
FLOW_AVX2_BMI2 static bool shorten_lanes_avx2(uint64_t *units, const double *values, size_t size) {
    return shorten_lanes(units, values, size);
}
#endif

static bool shorten_operand(const flow_bulk *call, flow_batch_operand values, uint64_t *units) {
    if (!values.mask) {
        double term = flow_batch_operand_read(values, 0).number;
        for (size_t lane = 0; lane < call->size; lane++) units[lane] = flow_short_units(term);
        return flow_is_short(term);
    }
#ifdef FLOW_AVX2_INLINE
    if (flow_scene_of(call->context)->avx2)
        return shorten_lanes_avx2(units, values.lanes, call->size);
#endif
    return shorten_lanes(units, values.lanes, call->size);
}

/* Where one lane's target lies, by the quickest way that the call allows. */
FLOW_INLINED flow_slot slot_of(const flow_bulk *call, flow_batch_operand targets,
                               const uint32_t *rows, size_t lane) {
    if (targets.slots) return targets.slots[lane];
    if (!targets.own)
        return flow_locate(call->context->world,
                           ((const flow_entity *)targets.lanes)[lane & targets.mask]);
    size_t row = call->first + lane;
    return (flow_slot){rows ? rows[row] : (uint32_t)row, (uint16_t)call->context->prefab, 0};
}

/* By the list. What is not received goes to `nowhere`, so that no branch is needed later. */
static void find_entries(const flow_bulk *restrict call, flow_effect effect, uint64_t *nowhere,
                         uint64_t **restrict entries) {
    const flow_scene *scene = flow_scene_of(call->context);
    flow_worker *worker = flow_worker_of(scene, call->context->worker);
    const flow_accumulator_span *spans = flow_spans_of(scene, effect);
    const flow_batch_operand targets = call->in[0];
    const uint32_t *rows = worker->gathered;
    const uint8_t *list = call->list;
    uint64_t *accumulator = worker->accumulator;
    bool *marks = worker->marks;
    worker->affected |= flow_effect_bit(effect);
    for (size_t i = 0, count = call->count; i < count; i++) {
        flow_slot slot = slot_of(call, targets, rows, list[i]);
        flow_accumulator_span span = spans[slot.prefab];
        entries[i] = span.words ? flow_open_entry(accumulator, marks, span, slot.row) : nowhere;
        FLOW_PREFETCH(entries[i]);
    }
}

/* False, with nothing done, unless all terms are short. */
FLOW_INLINED bool add_short_terms(const flow_bulk *call, flow_effect effect, size_t words) {
    uint64_t terms[FLOW_MAX_VALUE_WORDS][FLOW_BLOCK];
    uint64_t nowhere[FLOW_MOST_ENTRY_WORDS] = {0}, *entries[FLOW_BLOCK];
    const uint8_t *list = call->list;
    for (size_t k = 0; k < words; k++)
        if (!shorten_operand(call, call->in[2 + k], terms[k])) return false;
    find_entries(call, effect, nowhere, entries);
    for (size_t i = 0, count = call->count; i < count; i++) {
        size_t lane = list[i];
        uint64_t *entry = entries[i];
        entry[0]++;
        for (size_t k = 0; k < words; k++) entry[1 + k] += terms[k][lane];
    }
    return true;
}

bool flow_affect_bulk(const flow_bulk *call) {
    const flow_context *context = call->context;
    const flow_scene *scene = flow_scene_of(context);
    flow_effect effect = ((const flow_attachment *)context->attachment)->effects[call->index];
    if (scene->phase != FLOW_PHASE_EFFECT) return affect_out_of_phase(context, effect);
    const flow_effect_def *def = &scene->effects.items[effect];
    if (flow_sums_numbers(def) && call->count >= call->size / 8 &&
        (def->type == FLOW_VEC3 ? add_short_terms(call, effect, 3)
                                : add_short_terms(call, effect, 1)))
        return true;
    flow_worker *worker = flow_worker_of(scene, context->worker);
    for (size_t i = 0, words = flow_type_words(def->type); i < call->count; i++) {
        size_t lane = call->list[i];
        flow_value value[FLOW_MAX_VALUE_WORDS] = {flow_batch_operand_read(call->in[2], lane)};
        for (size_t k = 1; k < words; k++)
            value[k] = flow_batch_operand_read(call->in[2 + k], lane);
        contribute(scene, worker, effect, slot_of(call, call->in[0], worker->gathered, lane),
                   giver_of(context, effect, flow_bulk_row(call, lane)), value,
                   flow_batch_operand_read(call->in[1], lane).number);
    }
    return true;
}

/* ---- Reading --------------------------------------------------------------------------------- */

flow_effect flow_find_effect(const flow_scene *scene, const char *name) {
    return name ? flow_number_by_text(scene, FLOW_SPACE_EFFECT, name) : 0;
}

const flow_effect_def *flow_describe_effect(const flow_scene *scene, flow_effect effect) {
    return is_effect(scene, effect) ? &scene->effects.items[effect] : NULL;
}

/* 0 if the prefab does not receive it. */
static uint32_t column_of_effect(const flow_table *table, flow_effect effect) {
    for (uint32_t i = 0; i < table->effect_count; i++)
        if (table->effects[i].effect == effect) return table->effects[i].column;
    return 0;
}

flow_status flow_get_effect(flow_scene *scene, flow_entity entity, flow_effect effect,
                            flow_value *value, int32_t *count) {
    if (!is_effect(scene, effect)) return refuse_effect(scene, effect);
    if (scene->phase != FLOW_PHASE_UPDATE) return refuse_phase(scene, "read", effect, "update");
    flow_slot slot = flow_locate(&scene->world, entity);
    if (!slot.prefab) return flow_refuse_dead(scene, entity);
    const flow_table *table = scene->tables.items[slot.prefab];
    const flow_effect_def *def = &scene->effects.items[effect];
    uint32_t column = column_of_effect(table, effect), words = flow_type_words(def->type);
    if (!column)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                           "prefab \"%s\" does not receive effect \"%s\"", table->name, def->name);
    for (uint32_t i = 0; i < words; i++) value[i] = flow_cell_load(table, column + i, slot.row);
    if (count) *count = flow_read_I(flow_cell_load(table, column + words, slot.row));
    return FLOW_OK;
}

const void *flow_rows_effect(flow_scene *scene, const flow_rows *rows, flow_effect effect,
                             uint32_t component) {
    if (!is_effect(scene, effect) || scene->phase != FLOW_PHASE_UPDATE ||
        rows->prefab >= scene->tables.count ||
        component >= flow_type_words(scene->effects.items[effect].type))
        return NULL;
    const flow_table *table = scene->tables.items[rows->prefab];
    uint32_t column = column_of_effect(table, effect);
    return column && rows->first < table->count ? flow_cell(table, column + component, rows->first)
                                                : NULL;
}
