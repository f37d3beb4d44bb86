/* Carrying state, by name, from a save or from running tables into tables built anew. All of it is
 * made aside, so that a failure leaves the scene as it was. */
#ifndef FLOW_SCENE_LIVE_MIGRATE_H
#define FLOW_SCENE_LIVE_MIGRATE_H

#include "base/buffer.h"
#include "base/hash.h"
#include "scene/link/declare.h"
#include "scene/live/origins.h"
#include "scene/storage/table.h"
#include "scene/timers/timers.h"

/* A column of the old state. Its cells need not be aligned. */
typedef struct flow_old_column {
    const char *name;
    flow_type type;
    flow_property property, successor; /* a reload gives the first, and the second is the outcome */
    const void *data[FLOW_MAX_VALUE_WORDS];
} flow_old_column;

/* An old kind of record, such as an event or a delay's timer, and what becomes of it. */
typedef struct flow_passage {
    const char *name;
    flow_pins pins; /* for events and resumes; the words of the rest are carried as they are */
    uint64_t shape; /* for the rest */
    uint32_t words;
    uint32_t code; /* the new one, or 0 if its records are dropped */
    flow_pins new_pins;
    const struct flow_event_versions *versions; /* for the defaults of an event's new values */
    uint32_t *from;                             /* [new pin]: the old pin, or FLOW_NONE */
    bool met; /* a record has passed, and what it lost has been noted */
} flow_passage;

typedef struct flow_passages {
    flow_passage *items;
    uint32_t count;
} flow_passages;

/* The part of a prefab that gets a new table. The old table's `move` points at it. */
typedef struct flow_move {
    struct flow_move *next;
    flow_table *old, *table;
    flow_passages resumes, requests;
    const flow_old_column *columns; /* in a reload */
    uint32_t column_count;
} flow_move;

typedef struct flow_migration {
    flow_scene *scene;
    const flow_world *world; /* in which the carried handles are alive or dead */
    flow_arena arena;
    flow_move *moves, **moves_end; /* in order of prefab */
    /* By old number. With no items, as in a reload, the numbers stand. */
    flow_passages events, changes, transactions;
    bool keeps_records; /* no timer or record is affected, so the scene keeps its own */
    /* In a restore, the lists and text by their numbers in the save. Item 0 is the empty one. */
    const flow_value *values;
    uint32_t value_count;
    flow_timers timers;
    flow_records queue, posted, requests;
    flow_buffer dropped; /* notes, each with its NUL */
    flow_map noted;
    flow_map former_nodes; /* by a hash of their ids; empty if they are not known */
    flow_period_edits periods;
    flow_mark mark;
    void (*committed)(struct flow_migration *migration); /* runs before the host hears anything */
} flow_migration;

static inline uint64_t flow_label_key(const char *label) { return flow_name_hash(label) + 1; }

/* flow_migration_finish() must follow. */
void flow_migration_start(flow_migration *migration, flow_scene *scene);
/* Builds the table that is to replace `old`, with no rows, as old->move->table. */
flow_status flow_add_move(flow_migration *migration, flow_table *old, const flow_prefab_def *def);
/* Puts the new tables, timers and records in the scene if `status` is FLOW_OK, tells `dropped`,
 * and frees the rest. */
void flow_migration_finish(flow_migration *migration, flow_status status, flow_dropped_fn dropped,
                           void *user);
/* Notes something that has no place any more, once however often it is said. */
void flow_note_dropped(flow_migration *migration, const char *format, ...) FLOW_PRINTF(2, 3);
/* The last step that can fail. */
flow_status flow_check_notes(flow_migration *migration);

/* Turns a save's number of a list or text into its handle, or refuses it as damaged. */
flow_status flow_migrate_value(const flow_migration *migration, flow_type type, flow_value *word);

/* Gives the table `rows` rows, with these fixed columns. */
flow_status flow_migrate_rows(flow_migration *migration, flow_table *table, uint32_t rows,
                              const void *const fixed[FLOW_FIXED_COLUMNS]);
flow_status flow_migrate_columns(flow_migration *migration, flow_table *table,
                                 flow_old_column *sources, uint32_t count);
/* Finds the new code of each of the move's resumes and requests. */
flow_status flow_match_move(flow_migration *migration, flow_move *move);
/* Sends a passage's values to `pins` by name; or by position, if the types are the same. */
flow_status flow_match_pins(flow_migration *migration, flow_passage *passage, flow_pins pins,
                            bool by_position);

/* Both take old codes, and refuse one that has no passage or other words as FLOW_ERROR_DAMAGED. */
flow_status flow_migrate_record(flow_migration *migration, flow_records *records, flow_value head,
                                flow_entity entity, const flow_value *args);
flow_status flow_migrate_timer(flow_migration *migration, const flow_timer *timer,
                               const flow_value *args, flow_repetition repetition);

#endif
