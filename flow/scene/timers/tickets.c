/* Tickets for single timers. The book is a ring, in which a ticket's low bits are its place. An
 * entry knows its timer by what that holds, and remembers where it last lay. Cancelling takes the
 * entity from the timer's record, as a sweep does, so firing knows nothing of tickets. */
#include "flow/timers.h"

#include "base/buffer.h"
#include "base/float_environment.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/events/dispatch.h"
#include "scene/heap/heap.h"
#include "scene/timers/tickets.h"

enum { FIRST_CAPACITY = 64, SMALL_CAPACITY = 8192, MAX_CAPACITY = 4 * FLOW_MAX_TIMERS };

typedef struct entry {
    flow_ticket ticket;
    uint64_t moment;   /* see moment_of(); 0 in a free entry */
    uint64_t contents; /* see contents_of() */
    uint64_t sequence; /* of its group, which lies at `link` */
    uint32_t link;
    uint32_t word : 12, event : 20; /* `word` is where its record starts in the group */
} entry;

struct flow_tickets {
    flow_scene *scene;
    entry *entries;
    uint32_t capacity, skipped; /* entries that were in use, in this lap of the ring */
    uint32_t mask;              /* of an index; 0 while there are no entries */
    uint32_t ended;             /* the timers' own count, when room was last made by a refresh */
    flow_ticket last;
    uint64_t edition; /* of the timers that the entries describe */
    uint64_t clock,
        settled;        /* the last two times seen; all that was due before `settled` is over */
    flow_tickets *next; /* of the same scene */

    /* For time scales: the tickets of the held timers, among those up to `seen`; and room to
     * search. */
    FLOW_ARRAY(flow_ticket) held;
    flow_ticket seen;
    flow_map sought;
    FLOW_ARRAY(uint32_t) chains;
};

/* One more than the due time, or for a periodic timer something that never changes and never comes.
 */
static uint64_t moment_of(uint64_t due, uint64_t period) {
    return period ? flow_mix(flow_mix(period) + due % period) | 1ULL << 63 : due + 1;
}

/* A timer that a time scale has hastened must not seem to be over before it has fired. */
static uint64_t moment_of_group(const flow_timers *timers, const flow_timer *group) {
    uint64_t due = group->due, period = flow_timer_period(group);
    if (!flow_le_w(timers->earliest, due))
        due = period ? due + ((timers->earliest - due) / period + 1) * period : timers->earliest;
    return moment_of(due, period);
}

static inline uint64_t hash_words(uint64_t hash, const flow_value *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) hash = flow_mix(hash) + words[i].bits;
    return hash;
}

static inline uint64_t contents_of(const flow_value *record) {
    return hash_words(record[1].entity, record + 2, record->head.words);
}

static uint64_t key_of(uint64_t moment, uint64_t contents, uint32_t event) {
    return flow_mix(flow_mix(flow_mix(moment) + contents) + event) | 1;
}

flow_tickets *flow_tickets_new(flow_scene *scene) {
    flow_tickets *book = flow_allocate(&scene->def.allocator, 1, sizeof *book);
    if (!book) return NULL;
    *book = (flow_tickets){.scene = scene,
                           .last = FLOW_FIRST_TICKET,
                           .edition = scene->timers->edition,
                           .next = scene->books};
    return scene->books = book;
}

static void free_entries(flow_tickets *book) {
    flow_release(&book->scene->def.allocator, book->entries, book->capacity, sizeof(entry));
    book->entries = NULL;
    book->capacity = book->mask = book->skipped = 0;
}

void flow_tickets_free(flow_tickets *book) {
    if (!book) return;
    flow_tickets **link = &book->scene->books;
    while (*link != book) link = &(*link)->next;
    *link = book->next;
    free_entries(book);
    flow_array_free(&book->scene->def.allocator, &book->held);
    flow_array_free(&book->scene->def.allocator, &book->chains);
    flow_map_free(&book->scene->def.allocator, &book->sought);
    flow_release(&book->scene->def.allocator, book, 1, sizeof *book);
}

/* ---- Finding timers again -------------------------------------------------------------------- */

