/* The verifier's second stage: every table but the code. */
#include "blob/verifier.h"

#include "abi/types.h"
#include "base/attributes.h"
#include "base/hash.h"

#include "flow/lists.h"

#include <string.h>

_Static_assert(FLOW_MAX_VALUE_WORDS == 4, "blobs hold defaults of four words");

/* Names are unique within a space. A field's space is its role. */
enum {
    SPACE_REMOTE = FLOW_ROLE_EFFECT_COUNT + 1,
    SPACE_EVENT,
    SPACE_FUNCTION,
    SPACE_EFFECT,
    SPACE_NODE_TYPE,
    SPACE_RESUME,
    SPACE_CUSTOM,
    SPACE_REQUEST
};

/* Chance never makes a run this long in a table that is mostly empty; crafted names would make it
 * slow. */
enum { MAX_PROBES = 256 };

typedef struct named {
    flow_string name; /* 0 while the place is free */
    uint32_t space, index;
} named;

typedef struct tables {
    flow_verifier *verifier;
    const flow_blob *blob;
    named *names;
    size_t mask;
    uint32_t string_bytes;
    const char *last_state; /* the name of the latest field that is a node's state */
    uint32_t literal_words; /* those of the literals so far */
    uint32_t cells;         /* those of the columns so far */
} tables;

static bool require(tables *t, bool holds, const char *fault) {
    return flow_require(t->verifier, holds, fault);
}

static bool check_string(tables *t, flow_string string) {
    return require(t, string < t->string_bytes, "a string is out of range");
}

/* Names are whole strings, so that hashing each once is linear in the blob's size. */
static bool check_name(tables *t, flow_string name) {
    const char *strings = flow_blob_strings(t->blob);
    return check_string(t, name) &&
           require(t, name && strings[name] && !strings[name - 1], "a name is missing");
}

/* Quicker than flow_hash() on a short text. Its last word may overlap the one before. */
static inline uint64_t hash_text(uint64_t hash, const char *text) {
    size_t length = strlen(text);
    uint64_t word = 0;
    for (size_t i = 0; i + sizeof word < length; i += sizeof word) {
        memcpy(&word, text + i, sizeof word);
        hash = flow_mix(hash + word);
    }
    if (length >= sizeof word)
        memcpy(&word, text + length - sizeof word, sizeof word);
    else
        while (*text) word = word << 8 | (unsigned char)*text++;
    return flow_mix(hash + (length << 8) + word * 0x9E3779B97F4A7C15U);
}

/* Where the name is or would go; NULL if the search is too long. */
static named *place_of(const tables *t, uint32_t space, const char *text) {
    uint64_t hash = hash_text(space, text);
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        named *place = &t->names[(hash + probe) & t->mask];
        if (!place->name ||
            (place->space == space && !strcmp(flow_blob_text(t->blob, place->name), text)))
            return place;
    }
    return NULL;
}

static uint32_t find(const tables *t, uint32_t space, const char *text) {
    const named *place = place_of(t, space, text);
    return place && place->name ? place->index : FLOW_NONE;
}

static bool declare(tables *t, uint32_t space, flow_string name) {
    if (!check_name(t, name)) return false;
    named *place = place_of(t, space, flow_blob_text(t->blob, name));
    if (!require(t, place && !place->name, "its name is used twice")) return false;
    *place = (named){name, space, t->verifier->item};
    return true;
}

static bool check_type(tables *t, uint32_t type) {
    return require(t, flow_is_type(type), "unknown type");
}

static bool check_value(tables *t, uint32_t type, const flow_value *value) {
    bool fits = true;
    for (uint32_t i = 0; i < flow_type_words((flow_type)type); i++)
        fits &=
            value[i].bits <= flow_type_most(type) && flow_untagged(value[i]).bits == value[i].bits;
    return check_type(t, type) && require(t, fits, "its default is not of its type");
}

