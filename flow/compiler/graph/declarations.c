/* Properties, variables, events and the rest. All but variables are shared by every file of a
 * graph, so a name that two files declare must mean the same in both. */
#include "compiler/graph/declarations.h"
#include "abi/types.h"

#include "base/hash.h"
#include "compiler/graph/data.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/files.h"
#include "compiler/graph/list_literals.h"
#include "compiler/graph/references.h"

#include <math.h>
#include <string.h>

static const flow_section_row sections[FLOW_SECTION_COUNT] = {
    {"enums", "enum", {NULL}},
    {"constants", "constant", {NULL}},
    {"tables", "table", {NULL}},
    {"properties", "property", {"type", "of", "default", "own", "note"}},
    {"events", "event", {NULL}},
    {"functions", "function", {"inputs", "outputs", "query", "note"}},
    {"effects", "effect", {"type", "of", "combine", "default", "own", "note"}},
    {"checks", "check", {"property", "at_most", "at_least", "note"}},
    {"node_types",
     "node type",
     {"in_events", "out_events", "later", "inputs", "outputs", "state", "note"}},
    {"variables", "variable", {"type", "of", "default", "was", "note"}},
};

const flow_section_row *flow_section_row_of(flow_section section) { return &sections[section]; }

const char *const flow_combine_names[] = {"sum", "min", "max", "average", "any", "priority", NULL};

static const char *const list_keys[FLOW_LIST_COUNT] = {"inputs",    "outputs",    "state",
                                                       "in_events", "out_events", "later"};

/* One declaration being read. `what` names it in faults. */
typedef struct reading {
    flow_model *model;
    const flow_file *file;
    const char *what;
} reading;

static const char *about(const reading *r, const char *key) {
    return flow_format(&r->model->work, "%s: \"%s\"", r->what, key);
}

static const flow_item *optional(const reading *r, const flow_item *object, const char *key,
                                 flow_form form) {
    const flow_item *item = flow_item_find(object, key);
    if (!item || item->form == form) return item;
    flow_expect(r->model, r->file, item, form, about(r, key));
    return NULL;
}

static const flow_item *required(const reading *r, const flow_item *object, const char *key,
                                 flow_form form) {
    if (!flow_item_find(object, key))
        flow_item_fault(r->model, r->file, object, "%s is missing", about(r, key));
    return optional(r, object, key, form);
}

/* The "type" of a value that is no list, or what a list is "of". */
static flow_type read_type_name(const reading *r, const flow_item *item, bool of_list,
                                const flow_declaration **enumeration) {
    uint32_t enums = r->model->sections[FLOW_ENUMS].all.count, count = 0;
    const char *known[FLOW_TYPE_COUNT];
    for (flow_type type = FLOW_BOOL; flow_is_type(type); type++) {
        if (of_list ? !flow_list_type(type) : flow_item_type(type)) continue;
        if (!strcmp(item->text, known[count++] = flow_type_text(type))) return type;
    }
    if (!of_list) known[count++] = "list";
    *enumeration = flow_declaration_find(r->model, FLOW_ENUMS, item->text);
    if (*enumeration) {
        flow_refer_whole(r->model, r->file, item, FLOW_ENUMS, item->text);
        return FLOW_NAME;
    }
    const char **names = flow_take(&r->model->work, const char *, count + enums + 1);
    memcpy(names, known, count * sizeof *names);
    for (uint32_t i = 0; i < enums; i++)
        names[count + i] = r->model->sections[FLOW_ENUMS].all.items[i]->name;
    flow_choose(r->model, r->file, item, names, about(r, item->key));
    return 0;
}

static flow_type read_type(const reading *r, const flow_item *object,
                           const flow_declaration **enumeration) {
    const flow_item *item = required(r, object, "type", FLOW_FORM_TEXT);
    if (!item) return 0;
    if (!strcmp(item->text, "list")) {
        item = required(r, object, "of", FLOW_FORM_TEXT);
        return item ? flow_list_type(read_type_name(r, item, true, enumeration)) : 0;
    }
    const flow_item *of = flow_item_find(object, "of");
    if (of)
        flow_item_fault(r->model, r->file, of, "%s is only for the type \"list\"", about(r, "of"));
    return read_type_name(r, item, false, enumeration);
}

