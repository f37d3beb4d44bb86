#include "cli/game.h"

#include "base/file.h"
#include "compiler/graph/files.h"
#include "compiler/graph/pins.h"
#include "compiler/nodes/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GAME_FORMAT = 1 };

static bool has(const name_set *set, const char *name, size_t size) {
    return flow_lookup_get(&set->places, name, size);
}

/* Returns whether it is new. */
static bool add(game *g, name_set *set, const char *name) {
    size_t size = strlen(name);
    if (has(set, name, size)) return false;
    name = flow_slice(g->work, name, size);
    flow_work_push(g->work, &set->all, name);
    flow_lookup_put(g->work, &set->places, name, size, 1);
    return true;
}

/* One line, whatever the names in it hold. */
static FLOW_PRINTF(2, 3) bool complain(const game *g, const char *format, ...) {
    flow_buffer text = {.allocator = g->work->allocator};
    va_list args;
    va_start(args, format);
    flow_buffer_print_list(&text, format, args);
    va_end(args);
    for (uint32_t i = 0; i < text.size; i++)
        if ((unsigned char)text.bytes[i] < ' ') text.bytes[i] = ' ';
    fprintf(stderr, "%s\n", text.bytes);
    return false;
}

/* ---- The declaration ------------------------------------------------------------------------- */

static bool read_names(game *g, const char *path, const flow_item *list, name_set *set) {
    if (list->form != FLOW_FORM_LIST)
        return complain(g, "%s:%u: \"%s\" must be a list of names, not %s", path, list->line,
                        list->key, flow_form_text(list->form));
    bool sound = true;
    for (const flow_item *item = list->items; item < list->items + list->count; item++) {
        if (item->form == FLOW_FORM_TEXT)
            add(g, set, item->text);
        else
            sound = complain(g, "%s:%u: each of \"%s\" must be a name in quotes, not %s", path,
                             item->line, list->key, flow_form_text(item->form));
    }
    return sound;
}

static bool read_entry(game *g, const char *path, const flow_item *item) {
    static const char *const keys[] = {"flow", "note", "behaviours", "prefabs", "properties"};
    if (!strcmp(item->key, "behaviours")) return read_names(g, path, item, &g->behaviours);
    if (!strcmp(item->key, "prefabs")) return read_names(g, path, item, &g->prefabs);
    if (!strcmp(item->key, "properties")) return read_names(g, path, item, &g->properties);
    flow_guess guess = {.given = item->key};
    for (size_t i = 0; i < FLOW_COUNT_OF(keys); i++) {
        if (!strcmp(item->key, keys[i])) return true;
        flow_guess_offer(&guess, keys[i]);
    }
    return complain(g, "%s:%u: unknown key \"%s\"%s", path, item->line, item->key,
                    flow_guess_hint(g->work, &guess));
}

static bool read_declaration(game *g, const char *path, const flow_item *root) {
    if (root->form != FLOW_FORM_OBJECT)
        return complain(g, "%s:%u: a game's declaration must be an object, not %s", path,
                        root->line, flow_form_text(root->form));
    const flow_item *format = flow_item_find(root, "flow");
    if (!format || format->form != FLOW_FORM_NUMBER || format->number != GAME_FORMAT)
        return complain(g,
                        "%s:%u: Flow %s needs \"flow\": %d, the format version, without quotes "
                        "around the number",
                        path, format ? format->line : root->line, FLOW_VERSION, GAME_FORMAT);
    bool sound = true;
    for (uint32_t i = 0; i < root->count; i++) sound &= read_entry(g, path, &root->items[i]);
    return sound;
}

flow_status game_declare(game *g, const char *path) {
    flow_buffer text = {.allocator = g->work->allocator};
    flow_error error;
    if (flow_file_read(path, NULL, &text, &error) != FLOW_OK) {
        complain(g, "flowc: %s", error.message);
        return FLOW_ERROR_FILE;
    }
    flow_item root = {.line = 1};
    bool sound =
        flow_document_read(&g->work->arena, text.bytes, text.size, &root, &error) == FLOW_OK
            ? read_declaration(g, path, &root)
            : complain(g, "%s:%u: %s", path, root.line, error.message);
    return sound ? FLOW_OK : FLOW_ERROR_GRAPH;
}

/* ---- The graphs ------------------------------------------------------------------------------ */

typedef struct reading {
    game *g;
    bool done;
} reading;

static void add_use(game *g, name_use use) {
    char *real = flow_real_path(use.file);
    const char *key = flow_format(g->work, "%s:%u: %s %s", real ? real : use.file, use.line,
                                  use.subject, use.name);
    free(real);
    if (!add(g, &g->places, key)) return;
    use.file = flow_slice(g->work, use.file, strlen(use.file));
    use.name = flow_slice(g->work, use.name, strlen(use.name));
    flow_work_push(g->work, &g->uses, use);
}

/* A game's own node types have no settings, so these are the built-in nodes'. */
static void add_settings(game *g, const flow_node *node) {
    for (size_t i = 0; i < FLOW_COUNT_OF(node->row->settings) && node->row->settings[i].name; i++) {
        const char *key = node->row->settings[i].name;
        const flow_item *item = flow_setting(node, key);
        bool prefab = !strcmp(key, "prefab");
        if (item && (prefab || !strcmp(key, "behaviour")))
            add_use(g, (name_use){node->scope->file->path,
                                  flow_format(g->work, "node \"%s\"", node->item->key), item->text,
                                  item->line, prefab ? OF_PREFAB : OF_BEHAVIOUR});
    }
}