flow_timer_traits flow_timer_traits_of(const flow_timer *timer, const flow_value *args,
                                       uint64_t period) {
    return (flow_timer_traits){moment_of(timer->due, period),
                               hash_words(timer->entity, args, timer->words)};
}

uint64_t flow_saved_contents(const flow_scene *scene, flow_event event, flow_entity entity,
                             const flow_value *args) {
    flow_pins pins = scene->events.items[event].def.values;
    uint64_t hash = entity;
    for (size_t i = 0; i < pins.count; args += flow_type_words(pins.items[i++].type)) {
        flow_type type = pins.items[i].type;
        flow_items items = flow_items_of(scene, type, *args);
        hash = flow_is_counted(type)
                   ? flow_mix(hash) + flow_hash(items.words, flow_items_size(type, items.length))
                   : hash_words(hash, args, flow_type_words(type));
    }
    return hash;
}

/* The new moment stands under the old key, and the new contents under that key with bit 1 flipped.
 */
flow_status flow_note_altered_timer(flow_scene *scene, flow_timers *timers, flow_event event,
                                    flow_timer_traits before, flow_timer_traits after) {
    if (before.moment == after.moment && before.contents == after.contents) return FLOW_OK;
    uint64_t key = key_of(before.moment, before.contents, event);
    return flow_map_set(&scene->def.allocator, &timers->altered, key, after.moment) &&
                   flow_map_set(&scene->def.allocator, &timers->altered, key ^ 2, after.contents)
               ? FLOW_OK
               : flow_refuse_memory(scene);
}

static void follow_alterations(flow_tickets *book) {
    const flow_map *altered = &book->scene->timers->altered;
    for (uint32_t i = 0; altered->count && i < book->capacity; i++) {
        entry *at = &book->entries[i];
        uint64_t key = key_of(at->moment, at->contents, at->event);
        if (!flow_map_get(altered, key)) continue;
        at->moment = flow_map_get(altered, key);
        at->contents = flow_map_get(altered, key ^ 2);
    }
    book->edition = book->scene->timers->edition;
}

/* The entries whose timers are yet to be found, by key, each list with the newest first. */
typedef struct search {
    flow_tickets *book;
    flow_map first;
    uint32_t *next;  /* an index plus 1, as in `first` */
    bool lists_held; /* those that are found go into the book's `held`, which has room */
} search;

/* The map has room. */
static void seek(search *all, uint32_t index) {
    const entry *sought = &all->book->entries[index];
    uint64_t key = key_of(sought->moment, sought->contents, sought->event);
    all->next[index] = (uint32_t)flow_map_get(&all->first, key);
    flow_map_set(&all->book->scene->def.allocator, &all->first, key, index + 1);
}

static void claim_list(search *all, uint32_t link) {
    flow_value *pool = all->book->scene->timers->pool.items;
    for (; link; link = flow_timer_at(pool, link)->next) {
        flow_timer *group = flow_timer_at(pool, link);
        const flow_value *records = flow_timer_records(group);
        for (uint32_t word = 0; word < group->used; word += 2 + records[word].head.words) {
            if (records[word].head.event >= FLOW_CODE_RESUME) continue;
            flow_map_entry *list = flow_map_probe(
                &all->first, key_of(moment_of_group(all->book->scene->timers, group),
                                    contents_of(records + word), records[word].head.event));
            if (!list->value) continue;
            entry *found = &all->book->entries[list->value - 1];
            list->value = all->next[list->value - 1];
            found->sequence = group->sequence;
            found->link = link;
            found->word = word % FLOW_MOST_ROOM;
            if (all->lists_held) all->book->held.items[all->book->held.count++] = found->ticket;
        }
    }
}

static bool is_firing(const flow_timers *timers, const entry *sought) {
    return timers->firing && timers->firing->sequence == sought->sequence;
}