flow_type flow_type_read(flow_model *model, const flow_file *file, const flow_item *object,
                         const char *what, const flow_declaration **enumeration) {
    return read_type(&(reading){model, file, what}, object, enumeration);
}

flow_name flow_name_use(flow_model *model, const char *text) {
    if (*text) flow_work_push(&model->work, &model->names, text);
    return flow_name_hash(text);
}

flow_type flow_literal_read(flow_model *model, const flow_item *item,
                            flow_value value[FLOW_MAX_VALUE_WORDS]) {
    for (size_t i = 0; i < FLOW_MAX_VALUE_WORDS; i++) value[i].bits = 0;
    switch (item->form) {
    case FLOW_FORM_NULL: return FLOW_ENTITY;
    case FLOW_FORM_BOOL: value[0] = flow_word_B(item->boolean); return FLOW_BOOL;
    case FLOW_FORM_TEXT: value[0].name = flow_name_use(model, item->text); return FLOW_NAME;
    case FLOW_FORM_NUMBER: {
        /* 5, 5.0 and 5e0 are one number in JSON, so the value decides, not the spelling. */
        int32_t whole = flow_to_int(item->number);
        bool is_int = whole == item->number && (whole || !signbit(item->number));
        value[0] = is_int ? flow_word_I(whole) : flow_word_N(item->number);
        return is_int ? FLOW_INT : FLOW_NUMBER;
    }
    case FLOW_FORM_LIST:
        if (!flow_vector_type(item->count)) return 0;
        for (size_t i = 0; i < item->count; i++) {
            if (item->items[i].form != FLOW_FORM_NUMBER) return 0;
            value[i].number = item->items[i].number;
        }
        return flow_vector_type(item->count);
    default: return 0;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): a list holds no list */
const char *flow_literal_as(flow_model *model, const flow_item *item, flow_type type,
                            const flow_declaration *enumeration,
                            flow_value value[FLOW_MAX_VALUE_WORDS]) {
    if (flow_is_counted(type))
        return flow_counted_literal_read(model, item, type, enumeration, value);
    flow_type given = flow_literal_read(model, item, value);
    if (given == FLOW_INT && type == FLOW_NUMBER)
        value[0].number = item->number;
    else if (!given || given != type)
        return flow_literal_mismatch(model, item, type);
    const char *fault =
        enumeration && *item->text ? flow_member_fault(model, enumeration, item->text) : NULL;
    return fault ? flow_concat(&model->work, "is wrong: ", fault, "") : NULL;
}

/* Without one, an enum starts at its first member, and a quat as no rotation. */
static const flow_item *read_default(const reading *r, const flow_item *object, flow_type type,
                                     const flow_declaration *enumeration,
                                     flow_value value[FLOW_MAX_VALUE_WORDS]) {
    const flow_item *item = flow_item_find(object, "default");
    if (type == FLOW_NAME && enumeration && enumeration->data->rows)
        value[0] = enumeration->data->cells[0][0];
    if (!item) flow_settle_default(type, value);
    if (!item || !type) return NULL;
    const char *fault = flow_literal_as(r->model, item, type, enumeration, value);
    if (fault) flow_item_fault(r->model, r->file, item, "%s %s", about(r, "default"), fault);
    return fault ? NULL : item;
}

static bool read_parameter(const reading *r, const flow_item *item, flow_list_kind list,
                           bool defaults, struct flow_parameter *parameter) {
    if (list >= FLOW_LIST_IN_EVENTS) {
        if (!flow_expect(r->model, r->file, item, FLOW_FORM_TEXT,
                         flow_concat(&r->model->work, r->what, ": an event's name", "")))
            return false;
        parameter->name = item->text;
        return true;
    }
    const char *const keys[] = {"name", "type", "of", "note", defaults ? "default" : NULL, NULL};
    flow_expect_keys(r->model, r->file, item, keys,
                     flow_concat(&r->model->work, r->what, ": a value", ""));
    const flow_item *name =
        item->form == FLOW_FORM_OBJECT ? required(r, item, "name", FLOW_FORM_TEXT) : NULL;
    if (!name) return false;
    *parameter = (struct flow_parameter){.name = name->text};
    parameter->type = read_type(r, item, &parameter->enumeration);
    parameter->fallback =
        read_default(r, item, parameter->type, parameter->enumeration, parameter->value);
    return true;
}

static bool has_name(const flow_signature *signature, const char *name) {
    for (uint32_t i = 0; i < signature->count; i++)
        if (!strcmp(signature->items[i].name, name)) return true;
    return false;
}

/* State shares its names with outputs, and later events with out events. */
static void read_list(const reading *r, const flow_item *items, flow_signature *lists,
                      flow_list_kind list, bool defaults) {
    if (!items) return;
    if (items->count > FLOW_MAX_PINS) {
        flow_item_fault(r->model, r->file, items, "%s has a list of %u, past the limit of %d",
                        r->what, items->count, FLOW_MAX_PINS);
        return;
    }
    flow_signature *made = &lists[list];
    bool shares = list == FLOW_LIST_STATE || list == FLOW_LIST_LATER;
    made->items = flow_take(&r->model->work, struct flow_parameter, items->count);
    for (uint32_t i = 0; i < items->count; i++) {
        struct flow_parameter *parameter = &made->items[made->count];
        if (!read_parameter(r, &items->items[i], list, defaults, parameter)) continue;
        if (!*parameter->name)
            flow_item_fault(r->model, r->file, &items->items[i], "%s: a name cannot be empty",
                            r->what);
        else if (has_name(made, parameter->name) || (shares && has_name(made - 1, parameter->name)))
            flow_item_fault(r->model, r->file, &items->items[i], "%s stands twice",
                            about(r, parameter->name));
        else
            made->count++;
    }
}

flow_signature flow_values_read(flow_model *model, const flow_file *file, const flow_item *list,
                                const char *what) {
    flow_signature made = {0};
    read_list(&(reading){model, file, what}, list, &made, FLOW_LIST_INPUTS, true);
    return made;
}

static void read_lists(const reading *r, const flow_item *object, flow_signature *lists) {
    for (flow_list_kind list = 0; list < FLOW_LIST_COUNT; list++)
        read_list(r, optional(r, object, list_keys[list], FLOW_FORM_LIST), lists, list,
                  list == FLOW_LIST_INPUTS);
}

static bool flag(const reading *r, const flow_item *object, const char *key, bool fallback) {
    const flow_item *item = optional(r, object, key, FLOW_FORM_BOOL);
    return item ? item->boolean : fallback;
}

static void read_combine(const reading *r, flow_declaration *effect) {
    const char *const *names = flow_combine_names;
    const flow_item *item = required(r, effect->item, "combine", FLOW_FORM_TEXT);
    effect->combine = flow_choose(r->model, r->file, item, names, about(r, "combine"));
    if (item && effect->type && !strcmp(item->text, names[effect->combine]) &&
        !flow_type_combines(effect->type, effect->combine))
        flow_item_fault(r->model, r->file, item, "%s: %s cannot be combined by \"%s\"", r->what,
                        flow_type_phrase(effect->type), item->text);
}

static void read_check(const reading *r, const flow_item *item) {
    required(r, item, "property", FLOW_FORM_TEXT);
    const flow_item *bounds[] = {flow_item_find(item, "at_most"), flow_item_find(item, "at_least")};
    if (!bounds[0] && !bounds[1])
        flow_item_fault(r->model, r->file, item, "%s needs \"at_most\" or \"at_least\"", r->what);
    for (const flow_item *name = item->items; name < item->items + item->count; name++)
        if (name->form == FLOW_FORM_TEXT && strcmp(name->key, "note") != 0)
            flow_refer_whole(r->model, r->file, name, FLOW_PROPERTIES, name->text);
    for (size_t i = 0; i < 2; i++)
        if (bounds[i] && bounds[i]->form != FLOW_FORM_TEXT && bounds[i]->form != FLOW_FORM_NUMBER)
            flow_item_fault(r->model, r->file, bounds[i],
                            "%s must be a number or a property's name", about(r, bounds[i]->key));
}

static void read_body(const reading *r, flow_section section, flow_declaration *made) {
    const flow_item *item = made->item;
    if (section <= FLOW_TABLES) {
        flow_data_read(r->model, section, r->what, made);
        return;
    }
    if (section == FLOW_EVENTS) {
        if (flow_expect(r->model, r->file, item, FLOW_FORM_LIST, r->what))
            read_list(r, item, made->lists, FLOW_LIST_INPUTS, true);
        return;
    }
    flow_expect_keys(r->model, r->file, item, sections[section].keys, r->what);
    if (item->form != FLOW_FORM_OBJECT) return;
    if (section == FLOW_CHECKS) {
        read_check(r, item);
    } else if (section == FLOW_FUNCTIONS || section == FLOW_NODE_TYPES) {
        struct flow_parameter *in = flow_take(&r->model->work, struct flow_parameter, 1);
        in->name = "in";
        read_lists(r, item, made->lists);
        made->query = flag(r, item, "query", false);
        if (section == FLOW_NODE_TYPES && !made->lists[FLOW_LIST_IN_EVENTS].count &&
            !flow_item_find(item, "in_events"))
            made->lists[FLOW_LIST_IN_EVENTS] = (flow_signature){in, 1};
    } else {
        const flow_item *was = optional(r, item, "was", FLOW_FORM_TEXT);
        made->was = was ? was->text : NULL;
        made->type = read_type(r, item, &made->enumeration);
        made->has_default = read_default(r, item, made->type, made->enumeration, made->value);
        made->own = flag(r, item, "own", true);
        if (section == FLOW_EFFECTS) read_combine(r, made);
    }
}

static bool same_signature(const flow_signature *a, const flow_signature *b) {
    if (a->count != b->count) return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (a->items[i].type != b->items[i].type ||
            a->items[i].enumeration != b->items[i].enumeration ||
            strcmp(a->items[i].name, b->items[i].name) != 0)
            return false;
    return true;
}

static bool same_bound(const flow_item *a, const flow_item *b) {
    if (!a || !b || a->form != b->form) return !a && !b;
    if (a->form == FLOW_FORM_NUMBER) return a->number == b->number;
    return a->form != FLOW_FORM_TEXT || !strcmp(a->text, b->text);
}

static bool same_meaning(flow_section section, const flow_declaration *a,
                         const flow_declaration *b) {
    if (section <= FLOW_TABLES) return flow_data_agree(a, b);
    bool same = a->type == b->type && a->enumeration == b->enumeration && a->query == b->query &&
                a->combine == b->combine;
    for (flow_list_kind list = 0; list < FLOW_LIST_COUNT; list++)
        same &= same_signature(&a->lists[list], &b->lists[list]);
    for (size_t i = 0; section == FLOW_CHECKS && i < 3; i++) {
        const char *key = sections[section].keys[i];
        same &= same_bound(flow_item_find(a->item, key), flow_item_find(b->item, key));
    }
    return same;
}

flow_declaration *flow_declaration_find(const flow_model *model, flow_section section,
                                        const char *name) {
    uint32_t place = flow_lookup_get(&model->sections[section].places, name, strlen(name));
    return place ? model->sections[section].all.items[place - 1] : NULL;
}

static flow_declaration *add(flow_model *model, flow_section section,
                             const flow_declaration *made) {
    flow_work *work = &model->work;
    flow_declaration *kept = flow_take(work, flow_declaration, 1);
    *kept = *made;
    if (section == FLOW_ENUMS) kept->enumeration = kept->data->columns.items->enumeration = kept;
    flow_work_push(work, &model->sections[section].all, kept);
    flow_lookup_put(work, &model->sections[section].places, kept->name, strlen(kept->name),
                    model->sections[section].all.count);
    return kept;
}

bool flow_event_is_built_in(const char *event) {
    return !strcmp(event, "spawned") || !strcmp(event, "destroyed");
}

static void check_name(const reading *r, flow_section section, const flow_declaration *made) {
    const char *name = made->item->key, *fault = NULL;
    if (!*name)
        fault = "a name cannot be empty";
    else if (section == FLOW_EVENTS && flow_event_is_built_in(name) &&
             made->lists[FLOW_LIST_INPUTS].count)
        fault = "this built-in event has no values";
    else if (section == FLOW_EVENTS && *name == '$')
        fault = "names that start with $ are reserved for built-in events";
    else if (section == FLOW_PROPERTIES && made->own && strchr(name, '.'))
        fault = "a name with a dot is another behaviour's variable, and needs \"own\": false";
    else if (section == FLOW_VARIABLES && (!strcmp(name, "self") || !strcmp(name, "nil") ||
                                           !strcmp(name, "true") || !strcmp(name, "false")))
        fault = "expressions already have this name";
    if (fault) flow_item_fault(r->model, r->file, made->item, "%s: %s", r->what, fault);
}

/* The first default wins, and a file's own declarations are read before those that it uses. */
static void declare(flow_model *model, const flow_scope *scope, const flow_file *file,
                    flow_section section, const flow_item *item) {
    flow_work *work = &model->work;
    reading r = {model, file, flow_format(work, "%s \"%s\"", sections[section].noun, item->key)};
    flow_declaration made = {.name = item->key, .file = file, .item = item};
    read_body(&r, section, &made);
    check_name(&r, section, &made);
    if (section == FLOW_VARIABLES) {
        made.was = flow_concat(work, scope->old_prefix, made.was ? made.was : item->key, "");
        made.name = flow_concat(work, scope->prefix, item->key, "");
        if (flow_item_find(scope->table, item->key))
            flow_item_fault(model, file, item, "%s has the same name as a node", r.what);
    }
    flow_declaration *known = flow_declaration_find(model, section, made.name);
    if (!known) {
        add(model, section, &made);
    } else if (!same_meaning(section, known, &made)) {
        flow_item_fault(model, file, item, "%s is declared differently at %s:%u", r.what,
                        known->file->path, known->item->line);
    } else {
        known->own |= made.own;
        if (!known->has_default) memcpy(known->value, made.value, sizeof made.value);
        known->has_default |= made.has_default;
        flow_signature *inputs = &known->lists[FLOW_LIST_INPUTS];
        for (uint32_t i = 0; i < inputs->count; i++)
            if (!inputs->items[i].fallback)
                inputs->items[i] = made.lists[FLOW_LIST_INPUTS].items[i];
    }
}

static void read_interface(flow_model *model, flow_file *file) {
    static const char *const keys[] = {"in_events", "inputs", "out_events", "outputs", NULL};
    const flow_item *item = flow_item_find(&file->root, "interface");
    reading r = {model, file, "the interface"};
    if (!item) return;
    flow_expect_keys(model, file, item, keys, r.what);
    read_lists(&r, item, file->interface);
}

/* The properties under "own" are declared elsewhere, as a rule in a file that this one uses. */
static void take_ownership(flow_model *model, const flow_file *file) {
    reading r = {model, file, "the graph"};
    const flow_item *names = optional(&r, &file->root, "own", FLOW_FORM_LIST);
    for (uint32_t i = 0; names && i < names->count; i++) {
        const flow_item *name = &names->items[i];
        if (!flow_expect(model, file, name, FLOW_FORM_TEXT, "a name in \"own\"")) continue;
        flow_refer_whole(model, file, name, FLOW_PROPERTIES, name->text);
        flow_declaration *property = flow_declaration_find(model, FLOW_PROPERTIES, name->text);
        flow_guess guess = {.given = name->text};
        for (uint32_t j = 0; !property && j < model->sections[FLOW_PROPERTIES].all.count; j++)
            flow_guess_offer(&guess, model->sections[FLOW_PROPERTIES].all.items[j]->name);
        if (property && !strchr(name->text, '.'))
            property->own = true;
        else
            flow_item_fault(model, file, name, "\"own\": \"%s\" is no declared property%s",
                            name->text, flow_guess_hint(&model->work, &guess));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_FILE_DEPTH deep */
static void declare_file(flow_model *model, const flow_scope *scope, flow_file *file,
                         flow_lookup *seen, bool enums) {
    reading r = {model, file, "the graph"};
    if (flow_lookup_get(seen, file->relative, strlen(file->relative))) return;
    flow_lookup_put(&model->work, seen, file->relative, strlen(file->relative), 1);
    if (!file->declared && !enums) read_interface(model, file);
    for (flow_section section = file->declared ? FLOW_VARIABLES
                                : enums        ? FLOW_ENUMS
                                               : FLOW_CONSTANTS;
         section < (enums ? FLOW_CONSTANTS : FLOW_SECTION_COUNT); section++) {
        const flow_item *table = optional(&r, &file->root, sections[section].key, FLOW_FORM_OBJECT);
        for (uint32_t i = 0; table && i < table->count; i++)
            declare(model, scope, file, section, &table->items[i]);
    }
    file->declared |= !enums;

    const flow_item *use = flow_item_find(&file->root, "use");
    bool list = use && use->form == FLOW_FORM_LIST;
    for (uint32_t i = 0; use && i < (list ? use->count : 1); i++) {
        const flow_item *item = list ? &use->items[i] : use;
        if (!flow_expect(model, file, item, FLOW_FORM_TEXT, "a path in \"use\"")) continue;
        flow_file *used = flow_file_enter(model, file, item);
        if (!used) continue;
        declare_file(model, scope, used, seen, enums);
        model->chain.count--;
    }
    if (!enums) take_ownership(model, file);
}

/* Enums come first, since any declaration may name one as its type. */
void flow_declare(flow_model *model, flow_scope *scope) {
    declare_file(model, scope, scope->file, &(flow_lookup){0}, true);
    declare_file(model, scope, scope->file, &(flow_lookup){0}, false);
}

flow_declaration *flow_variable_find(flow_model *model, const flow_scope *scope, const char *name) {
    return flow_declaration_find(model, FLOW_VARIABLES,
                                 *scope->prefix ? flow_concat(&model->work, scope->prefix, name, "")
                                                : name);
}

flow_declaration *flow_variable_property(flow_model *model, flow_declaration *variable) {
    const char *name = flow_concat(&model->work, model->name, ".", variable->name);
    flow_declaration *property = flow_declaration_find(model, FLOW_PROPERTIES, name);
    if (!property)
        property = add(model, FLOW_PROPERTIES,
                       &(flow_declaration){.name = name,
                                           .file = variable->file,
                                           .item = variable->item,
                                           .type = variable->type});
    if (property->type != variable->type)
        flow_item_fault(model, property->file, property->item,
                        "property \"%s\" is this graph's own variable, which is %s", name,
                        flow_type_phrase(variable->type));
    property->variable = variable;
    property->enumeration = variable->enumeration;
    return property;
}

/* For a variable that was taken for a property, or the other way round. Otherwise NULL. */
static const char *namesake_hint(flow_model *model, const flow_node *node, flow_section section,
                                 const char *name) {
    if (section == FLOW_VARIABLES && flow_declaration_find(model, FLOW_PROPERTIES, name))
        return "; it is a property, which \"get\" reads and \"set\" writes";
    if (section != FLOW_PROPERTIES || !flow_variable_find(model, node->scope, name)) return NULL;
    if (!node->expression)
        return "; it is a variable, which \"get_variable\" reads and \"set_variable\" writes";
    if (node->inputs.items[0].source.node->row == model->catalog->self)
        return flow_format(&model->work, "; it is a variable: write %s, not self.%s", name, name);
    return flow_format(&model->work,
                       "; it is a variable: to read another entity's, declare \"%s.%s%s\"",
                       model->name, node->scope->prefix, name);
}

flow_declaration *flow_declaration_need(flow_model *model, flow_node *node, const flow_item *where,
                                        flow_section section, const char *name) {
    if (where && where->form == FLOW_FORM_TEXT && where->text == name)
        flow_refer_whole(model, node->scope->file, where, section, name);
    else if (!where && node->expression)
        flow_refer(model, node->scope->file, node->expression, section, name,
                   node->expression->text + node->offset, strlen(name));
    flow_declaration *found = section == FLOW_VARIABLES
                                  ? flow_variable_find(model, node->scope, name)
                                  : flow_declaration_find(model, section, name);
    if (found) return found;
    if (section == FLOW_EVENTS && flow_event_is_built_in(name))
        return add(model, section,
                   &(flow_declaration){.name = name, .file = node->scope->file, .item = where});
    flow_guess guess = {.given = name};
    size_t skip = section == FLOW_VARIABLES ? strlen(node->scope->prefix) : 0;
    for (uint32_t i = 0; i < model->sections[section].all.count; i++) {
        const char *known = model->sections[section].all.items[i]->name;
        if (!strncmp(known, node->scope->prefix, skip)) flow_guess_offer(&guess, known + skip);
    }
    const char *hint = namesake_hint(model, node, section, name);
    flow_node_fault(model, node, where, "%s \"%s\" is not declared under \"%s\"%s",
                    sections[section].noun, name, sections[section].key,
                    hint ? hint : flow_guess_hint(&model->work, &guess));
    return NULL;
}
