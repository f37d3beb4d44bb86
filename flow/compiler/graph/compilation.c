#include "compiler/graph/compilation.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

_Noreturn void flow_work_stop(flow_work *work, flow_status status) {
    work->status = status;
    longjmp(work->escape, 1);
}

static void check_room(flow_work *work, uint64_t more) {
    uint64_t total = (uint64_t)work->arena.total + work->scratch.total + work->large_total + more;
    if (total > (uint64_t)FLOW_MAX_WORK_MEMORY << 20) flow_work_stop(work, FLOW_ERROR_LIMIT);
}

void *flow_work_take(flow_work *work, flow_arena *arena, size_t count, size_t size) {
    if ((uint64_t)count * size > arena->left) check_room(work, (uint64_t)count * size);
    void *taken = flow_arena_take(arena, count, size);
    if (!taken) flow_work_stop(work, FLOW_ERROR_MEMORY);
    return taken;
}

/* A large array has a block of its own, so that growing leaves no old copies behind. */
enum { LARGE = 4096 };

static void *resize_large(flow_work *work, void *block, size_t old_size, size_t new_size) {
    uint32_t place = work->large.count;
    while (old_size >= LARGE && work->large.items[--place].block != block) continue;
    check_room(work, new_size);
    if (!flow_reserve(&work->arena.allocator, &work->large, 1))
        flow_work_stop(work, FLOW_ERROR_MEMORY);
    bool own = place < work->large.count;
    void *grown =
        flow_resize(&work->arena.allocator, own ? block : NULL, own ? old_size : 0, new_size);
    if (!grown) flow_work_stop(work, FLOW_ERROR_MEMORY);
    work->large.items[place] = (struct flow_large){grown, new_size};
    work->large.count += !own;
    work->large_total += new_size - (own ? old_size : 0);
    return own || !block ? grown : memcpy(grown, block, old_size);
}

static void *resize_array(void *user, void *block, size_t old_size, size_t new_size) {
    if (new_size <= old_size) return new_size ? block : NULL;
    if (new_size >= LARGE) return resize_large(user, block, old_size, new_size);
    void *grown = flow_take((flow_work *)user, char, new_size);
    return block ? memcpy(grown, block, old_size) : grown;
}

const char *flow_format(flow_work *work, const char *format, ...) {
    flow_buffer text = {.allocator = work->allocator};
    va_list args;
    va_start(args, format);
    flow_buffer_print_list(&text, format, args);
    va_end(args);
    return text.bytes ? text.bytes : "";
}

const char *flow_concat(flow_work *work, const char *a, const char *b, const char *c) {
    size_t first = strlen(a), second = strlen(b), third = strlen(c) + 1;
    char *text = flow_take(work, char, first + second + third);
    memcpy(text, a, first + 1);
    memcpy(text + first, b, second + 1);
    memcpy(text + first + second, c, third);
    return text;
}

const char *flow_slice(flow_work *work, const char *text, size_t size) {
    char *copy = flow_take(work, char, size + 1);
    return size ? memcpy(copy, text, size) : copy;
}

static void add_diagnostic(flow_work *work, bool warning, const char *file, uint32_t line,
                           const char *subject, const char *format, va_list args) {
    flow_buffer text = {.allocator = work->allocator};
    flow_buffer_print(&text, "%s:%u: %s%s", file, line, warning ? "warning: " : "", subject);
    flow_buffer_print_list(&text, format, args);
    /* A diagnostic is one line, whatever the names in it hold. */
    for (uint32_t i = 0; i < text.size; i++)
        if ((unsigned char)text.bytes[i] < ' ') text.bytes[i] = ' ';
    flow_compilation_push(work, &work->diagnostics,
                          (flow_diagnostic){warning, file, line, text.bytes});
    ++*(warning ? &work->warnings : &work->faults);
}

_Noreturn void flow_work_limit(flow_work *work, const char *file, uint32_t line, const char *format,
                               ...) {
    va_list args;
    va_start(args, format);
    add_diagnostic(work, false, file, line, "", format, args);
    va_end(args);
    flow_work_stop(work, FLOW_ERROR_GRAPH);
}

void flow_work_report(flow_work *work, bool warning, const char *file, uint32_t line,
                      const char *subject, const char *format, va_list args) {
    if (!warning && work->faults == FLOW_MAX_FAULTS)
        flow_work_limit(work, file, line, "more than %d faults: stopping here", FLOW_MAX_FAULTS);
    if (!warning || work->warnings < FLOW_MAX_FAULTS)
        add_diagnostic(work, warning, file, line, subject, format, args);
}

static int by_place(const void *a, const void *b) {
    const flow_diagnostic *x = a, *y = b;
    int order = strcmp(x->file, y->file);
    if (!order) order = (x->line > y->line) - (x->line < y->line);
    return order ? order : strcmp(x->text, y->text);
}