static bool check_literals(tables *t, const flow_blob_literal *literal) {
    flow_type item = literal->type == FLOW_TEXT ? FLOW_NAME : flow_item_type(literal->type);
    uint32_t words = flow_type_words(item), count = literal->words.count;
    if (!require(t, item, "it is no list or text") ||
        !require(t,
                 literal->words.first == t->literal_words &&
                     flow_span_within(literal->words, t->blob->literal_words.count) && count &&
                     count % words == 0 &&
                     count / words <= (literal->type == FLOW_TEXT ? 1 : FLOW_MAX_LENGTH),
                 "its words are wrong"))
        return false;
    for (; count; count -= words, t->literal_words += words)
        if (!check_value(t, item, flow_blob_literal_words(t->blob) + t->literal_words))
            return false;
    return true;
}

static bool check_default(tables *t, uint32_t type, const flow_value *value) {
    uint64_t number = value->bits;
    if (!flow_is_counted(type)) return check_value(t, type, value);
    return require(t,
                   !number || (number <= t->blob->literals.count &&
                               flow_blob_literals(t->blob)[number - 1].type == type),
                   "its default is not of its type");
}

static inline bool check_pin_list(tables *t, flow_span span, uint32_t most, bool typed) {
    if (!require(t, flow_span_within(span, t->blob->pins.count), "its pins are out of range") ||
        !require(t, span.count <= most, "it has too many pins"))
        return false;
    const flow_blob_pin *pins = flow_blob_pins(t->blob) + span.first;
    for (uint32_t i = 0; i < span.count; i++)
        if ((pins[i].type != 0) != typed) return require(t, false, "a pin is of the wrong sort");
    return true;
}

static bool check_values(tables *t, flow_span span) {
    return check_pin_list(t, span, FLOW_MAX_PINS, true);
}

static bool check_labels(tables *t, flow_span span) {
    return check_pin_list(t, span, FLOW_MAX_PINS, false);
}

static bool same_types(const flow_blob *blob, flow_span a, flow_span b) {
    const flow_blob_pin *pins = flow_blob_pins(blob);
    bool same = a.count == b.count;
    for (uint32_t i = 0; same && i < a.count; i++)
        same = pins[a.first + i].type == pins[b.first + i].type;
    return same;
}

/* The type of a remote, or 0 if there is no such one. */
static uint32_t remote_type(const tables *t, uint32_t remote) {
    return remote < t->blob->remotes.count ? flow_blob_remotes(t->blob)[remote].type : 0;
}

static bool check_pins(tables *t, const flow_blob_pin *pin) {
    return check_string(t, pin->name) &&
           require(t, !pin->type || flow_is_type(pin->type), "unknown type");
}

static bool check_names(tables *t, const flow_string *name) { return check_string(t, *name); }

/* Whether a field's or remote's cells start at `next`, and the last one's end the list. */
static bool check_cells(tables *t, uint32_t cell, uint32_t type, uint32_t next, bool last,
                        uint32_t count) {
    uint64_t end = (uint64_t)cell + flow_type_words(type);
    return require(t, cell == next && (last ? end == count : end < count), "its cells are wrong");
}

static bool check_remotes(tables *t, const flow_blob_remote *remote) {
    uint32_t index = t->verifier->item;
    uint32_t next = index ? remote[-1].cell + flow_type_words(remote[-1].type) : 0;
    if (!declare(t, SPACE_REMOTE, remote->name) || !check_type(t, remote->type) ||
        !check_cells(t, remote->cell, remote->type, next, index + 1 == t->blob->remotes.count,
                     t->blob->remote_cell_count))
        return false;
    for (uint32_t i = 0; i < flow_type_words(remote->type); i++) {
        t->verifier->remote_kinds[remote->cell + i] = (uint8_t)flow_machine_type_of(remote->type);
        t->verifier->facts.own_cells[remote->cell + i] = FLOW_NONE;
    }
    return true;
}

static bool check_effects(tables *t, const flow_blob_effect *effect) {
    return declare(t, SPACE_EFFECT, effect->name) && check_value(t, effect->type, effect->value) &&
           require(t, effect->foreign <= 1 && flow_type_combines(effect->type, effect->combine),
                   "its type cannot be combined in that way");
}