/* One pass over the scene's timers finds each entry's, and frees the entries that have none. */
flow_status flow_tickets_refresh(flow_tickets *book) {
    flow_scene *scene = book->scene;
    flow_timers *timers = scene->timers;
    const flow_allocator *allocator = &scene->def.allocator;
    if (book->edition != timers->edition) follow_alterations(book);
    if (!book->capacity) return FLOW_OK;
    search all = {book, {0}, flow_allocate(allocator, book->capacity, sizeof *all.next), false};
    bool has_room = all.next && flow_map_reserve(allocator, &all.first, book->capacity);
    for (uint32_t i = 1; has_room && i <= book->capacity; i++) {
        uint32_t index = (uint32_t)(book->last + i) & book->mask;
        entry *sought = &book->entries[index];
        if (sought->moment <= book->settled) sought->moment = 0;
        if (!sought->moment) continue;
        seek(&all, index);
        sought->link = 0;
    }
    if (has_room && timers->wheel) {
        flow_timers_sweep(scene);
        uint32_t far = flow_timers_unheap(timers);
        claim_list(&all, far);
        flow_timers_heap_list(timers, far);
        claim_list(&all, timers->due);
        for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) claim_list(&all, timers->wheel[i]);
    }
    for (entry *at = book->entries; has_room && at < book->entries + book->capacity; at++)
        if (!at->link && !is_firing(timers, at)) at->moment = 0;
    flow_map_free(allocator, &all.first);
    flow_release(allocator, all.next, book->capacity, sizeof *all.next);
    return has_room ? FLOW_OK : flow_refuse_memory(scene);
}

/* A sweep may have moved the record towards the front of its group. */
static flow_value *record_in(flow_timer *group, const entry *sought) {
    flow_value *at = flow_timer_records(group), *found = NULL;
    for (uint32_t i = 0; i < group->count && at <= flow_timer_records(group) + sought->word; i++) {
        if (at->head.event == sought->event && contents_of(at) == sought->contents) found = at;
        at += 2 + at->head.words;
    }
    return found;
}

/* NULL if the timer is not where it last lay. The pool may have been packed since. */
static flow_value *record_in_pool(flow_timers *timers, const entry *sought) {
    if (!sought->link || sought->link + FLOW_TIMER_HEAD + 2 > timers->pool.count) return NULL;
    flow_timer *group = flow_timer_at(timers->pool.items, sought->link);
    bool is_group =
        group->sequence == sought->sequence && group->periodic <= FLOW_REPETITION_WORDS &&
        group->words <= FLOW_MAX_WORDS &&
        sought->link + FLOW_TIMER_HEAD + 2 + group->words + group->periodic <= timers->pool.count &&
        moment_of_group(timers, group) == sought->moment;
    return is_group ? record_in(group, sought) : NULL;
}

/* NULL if the ticket's timer is known to be over. */
static entry *entry_of(const flow_tickets *book, flow_ticket ticket) {
    if (!book->capacity) return NULL;
    entry *found = &book->entries[ticket & book->mask];
    const flow_scene *scene = book->scene;
    /* The timers of an update are over once its ticks have begun. */
    bool fired = !scene->busy || scene->phase != FLOW_PHASE_COUNT;
    uint64_t over = fired ? scene->world.clock : book->settled;
    return found->ticket == ticket && found->moment > over ? found : NULL;
}

bool flow_ticket_pending(flow_tickets *book, flow_ticket ticket) {
    return entry_of(book, ticket) != NULL;
}

flow_status flow_ticket_cancel(flow_tickets *book, flow_ticket ticket) {
    flow_scene *scene = book->scene;
    flow_timers *timers = scene->timers;
    if (scene->frozen) return flow_refuse_frozen(scene, "cancel a timer");
    entry *found = entry_of(book, ticket);
    if (!found) return FLOW_OK;
    flow_value *waiting = record_in_pool(timers, found);
    flow_value *firing = is_firing(timers, found) ? record_in(timers->firing, found) : NULL;
    if (!waiting && !firing) {
        FLOW_TRY(flow_tickets_refresh(book));
        waiting = record_in_pool(timers, found);
        firing = is_firing(timers, found) ? record_in(timers->firing, found) : NULL;
    }
    if (waiting) waiting[1].entity = 0;
    if (firing) firing[1].entity = 0;
    found->moment = 0;
    scene->has_stale_timers = scene->world.interrupted = true;
    return FLOW_OK;
}

