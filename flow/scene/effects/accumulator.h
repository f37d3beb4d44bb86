/* Contributions gather in accumulators, one for each worker, and are combined when the effect phase
 * ends. Combining is associative and commutative, so it does not matter who wrote what where.
 *
 * An accumulator has an entry for each row that receives each effect. It is all zeros between
 * updates.
 *
 *   entry:  | count | value: 1 or 3 words | priority | giver's spawn number |
 *                                          only for FLOW_COMBINE_PRIORITY
 *
 * For a sum of numbers, the value holds the short terms of core/sum.h. The binned sums lie apart,
 * where they cost no cache until a term needs them, and FLOW_HAS_BINS in the count says so. */
#ifndef FLOW_SCENE_EFFECTS_ACCUMULATOR_H
#define FLOW_SCENE_EFFECTS_ACCUMULATOR_H

#include "scene/threads/workers.h"

/* Where a prefab's rows start in an accumulator, and the words of each: 0 if it does not receive
 * the effect. */
typedef struct flow_accumulator_span {
    size_t start;
    uint32_t words, first_binned;
} flow_accumulator_span;

typedef struct flow_accumulators {
    FLOW_ARRAY(flow_accumulator_span) spans; /* [effect][prefab] */
    size_t size;                             /* of each accumulator, in words */
    size_t binned;                           /* sums that each has room for */
    uint64_t links; /* the scene's, when the spans that no prefab receives were last cleared */
} flow_accumulators;

/* Sets scene->accumulators. False when out of memory. */
bool flow_accumulators_new(flow_scene *scene);
void flow_accumulators_free(flow_scene *scene);

/* Lays the accumulators out for this update's rows. Both give false when out of memory. */
bool flow_effects_open(flow_scene *scene);
bool flow_accumulator_reserve(flow_scene *scene, flow_worker *worker);

/* Moves the workers' contributions to these effects into the serial accumulator, or throws them
 * away. */
void flow_effects_collect(flow_scene *scene, uint64_t effects);
void flow_effects_discard(flow_scene *scene, uint64_t effects);

/* Writes the combined values to the tables and clears the accumulators. If they could not be
 * opened, every effect takes its default. So does a sum that is too large for its int, with an
 * error. */
void flow_effects_close(flow_scene *scene);

static inline uint64_t flow_effect_bit(flow_effect effect) { return (uint64_t)1 << effect % 64; }

enum { FLOW_MOST_ENTRY_WORDS = 1 + FLOW_MAX_VALUE_WORDS + 2 };

#define FLOW_HAS_BINS ((uint64_t)1 << 63)

static inline bool flow_sums_numbers(const flow_effect_def *def) {
    return def->type != FLOW_INT &&
           (def->combine == FLOW_COMBINE_SUM || def->combine == FLOW_COMBINE_AVERAGE);
}

/* A row's binned sums, one for each word of the value. */
static inline flow_binned_sum *flow_bins_of(const flow_worker *worker, flow_accumulator_span span,
                                            size_t row) {
    return worker->binned.items + span.first_binned + row * (span.words - 1);
}

static inline void flow_open_bins(uint64_t *entry, flow_binned_sum *bins, size_t words) {
    if (entry[0] & FLOW_HAS_BINS) return;
    entry[0] |= FLOW_HAS_BINS;
    for (size_t i = 0; i < words; i++) bins[i] = (flow_binned_sum){0};
}

static inline uint32_t flow_entry_words(const flow_effect_def *def) {
    return 1 + flow_type_words(def->type) + (def->combine == FLOW_COMBINE_PRIORITY ? 2 : 0);
}

/* Minimums and maximums are kept as integers that order as the values do, with the winner greatest
 * and 0 below all. So an empty entry needs no case of its own. */
static inline uint64_t flow_to_rank(double value, flow_combine combine) {
    uint64_t bits = flow_word_N(value + 0.0).bits, rank = bits >> 63 ? ~bits : bits | 1ULL << 63;
    return combine == FLOW_COMBINE_MIN ? ~rank : rank;
}

static inline double flow_from_rank(uint64_t rank, flow_combine combine) {
    if (combine == FLOW_COMBINE_MIN) rank = ~rank;
    return flow_word_W(rank >> 63 ? rank ^ 1ULL << 63 : ~rank).number;
}

static inline bool flow_outranks(const uint64_t *more, const uint64_t *entry, uint32_t words) {
    const uint64_t *new_claim = more + 1 + words, *old_claim = entry + 1 + words;
    if (new_claim[0] != old_claim[0]) return new_claim[0] > old_claim[0];
    if (new_claim[1] != old_claim[1]) return new_claim[1] < old_claim[1];
    for (uint32_t i = 1; i <= words; i++)
        if (more[i] != entry[i]) return more[i] < entry[i];
    return false;
}

/* For all but sums and averages. */
static inline void flow_absorb(const flow_effect_def *def, uint64_t *entry, const uint64_t *more) {
    uint32_t words = flow_type_words(def->type);
    entry[0] += more[0];
    if (def->combine != FLOW_COMBINE_PRIORITY) {
        entry[1] = entry[1] < more[1] ? more[1] : entry[1];
    } else if (flow_outranks(more, entry, words)) {
        for (uint32_t i = 1; i <= words + 2; i++) entry[i] = more[i];
    }
}

/* A thread mostly affects its own stretch of an army, so the rest of its accumulator need not be
 * read.
 */
enum { FLOW_ACCUMULATOR_PAGE = 256 }; /* words */

static inline uint64_t *flow_open_entry(uint64_t *accumulator, bool *marks,
                                        flow_accumulator_span span, size_t row) {
    size_t start = span.start + row * span.words;
    marks[start / FLOW_ACCUMULATOR_PAGE] = true;
    return accumulator + start;
}

/* [prefab] */
static inline const flow_accumulator_span *flow_spans_of(const flow_scene *scene,
                                                         flow_effect effect) {
    return scene->accumulators->spans.items + (size_t)effect * scene->tables.count;
}

#endif
