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

static void contribute_lane(const flow_bulk *call, flow_effect effect, size_t lane) {
    const flow_context *context = call->context;
    const flow_scene *scene = flow_scene_of(context);
    flow_worker *worker = flow_worker_of(scene, context->worker);
    flow_value value[FLOW_MAX_VALUE_WORDS] = {flow_batch_operand_read(call->in[2], lane)};
    for (size_t k = 1; k + 2 < call->in_count && k < FLOW_MAX_VALUE_WORDS; k++)
        value[k] = flow_batch_operand_read(call->in[2 + k], lane);
    contribute(scene, worker, effect, slot_of(call, call->in[0], worker->gathered, lane),
               giver_of(context, effect, flow_bulk_row(call, lane)), value,
               flow_batch_operand_read(call->in[1], lane).number);
}

/* Where each calling lane's target lies. */
static const flow_slot *find_slots(const flow_bulk *call, const flow_worker *worker,
                                   flow_slot *restrict room) {
    const flow_batch_operand targets = call->in[0];
    if (targets.slots) return targets.slots;
    if (targets.own && !worker->gathered) {
        const flow_slot first = slot_of(call, targets, NULL, 0);
        for (uint32_t lane = 0; lane < FLOW_BLOCK; lane++)
            room[lane] = (flow_slot){first.row + lane, first.prefab, 0};
        return room;
    }
    for (size_t i = 0, count = call->count; i < count; i++)
        room[call->list[i]] = slot_of(call, targets, worker->gathered, call->list[i]);
    return room;
}

static const double *spread(const flow_bulk *call, flow_batch_operand values, double *room) {
    if (values.mask) return values.lanes;
    double all = flow_batch_operand_read(values, 0).number;
    for (size_t lane = 0, size = call->size; lane < size; lane++) room[lane] = all;
    return room;
}

/* A block's contributions to an effect of numbers. */
typedef struct block {
    const uint8_t *list, *end;
    const flow_slot *slots;
    const double *values[FLOW_MAX_VALUE_WORDS];
    const flow_accumulator_span *spans;
    uint64_t *accumulator;
    bool *marks;
} block;

/* Each of these takes the block's lanes up to one that needs contribute(), and returns where that
 * is in the list. */

FLOW_INLINED const uint8_t *add_numbers(block b, flow_combine combine) {
    const flow_effect_def def = {.type = FLOW_NUMBER, .combine = combine};
    bool sums = flow_sums_numbers(&def);
    for (; b.list < b.end; b.list++) {
        flow_slot slot = b.slots[*b.list];
        double term = b.values[0][*b.list];
        if (!b.spans[slot.prefab].words || (sums && !flow_is_short(term))) break;
        uint64_t *entry = flow_open_entry(b.accumulator, b.marks, b.spans[slot.prefab], slot.row);
        if (sums) {
            entry[0]++;
            entry[1] += flow_short_units(term);
        } else {
            add_extreme(&def, flow_word_N(term), entry);
        }
    }
    return b.list;
}

#ifdef FLOW_AVX2_INLINE
/* An entry is one vector, in which the count gains a unit. With this shift, a term below 2^15
 * changes only the low half of the double, so one comparison tells that it is short. */
#define VECTOR_SHIFT _mm256_set1_pd(FLOW_SHORT_SHIFT + 0x1p15)

/* Sets the lanes of `others` whose terms are not that short. */
FLOW_AVX2_INLINE __m256d shorten(__m256d terms, __m256d *others) {
    __m256i shifted = (__m256i)(terms + VECTOR_SHIFT), shift = (__m256i)VECTOR_SHIFT;
    __m256d low = (__m256d)_mm256_blend_epi32(shifted, shift, 0xAA);
    *others = _mm256_or_pd(*others, _mm256_cmp_pd(low - VECTOR_SHIFT, terms, _CMP_NEQ_UQ));
    return (__m256d)_mm256_sub_epi64(shifted, shift);
}

FLOW_AVX2_INLINE void add_vector(bool marks, const block *b, size_t span, size_t lane,
                                 __m256d units) {
    size_t start = span + (size_t)b->slots[lane].row * 4;
    if (marks) b->marks[start / FLOW_ACCUMULATOR_PAGE] = true;
    __m256i *entry = (void *)(b->accumulator + start);
    *entry = _mm256_add_epi64(*entry, (__m256i)units);
}

