#include "debug/condition.h"

#include "base/hash.h"
#include "debug/counts.h"
#include "debug/states.h"
#include "flow/lists.h"
#include "scene/core/errors.h"

#include <stdio.h>
#include <string.h>

/* Every value is compared as a number: a name or a text by its hash, and an entity by its spawn
 * number. */
typedef struct operand {
    const char *path; /* such as "who.position.x"; NULL for a literal */
    double number;
} operand;

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

struct flow_comparison_term {
    operand left, right;
    unsigned outcomes;     /* in which it holds */
    bool ends_alternative; /* `or` or nothing follows */
    flow_comparison_term *next;
};

typedef struct parser {
    flow_arena *arena;
    const char *at;
    flow_error *error;
} parser;

static size_t path_length(const char *text) {
    size_t length = 0;
    for (char c; (c = text[length]); length++)
        if (!(c & 0x80) && c != '_' && c != '.' && !(c >= '0' && c <= '9') &&
            !((c | 0x20) >= 'a' && (c | 0x20) <= 'z'))
            break;
    return length;
}

static bool takes(parser *p, const char *token) {
    p->at += strspn(p->at, " \t\r\n");
    size_t length = strlen(token);
    if (strncmp(p->at, token, length) != 0 || (path_length(token) && path_length(p->at) != length))
        return false;
    p->at += length;
    return true;
}

static flow_status expected(const parser *p, const char *what) {
    return flow_error_set(p->error, FLOW_ERROR_ARGUMENT,
                          *p->at ? "expected %s at \"%s\""
                                 : "the condition ends where %s should follow%s",
                          what, p->at);
}

static flow_status read_operand(parser *p, operand *made) {
    if (takes(p, "false") || takes(p, "nil")) return FLOW_OK;
    made->number = 1;
    if (takes(p, "true")) return FLOW_OK;
    size_t sign = *p->at == '-', length = flow_decimal_read(p->at + sign, &made->number);
    if (length) {
        if (sign) made->number = -made->number;
        p->at += sign + length;
        return FLOW_OK;
    }
    const char *close = *p->at == '\'' || *p->at == '"' ? strchr(p->at + 1, *p->at) : NULL;
    length = close ? (size_t)(close - p->at) - 1 : path_length(p->at);
    if (!close && !length) return expected(p, "a pin, a variable, self.property or a literal");
    const char *text = flow_arena_text(p->arena, p->at + (close != NULL), length);
    if (!text) return flow_error_memory(p->error);
    *made = close ? (operand){NULL, (double)flow_name_hash(text)} : (operand){text, 0};
    p->at = close ? close + 1 : p->at + length;
    return FLOW_OK;
}

/* An operand by itself is compared with false. */
static flow_status read_term(parser *p, flow_comparison_term *term) {
    static const struct {
        const char *token;
        unsigned outcomes;
    } comparisons[] = {{"==", EQUAL},        {"~=", ~(unsigned)EQUAL}, {"!=", ~(unsigned)EQUAL},
                       {"<=", LESS | EQUAL}, {">=", GREATER | EQUAL},  {"<", LESS},
                       {">", GREATER}};
    bool negated = takes(p, "not");
    term->outcomes = negated ? EQUAL : ~(unsigned)EQUAL;
    FLOW_TRY(read_operand(p, &term->left));
    for (size_t i = 0; !negated && i < FLOW_COUNT_OF(comparisons); i++) {
        if (!takes(p, comparisons[i].token)) continue;
        term->outcomes = comparisons[i].outcomes;
        return read_operand(p, &term->right);
    }
    return FLOW_OK;
}

flow_status flow_condition_read(flow_arena *arena, const char *text,
                                const flow_comparison_term **condition, flow_error *error) {
    parser p = {arena, text + strspn(text, " \t\r\n"), error};
    flow_comparison_term *first = NULL, **last = &first;
    for (bool more = *p.at; more; last = &(*last)->next) {
        *last = flow_arena_take(arena, 1, sizeof **last);
        if (!*last) return flow_error_memory(error);
        FLOW_TRY(read_term(&p, *last));
        (*last)->ends_alternative = !takes(&p, "and");
        more = !(*last)->ends_alternative || takes(&p, "or");
    }
    *condition = first;
    return *p.at ? expected(&p, "a comparison, `and` or `or`") : FLOW_OK;
}

/* ---- Working it out ------------------------------------------------------------------------- */

typedef struct found {
    flow_type type; /* 0 for nothing */
    flow_value value[FLOW_MAX_VALUE_WORDS];
} found;

/* What follows `name` at the start of the path, or NULL. */
static const char *after(const char *path, const char *name) {
    size_t length = strlen(name);
    return !strncmp(path, name, length) && (!path[length] || path[length] == '.') ? path + length
                                                                                  : NULL;
}

/* The longest start of the path that names a property. As in a graph, an entity that lacks it gives
 * zero. */
