/* The file of C for a whole scene: its functions, and the tables of abi/native_scene.h. */
#ifndef FLOW_CODEGEN_C_SCENE_FILE_H
#define FLOW_CODEGEN_C_SCENE_FILE_H

#include "abi/native_scene.h"
#include "base/buffer.h"
#include "base/map.h"
#include "lir/lir.h"

#define FLOW_SCENE_SYMBOL "flow_scene_code"

typedef struct flow_scene_file {
    const char *symbol;
    flow_buffer text, units, behaviours; /* the last two are the rows of tables */
    flow_buffer later;                   /* the functions that are not entries */
    flow_buffer names;                   /* of the functions, each ending in a NUL */
    flow_map written;                    /* from a function's hash to its place in `names`, + 1 */
    uint32_t unit_count, first_unit, behaviour_count;
} flow_scene_file;

/* `symbol` is a C identifier. */
flow_scene_file flow_scene_file_begin(flow_allocator allocator, const char *symbol);
/* `title` is any text. A function that the file already has is not written again. Entries
 * are written side by side, so that they share as few pages as can be. */
void flow_scene_file_add_unit(flow_scene_file *file, const flow_lir *f, const char *title,
                              bool is_entry);
/* Its units are those added since the last behaviour. */
void flow_scene_file_add_behaviour(flow_scene_file *file, const flow_native_behaviour *behaviour);
/* Frees all but the text, which has failed if memory ran out. */
flow_buffer flow_scene_file_end(flow_scene_file *file);

#endif
