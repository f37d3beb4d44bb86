/* Giving and reading effects. */
#include "scene/effects/effects.h"

#include "base/avx2.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/core/values.h"
#include "scene/effects/accumulator.h"
#include "scene/storage/layout.h"

#include <string.h>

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

/* ---- A block of lanes at once ---------------------------------------------------------------- */

typedef struct block {
    flow_gifts gifts;
    const flow_scene *scene;
    flow_worker *worker;
    flow_effect effect;
    const flow_accumulator_span *spans;
} block;

FLOW_NOINLINE static void give_singly(const block *b, size_t lane) {
    flow_type type = b->scene->effects.items[b->effect].type;
    flow_value value[FLOW_MAX_VALUE_WORDS] = {{0}};
    for (size_t k = 0; k < flow_type_words(type); k++) {
        flow_batch_operand words = {(void *)b->gifts.words[k], FLOW_BLOCK - 1,
                                    .kind = (uint8_t)flow_machine_type_of(type)};
        value[k] = flow_batch_operand_read(words, lane);
    }
    contribute(b->scene, b->worker, b->effect, b->gifts.slots[lane], 0, value, 0);
}

/* A term that is not short, or the rank of a NaN. */
#define NO_UNITS ((uint64_t)1 << 63)
#define NO_RANK 0

/* A lone worker need not mark its pages. */
FLOW_INLINED void add_words(bool sums, bool marks, const block *b, const uint64_t *words) {
    const flow_gifts g = b->gifts;
    const flow_accumulator_span *spans = b->spans;
    uint64_t *accumulator = b->worker->accumulator;
    bool *pages = b->worker->marks;
    for (size_t i = 0; i < g.count; i++) {
        size_t lane = g.list ? g.list[i] : i;
        const flow_accumulator_span *span = &spans[g.slots[lane].prefab];
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): every lane is below `size` */
        uint64_t word = words[lane];
        if (FLOW_UNLIKELY(!span->words || word == (sums ? NO_UNITS : NO_RANK))) {
            give_singly(b, lane);
            continue;
        }
        size_t start = span->start + 2 * (size_t)g.slots[lane].row;
        if (marks) pages[start / FLOW_ACCUMULATOR_PAGE] = true;
        uint64_t *entry = accumulator + start;
        entry[0]++;
        entry[1] = sums ? entry[1] + word : entry[1] < word ? word : entry[1];
    }
}

