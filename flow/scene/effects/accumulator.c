/* Laying the accumulators out, and combining them when the effect phase ends. */
#include "scene/effects/accumulator.h"

#include "base/avx2.h"
#include "scene/core/errors.h"
#include "scene/storage/layout.h"

#include <string.h>

/* Spans start on cache lines, so that most entries lie within one. */
enum { LINE_WORDS = 8 };

static size_t count_pages(const flow_scene *scene) {
    return scene->accumulators->size / FLOW_ACCUMULATOR_PAGE + 1;
}

/* The size changes only between updates, so an accumulator that grows is empty. Its marks come
 * first. */
bool flow_accumulator_reserve(flow_scene *scene, flow_worker *worker) {
    size_t size = scene->accumulators->size;
    if (!flow_reserve(&scene->def.allocator, &worker->binned, scene->accumulators->binned + 1))
        return false;
    if (worker->accumulator && size <= worker->accumulator_room) return true;
    size_t room = size + size / 4, marks = room / FLOW_ACCUMULATOR_PAGE / sizeof(uint64_t) + 1;
    if (!flow_reserve(&scene->def.allocator, &worker->accumulator_block, marks + LINE_WORDS + room))
        return false;
    uint64_t *block = worker->accumulator_block.items;
    memset(block, 0, (marks + LINE_WORDS + room) * sizeof *block);
    worker->marks = (bool *)block;
    worker->accumulator = block + marks + -(uintptr_t)(block + marks) / sizeof *block % LINE_WORDS;
    worker->accumulator_room = room;
    return true;
}

bool flow_effects_open(flow_scene *scene) {
    size_t prefabs = scene->tables.count, count = scene->effects.count * prefabs, size = 0,
           binned = 0;
    if (!flow_reserve(&scene->def.allocator, &scene->accumulators->spans, count + 1)) return false;
    if (scene->accumulators->links != scene->links)
        memset(scene->accumulators->spans.items, 0,
               count * sizeof *scene->accumulators->spans.items);
    scene->accumulators->links = scene->links;
    for (size_t prefab = 1; prefab < prefabs; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->effect_count; i++) {
            flow_effect effect = table->effects[i].effect;
            uint32_t words = flow_entry_words(&scene->effects.items[effect]);
            scene->accumulators->spans.items[effect * prefabs + prefab] =
                (flow_accumulator_span){size, words, (uint32_t)binned};
            if (flow_sums_numbers(&scene->effects.items[effect]))
                binned += (size_t)table->count * (words - 1);
            size += ((size_t)table->count * words + LINE_WORDS - 1) / LINE_WORDS * LINE_WORDS;
        }
    }
    scene->accumulators->size = size;
    scene->accumulators->binned = binned;
    return flow_accumulator_reserve(scene, &scene->threads->serial);
}

void flow_effects_discard(flow_scene *scene, uint64_t effects) {
    for (flow_worker *worker = scene->threads->workers;
         worker < scene->threads->workers + scene->def.threads; worker++) {
        for (flow_effect effect = 1; effect < scene->effects.count; effect++) {
            if (!(worker->affected & effects & flow_effect_bit(effect))) continue;
            for (size_t prefab = 1; prefab < scene->tables.count; prefab++) {
                flow_accumulator_span span = flow_spans_of(scene, effect)[prefab];
                memset(worker->accumulator + span.start, 0,
                       scene->tables.items[prefab]->count * span.words * sizeof(uint64_t));
            }
        }
        worker->affected &= ~effects;
    }
}

/* ---- Combining ------------------------------------------------------------------------------- */

/* One pass over the tables' entries for some effects, which moves all accumulators into one. */
typedef struct merge {
    const flow_scene *scene;
    uint64_t effects;
    bool publishes; /* and then that one into the tables; else it is the serial accumulator */
    uint32_t worker_count;
    const flow_worker *workers[1 + FLOW_MAX_THREADS];
    /* The first sum of ints to overflow, as effect << 48 | prefab << 32 | row; or all ones. */
    atomic_uint_least64_t overflow;
} merge;