static const char *find_property(flow_scene *scene, flow_entity entity, const char *behaviour,
                                 const char *path, found *at) {
    char name[256];
    int skipped = behaviour ? (int)strlen(behaviour) + 1 : 0;
    snprintf(name, sizeof name, "%s%s%s", behaviour ? behaviour : "", behaviour ? "." : "", path);
    flow_property property;
    while (!(property = flow_find_property(scene, name))) {
        char *dot = strrchr(name, '.');
        if (!dot || dot - name < skipped) return NULL;
        *dot = 0;
    }
    *at = (found){flow_describe_property(scene, property)->type, {{0}}};
    if (flow_prefab_has(scene, flow_prefab_of(scene, entity), property))
        flow_get(scene, entity, property, at->value);
    return path + strlen(name) - skipped;
}

/* A variable inside a subgraph has the path of that before its name. */
static const char *find_variable(flow_scene *scene, const flow_moment *moment, const char *path,
                                 found *at) {
    const char *node = moment->name->node, *slash = strrchr(node, '/');
    int length = slash ? (int)(slash - node) + 1 : 0;
    char whole[256];
    snprintf(whole, sizeof whole, "%.*s%s", length, node, path);
    const char *rest = find_property(scene, moment->self, moment->name->behaviour, whole, at);
    return rest && rest - whole > length ? path + (rest - whole - length) : NULL;
}

/* "node.name": what that node keeps for this entity, or else what it last gave to it. */
static const char *find_output(flow_scene *scene, const flow_moment *moment, const char *path,
                               found *at) {
    const char *node = moment->name->node, *slash = strrchr(node, '/'), *dot = strchr(path, '.'),
               *behaviour = moment->name->behaviour;
    const char *end = dot ? dot + 1 + strcspn(dot + 1, ".") : path + strlen(path);
    char name[256];
    if (dot)
        snprintf(name, sizeof name, "%.*s%.*s", slash ? (int)(slash - node) + 1 : 0, node,
                 (int)(end - path), path);
    else
        snprintf(name, sizeof name, "%s.%s", node, path);
    at->type = flow_read_node_state(scene, moment->self, behaviour, name, at->value);
    if (!at->type)
        at->type =
            flow_last_output(flow_debugger_of(scene), behaviour, name, moment->self, at->value);
    return at->type ? end : NULL;
}

static const char *find_head(flow_scene *scene, const flow_moment *moment, const char *path,
                             found *at) {
    const flow_value *values = moment->values;
    for (size_t i = 0; i < moment->pins.count;
         values += flow_type_words(moment->pins.items[i++].type)) {
        const char *rest = after(path, moment->pins.items[i].name);
        if (!rest) continue;
        at->type = moment->pins.items[i].type;
        memcpy(at->value, values, flow_type_words(at->type) * sizeof *values);
        return rest;
    }
    *at = (found){FLOW_ENTITY, {{.entity = moment->written ? moment->written : moment->self}}};
    if (after(path, "self")) return after(path, "self");
    if (!moment->name) return NULL;
    const char *rest = find_variable(scene, moment, path, at);
    return rest ? rest : find_output(scene, moment, path, at);
}

static bool evaluate(flow_scene *scene, const flow_moment *moment, const operand *given,
                     double *number) {
    *number = given->number;
    if (!given->path) return true;
    found at;
    const char *rest = find_head(scene, moment, given->path, &at);
    while (rest && *rest && at.type == FLOW_ENTITY)
        rest = find_property(scene, at.value->entity, NULL, rest + 1, &at);
    if (!rest) return false;
    if (flow_type_words(at.type) > 1) {
        size_t axis = *rest && !rest[1 + (rest[1] != 0)] ? strcspn("xyzw", rest + 1) : SIZE_MAX;
        if (axis < flow_type_words(at.type)) *number = at.value[axis].number;
        return axis < flow_type_words(at.type);
    }
    switch (at.type) {
    case FLOW_BOOL: *number = at.value->boolean; break;
    case FLOW_INT: *number = at.value->integer; break;
    case FLOW_NUMBER: *number = at.value->number; break;
    case FLOW_NAME: *number = (double)at.value->name; break;
    case FLOW_TEXT: *number = (double)flow_name_hash(flow_read_text(scene, *at.value, NULL)); break;
    case FLOW_ENTITY: *number = (double)flow_spawn_number(scene, at.value->entity); break;
    default: return false;
    }
    return !*rest;
}

bool flow_condition_holds(flow_scene *scene, const flow_comparison_term *condition,
                          const flow_moment *moment, const char **unknown) {
    bool holds = true;
    for (const flow_comparison_term *term = condition; term; term = term->next) {
        double left = 0, right = 0;
        if (!evaluate(scene, moment, &term->left, &left)) *unknown = term->left.path;
        if (!evaluate(scene, moment, &term->right, &right)) *unknown = term->right.path;
        holds &= (term->outcomes & (left < right    ? LESS
                                    : left > right  ? GREATER
                                    : left == right ? EQUAL
                                                    : UNORDERED)) != 0;
        if (*unknown || (term->ends_alternative && holds)) return true;
        holds |= term->ends_alternative;
    }
    return !condition;
}
