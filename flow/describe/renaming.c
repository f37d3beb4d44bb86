/* flow_describe_renaming(): from the places where files use a name to the edits that change it. */
#include "compiler/graph/data.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/expression.h"
#include "compiler/graph/files.h"
#include "describe/description.h"

#include <stdlib.h>
#include <string.h>

/* What happens to one item. */
typedef struct change {
    FLOW_ARRAY(flow_reference) uses; /* in its text, each with its new name */
    const char *key;                 /* its new one */
    const char *added_key, *added;   /* a text to set within it */
} change;

typedef struct renamer {
    flow_description *d;
    const flow_renaming *asked;
    FLOW_ARRAY(change) changes;
    flow_map places;   /* from an item to 1 + its change */
    flow_buffer steps; /* the key of the item in hand, without its closing bracket */
} renamer;

static change *change_of(renamer *r, const flow_item *item) {
    if (!flow_map_get(&r->places, (uintptr_t)item)) {
        flow_work_push(r->d->work, &r->changes, (change){.key = NULL});
        flow_map_set(&r->d->work->allocator, &r->places, (uintptr_t)item, r->changes.count);
    }
    return &r->changes.items[flow_map_get(&r->places, (uintptr_t)item) - 1];
}

static void replace(renamer *r, flow_reference use, const char *to) {
    change *made = change_of(r, use.item);
    if (use.at == use.item->key) {
        made->key = to;
        return;
    }
    const char *last = strrchr(to, '.') && strchr(use.name, '.') ? strrchr(to, '.') + 1 : to;
    if (use.item->key && !strcmp(use.item->key, "expr") && !flow_is_word(last))
        flow_description_refuse(r->d, FLOW_ERROR_CLASH,
                                "%s:%u: an expression uses \"%s\", so the new name must be "
                                "letters, digits and _, and no keyword",
                                use.file->path, use.item->line, use.name);
    use.name = to;
    flow_work_push(r->d->work, &made->uses, use);
}

/* In one file, or with NULL in all. */
static void replace_uses(renamer *r, const flow_file *file, uint32_t kind, const char *name,
                         const char *to) {
    for (uint32_t i = 0; i < r->d->model.references.count; i++) {
        const flow_reference *use = &r->d->model.references.items[i];
        if (use->kind == kind && (!file || use->file == file) && !strcmp(use->name, name))
            replace(r, *use, to);
    }
}

static void rename_entry(renamer *r, const flow_item *item, const char *to, bool has_state) {
    change *made = change_of(r, item);
    made->key = to;
    if (!has_state || item->form != FLOW_FORM_OBJECT ||
        (r->asked->keep_was && flow_item_find(item, "was")))
        return;
    made->added_key = "was";
    made->added = item->key;
}

static void refuse_taken(renamer *r, const char *noun, const char *name) {
    flow_description_refuse(r->d, FLOW_ERROR_CLASH, "the name \"%s\" is taken by another %s", name,
                            noun);
}

/* Nodes and variables share their names. */
static void expect_free(renamer *r, const flow_scope *scope) {
    if (flow_node_find(scope, r->asked->to)) refuse_taken(r, "node", r->asked->to);
    if (flow_variable_find(&r->d->model, scope, r->asked->to))
        refuse_taken(r, "variable", r->asked->to);
}

static void rename_node(renamer *r) {
    const flow_node *node = flow_described_node(r->d, r->asked->name);
    expect_free(r, node->scope);
    replace_uses(r, node->scope->file, FLOW_A_NODE, r->asked->name, r->asked->to);
    rename_entry(r, node->item, r->asked->to, true);
}

/* A setting that is left out may name a declaration by its own name, as a loop's "position" does.
 */
static void spell_out_defaults(renamer *r, const flow_declaration *declared, const char *to) {
    for (uint32_t i = 0; i < r->d->model.nodes.count; i++) {
        const flow_node *node = r->d->model.nodes.items[i];
        if (node->declaration != declared || !node->row || !node->item) continue;
        for (const flow_setting_row *setting = node->row->settings; setting->name; setting++) {
            if (strcmp(setting->name, declared->name) != 0 ||
                flow_item_find(node->item, setting->name) || setting == node->row->settings)
                continue;
            change *made = change_of(r, node->item);
            made->added_key = setting->name;
            made->added = to;
        }
    }
}

