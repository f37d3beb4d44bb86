/* Plays the script in a graph test's comments (see tests/graphs/README.md), and writes down what
 * happens in the script's own notation, so that a test passes when the two texts are equal. */
#ifndef TESTS_TRANSCRIPT_H
#define TESTS_TRANSCRIPT_H

#include "flow.h"

#include <stdio.h>

enum { TRANSCRIPT_MAX_ENTITIES = 1024 };

/* A scene, with the entities that it has been seen to hold. */
typedef struct transcript {
    flow_scene *scene;
    FILE *out;
    flow_entity entities[TRANSCRIPT_MAX_ENTITIES]; /* by spawn number */
} transcript;

/* Both return text to be freed: the script's lines as written, and as they came out. */
char *transcript_expected(const char *path);
char *transcript_play(const char *path, flow_graph_options options);
/* Likewise, with what `rewrite` makes of each graph in its place. It takes the graph over. */
char *transcript_play_rewritten(const char *path, flow_graph_options options,
                                flow_graph *(*rewrite)(flow_graph *graph));

/* Values are written `true`, `3`, `0.5`, `1,2,3`, `#2` or `nil`, and `word` or `''`. */
void transcript_write_value(transcript *t, flow_type type, const flow_value *value);
void transcript_write_values(transcript *t, flow_pins pins, const flow_value *values);
bool transcript_read_value(transcript *t, flow_type type, const char *text, flow_value *value);
/* Notes the living, so that they keep their numbers once dead. */
void transcript_note_entities(transcript *t);

#endif