/* ---- Following time scales ------------------------------------------------------------------- */

static void seek_ticket(search *all, flow_ticket ticket) {
    uint32_t index = (uint32_t)ticket & all->book->mask;
    const entry *sought = &all->book->entries[index];
    if (sought->ticket == ticket && sought->moment > all->book->settled) seek(all, index);
}

static bool find_held(flow_tickets *book, bool anew) {
    const flow_allocator *allocator = &book->scene->def.allocator;
    const flow_timers *timers = book->scene->timers;
    if (book->edition != timers->edition) follow_alterations(book);
    anew |= book->last - book->seen >= book->capacity;
    size_t count = anew ? book->capacity : book->held.count + (size_t)(book->last - book->seen);
    if (!count || !timers->wheel || !timers->wheel[FLOW_HELD_LIST]) {
        book->held.count = 0;
        book->seen = book->last;
        return true;
    }
    if (book->sought.capacity > 16 * count + FIRST_CAPACITY)
        flow_map_free(allocator, &book->sought);
    flow_map_clear(&book->sought);
    if (!flow_map_reserve(allocator, &book->sought, count) ||
        !flow_reserve(allocator, &book->chains, book->capacity) ||
        !flow_reserve(allocator, &book->held, count))
        return false;
    search all = {book, book->sought, book->chains.items, true};
    for (uint32_t i = 1; anew && i <= book->capacity; i++) {
        uint32_t index = (uint32_t)(book->last + i) & book->mask;
        if (book->entries[index].moment > book->settled) seek(&all, index);
    }
    for (uint32_t i = 0; !anew && i < book->held.count; i++) seek_ticket(&all, book->held.items[i]);
    while (!anew && book->seen < book->last) seek_ticket(&all, ++book->seen);
    book->held.count = 0;
    book->seen = book->last;
    claim_list(&all, timers->wheel[FLOW_HELD_LIST]);
    book->sought = all.first;
    return true;
}

flow_status flow_find_held_tickets(flow_scene *scene, bool all) {
    for (flow_tickets *book = scene->books; book; book = book->next)
        if (!find_held(book, all)) return flow_refuse_memory(scene);
    return FLOW_OK;
}

void flow_follow_held_tickets(flow_scene *scene) {
    for (flow_tickets *book = scene->books; book; book = book->next) {
        for (uint32_t i = 0; i < book->held.count; i++) {
            entry *held = &book->entries[book->held.items[i] & book->mask];
            const flow_timer *timer = flow_timer_at(scene->timers->pool.items, held->link);
            held->moment = moment_of_group(scene->timers, timer);
            held->sequence = timer->sequence;
        }
    }
}

/* ---- Starting -------------------------------------------------------------------------------- */

static flow_status resize(flow_tickets *book, uint32_t capacity) {
    entry *entries = flow_allocate(&book->scene->def.allocator, capacity, sizeof *entries);
    if (!entries) return flow_refuse_memory(book->scene);
    for (uint32_t i = 0; i < book->capacity; i++)
        if (book->entries[i].moment)
            entries[book->entries[i].ticket & (capacity - 1)] = book->entries[i];
    free_entries(book);
    book->entries = entries;
    book->capacity = capacity;
    book->mask = capacity - 1;
    return FLOW_OK;
}

/* The ring grows unless a refresh frees most of it, and costs few steps for each entry. */
FLOW_COLD static flow_status make_room(flow_tickets *book) {
    uint32_t capacity = book->capacity, used = 0;
    book->skipped = 0;
    const flow_timers *timers = book->scene->timers;
    bool few_ended = !book->scene->has_stale_timers && timers->ended - book->ended < capacity / 4;
    if (capacity < SMALL_CAPACITY || capacity < timers->count / 8 || few_ended)
        return resize(book, capacity ? 2 * capacity : FIRST_CAPACITY);
    FLOW_TRY(flow_tickets_refresh(book));
    book->ended = timers->ended;
    for (uint32_t i = 0; i < capacity; i++) used += book->entries[i].moment != 0;
    return used > capacity / 2 ? resize(book, 2 * capacity) : FLOW_OK;
}