/* The entries of rows [first, end) of a span, which are at most FLOW_PIECE_ROWS. */
typedef struct piece {
    uint64_t *entries;
    flow_binned_sum *bins; /* for a sum of numbers */
    uint32_t first, end;
} piece;

static inline flow_value combined(const flow_effect_def *def, const uint64_t *entry,
                                  uint32_t component) {
    uint64_t word = entry[1 + component];
    switch (def->combine) {
    case FLOW_COMBINE_SUM:
        return def->type == FLOW_INT ? flow_word_W(word) : flow_word_N(flow_short_total(word));
    case FLOW_COMBINE_AVERAGE:
        return flow_word_N(flow_short_total(word) / (int32_t)(uint32_t)entry[0]);
    case FLOW_COMBINE_MIN:
    case FLOW_COMBINE_MAX: {
        double value = flow_from_rank(word, def->combine);
        return def->type == FLOW_INT ? flow_word_I(flow_to_int(value)) : flow_word_N(value);
    }
    default: return flow_word_W(word);
    }
}

/* Inlined for each common kind of effect, which is then a constant. Leaves binned sums out, and
 * returns whether there are any. */
FLOW_INLINED bool publish_as(flow_type type, flow_combine combine, const flow_table *table,
                             uint32_t column, const uint64_t *restrict entry, size_t first,
                             size_t end) {
    const flow_effect_def def = {.type = type, .combine = combine};
    size_t words = flow_type_words(type), stride = flow_entry_words(&def);
    uint32_t size = flow_cell_size(type);
    int32_t *counts = flow_column_cells(table, column + (uint32_t)words);
    char *cells[FLOW_MAX_VALUE_WORDS] = {0};
    uint64_t otherwise[FLOW_MAX_VALUE_WORDS] = {0};
    for (size_t i = 0; i < words; i++) {
        cells[i] = flow_column_cells(table, column + (uint32_t)i);
        otherwise[i] = table->columns[column + i].initial.bits;
    }
    uint64_t all_counts = 0;
    for (size_t row = first; row < end; row++, entry += stride) {
        uint64_t count = entry[0], given = -(uint64_t)(count != 0); /* a branch would be a guess */
        for (uint32_t i = 0; i < words; i++) {
            uint64_t bits = otherwise[i] ^ ((combined(&def, entry, i).bits ^ otherwise[i]) & given);
            flow_cell_write(cells[i] + row * size, size, flow_word_W(bits));
        }
        counts[row] = (int32_t)(uint32_t)count;
        all_counts |= count;
    }
    return all_counts & FLOW_HAS_BINS;
}

FLOW_INLINED bool publish_any(const flow_effect_def *def, const flow_table *table, uint32_t column,
                              piece p) {
    static const uint64_t empty[FLOW_MOST_ENTRY_WORDS * FLOW_PIECE_ROWS];
    const uint64_t *entries = p.entries ? p.entries : empty;
    if (def->type == FLOW_VEC3 && def->combine == FLOW_COMBINE_SUM)
        return publish_as(FLOW_VEC3, FLOW_COMBINE_SUM, table, column, entries, p.first, p.end);
    if (def->type == FLOW_NUMBER && def->combine == FLOW_COMBINE_SUM)
        return publish_as(FLOW_NUMBER, FLOW_COMBINE_SUM, table, column, entries, p.first, p.end);
    if (def->type == FLOW_NUMBER && def->combine == FLOW_COMBINE_MAX)
        return publish_as(FLOW_NUMBER, FLOW_COMBINE_MAX, table, column, entries, p.first, p.end);
    if (def->type == FLOW_NUMBER && def->combine == FLOW_COMBINE_MIN)
        return publish_as(FLOW_NUMBER, FLOW_COMBINE_MIN, table, column, entries, p.first, p.end);
    if (def->type == FLOW_NUMBER)
        return publish_as(FLOW_NUMBER, def->combine, table, column, entries, p.first, p.end);
    if (def->type == FLOW_INT)
        return publish_as(FLOW_INT, def->combine, table, column, entries, p.first, p.end);
    return publish_as(def->type, def->combine, table, column, entries, p.first, p.end);
}

