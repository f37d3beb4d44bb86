/* Expanding a graph: a scope for each use of a file, and a node for each entry of its "nodes". */
#include "compiler/graph/expand.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/files.h"
#include "compiler/graph/pins.h"

#include <stdlib.h>
#include <string.h>

const flow_node_def *flow_row_find(const flow_model *model, const char *name) {
    uint32_t place = flow_lookup_get(&model->row_places, name, strlen(name));
    return place ? model->rows.items[place - 1] : NULL;
}

flow_node *flow_node_find(const flow_scope *scope, const char *id) {
    const flow_item *item = flow_item_find(scope->table, id);
    return item ? &scope->nodes[item - scope->table->items] : NULL;
}

static bool is_text(const flow_item *item) { return item && item->form == FLOW_FORM_TEXT; }

/* What the use of a subgraph and the nodes inside it both wire to. */
static flow_node **new_passes(flow_model *model, flow_node *owner, const flow_signature *pins) {
    flow_node **passes = flow_take(&model->work, flow_node *, pins->count);
    for (uint32_t i = 0; i < pins->count; i++) {
        passes[i] = flow_part_new(model, owner, NULL, model->catalog->pass, NULL);
        passes[i]->inputs.items[0].name = pins->items[i].name;
        passes[i]->inputs.items[0].type = passes[i]->outputs.items[0].type = pins->items[i].type;
        passes[i]->inputs.items[0].enumeration = pins->items[i].enumeration;
        passes[i]->outputs.items[0].enumeration = pins->items[i].enumeration;
    }
    return passes;
}

static void add_node(flow_model *model, flow_scope *scope, flow_node *node, const flow_item *item) {
    flow_work *work = &model->work;
    const flow_item *was = flow_item_find(item, "was");
    *node = (flow_node){.id = flow_concat(work, scope->prefix, item->key, ""),
                        .scope = scope,
                        .item = item,
                        .line = item->line};
    if (is_text(was) || strcmp(scope->prefix, scope->old_prefix) != 0)
        node->was = flow_concat(work, scope->old_prefix, is_text(was) ? was->text : item->key, "");
    flow_work_push(work, &model->nodes, node);
    if (!*item->key) flow_node_fault(model, node, NULL, "an id cannot be empty");
}

/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_FILE_DEPTH deep */
static flow_scope *expand(flow_model *model, flow_file *file, flow_node *use) {
    flow_work *work = &model->work;
    flow_scope *scope = flow_take(work, flow_scope, 1);
    *scope = (flow_scope){.file = file, .use = use, .prefix = "", .old_prefix = ""};
    if (use) scope->prefix = flow_concat(work, use->id, "/", "");
    if (use) scope->old_prefix = flow_concat(work, use->was ? use->was : use->id, "/", "");
    const flow_item *table = flow_item_find(&file->root, "nodes");
    if (table && flow_expect(model, file, table, FLOW_FORM_OBJECT, "\"nodes\""))
        scope->table = table;
    flow_declare(model, scope);

    uint32_t count = scope->table ? scope->table->count : 0;
    if ((uint64_t)model->nodes.count + model->sections[FLOW_VARIABLES].all.count + count >
        FLOW_MAX_NODES)
        flow_work_limit(work, work->log->path, 1,
                        "with its subgraphs expanded, the graph has more than the limit of %d "
                        "nodes and variables",
                        FLOW_MAX_NODES);
    flow_node *owner = use;
    if (!use) {
        owner = flow_take(work, flow_node, 1);
        *owner = (flow_node){.id = "interface", .scope = scope, .line = 1};
        model->unknown = flow_part_new(model, owner, NULL, model->catalog->literal, NULL);
    }
    scope->input_passes = new_passes(model, owner, &file->interface[FLOW_LIST_INPUTS]);
    scope->output_passes = new_passes(model, owner, &file->interface[FLOW_LIST_OUTPUTS]);
    scope->nodes = flow_take(work, flow_node, count);
    for (uint32_t i = 0; i < count; i++)
        add_node(model, scope, &scope->nodes[i], &scope->table->items[i]);

    for (flow_node *node = scope->nodes; node < scope->nodes + count; node++) {
        const flow_item *type = flow_item_find(node->item, "type"),
                        *path = flow_item_find(node->item, "file");
        if (!is_text(type) || strcmp(type->text, "subgraph") != 0 || !is_text(path)) continue;
        flow_file *inner = flow_file_enter(model, file, path);
        node->faulty = !inner;
        if (!inner) continue;
        node->inner = expand(model, inner, node);
        model->chain.count--;
    }
    return scope;
}

static const char *read_name(flow_model *model, const flow_file *file) {
    const flow_item *name = flow_item_find(&file->root, "name");
    if (name && flow_expect(model, file, name, FLOW_FORM_TEXT, "\"name\"")) {
        if (!*name->text) flow_item_fault(model, file, name, "\"name\" cannot be empty");
        return name->text;
    }
    const char *dot = strrchr(file->relative, '.');
    size_t length = dot ? (size_t)(dot - file->relative) : strlen(file->relative);
    return length ? flow_slice(&model->work, file->relative, length) : "graph";
}

static int by_id(const void *a, const void *b) {
    return strcmp((*(flow_node *const *)a)->id, (*(flow_node *const *)b)->id);
}

void flow_model_expand(flow_model *model) {
    flow_work *work = &model->work;
    for (const flow_row_group *const *group = model->catalog->groups; *group; group++) {
        for (const flow_node_def *row = (*group)->rows; row < (*group)->rows + (*group)->count;
             row++) {
            flow_work_push(work, &model->rows, row);
            flow_lookup_put(work, &model->row_places, row->name, strlen(row->name),
                            model->rows.count);
        }
    }
    flow_file *file = model->files.items[0];
    model->name = read_name(model, file);
    flow_work_push(work, &model->chain, file);
    expand(model, file, NULL);

    flow_node **nodes = model->nodes.items;
    if (nodes) qsort(nodes, model->nodes.count, sizeof(flow_node *), by_id);
    for (uint32_t i = 1; nodes && i < model->nodes.count; i++)
        if (!by_id(&nodes[i - 1], &nodes[i]))
            flow_node_fault(model, nodes[i], NULL,
                            "a node inside a subgraph has the same path: rename one");
    for (uint32_t i = 0; i < model->sections[FLOW_VARIABLES].all.count; i++) {
        flow_declaration *variable = model->sections[FLOW_VARIABLES].all.items[i];
        if (flow_declaration_find(model, FLOW_PROPERTIES,
                                  flow_concat(work, model->name, ".", variable->name)))
            flow_variable_property(model, variable);
    }
}