static void rename_shared(renamer *r, flow_section section, const char *name, const char *to) {
    flow_model *model = &r->d->model;
    const flow_section_row *row = flow_section_row_of(section);
    if (flow_declaration_find(model, section, to)) refuse_taken(r, row->noun, to);
    if (section <= FLOW_TABLES && flow_data_find(model, to))
        refuse_taken(r, "enum, constant or table", to);
    replace_uses(r, NULL, section, name, to);
    spell_out_defaults(r, flow_declaration_find(model, section, name), to);
    for (uint32_t i = 0; i < model->files.count; i++) {
        const flow_item *item =
            flow_item_find(flow_item_find(&model->files.items[i]->root, row->key), name);
        if (item) rename_entry(r, item, to, false);
    }
}

static void rename_variable_in(renamer *r, const flow_scope *scope, const flow_file *home) {
    flow_model *model = &r->d->model;
    const flow_declaration *variable = flow_variable_find(model, scope, r->asked->name);
    if (!variable || variable->file != home) return;
    expect_free(r, scope);
    replace_uses(r, scope->file, FLOW_VARIABLES, r->asked->name, r->asked->to);
    rename_entry(r, variable->item, r->asked->to, true);
    const char *property = flow_concat(r->d->work, model->name, ".", variable->name);
    if (flow_declaration_find(model, FLOW_PROPERTIES, property))
        rename_shared(r, FLOW_PROPERTIES, property,
                      flow_format(r->d->work, "%s.%s%s", model->name, scope->prefix, r->asked->to));
}

/* The file that declares the name; NULL if the graph does not take in the one that was asked for.
 */
static const flow_file *find_home(renamer *r, flow_section section) {
    flow_model *model = &r->d->model;
    const flow_section_row *row = flow_section_row_of(section);
    const flow_declaration *declared = flow_declaration_find(model, section, r->asked->name);
    for (uint32_t i = 0; r->asked->declared_in && i < model->files.count; i++) {
        const flow_file *file = model->files.items[i];
        if (!strcmp(flow_described_path(r->d, file), r->asked->declared_in))
            return flow_item_find(flow_item_find(&file->root, row->key), r->asked->name) ? file
                                                                                         : NULL;
    }
    if (r->asked->declared_in) return NULL;
    if (!declared || (section == FLOW_EVENTS && flow_event_is_built_in(declared->name)))
        flow_description_refuse(r->d, FLOW_ERROR_UNKNOWN, "no %s \"%s\" is declared", row->noun,
                                r->asked->name);
    return declared->file;
}

static void rename_declaration(renamer *r) {
    flow_model *model = &r->d->model;
    flow_section section = 0;
    while (section < FLOW_SECTION_COUNT &&
           strcmp(flow_section_row_of(section)->key, r->asked->kind) != 0)
        section++;
    if (section == FLOW_SECTION_COUNT)
        flow_description_refuse(r->d, FLOW_ERROR_ARGUMENT, "there is no kind of name \"%s\"",
                                r->asked->kind);
    const flow_file *home = find_home(r, section);
    if (!home || !r->d->scope) return;
    if (section != FLOW_VARIABLES) {
        rename_shared(r, section, r->asked->name, r->asked->to);
        return;
    }
    rename_variable_in(r, r->d->scope, home);
    for (uint32_t i = 0; i < model->nodes.count; i++)
        if (model->nodes.items[i]->inner) rename_variable_in(r, model->nodes.items[i]->inner, home);
}

/* How the file `from` names the file `to`. Both are tidy, and start from one folder. */
static const char *path_between(flow_work *work, const char *from, const char *to) {
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/') shared = i + 1;
    const char *path = to + shared;
    for (from += shared; (from = strchr(from, '/')); from++)
        path = flow_concat(work, "../", path, "");
    return path;
}