static bool check_role(tables *t, const flow_blob_field *field) {
    const char *name = flow_blob_text(t->blob, field->name);
    if (field->role == FLOW_ROLE_PROPERTY)
        return require(t, find(t, SPACE_REMOTE, name) != FLOW_NONE, "it is not declared");
    if (field->role < FLOW_ROLE_EFFECT) return true;
    uint32_t index = find(t, SPACE_EFFECT, name);
    if (!require(t, index != FLOW_NONE, "its effect is not declared")) return false;
    const flow_blob_effect *effect = &flow_blob_effects(t->blob)[index];
    uint32_t type = field->role == FLOW_ROLE_EFFECT ? effect->type : FLOW_INT;
    return require(t, !effect->foreign && field->type == type, "it disagrees with its effect");
}

/* Most fields are the state of nodes. Nothing here looks those up, so their order is enough to show
 * that their names differ. */
static bool declare_field(tables *t, const flow_blob_field *field) {
    if (field->role != FLOW_ROLE_STATE) return declare(t, field->role, field->name);
    if (!check_name(t, field->name)) return false;
    const char *before = t->last_state;
    t->last_state = flow_blob_text(t->blob, field->name);
    return require(t, strcmp(before, t->last_state) < 0, "its name is used twice, or out of order");
}

static bool can_resume(const flow_blob *blob, const flow_blob_field *field) {
    return field->type == FLOW_INT && field->resume < blob->resumes.count &&
           !flow_blob_resumes(blob)[field->resume].args.count;
}

static flow_cell_facts facts_of(const flow_blob_field *field) {
    return (flow_cell_facts){.kind = (uint8_t)flow_machine_type_of(field->type),
                             .load_uses = field->role >= FLOW_ROLE_EFFECT ? FLOW_USES_STATE : 0,
                             .store_uses = field->role == FLOW_ROLE_STATE ? 0 : FLOW_USES_STATE};
}

static bool check_fields(tables *t, const flow_blob_field *field) {
    uint32_t index = t->verifier->item;
    uint32_t next = index ? field[-1].cell + flow_type_words(field[-1].type) : 0;
    bool can_switch = field->type == FLOW_BOOL && field->role == FLOW_ROLE_STATE;
    if (!require(t, field->role <= FLOW_ROLE_EFFECT_COUNT, "unknown role") ||
        !declare_field(t, field) || !check_string(t, field->was) ||
        !check_default(t, field->type, field->value) || !check_role(t, field) ||
        !require(t, field->switches <= (can_switch ? FLOW_PHASE_COUNT : 0U),
                 "it cannot switch a tick") ||
        !require(t,
                 field->is_moment <= (field->role == FLOW_ROLE_STATE && field->type == FLOW_NAME),
                 "it cannot hold a reading of the clock") ||
        !require(t,
                 field->is_scratch <= (field->role == FLOW_ROLE_STATE && !field->lack &&
                                       flow_type_is_scalar(field->type)),
                 "it cannot be left out of a save") ||
        !require(
            t,
            field->lack <= (field->role != FLOW_ROLE_STATE ? 0U
                            : field->type == FLOW_BOOL     ? FLOW_LACK_BIT + 31U
                                                           : FLOW_LACK_RESUMES) &&
                (field->lack == FLOW_LACK_RESUMES ? can_resume(t->blob, field) : !field->resume),
            "unknown rule for instances that lack it") ||
        !check_cells(t, field->cell, field->type, next, index + 1 == t->blob->fields.count,
                     t->blob->cell_count))
        return false;
    flow_cell_facts facts = facts_of(field);
    for (uint32_t i = 0; i < flow_type_words(field->type); i++)
        t->verifier->cells[field->cell + i] = facts;
    return true;
}

/* Finds the field, if any, that is the same column as a remote property. */
static bool match_remotes(tables *t, const flow_blob_remote *remote) {
    const char *name = flow_blob_text(t->blob, remote->name);
    const char *behaviour = flow_blob_text(t->blob, t->blob->name), *rest = name;
    while (*behaviour && *behaviour == *rest) behaviour++, rest++;
    uint32_t index = find(t, FLOW_ROLE_PROPERTY, name);
    if (!*behaviour && *rest == '.') {
        if (!require(t, index == FLOW_NONE, "a property is named as a variable is")) return false;
        index = find(t, FLOW_ROLE_VARIABLE, rest + 1);
    }
    if (index == FLOW_NONE) return true;
    const flow_blob_field *field = &flow_blob_fields(t->blob)[index];
    if (!require(t, field->type == remote->type, "it disagrees with its field")) return false;
    for (uint32_t i = 0; i < flow_type_words(field->type); i++)
        t->verifier->facts.own_cells[remote->cell + i] = field->cell + i;
    return true;
}