#ifdef FLOW_AVX2_INLINE
FLOW_AVX2_BMI2 static bool publish_avx2(const flow_effect_def *def, const flow_table *table,
                                        uint32_t column, piece p) {
    return publish_any(def, table, column, p);
}
#endif

static bool publish(const flow_scene *scene, const flow_effect_def *def, const flow_table *table,
                    uint32_t column, piece p) {
#ifdef FLOW_AVX2_INLINE
    if (scene->avx2) return publish_avx2(def, table, column, p);
#endif
    (void)scene;
    return publish_any(def, table, column, p);
}

static void publish_binned(const flow_effect_def *def, const flow_table *table, uint32_t column,
                           piece p) {
    uint32_t words = flow_type_words(def->type);
    for (uint32_t row = p.first; row < p.end; row++, p.entries += 1 + words, p.bins += words) {
        for (uint32_t i = 0; p.entries[0] & FLOW_HAS_BINS && i < words; i++) {
            double total = flow_sum_total(p.entries[1 + i], &p.bins[i]);
            if (def->combine == FLOW_COMBINE_AVERAGE) total /= (uint32_t)p.entries[0];
            *(double *)flow_cell(table, column + i, row) = total;
        }
    }
}

/* Empties the entries whose sums are no ints. */
static void check_ints(merge *m, flow_effect effect, const flow_table *table, piece p) {
    for (uint32_t row = p.first; row < p.end; row++, p.entries += 2) {
        if ((int64_t)p.entries[1] == (int32_t)p.entries[1]) continue;
        p.entries[0] = 0;
        uint64_t where = (uint64_t)effect << 48 | (uint64_t)table->prefab << 32 | row;
        uint64_t first = atomic_load(&m->overflow);
        while (where < first && !atomic_compare_exchange_weak(&m->overflow, &first, where)) {
        }
    }
}

/* Leaves `more` without FLOW_HAS_BINS. */
static void absorb_binned(size_t words, piece into, piece more) {
    for (size_t row = 0; row < into.end - into.first; row++) {
        uint64_t *count = &more.entries[row * (1 + words)];
        if (!(*count & FLOW_HAS_BINS)) continue;
        *count &= ~FLOW_HAS_BINS;
        flow_open_bins(&into.entries[row * (1 + words)], &into.bins[row * words], words);
        for (size_t i = row * words; i < (row + 1) * words; i++)
            flow_binned_merge(&into.bins[i], &more.bins[i]);
    }
}

static void absorb_all(const flow_effect_def *effect, piece into, piece from) {
    const flow_effect_def def = *effect;
    size_t words = flow_entry_words(&def), size = (into.end - into.first) * words;
    if (flow_sums_numbers(&def)) absorb_binned(words - 1, into, from);
    uint64_t *restrict entries = into.entries, *restrict more = from.entries;
    if (def.combine == FLOW_COMBINE_SUM || def.combine == FLOW_COMBINE_AVERAGE)
        for (size_t i = 0; i < size; i++) entries[i] += more[i];
    else
        for (size_t i = 0; i < size; i += words) flow_absorb(&def, entries + i, more + i);
    memset(more, 0, size * sizeof *more);
}

static void merge_effect(merge *m, const flow_table *table, flow_received received, uint32_t first,
                         uint32_t end) {
    const flow_effect_def *def = &m->scene->effects.items[received.effect];
    size_t words = flow_entry_words(def), size = (end - first) * words;
    piece all = {NULL, NULL, first, end};
    for (uint32_t i = 0; i < m->worker_count; i++) {
        const flow_worker *worker = m->workers[i];
        if (!(worker->affected & flow_effect_bit(received.effect))) continue;
        flow_accumulator_span span = flow_spans_of(m->scene, received.effect)[table->prefab];
        size_t start = span.start + first * words, page = start / FLOW_ACCUMULATOR_PAGE,
               pages = (start + size - 1) / FLOW_ACCUMULATOR_PAGE - page + 1;
        /* The serial accumulator, which is the first, also takes in the others' without a mark,
         * and a lone worker need not make any. */
        if (i && m->scene->def.threads > 1 && !memchr(worker->marks + page, true, pages)) continue;
        piece more = {worker->accumulator + start,
                      flow_sums_numbers(def) ? flow_bins_of(worker, span, first) : NULL, first,
                      end};
        if (all.entries)
            absorb_all(def, all, more);
        else
            all = more;
    }
    if (!m->publishes) return;
    if (all.entries && def->type == FLOW_INT && def->combine == FLOW_COMBINE_SUM)
        check_ints(m, received.effect, table, all);
    bool binned = publish(m->scene, def, table, received.column, all);
    if (!all.entries) return;
    if (binned && all.bins) publish_binned(def, table, received.column, all);
    memset(all.entries, 0, size * sizeof *all.entries);
}