/* A graph need not declare the properties that it gives to a spawn. */
static void add_spawned(game *g, const flow_node *node) {
    bool spawns = !node->declaration && !strcmp(node->row->name, "spawn");
    const flow_item *given = spawns ? flow_setting(node, "properties") : NULL;
    for (uint32_t i = 0; given && i < given->count; i++)
        add_use(g, (name_use){node->scope->file->path,
                              flow_format(g->work, "node \"%s\"", node->item->key),
                              given->items[i].key, given->items[i].line, OF_PROPERTY});
}

static void add_model(flow_model *model, void *user) {
    reading *r = user;
    r->done = true;
    if (!flow_item_find(&model->files.items[0]->root, "interface"))
        add(r->g, &r->g->behaviours, model->name);
    for (uint32_t i = 0; i < model->sections[FLOW_PROPERTIES].all.count; i++) {
        const flow_declaration *property = model->sections[FLOW_PROPERTIES].all.items[i];
        add(r->g, &r->g->properties, property->name);
        if (strchr(property->name, '.') && !property->variable)
            add_use(r->g, (name_use){property->file->path,
                                     flow_format(r->g->work, "variable \"%s\"", property->name),
                                     property->name, property->item->line, OF_VARIABLE});
    }
    for (uint32_t i = 0; i < model->sections[FLOW_VARIABLES].all.count; i++)
        add(r->g, &r->g->properties,
            flow_concat(r->g->work, model->name, ".",
                        model->sections[FLOW_VARIABLES].all.items[i]->name));
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        add_settings(r->g, model->nodes.items[i]);
        add_spawned(r->g, model->nodes.items[i]);
    }
}

/* A graph that gives no model is a behaviour all the same, or its users would be blamed too. */
static void add_name_alone(game *g, const char *path, const flow_buffer *text) {
    flow_graph *graph = NULL;
    flow_item root;
    const flow_item *name = NULL;
    if (!flow_document_read(&g->work->arena, text->bytes, text->size, &root, &(flow_error){0}))
        name = flow_item_find(&root, "name");
    const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *stem = flow_slice(
        g->work, file, strrchr(file, '.') ? (size_t)(strrchr(file, '.') - file) : strlen(file));
    if (flow_graph_open(text->bytes, text->size, NULL, &graph, NULL) == FLOW_OK)
        add(g, &g->behaviours, flow_graph_name(graph));
    else
        add(g, &g->behaviours, name && name->form == FLOW_FORM_TEXT ? name->text : stem);
    flow_graph_free(graph);
}

void game_add_graph(game *g, const char *path) {
    flow_buffer text = {.allocator = g->work->allocator};
    flow_error ignored;
    reading r = {g, false};
    if (flow_file_read(path, NULL, &text, &ignored) != FLOW_OK) return;
    flow_model_run(&flow_catalog, text.bytes, text.size, path, &(flow_graph_options){0}, add_model,
                   &r, &ignored);
    if (!r.done) add_name_alone(g, path, &text);
    g->has_unread |= !r.done;
}

/* ---- The report ------------------------------------------------------------------------------ */

/* In "behaviour.variable", either part may hold dots of its own. */
static bool owner_is_known(const game *g, const char *variable) {
    for (const char *dot = strchr(variable, '.'); dot; dot = strchr(dot + 1, '.'))
        if (has(&g->behaviours, variable, (size_t)(dot - variable))) return true;
    return false;
}

static bool check_use(const game *g, const name_use *use) {
    bool prefab = use->kind == OF_PREFAB, variable = use->kind == OF_VARIABLE;
    const name_set *set = prefab ? &g->prefabs : &g->behaviours;
    const char *name =
        variable ? flow_slice(g->work, use->name, strcspn(use->name, ".")) : use->name;
    if (variable ? owner_is_known(g, use->name) : has(set, name, strlen(name))) return true;
    flow_guess guess = {.given = name};
    for (uint32_t i = 0; i < set->all.count; i++) flow_guess_offer(&guess, set->all.items[i]);
    const char *hint = flow_guess_hint(g->work, &guess);
    if (has(prefab ? &g->behaviours : &g->prefabs, name, strlen(name)))
        hint = flow_format(g->work, ", though there is a %s of that name%s",
                           prefab ? "behaviour" : "prefab", hint);
    return complain(g, "%s:%u: %s: unknown %s \"%s\"%s", use->file, use->line, use->subject,
                    prefab ? "prefab" : "behaviour", name, hint);
}

/* It is no fault, since a prefab may have properties that no graph declares. */
static bool check_property(const game *g, const name_use *use) {
    if (g->has_unread || has(&g->properties, use->name, strlen(use->name))) return true;
    flow_guess guess = {.given = use->name};
    for (uint32_t i = 0; i < g->properties.all.count; i++)
        flow_guess_offer(&guess, g->properties.all.items[i]);
    return complain(g,
                    "%s:%u: warning: %s: property \"%s\" is in no graph, nor among the "
                    "\"properties\" of " GAME_FILE "%s",
                    use->file, use->line, use->subject, use->name,
                    flow_guess_hint(g->work, &guess));
}

static int by_place(const void *a, const void *b) {
    const name_use *x = a, *y = b;
    int order = strcmp(x->file, y->file);
    if (!order) order = (x->line > y->line) - (x->line < y->line);
    if (!order) order = strcmp(x->subject, y->subject);
    return order ? order : strcmp(x->name, y->name);
}

game_findings game_report(game *g) {
    if (g->uses.count) qsort(g->uses.items, g->uses.count, sizeof *g->uses.items, by_place);
    game_findings found = {0};
    for (uint32_t i = 0; i < g->uses.count; i++) {
        const name_use *use = &g->uses.items[i];
        if (use->kind == OF_PROPERTY)
            found.warnings += !check_property(g, use);
        else
            found.faults += !check_use(g, use);
    }
    return found;
}