/* Moves `last` on to a ticket whose entry is free. */
static inline flow_status take_ticket(flow_tickets *book) {
    if (FLOW_UNLIKELY(book->clock != book->scene->world.clock)) {
        book->settled = book->clock;
        book->clock = book->scene->world.clock;
    }
    for (;; book->skipped++) {
        if (FLOW_UNLIKELY(2 * book->skipped >= book->capacity)) FLOW_TRY(make_room(book));
        uint32_t index = (uint32_t)++book->last & book->mask;
        if (!index) book->skipped = 0;
        if (book->entries[index].moment <= book->settled) return FLOW_OK;
    }
}

/* A periodic timer that has just started is first in its bucket, or at the top of the heap. */
static flow_timer *newest_periodic(flow_timers *timers, uint64_t due) {
    flow_value *pool = timers->pool.items;
    uint32_t near = timers->wheel[(due >> FLOW_BUCKET_BITS) % FLOW_WHEEL_SIZE];
    if (near && flow_timer_at(pool, near)->sequence == timers->sequence)
        return flow_timer_at(pool, near);
    flow_timer *top = flow_timer_at(pool, timers->heap);
    return top->sequence == timers->sequence ? top : flow_timer_at(pool, top->child);
}

FLOW_INLINED void enter(flow_tickets *book, entry *at, uint64_t moment, const flow_timer *group,
                        uint32_t word, flow_event event) {
    const flow_value *start = (const flow_value *)(const void *)group;
    const entry made = {.ticket = book->last,
                        .moment = moment,
                        .contents = contents_of(start + FLOW_TIMER_HEAD + word),
                        .sequence = group->sequence,
                        .link = (uint32_t)(start - book->scene->timers->pool.items),
                        .word = word % FLOW_MOST_ROOM,
                        .event = event & FLOW_CODE_INDEX};
    *at = made;
}

/* For a timer that has passed all checks, and whose ticket is `last`. */
FLOW_NOINLINE static flow_status start_apart(flow_tickets *book, uint64_t delay, bool periodic,
                                             flow_entity entity, flow_event event,
                                             const flow_value *args) {
    flow_scene *scene = book->scene;
    if (delay >= FLOW_FOREVER) return FLOW_OK;
    if (periodic && delay < FLOW_SHORTEST_PERIOD) delay = FLOW_SHORTEST_PERIOD;
    FLOW_TRY(flow_start_timer(scene, entity, event, delay, periodic, args));
    uint64_t due = scene->world.clock + delay;
    const flow_timer *group = periodic ? newest_periodic(scene->timers, due)
                                       : scene->timers->open[flow_group_place(delay)].group;
    enter(book, &book->entries[book->last & book->mask], moment_of(due, periodic ? delay : 0),
          group, group->used - 2U - scene->events.items[event].head.head.words, event);
    return FLOW_OK;
}

FLOW_NOINLINE static flow_status start_slowly(flow_tickets *book, double seconds, bool periodic,
                                              flow_entity entity, flow_event event,
                                              const flow_value *args, flow_ticket *ticket) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status,
                             start_slowly(book, seconds, periodic, entity, event, args, ticket));
    FLOW_TRY(flow_check_event(book->scene, "start a timer", event, args));
    FLOW_TRY(take_ticket(book));
    *ticket = book->last;
    if (!flow_locate(&book->scene->world, entity).prefab) return FLOW_OK;
    return start_apart(book, flow_units(seconds), periodic, entity, event, args);
}

