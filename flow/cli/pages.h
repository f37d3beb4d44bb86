/* What flowc writes from the model and from the rows. */
#ifndef FLOWC_PAGES_H
#define FLOWC_PAGES_H

#include "compiler/graph/model.h"

/* The main file's nodes in the DOT language. `text` is a flow_buffer. */
void write_picture(flow_model *model, void *text);
/* The declarations as a class for lua-language-server. */
void write_annotations(flow_model *model, void *text);
/* The node reference, in Markdown. */
void write_reference(flow_buffer *text);
/* A JSON Schema of graph files, for text editors. */
void write_schema(flow_buffer *text);

#endif