static bool match_effects(tables *t, const flow_blob_effect *effect) {
    const char *name = flow_blob_text(t->blob, effect->name);
    return require(t, effect->foreign || find(t, FLOW_ROLE_EFFECT, name) != FLOW_NONE,
                   "it has no field");
}

static bool check_events(tables *t, const flow_blob_event *event) {
    if (!declare(t, SPACE_EVENT, event->name) || !check_values(t, event->values)) return false;
    const char *name = flow_blob_text(t->blob, event->name);
    uint32_t *built_in = !strcmp(name, "spawned")     ? &t->verifier->spawned
                         : !strcmp(name, "destroyed") ? &t->verifier->destroyed
                                                      : NULL;
    if (built_in) *built_in = t->verifier->item;
    return require(t, !built_in || !event->values.count, "a built-in event has no values");
}

static bool check_defaults(tables *t, const flow_blob_default *given) {
    if (!require(t,
                 given->event < t->blob->events.count &&
                     (!t->verifier->item || given[-1].event <= given->event),
                 "its event is wrong"))
        return false;
    flow_span values = flow_blob_events(t->blob)[given->event].values;
    return require(t, given->place < values.count, "its event has no such value") &&
           check_default(t, flow_blob_pins(t->blob)[values.first + given->place].type,
                         given->value);
}

static bool check_functions(tables *t, const flow_blob_function *function) {
    return declare(t, SPACE_FUNCTION, function->name) && check_values(t, function->inputs) &&
           check_values(t, function->outputs) && require(t, function->query <= 1, "unknown flags");
}

static bool check_node_types(tables *t, const flow_blob_node_type *type) {
    return declare(t, SPACE_NODE_TYPE, type->name) && check_labels(t, type->in_events) &&
           check_labels(t, type->out_events) && check_labels(t, type->later) &&
           check_values(t, type->inputs) && check_values(t, type->outputs) &&
           check_values(t, type->state);
}

static bool check_handlers(tables *t, const flow_blob_handler *handler) {
    bool known = handler->event == FLOW_NONE
                     ? handler->change < t->blob->remotes.count
                     : handler->event < t->blob->events.count && handler->change == FLOW_NONE;
    return require(t, known, "it hears neither an event nor a change") &&
           require(t, handler->hearing <= FLOW_HEARS_NAMED, "unknown hearing") &&
           (handler->hearing == FLOW_HEARS_NAMED ? check_name(t, handler->entity)
                                                 : check_string(t, handler->entity));
}

static bool check_resumes(tables *t, const flow_blob_resume *resume) {
    /* A game's node fires with a bool before its outputs. */
    return declare(t, SPACE_RESUME, resume->name) && check_string(t, resume->was) &&
           check_pin_list(t, resume->args, FLOW_MAX_PINS + 1, true);
}

static bool check_spawns(tables *t, const flow_blob_spawn *spawn) {
    return (!spawn->prefab || check_name(t, spawn->prefab)) && check_values(t, spawn->properties);
}

static bool check_customs(tables *t, const flow_blob_custom *custom) {
    const flow_blob *blob = t->blob;
    if (!declare(t, SPACE_CUSTOM, custom->node) || !check_string(t, custom->was) ||
        !require(t, custom->type < blob->node_types.count, "unknown node type"))
        return false;
    const flow_blob_node_type *type = &flow_blob_node_types(blob)[custom->type];
    for (uint32_t i = 0; i < type->later.count; i++) {
        if (!require(t, (uint64_t)custom->later + i < blob->resumes.count, "unknown resume"))
            return false;
        flow_span args = flow_blob_resumes(blob)[custom->later + i].args;
        bool fits = args.count && flow_blob_pins(blob)[args.first].type == FLOW_BOOL &&
                    same_types(blob, (flow_span){args.first + 1, args.count - 1}, type->outputs);
        if (!require(t, fits, "a later event does not take the node's outputs")) return false;
    }
    return true;
}

