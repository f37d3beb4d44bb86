/* A graph as the page has it: unsaved texts where there are any, and otherwise the folder's files.
 */
#ifndef FLOWEDIT_DRAFTS_H
#define FLOWEDIT_DRAFTS_H

#include "flow/describe.h"
#include "folder.h"

/* It must not move while it is open. */
typedef struct draft {
    flow_draft graph;
    flow_graph_options options;
    const folder *folder;
    json_t *texts;
    json_t *files; /* has a key for each path that has been read */
    flow_buffer main, other;
} draft;

/* `texts` may be NULL. Close the draft after a failure too. */
reply draft_open(draft *d, const folder *f, const char *path, json_t *texts);
void draft_close(draft *d);
/* The compiled graph in hexadecimal, as a debugger takes it; NULL after a fault. */
json_t *draft_blob(draft *d, flow_error *error);

#endif