static void rename_file(renamer *r) {
    flow_work *work = r->d->work;
    const char *name = flow_path_tidy(work, r->asked->name),
               *to = flow_path_tidy(work, r->asked->to);
    for (uint32_t i = 0; i < r->d->model.references.count; i++) {
        const flow_reference *use = &r->d->model.references.items[i];
        if (use->kind != FLOW_A_FILE) continue;
        const char *user = flow_described_path(r->d, use->file),
                   *used = flow_path_tidy(work, use->name);
        bool user_moves = !strcmp(user, name), used_moves = !strcmp(used, name);
        const char *path = path_between(work, user_moves ? to : user, used_moves ? to : used);
        if ((user_moves || used_moves) && strcmp(path, use->item->text) != 0)
            replace(r, *use, path);
    }
}

/* ---- The edits ------------------------------------------------------------------------------ */

static int by_place(const void *a, const void *b) {
    const flow_reference *x = a, *y = b;
    return (x->at > y->at) - (x->at < y->at);
}

/* A file that is used twice has each of its references twice. */
static const char *new_text(renamer *r, const flow_item *item, change *made) {
    flow_buffer text = {.allocator = r->d->work->allocator};
    const char *done = item->text;
    qsort(made->uses.items, made->uses.count, sizeof *made->uses.items, by_place);
    for (const flow_reference *use = made->uses.items; use < made->uses.items + made->uses.count;
         use++) {
        if (use->at < done) continue;
        flow_buffer_print(&text, "%.*s%s", (int)(use->at - done), done, use->name);
        done = use->at + use->length;
    }
    flow_buffer_print(&text, "%s", done);
    return text.bytes;
}

static void write_edit(renamer *r, const char *path, const char *last_step, const char *what,
                       const char *text) {
    flow_buffer *json = r->d->json;
    flow_json_open(json, NULL, '{');
    flow_json_text(json, "file", path);
    flow_json_raw(json, "key", flow_slice(r->d->work, r->steps.bytes, r->steps.size));
    flow_json_text(json, NULL, last_step);
    flow_json_close(json, ']');
    flow_json_text(json, what, text);
    flow_json_close(json, '}');
}

/* What lies within an item comes before the change of its key. */
/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_DEPTH deep */
static void write_edits(renamer *r, const char *path, const flow_item *item) {
    for (uint32_t i = 0, size = r->steps.size; item->form >= FLOW_FORM_LIST && i < item->count;
         i++) {
        if (item->form == FLOW_FORM_OBJECT)
            flow_json_text(&r->steps, NULL, item->items[i].key);
        else
            flow_json_number(&r->steps, NULL, i);
        write_edits(r, path, &item->items[i]);
        r->steps.size = size;
    }
    if (!flow_map_get(&r->places, (uintptr_t)item)) return;
    change *made = change_of(r, item);
    if (made->uses.count) write_edit(r, path, NULL, "value", new_text(r, item, made));
    if (made->added) write_edit(r, path, made->added_key, "value", made->added);
    if (made->key) write_edit(r, path, NULL, "name", made->key);
}

static void describe(flow_description *d, const void *question) {
    const flow_renaming *asked = question;
    if (!asked || !asked->kind || !asked->name || !asked->to || !*asked->to)
        flow_description_refuse(d, FLOW_ERROR_ARGUMENT,
                                "a rename needs a kind, a name, and a new name that is not empty");
    renamer r = {d, asked, .steps = {.allocator = d->work->allocator}};
    if (!strcmp(asked->kind, "node"))
        rename_node(&r);
    else if (!strcmp(asked->kind, "file"))
        rename_file(&r);
    else
        rename_declaration(&r);
    flow_json_text(d->json, "behaviour", d->model.name);
    flow_json_open(&r.steps, NULL, '[');
    flow_json_open(d->json, "edits", '[');
    for (uint32_t i = 0; r.changes.count && i < d->model.files.count; i++)
        write_edits(&r, flow_described_path(d, d->model.files.items[i]),
                    &d->model.files.items[i]->root);
    flow_json_close(d->json, ']');
}

flow_status flow_describe_renaming(const flow_draft *draft, const flow_renaming *renaming,
                                   flow_write_fn write, void *user, flow_error *error) {
    return flow_description_run(draft, describe, renaming, write, user, error);
}