/* The usual timer takes the next ticket and joins an open group, with no call. */
flow_status flow_ticket_start(flow_tickets *book, double seconds, bool periodic, flow_entity entity,
                              flow_event event, const flow_value *args, flow_ticket *ticket) {
    flow_scene *scene = book->scene;
    uint32_t index = (uint32_t)(book->last + 1) & book->mask;
    if (FLOW_UNLIKELY(!index || book->clock != scene->world.clock ||
                      book->entries[index].moment > book->settled || !flow_floats_are_default() ||
                      scene->frozen || event <= FLOW_DESTROYED || event >= scene->events.count ||
                      !args || !flow_locate(&scene->world, entity).prefab))
        return start_slowly(book, seconds, periodic, entity, event, args, ticket);
    *ticket = ++book->last;
    flow_timers *timers = scene->timers;
    const flow_event_entry *kind = &scene->events.items[event];
    uint64_t delay = flow_units(seconds);
    uint32_t words = kind->head.head.words;
    flow_timer *group =
        periodic ? NULL : flow_group_for(timers->open, delay, words, kind->cancelled);
    if (!group) return start_apart(book, delay, periodic, entity, event, args);
    uint32_t word = group->used;
    flow_copy_words(flow_group_append(group, &timers->count, event, words, entity), args, words);
    enter(book, &book->entries[index], group->due + 1, group, word, event);
    return FLOW_OK;
}

/* ---- Saving: the last ticket, and then four words for each timer ----------------------------- */

typedef struct saved {
    uint64_t ticket, moment, contents;
    flow_name event;
} saved;

flow_status flow_tickets_save(flow_tickets *book, flow_write_fn write, void *user) {
    flow_scene *scene = book->scene;
    if (scene->busy) return flow_refuse_busy(scene, "save");
    FLOW_TRY(flow_tickets_refresh(book));
    if (book->last == FLOW_FIRST_TICKET) return FLOW_OK;
    flow_buffer out = {.allocator = scene->def.allocator};
    flow_buffer_add(&out, &book->last, sizeof book->last);
    for (uint32_t i = 0; i < book->capacity; i++) {
        const entry *at = &book->entries[i];
        if (!at->moment) continue;
        saved item = {at->ticket, at->moment, at->contents,
                      flow_name_hash(scene->events.items[at->event].def.name)};
        const flow_value *record = record_in_pool(scene->timers, at);
        if (record)
            item.contents = flow_saved_contents(scene, at->event, record[1].entity, record + 2);
        flow_buffer_add(&out, &item, sizeof item);
    }
    return flow_buffer_finish(&out, write, user, &scene->error);
}

static flow_status put_back(flow_tickets *book, const saved *item) {
    flow_scene *scene = book->scene;
    flow_event event = flow_find_event(scene, flow_name_text(scene, item->event));
    if (!event) return FLOW_OK;
    while (!book->capacity || book->entries[item->ticket & book->mask].moment) {
        if (book->capacity >= MAX_CAPACITY ||
            (book->capacity && book->entries[item->ticket & book->mask].ticket == item->ticket))
            return flow_refuse(scene, FLOW_ERROR_DAMAGED, "the book of tickets is damaged");
        FLOW_TRY(resize(book, book->capacity ? 2 * book->capacity : FIRST_CAPACITY));
    }
    book->entries[item->ticket & book->mask] = (entry){.ticket = item->ticket,
                                                       .moment = item->moment,
                                                       .contents = item->contents,
                                                       .event = event & FLOW_CODE_INDEX};
    return FLOW_OK;
}

flow_status flow_tickets_restore(flow_tickets *book, const void *bytes, size_t size) {
    flow_scene *scene = book->scene;
    flow_ticket last = 0;
    if (scene->busy) return flow_refuse_busy(scene, "restore");
    free_entries(book);
    book->clock = book->settled = book->seen = 0;
    book->edition = scene->timers->edition;
    if (!size) return FLOW_OK;
    if (size % sizeof(saved) == sizeof last) memcpy(&last, bytes, sizeof last);
    if (size % sizeof(saved) != sizeof last || last >> 52)
        return flow_refuse(scene, FLOW_ERROR_DAMAGED, "the book of tickets is damaged");
    if (last > book->last) book->last = last;
    for (size_t at = sizeof last; at < size; at += sizeof(saved)) {
        saved item;
        memcpy(&item, (const char *)bytes + at, sizeof item);
        FLOW_TRY(put_back(book, &item));
    }
    follow_alterations(book);
    return flow_tickets_refresh(book);
}