/* Takes one of `parts` of every table, so that a thread mostly gets the rows that it has run. */
static void merge_part(void *work, uint32_t part, uint32_t parts) {
    merge *m = work;
    for (uint32_t prefab = 1; prefab < m->scene->tables.count; prefab++) {
        const flow_table *table = m->scene->tables.items[prefab];
        flow_run rows = flow_part_of(table->effect_count ? table->count : 0, part, parts);
        for (uint32_t first = rows.first, end; first < rows.end; first = end) {
            end = rows.end - first > FLOW_PIECE_ROWS ? first + FLOW_PIECE_ROWS : rows.end;
            for (uint32_t i = 0; i < table->effect_count; i++)
                if (m->effects & flow_effect_bit(table->effects[i].effect))
                    merge_effect(m, table, table->effects[i], first, end);
        }
    }
}

static FLOW_COLD void report_overflow(flow_scene *scene, uint64_t where) {
    const flow_table *table = scene->tables.items[(uint16_t)(where >> 32)];
    flow_entity entity = flow_row_entity(table, (uint32_t)where);
    flow_keep_error(scene,
                    flow_refuse(scene, FLOW_ERROR_LIMIT,
                                "effect \"%s\" on %s #%llu adds up to more than an int can hold: "
                                "make it a number",
                                scene->effects.items[where >> 48].name, table->name,
                                (unsigned long long)flow_spawn_number(scene, entity)));
}

static void merge_accumulators(flow_scene *scene, uint64_t effects, bool publishes) {
    merge m = {scene, effects, publishes, 1, {&scene->threads->serial}, UINT64_MAX};
    uint64_t shared = 0;
    for (uint32_t i = 0; scene->threads->workers && i < scene->def.threads; i++) {
        m.workers[m.worker_count++] = &scene->threads->workers[i];
        shared |= scene->threads->workers[i].affected & effects;
    }
    if (!publishes) scene->threads->serial.affected |= m.effects = shared;
    if (shared)
        flow_threads_divide(scene, scene->def.threads, merge_part, &m);
    else if (publishes)
        merge_part(&m, 0, 1);
    for (uint32_t i = 0; shared && i < scene->def.threads; i++)
        scene->threads->workers[i].affected &= ~effects;
    if (m.overflow != UINT64_MAX) report_overflow(scene, m.overflow);
}

void flow_effects_collect(flow_scene *scene, uint64_t effects) {
    merge_accumulators(scene, effects, false);
}

void flow_effects_close(flow_scene *scene) {
    merge_accumulators(scene, UINT64_MAX, true);
    scene->threads->serial.affected = 0;
    for (uint32_t i = 0; scene->threads->workers && i < scene->def.threads; i++)
        if (scene->threads->workers[i].accumulator_room >= scene->accumulators->size &&
            scene->threads->workers[i].marks)
            memset(scene->threads->workers[i].marks, 0, count_pages(scene));
}

bool flow_accumulators_new(flow_scene *scene) {
    scene->accumulators = flow_allocate(&scene->def.allocator, 1, sizeof *scene->accumulators);
    return scene->accumulators;
}

void flow_accumulators_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_accumulators *accumulators = scene->accumulators;
    if (!accumulators) return;
    flow_array_free(allocator, &accumulators->spans);
    flow_release(allocator, accumulators, 1, sizeof *accumulators);
}