static bool check_steps(tables *t, const flow_blob_step *step) {
    uint32_t type = remote_type(t, step->property);
    return require(
        t,
        type && !flow_is_counted(type) &&
            (step->kind == FLOW_STEP_ADD ? flow_type_adds(type) : step->kind < FLOW_STEP_ADD),
        "it does not suit its property");
}

static bool check_checks(tables *t, const flow_blob_check *check) {
    bool limited = check->limit_property == FLOW_NONE ||
                   flow_type_is_scalar(remote_type(t, check->limit_property));
    return require(t,
                   limited && flow_type_is_scalar(remote_type(t, check->property)) &&
                       check->comparison <= FLOW_AT_LEAST,
                   "it does not compare two numbers");
}

static bool check_requests(tables *t, const flow_blob_request *request) {
    const flow_blob *blob = t->blob;
    const flow_blob_resume *resumes = flow_blob_resumes(blob);
    return declare(t, SPACE_REQUEST, request->node) && check_string(t, request->was) &&
           require(t,
                   flow_span_within(request->steps, blob->steps.count) &&
                       flow_span_within(request->checks, blob->checks.count) &&
                       request->steps.count <= FLOW_MAX_STEPS &&
                       request->checks.count <= FLOW_MAX_STEPS,
                   "its steps or checks are out of range") &&
           require(t,
                   request->accepted < blob->resumes.count &&
                       request->rejected < blob->resumes.count,
                   "unknown resume") &&
           check_values(t, resumes[request->accepted].args) &&
           require(
               t,
               same_types(blob, resumes[request->accepted].args, resumes[request->rejected].args),
               "its outcomes take different values");
}

static bool check_tests(tables *t, const flow_blob_query *query) {
    if (!require(t, query->test_count <= FLOW_MAX_TESTS, "it has too many tests")) return false;
    for (uint32_t i = 0; i < query->test_count; i++) {
        uint32_t type = remote_type(t, query->tests[i].property);
        uint32_t last = flow_type_is_scalar(type) ? FLOW_AT_LEAST : FLOW_NOT_EQUAL;
        if (!require(t, flow_type_is_testable(type) && query->tests[i].comparison <= last,
                     "a test does not suit its property"))
            return false;
    }
    return true;
}

static bool check_queries(tables *t, const flow_blob_query *query) {
    uint32_t value = remote_type(t, query->value);
    bool placed = remote_type(t, query->position) == FLOW_VEC3 ||
                  (query->position == FLOW_NONE && query->shape == FLOW_EVERYWHERE);
    bool ranks = query->fold == FLOW_FOLD_MIN || query->fold == FLOW_FOLD_MAX;
    return check_string(t, query->node) && check_name(t, query->population) &&
           require(t,
                   query->flags < 2 * FLOW_QUERY_INT && query->shape <= FLOW_BOX &&
                       query->fold <= FLOW_FOLD_NEAREST,
                   "unknown flags, shape or fold") &&
           require(t, placed, "its position is no vec3") &&
           require(t,
                   query->value == FLOW_NONE ||
                       (ranks ? flow_type_is_scalar(value) : flow_type_adds(value)),
                   "its value cannot be folded") &&
           check_tests(t, query);
}

static bool check_columns(tables *t, const flow_blob_column *column) {
    if (!check_string(t, column->name) ||
        !check_pin_list(t, column->pins, column->is_key ? FLOW_MAX_KEYS : 1, true) ||
        !require(t, column->is_key <= 1 && column->pins.count && column->rows, "it is empty"))
        return false;
    const flow_blob_pin *pins = flow_blob_pins(t->blob) + column->pins.first;
    uint64_t stride = column->is_key ? column->pins.count + 1 : flow_type_words(pins->type);
    if (!require(t,
                 column->first == t->cells &&
                     column->first + stride * column->rows <= t->blob->cells.count,
                 "its cells are wrong"))
        return false;
    for (uint32_t i = 0; column->is_key && i < column->pins.count; i++)
        if (!require(t, flow_type_words(pins[i].type) == 1, "a key is no vector")) return false;
    t->cells += (uint32_t)stride * column->rows;
    for (uint32_t at = column->first; at < t->cells; at += (uint32_t)stride)
        if (!check_value(t, column->is_key ? FLOW_INT : pins->type,
                         flow_blob_cells(t->blob) + at + (column->is_key ? stride - 1 : 0)))
            return false;
    return true;
}