FLOW_INLINED void add_numbers(const block *b) {
    const flow_effect_def def = b->scene->effects.items[b->effect];
    const double *terms = b->gifts.words[0];
    bool marks = b->scene->def.threads > 1;
    uint64_t words[FLOW_BLOCK];
    size_t size = b->gifts.size;
    if (flow_sums_numbers(&def)) {
        for (size_t i = 0; i < size; i++)
            words[i] = flow_is_short(terms[i]) ? flow_short_units(terms[i]) : NO_UNITS;
        marks ? add_words(true, true, b, words) : add_words(true, false, b, words);
    } else {
        for (size_t i = 0; i < size; i++)
            words[i] = isnan(terms[i]) ? NO_RANK : flow_to_rank(terms[i], def.combine);
        marks ? add_words(false, true, b, words) : add_words(false, false, b, words);
    }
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

/* One prefab's entries. */
typedef struct entries {
    uint64_t *first;
    size_t start;
    bool *pages;
} entries;

FLOW_AVX2_INLINE entries entries_of(const block *b, size_t prefab) {
    size_t start = b->spans[prefab].start;
    return (entries){b->worker->accumulator + start, start, b->worker->marks};
}

FLOW_AVX2_INLINE void add_vector(bool marks, entries e, size_t row, __m256d units) {
    if (marks) e.pages[(e.start + row * 4) / FLOW_ACCUMULATOR_PAGE] = true;
    __m256i *entry = (void *)(e.first + row * 4);
    *entry = _mm256_add_epi64(*entry, (__m256i)units);
}

/* Four lanes at a time, while their targets are of one prefab. Returns how many it took. */
FLOW_AVX2_INLINE size_t add_fours(bool marks, const block *b) {
    _Static_assert(offsetof(flow_slot, prefab) == 4, "a slot's prefab is its third quarter");
    const flow_slot *slots = b->gifts.slots;
    const double *const terms[3] = {b->gifts.words[0], b->gifts.words[1], b->gifts.words[2]};
    if (!b->spans[slots->prefab].words) return 0;
    const entries e = entries_of(b, slots->prefab);
    const __m256i prefabs = _mm256_set1_epi64x((long long)slots->prefab << 32);
    const __m256d one = (__m256d)_mm256_set1_epi64x(1);
    size_t lane = 0;
    for (size_t end = b->gifts.count & ~3U; lane < end; lane += 4) {
        __m256i same = _mm256_cmpeq_epi16(_mm256_loadu_si256((const void *)&slots[lane]), prefabs);
        __m256d others = _mm256_setzero_pd();
        __m256d x = shorten(_mm256_loadu_pd(terms[0] + lane), &others);
        __m256d y = shorten(_mm256_loadu_pd(terms[1] + lane), &others);
        __m256d z = shorten(_mm256_loadu_pd(terms[2] + lane), &others);
        if (!_mm256_testc_si256(_mm256_andnot_si256((__m256i)others, same),
                                _mm256_set1_epi64x(1LL << 32)))
            break;
        __m256d even[2] = {_mm256_unpacklo_pd(one, x), _mm256_unpacklo_pd(y, z)};
        __m256d odd[2] = {_mm256_unpackhi_pd(one, x), _mm256_unpackhi_pd(y, z)};
        add_vector(marks, e, slots[lane].row, _mm256_permute2f128_pd(even[0], even[1], 0x20));
        add_vector(marks, e, slots[lane + 1].row, _mm256_permute2f128_pd(odd[0], odd[1], 0x20));
        add_vector(marks, e, slots[lane + 2].row, _mm256_permute2f128_pd(even[0], even[1], 0x31));
        add_vector(marks, e, slots[lane + 3].row, _mm256_permute2f128_pd(odd[0], odd[1], 0x31));
    }
    return lane;
}

FLOW_AVX2_INLINE void add_vectors(bool marks, const block *b) {
    const flow_gifts g = b->gifts;
    const double *const terms[3] = {g.words[0], g.words[1], g.words[2]};
    const __m128d unit = _mm_set1_pd(0x1p-16);
    for (size_t i = g.list ? 0 : add_fours(marks, b); i < g.count; i++) {
        size_t lane = g.list ? g.list[i] : i;
        __m128d yz = _mm_loadh_pd(_mm_load_sd(terms[1] + lane), terms[2] + lane);
        __m256d others = _mm256_setzero_pd();
        __m256d units = shorten(_mm256_set_m128d(yz, _mm_loadh_pd(unit, terms[0] + lane)), &others);
        if (FLOW_UNLIKELY(_mm256_movemask_pd(others) || !b->spans[g.slots[lane].prefab].words))
            give_singly(b, lane);
        else
            add_vector(marks, entries_of(b, g.slots[lane].prefab), g.slots[lane].row, units);
    }
}

FLOW_AVX2_BMI2 static void give_avx2(const block *b, flow_type type) {
    if (type == FLOW_NUMBER)
        add_numbers(b);
    else if (b->scene->def.threads > 1)
        add_vectors(true, b);
    else
        add_vectors(false, b);
}
#endif

void flow_add_gifts(const flow_context *context, uint32_t index, const flow_gifts *gifts) {
    const flow_scene *scene = flow_scene_of(context);
    flow_effect effect = ((const flow_attachment *)context->attachment)->effects[index];
    const block b = {*gifts, scene, flow_worker_of(scene, context->worker), effect,
                     flow_spans_of(scene, effect)};
    flow_type type = scene->effects.items[effect].type;
    if (!gifts->count) return;
    b.worker->affected |= flow_effect_bit(effect);
#ifdef FLOW_AVX2_INLINE
    if (scene->avx2 && (type == FLOW_NUMBER || type == FLOW_VEC3)) {
        give_avx2(&b, type);
        return;
    }
#endif
    if (type == FLOW_NUMBER)
        add_numbers(&b);
    else
        for (size_t i = 0; i < gifts->count; i++) give_singly(&b, gifts->list ? gifts->list[i] : i);
}

/* ---- For the batched executor ---------------------------------------------------------------- */

/* Where each calling lane's target lies, by the quickest way that the call allows. */
static const flow_slot *find_slots(const flow_bulk *call, flow_slot *restrict room) {
    const flow_batch_operand targets = call->in[0];
    if (targets.slots) return targets.slots;
    const uint32_t *rows =
        flow_worker_of(flow_scene_of(call->context), call->context->worker)->gathered;
    const uint16_t prefab = (uint16_t)call->context->prefab;
    for (size_t i = 0, count = call->count, first = call->first; i < count; i++) {
        size_t lane = call->list[i];
        room[lane] =
            !targets.own
                ? flow_locate(call->context->world,
                              ((const flow_entity *)targets.lanes)[lane & targets.mask])
                : (flow_slot){rows ? rows[first + lane] : (uint32_t)(first + lane), prefab, 0};
    }
    return room;
}

static const void *spread(const flow_bulk *call, flow_batch_operand values, flow_value *room) {
    if (values.mask) return values.lanes;
    size_t chunk = FLOW_CHUNK * (values.kind == FLOW_KIND_I ? sizeof(flow_lane_I) : sizeof *room);
    for (size_t i = 0; i * FLOW_CHUNK < call->size; i++)
        memcpy((char *)room + i * chunk, values.lanes, FLOW_CHUNK * sizeof *room);
    return room;
}

static void contend_for_lanes(const flow_bulk *call, flow_effect effect, const flow_slot *slots) {
    const flow_scene *scene = flow_scene_of(call->context);
    for (size_t i = 0; i < call->count; i++) {
        size_t lane = call->list[i];
        flow_value value[FLOW_MAX_VALUE_WORDS] = {{0}};
        for (size_t k = 0; k + 2 < call->in_count && k < FLOW_MAX_VALUE_WORDS; k++)
            value[k] = flow_batch_operand_read(call->in[2 + k], lane);
        contribute(scene, flow_worker_of(scene, call->context->worker), effect, slots[lane],
                   flow_self(call->context, flow_bulk_row(call, lane)), value,
                   flow_batch_operand_read(call->in[1], lane).number);
    }
}

bool flow_affect_bulk(const flow_bulk *call) {
    const flow_context *context = call->context;
    const flow_scene *scene = flow_scene_of(context);
    flow_effect effect = ((const flow_attachment *)context->attachment)->effects[call->index];
    if (scene->phase != FLOW_PHASE_EFFECT) return affect_out_of_phase(context, effect);
    if (!call->count) return true;
    flow_slot slots[FLOW_BLOCK];
    flow_value room[3][FLOW_BLOCK];
    uint32_t size = call->list[call->count - 1] + 1U;
    flow_gifts gifts = {call->count, size, size == call->count ? NULL : call->list,
                        .slots = find_slots(call, slots)};
    if (scene->effects.items[effect].combine == FLOW_COMBINE_PRIORITY) {
        contend_for_lanes(call, effect, gifts.slots);
        return true;
    }
    for (size_t k = 0; k < 3; k++)
        gifts.words[k] =
            k && k + 2 >= call->in_count ? gifts.words[0] : spread(call, call->in[2 + k], room[k]);
    flow_add_gifts(context, call->index, &gifts);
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