/* Four lanes at a time, while they follow each other and their targets are of one prefab. */
FLOW_AVX2_INLINE const uint8_t *add_fours(bool marks, block b) {
    _Static_assert(offsetof(flow_slot, prefab) == 4, "a slot's prefab is its third quarter");
    uint64_t prefab = b.slots[*b.list].prefab;
    if (!b.spans[prefab].words) return b.list;
    b.accumulator += marks ? 0 : b.spans[prefab].start;
    const size_t span = marks ? b.spans[prefab].start : 0;
    const __m256i prefabs = _mm256_set1_epi64x((long long)prefab << 32);
    const __m256d one = (__m256d)_mm256_set1_epi64x(1);
    for (size_t lane = *b.list; b.end - b.list >= 4 && b.list[3] == lane + 3;
         lane += 4, b.list += 4) {
        __m256i slots = _mm256_loadu_si256((const void *)&b.slots[lane]);
        __m256d others = (__m256d)_mm256_slli_epi64(~_mm256_cmpeq_epi16(slots, prefabs), 16);
        __m256d x = shorten(_mm256_loadu_pd(b.values[0] + lane), &others);
        __m256d y = shorten(_mm256_loadu_pd(b.values[1] + lane), &others);
        __m256d z = shorten(_mm256_loadu_pd(b.values[2] + lane), &others);
        if (_mm256_movemask_pd(others)) break;
        __m256d even[2] = {_mm256_unpacklo_pd(one, x), _mm256_unpacklo_pd(y, z)};
        __m256d odd[2] = {_mm256_unpackhi_pd(one, x), _mm256_unpackhi_pd(y, z)};
        add_vector(marks, &b, span, lane, _mm256_permute2f128_pd(even[0], even[1], 0x20));
        add_vector(marks, &b, span, lane + 1, _mm256_permute2f128_pd(odd[0], odd[1], 0x20));
        add_vector(marks, &b, span, lane + 2, _mm256_permute2f128_pd(even[0], even[1], 0x31));
        add_vector(marks, &b, span, lane + 3, _mm256_permute2f128_pd(odd[0], odd[1], 0x31));
    }
    return b.list;
}

FLOW_AVX2_INLINE const uint8_t *add_vectors_as(bool marks, block b) {
    const __m128d unit = _mm_set1_pd(0x1p-16);
    for (b.list = add_fours(marks, b); b.list < b.end; b.list++) {
        size_t lane = *b.list;
        __m128d yz = _mm_loadh_pd(_mm_load_sd(b.values[1] + lane), b.values[2] + lane);
        __m256d others = _mm256_setzero_pd();
        __m256d units =
            shorten(_mm256_set_m128d(yz, _mm_loadh_pd(unit, b.values[0] + lane)), &others);
        const flow_accumulator_span *span = &b.spans[b.slots[lane].prefab];
        if (_mm256_movemask_pd(others) || !span->words) break;
        add_vector(marks, &b, span->start, lane, units);
    }
    return b.list;
}

FLOW_AVX2_BMI2 static const uint8_t *add_vectors(block b, bool marks) {
    return marks ? add_vectors_as(true, b) : add_vectors_as(false, b);
}
#endif

bool flow_affect_bulk(const flow_bulk *call) {
    const flow_context *context = call->context;
    const flow_scene *scene = flow_scene_of(context);
    flow_effect effect = ((const flow_attachment *)context->attachment)->effects[call->index];
    if (scene->phase != FLOW_PHASE_EFFECT) return affect_out_of_phase(context, effect);
    const flow_effect_def *def = &scene->effects.items[effect];
    bool vectors = def->type == FLOW_VEC3 && scene->avx2;
    if ((def->type != FLOW_NUMBER && !vectors) || def->combine == FLOW_COMBINE_PRIORITY) {
        for (size_t i = 0; i < call->count; i++) contribute_lane(call, effect, call->list[i]);
        return true;
    }
    flow_worker *worker = flow_worker_of(scene, context->worker);
    flow_slot slots[FLOW_BLOCK];
    double room[FLOW_MAX_VALUE_WORDS][FLOW_BLOCK];
    block b = {call->list,   call->list + call->count,     find_slots(call, worker, slots),
               {NULL},       flow_spans_of(scene, effect), worker->accumulator,
               worker->marks};
    for (size_t k = 0; k < flow_type_words(def->type); k++)
        b.values[k] = spread(call, call->in[2 + k], room[k]);
    worker->affected |= flow_effect_bit(effect);
    for (; b.list < b.end; b.list++) {
        if (!vectors)
            b.list = flow_sums_numbers(def) ? add_numbers(b, FLOW_COMBINE_SUM)
                                            : add_numbers(b, def->combine);
#ifdef FLOW_AVX2_INLINE
        if (vectors) b.list = add_vectors(b, scene->def.threads > 1);
#endif
        /* Terms that are not short mostly come together. */
        for (; b.list < b.end; b.list++) {
            flow_value value[FLOW_MAX_VALUE_WORDS] = {{.number = b.values[0][*b.list]}};
            for (size_t k = 1; vectors && k < 3; k++) value[k].number = b.values[k][*b.list];
            contribute(scene, worker, effect, b.slots[*b.list], 0, value, 0);
            if (flow_is_short(value[0].number)) break;
        }
        if (b.list == b.end) break;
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