static bool check_site(tables *t, const flow_blob_site *site, uint32_t most_pins) {
    return check_string(t, site->node) && check_string(t, site->type) &&
           check_string(t, site->event) && check_string(t, site->subject) &&
           check_string(t, site->file) && check_pin_list(t, site->pins, most_pins, true);
}

static bool check_sites(tables *t, const flow_blob_site *site) {
    return check_site(t, site, FLOW_MAX_PINS);
}

/* A trace shows a node's `args` beside its other inputs. */
static bool check_traces(tables *t, const flow_blob_site *site) {
    return check_site(t, site, FLOW_MAX_SERVICE_WORDS);
}

static bool check_nodes(tables *t, const flow_blob_node *node) {
    return check_string(t, node->id) && check_string(t, node->file);
}

/* In a loop that vectorises. */
FLOW_NOINLINE static bool check_kinds(tables *t) {
    const uint8_t *kinds = flow_blob_kinds(t->blob);
    uint8_t bad_kind = 0;
    for (size_t i = 0, count = t->blob->kinds.count; i < count; i++)
        bad_kind |= (uint8_t)(kinds[i] - FLOW_KIND_B) > FLOW_KIND_W - FLOW_KIND_B;
    t->verifier->table = "kinds";
    t->verifier->item = 0;
    return require(t, !bad_kind, "this or a later one is out of range");
}

static bool make_name_table(tables *t) {
    const flow_blob *blob = t->blob;
    size_t count = (size_t)blob->remotes.count + blob->events.count + blob->functions.count +
                   blob->effects.count + blob->node_types.count + blob->resumes.count +
                   blob->customs.count + blob->requests.count;
    for (uint32_t i = 0; i < blob->fields.count; i++)
        count += flow_blob_fields(blob)[i].role != FLOW_ROLE_STATE;
    t->mask = 7;
    while (t->mask / 4 < count) t->mask = t->mask * 2 + 1;
    t->names = flow_arena_take(&t->verifier->work, t->mask + 1, sizeof *t->names);
    return t->names != NULL;
}

bool flow_verify_tables(flow_verifier *verifier) {
    const flow_blob *blob = verifier->blob;
    tables t = {
        .verifier = verifier, .blob = blob, .string_bytes = blob->strings.count, .last_state = ""};
    verifier->spawned = verifier->destroyed = FLOW_NONE;
    if (!make_name_table(&t)) return false;
#define EACH(verb, name)                                                                           \
    verifier->table = #name;                                                                       \
    for (uint32_t i = 0, count = blob->name.count; i < count; i++) {                               \
        verifier->item = i;                                                                        \
        if (!verb##_##name(&t, &flow_blob_##name(blob)[i])) return false;                          \
    }
    /* A table comes after those that it refers to. */
    /* clang-format off */
    EACH(check, literals)
    EACH(check, pins) EACH(check, names) EACH(check, remotes) EACH(check, effects)
    EACH(check, fields) EACH(match, remotes) EACH(match, effects) EACH(check, events)
    EACH(check, defaults)
    EACH(check, functions) EACH(check, node_types) EACH(check, handlers) EACH(check, resumes)
    EACH(check, spawns) EACH(check, customs) EACH(check, steps) EACH(check, checks)
    EACH(check, requests) EACH(check, queries) EACH(check, sites)
    EACH(check, nodes) EACH(check, columns)
    if (verifier->variant == FLOW_TRACED) { EACH(check, traces) }
#undef EACH
    return check_kinds(&t);
    /* clang-format on */
}
