/* A handler reaches a property only through flow_get() and flow_set(), but a tick has raw columns.
 * So handlers put their events in an inbox, and the behaviour's tick works through it, in order,
 * later in the same update. That suits a behaviour whose entities never die or switch it off, so
 * that one call of its tick has all of them, and whose properties nobody watches. */
#ifndef SCRIPTS_INBOX_H
#define SCRIPTS_INBOX_H

#include "lib/limit.h"

#include <stdlib.h>

enum { LETTER_WORDS = 4 };

typedef struct letter {
    flow_entity self;
    flow_event event;
    flow_value args[LETTER_WORDS];
} letter;

typedef struct inbox {
    letter *letters;
    size_t count, capacity;
} inbox;

static inline flow_status keep(flow_scene *scene, inbox *box, const flow_message *message,
                               size_t words) {
    if (box->count == box->capacity) {
        size_t capacity = 2 * box->capacity + 16;
        letter *letters = realloc(box->letters, capacity * sizeof *letters);
        if (!letters) return flow_fail(scene, "no memory for an inbox");
        box->letters = letters;
        box->capacity = capacity;
    }
    letter *next = &box->letters[box->count++];
    next->self = message->self;
    next->event = message->event;
    for (size_t i = 0; i < words; i++) next->args[i] = message->args[i];
    return FLOW_OK;
}

/* KEEP(event, words, box) lists the handler that keeps an event of that many words. */
#define KEEPER(words)                                                                              \
    static inline flow_status keep_##words(flow_scene *scene, const flow_message *message,         \
                                           void *box) {                                            \
        return keep(scene, box, message, words);                                                   \
    }
KEEPER(0)
KEEPER(1)
KEEPER(3)
KEEPER(4)
#undef KEEPER
#define KEEP(name, words, box)                                                                     \
    { .event = #name, .run = keep_##words, .user = &(box) }

/* Empties the inbox, and visits its letters. The loop's body must not add to it. */
#define EACH_LETTER(item, box)                                                                     \
    for (const letter *item = (box).letters, *end = take_letters(&(box)); (item) != end; (item)++)

/* Returns the end of the letters. */
static inline const letter *take_letters(inbox *box) {
    size_t count = box->count;
    box->count = 0;
    return count ? box->letters + count : box->letters;
}

/* The row where each entity was last seen, by the low bits of its handle. It is only a hint. */
static uint32_t *hints;
static size_t hint_mask;

static inline flow_status note_rows(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)scene, (void)user;
    for (uint32_t row = 0; row < rows->count; row++) hints[rows->entities[row] & hint_mask] = row;
    return FLOW_OK;
}

/* For flowbench_start(). */
static inline flow_status start_inboxes(flow_scene *scene) {
    while (hint_mask <= flow_count(scene, 0)) hint_mask = 2 * hint_mask + 1;
    hints = calloc(hint_mask + 1, sizeof *hints);
    if (!hints) return flow_fail(scene, "no memory for the rows' hints");
    return flow_each(scene, 0, note_rows, NULL);
}

static inline flow_status find_row(flow_scene *scene, const flow_rows *rows, flow_entity entity,
                                   uint32_t *row) {
    *row = hints[entity & hint_mask];
    if (__builtin_expect(*row < rows->count && rows->entities[*row] == entity, 1)) return FLOW_OK;
    for (*row = 0; *row < rows->count; ++*row)
        if (rows->entities[*row] == entity) {
            hints[entity & hint_mask] = *row;
            return FLOW_OK;
        }
    return flow_fail(scene, "an entity is not among its tick's rows");
}

/* As flow_random(). */
static inline double draw_row(const flow_rows *rows, uint32_t row) {
    uint32_t state = rows->streams[row];
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    rows->streams[row] = state;
    return state * 0x1p-32;
}

#define COLUMN(property) flow_rows_column(scene, rows, property, 0)

/* Opens a tick for rows. */
#define TICK(name)                                                                                 \
    static flow_status name(flow_scene *scene, const flow_rows *rows,                              \
                            __attribute__((unused)) double dt, __attribute__((unused)) void *user)

#endif
