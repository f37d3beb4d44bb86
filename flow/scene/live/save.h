/* The save format, which docs/formats.md lays out in full. It is little-endian and has no padding.
 *
 *   | header | clock | names | values | kinds | slots | prefabs | entity names | time scales |
 *   | origins | timers | three queues | the host's own |
 */
#ifndef FLOW_SCENE_LIVE_SAVE_H
#define FLOW_SCENE_LIVE_SAVE_H

#include <stdint.h>

#define FLOW_SAVE_MAGIC                                                                            \
    "\x89"                                                                                         \
    "FLOWS\r\n"

/* Format 1 lacks the time scales, and the origins here and in each timer, and ends with the queues.
 */
enum { FLOW_FIRST_SAVE_FORMAT = 1, FLOW_SAVE_FORMAT = 2 };

typedef struct flow_save_header {
    char magic[8];
    uint64_t checksum; /* flow_hash() of all that follows it */
    uint32_t size, format;
} flow_save_header;
_Static_assert(sizeof(flow_save_header) == 24, "the same in every format");

#endif