static void deliver(flow_work *work, const flow_graph_options *options, flow_error *error) {
    flow_diagnostic *all = work->diagnostics.items;
    if (all) qsort(all, work->diagnostics.count, sizeof *all, by_place);
    for (uint32_t i = 0; all && i < work->diagnostics.count; i++) {
        if (i && !by_place(&all[i - 1], &all[i])) continue;
        if (options->report) options->report(options->user, &all[i]);
        if (!all[i].warning && work->status != FLOW_ERROR_GRAPH)
            work->status = flow_error_set(error, FLOW_ERROR_GRAPH, "%s", all[i].text);
    }
}

flow_status flow_work_run(flow_work *work, const flow_graph_options *options,
                          void (*task)(void *user), void *user, flow_error *error) {
    work->arena.allocator = work->scratch.allocator = options->allocator;
    work->allocator = (flow_allocator){resize_array, work};
    if (!setjmp(work->escape)) task(user);
    if (work->status == FLOW_ERROR_MEMORY) {
        flow_error_memory(error);
    } else if (work->status == FLOW_ERROR_LIMIT) {
        flow_error_set(error, FLOW_ERROR_LIMIT, "%s: compiling needs more than the limit of %d MiB",
                       work->path, FLOW_MAX_WORK_MEMORY);
    } else {
        if (work->status == FLOW_ERROR_GRAPH) work->status = FLOW_OK;
        deliver(work, options, error);
    }
    for (uint32_t i = 0; i < work->large.count; i++)
        flow_resize(&options->allocator, work->large.items[i].block, work->large.items[i].size, 0);
    flow_array_free(&options->allocator, &work->large);
    flow_arena_free(&work->arena);
    flow_arena_free(&work->scratch);
    return work->status;
}

static struct flow_lookup_entry *find_entry(const flow_lookup *map, const void *key, size_t size) {
    for (uint64_t i = flow_hash(key, size);; i++) {
        struct flow_lookup_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || (entry->size == size && !memcmp(entry->key, key, size))) return entry;
    }
}

uint32_t flow_lookup_get(const flow_lookup *map, const void *key, size_t size) {
    return map->count ? find_entry(map, key, size)->value : 0;
}

void flow_lookup_put(flow_work *work, flow_lookup *map, const void *key, size_t size,
                     uint32_t value) {
    if (2 * map->count >= map->capacity) {
        flow_lookup old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 8;
        map->entries = flow_take(work, struct flow_lookup_entry, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].value)
                *find_entry(map, old.entries[i].key, old.entries[i].size) = old.entries[i];
    }
    *find_entry(map, key, size) = (struct flow_lookup_entry){key, (uint32_t)size, value};
    map->count++;
}

enum { LONGEST_GUESS = 48 };

static bool same_letter(char a, char b) {
    return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* Edits between two names: a swap of neighbours counts as one, and letter case as none. */
static size_t edits(const char *a, size_t m, const char *b, size_t n) {
    unsigned char table[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            size_t best = i + j;
            if (i && j) {
                best = table[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]);
                if (table[i - 1][j] < best) best = table[i - 1][j] + 1U;
                if (table[i][j - 1] < best) best = table[i][j - 1] + 1U;
                if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                    table[i - 2][j - 2] < best)
                    best = table[i - 2][j - 2] + 1U;
            }
            table[i][j] = (unsigned char)best;
        }
    }
    return table[m][n];
}

void flow_guess_offer(flow_guess *guess, const char *known) {
    if (!known) return;
    if (guess->count < FLOW_COUNT_OF(guess->first)) guess->first[guess->count] = known;
    /* Among very many names the hint is not worth the wait. */
    if (guess->count++ > 5000) return;
    size_t m = strlen(guess->given), n = strlen(known);
    if (m > LONGEST_GUESS || n > LONGEST_GUESS) return;
    size_t distance = edits(guess->given, m, known, n);
    if (guess->best && distance >= guess->distance) return;
    guess->best = known;
    guess->distance = distance;
}

const char *flow_guess_hint(flow_work *work, const flow_guess *guess) {
    if (guess->best && !guess->distance)
        return flow_format(work, "; letter case matters: did you mean \"%s\"?", guess->best);
    if (guess->best && guess->distance <= 1 + strlen(guess->given) / 4)
        return flow_format(work, "; did you mean \"%s\"?", guess->best);
    if (guess->count > FLOW_COUNT_OF(guess->first))
        return guess->best ? flow_format(work, "; the nearest is \"%s\"", guess->best) : "";
    const char *hint = "";
    for (size_t i = 0; i < guess->count; i++)
        hint = flow_format(work, "%s%s\"%s\"", hint, i ? ", " : "; known here: ", guess->first[i]);
    return hint;
}
