/* What a scene keeps of its lists and text: see heap/heap.h. */
#ifndef FLOW_SCENE_CORE_HEAP_STATE_H
#define FLOW_SCENE_CORE_HEAP_STATE_H

#include "base/buffer.h"
#include "base/map.h"

enum { FLOW_SIZE_CLASSES = 22 }; /* class n has room for 2 << n words */
enum { FLOW_RECENT_LISTS = 64, FLOW_MOST_SLABS = 10 };

typedef struct flow_heap_slot {
    flow_value *items;
    uint64_t key;    /* its handles, with its type in place of the length; a free one has no type */
    uint32_t length; /* of the longest of them */
    uint32_t cells, holds; /* that hold it; the host's */
    uint32_t next;         /* in the list of free, loose or parked ones */
    uint8_t size_class;
    uint8_t item_size; /* in bytes */
    bool listed;       /* it is loose or parked */
    bool lent;         /* a register or the queue may hold it */
    bool carried;      /* a timer or a posted event may */
    bool constant;     /* it lasts as long as the scene, and is not counted */
    bool building;     /* a routine is filling it */
} flow_heap_slot;

/* Zeroed, it is empty. Slot 0 is never used. */
typedef struct flow_heap {
    FLOW_ARRAY(flow_heap_slot) slots;
    uint32_t free, loose, parked;       /* the first of each list */
    size_t size, spare_size, peak_size; /* bytes; the peak is since `trimmed` */
    size_t parked_size, waiting_size;   /* of all, and of those that the last look found waiting */
    uint64_t looked, trimmed;           /* in the scene's `passes` */
    void *spare[FLOW_SIZE_CLASSES];     /* free blocks, each of which starts with the next */
    /* The first small blocks are cut from slabs, each twice the last, which stay for good. */
    char *slabs[FLOW_MOST_SLABS];
    uint32_t slab_count;
    size_t slab_left, cut_size; /* bytes: the last slab's rest, and all blocks that were cut */
    flow_map constants;         /* by a hash of their contents */
    flow_buffer scratch;        /* for text that is being put together, and for sorting */
    flow_value recent[FLOW_RECENT_LISTS]; /* that the host made, by a hash; they may be stale */
    bool unlimited; /* while a save is read beside the values that it will replace */
} flow_heap;

#endif
