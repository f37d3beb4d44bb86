/* The linked code of one attachment, and putting it to use. scene/linker makes it. */
#ifndef FLOW_SCENE_LINK_CODE_H
#define FLOW_SCENE_LINK_CODE_H

#include "scene/storage/table.h"

typedef enum flow_unit_kind {
    FLOW_UNIT_ENTRY,   /* a routine, as a flow_routine_fn */
    FLOW_UNIT_BURST,   /* a routine, as a flow_burst_fn */
    FLOW_UNIT_PAUSING, /* a routine, as a flow_pausing_fn */
    FLOW_UNIT_RANGE,   /* a phase's tick, as a flow_range_fn */
    FLOW_UNIT_PASS,    /* a phase's tick, as a flow_pass_fn */
    FLOW_UNIT_REQUEST, /* a request and those after it, as a flow_admit_fn */
    FLOW_UNIT_PAIRS,   /* the effect tick, as the flow_pair_loop_fn of a query */
    FLOW_UNIT_OUTSIDE, /* these three are flow_joint_code's, and a scene can do without them */
    FLOW_UNIT_QUEUED,
    FLOW_UNIT_FUSED,
    FLOW_UNIT_PROBE, /* the rest are a flow_tick_part's */
    FLOW_UNIT_PART,
    FLOW_UNIT_LAST_PART
} flow_unit_kind;

static inline bool flow_is_joint(flow_unit_kind kind) {
    return kind >= FLOW_UNIT_OUTSIDE && kind <= FLOW_UNIT_FUSED;
}

/* The index of a FLOW_UNIT_FUSED is this times its first attachment, plus their count. */
enum { FLOW_MOST_FUSED = 16 };

/* One function. */
typedef struct flow_unit {
    flow_unit_kind kind;
    uint32_t index;  /* its routine, phase, request or query, or a part's `column`, or for a probe
                        `sees` */
    bool as_pausing; /* an entry that never reaches the host, and so needs no FLOW_UNIT_PAUSING */
    void (*run)(void);
    const void *data;
    uint32_t start, end; /* of machine code, in its pages */
} flow_unit;

/* Machine code for the attachments that were linked together, each of which holds it. */
typedef struct flow_pages {
    void *start;
    size_t size;
    uint32_t holds;
} flow_pages;

typedef struct flow_linked_code {
    uint64_t key;      /* flow_code_key() when it was made */
    flow_pages *pages; /* NULL for generated C */
    FLOW_ARRAY(flow_unit) units;
    flow_arena imports;  /* for generated C */
    uint32_t part_count; /* of its tick, or 0 */
    flow_tick_part parts[FLOW_MOST_PARTS];
} flow_linked_code;

/* Whether the table's joint code belongs to it. */
bool flow_is_host(const flow_attachment *attachment);

/* A hash of all that an attachment's code depends on and that can change while its table lasts. It
 * is never 0. */
uint64_t flow_code_key(const flow_attachment *attachment);

/* Has the attachment run as its graph does by itself, or as code that it has kept if that fits. If
 * it has none, it waits for the linker. Code that may be running stays. */
void flow_choose_code(flow_scene *scene, flow_attachment *attachment);
/* These two only while nothing runs. The first takes the place of the older code that was kept. */
void flow_keep_code(flow_scene *scene, flow_attachment *attachment, flow_linked_code *code);
void flow_drop_code(flow_scene *scene, flow_attachment *attachment);
/* Takes NULL. */
void flow_linked_code_free(const flow_allocator *allocator, flow_linked_code *code);

/* What runs the attachment's graph at this moment. */
flow_executor flow_running_executor(const flow_attachment *attachment);

#endif
