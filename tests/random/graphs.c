/* All nodes' types are chosen first, so that a wire may read any action's output. Links that fire
 * at once go only to later nodes, and types are inferred only from earlier nodes, so there is no
 * cycle. */
#include "graphs.h"

#include "dice.h"
#include "grammar.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NODES = 96, DEEPEST_EXPRESSION = 3 };

typedef struct node {
    const node_template *template;
    unsigned region;
    uint32_t first, end; /* its region's nodes */
    bool linked;
} node;

typedef struct maker {
    dice *dice;
    flow_buffer *text;
    node nodes[MAX_NODES];
    uint32_t count, at; /* `at` is being written */
    bool heavy, army, edited;
    /* The way into one node may be a corridor of so many others that the compiler cuts it into
     * routines. */
    uint32_t corridor_end, corridor_length;
} maker;

static void expand(maker *m, const char *template, size_t size, uint32_t depth);

/* Handlers and ticks run in order of id, and the host knows a subgraph's variables by its id. A
 * helper has no `was`, so one with timers keeps its id too. */
static bool is_renamed(const maker *m, uint32_t number) {
    const node_template *template = m->nodes[number].template;
    return m->edited && !(template->flags & STARTS) && !strstr(template->text, "`tween`") &&
           !strstr(template->text, "part.flow") && !strstr(template->text, "cancel_one");
}

static char initial_of(const maker *m, uint32_t number) {
    return is_renamed(m, number) ? 'm' : 'n';
}

static void write_template(maker *m, const char *template) {
    expand(m, template, strlen(template), 0);
}

/* One of the words, or of those that start with `initial` if that is not 0. NULL if none does. */
static const char *pick_word(maker *m, const char *words, char initial, int *size) {
    const char *picked = NULL;
    for (uint32_t seen = 0; *words; words += *words == ' ') {
        size_t length = strcspn(words, " ");
        if ((!initial || *words == initial) && one_in(m->dice, ++seen)) {
            picked = words;
            *size = (int)length;
        }
        words += length;
    }
    return picked;
}

static bool can_read(const maker *m, uint32_t source) {
    const node *reader = &m->nodes[m->at], *other = &m->nodes[source];
    unsigned inferred = QUERY | INFERRED;
    if (reader->template->flags & inferred && other->template->flags & inferred && source >= m->at)
        return false;
    return other->first == reader->first ||
           (reader->region == IN_HANDLER && !(other->template->flags & QUERY));
}

/* Writes "id.output" between the two texts, if it finds an output of the type. */
static bool write_output(maker *m, char type, const char *before, const char *after) {
    const node *reader = &m->nodes[m->at];
    for (int attempt = 0; attempt < 4; attempt++) {
        uint32_t source = attempt ? reader->first + roll(m->dice, reader->end - reader->first)
                                  : roll(m->dice, m->count);
        int size = 0;
        const char *word = pick_word(m, m->nodes[source].template->outputs, type, &size);
        if (!word || !can_read(m, source)) continue;
        flow_buffer_print(m->text, "%s%c%u.%.*s%s", before, initial_of(m, source), source, size - 2,
                          word + 2, after);
        return true;
    }
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): DEEPEST_EXPRESSION bounds it */
static void write_expression(maker *m, char type, uint32_t depth) {
    bool leaf = depth >= DEEPEST_EXPRESSION || roll(m->dice, 5) < 1 + 2 * depth;
    if (leaf && one_in(m->dice, 2) && write_output(m, type, "", "")) return;
    const expression_template *picked;
    do {
        picked = leaf ? &leaves[roll(m->dice, leaf_count)]
                      : &expressions[roll(m->dice, expression_count)];
    } while (picked->type != type || !(picked->regions & m->nodes[m->at].region));
    expand(m, picked->text, strlen(picked->text), depth + 1);
}

static void write_input(maker *m, char type) {
    static const char types[] = "binvstkq";
    static const char *const literals[] = {
        "{{true|false}}",  "{{0|1|-2|5}}", "{{0|2.5|-1|6}}",   "[0, {{1|-0.5}}, 2]",
        "`{{red|green}}`", "`{{|hello}}`", "[{{|4|1, 2, 3}}]", "[0, {{1|0.6}}, 0, {{0|-0.8}}]"};
    const char *place = strchr(types, type);
    if (place && one_in(m->dice, 6)) {
        expand(m, literals[place - types], strlen(literals[place - types]), 0);
    } else if (!one_in(m->dice, 4) || !write_output(m, type, "{\"from\": \"", "\"}")) {
        flow_buffer_print(m->text, "{\"expr\": \"");
        write_expression(m, type, 0);
        flow_buffer_print(m->text, "\"}");
    }
}

static bool takes_impulses(const node *target) {
    return !(target->template->flags & (STARTS | QUERY));
}

static void write_target(maker *m, uint32_t target, bool other_event, uint32_t *written) {
    int size = 0;
    const char *event =
        other_event ? pick_word(m, m->nodes[target].template->in_events, 0, &size) : NULL;
    if (!event && !takes_impulses(&m->nodes[target])) return;
    /* A loop is stopped from its body, by write_control(). */
    if (event && m->nodes[target].template->flags & HEAVY) event = NULL;
    if ((*written)++) write_template(m, ", ");
    m->nodes[target].linked |= !event;
    if (event)
        flow_buffer_print(m->text, "\"%c%u.%.*s\"", initial_of(m, target), target, size, event);
    else if (m->corridor_length && target == m->corridor_end)
        write_template(m, "`c0`{{|, `c0`|, `c5`}}");
    else
        flow_buffer_print(m->text, "\"%c%u\"", initial_of(m, target), target);
}

/* In events that fire nothing may be reached from later nodes, and from other regions. */
static void write_control(maker *m, uint32_t *written) {
    static const char *const quiet[] = {"reset", "stop", "start", "close", "cancel"};
    const node *from = &m->nodes[m->at];
    uint32_t target = from->region == IN_HANDLER
                          ? roll(m->dice, m->count)
                          : from->first + roll(m->dice, m->at + 1 - from->first);
    const char *event = PICK(m->dice, quiet);
    const node_template *template = m->nodes[target].template;
    if (!strstr(template->in_events, event) || strstr(template->in_events, "restart")) return;
    if (from->region == IN_EFFECT && !strstr(template->text, "`body`")) return;
    flow_buffer_print(m->text, "%s\"%c%u.%s\"", (*written)++ ? ", " : "", initial_of(m, target),
                      target, event);
}

static void write_links(maker *m, bool may_go_back) {
    const node *from = &m->nodes[m->at];
    uint32_t written = 0, next = m->at + 1;
    /* What fires later is outside the update phase, and so could not read effects. */
    bool leads_nowhere = may_go_back && from->region == IN_UPDATE;
    flow_buffer_print(m->text, leads_nowhere ? "[]" : "[");
    if (leads_nowhere) return;
    while (next < from->end && (m->nodes[next].linked || !takes_impulses(&m->nodes[next]))) next++;
    if (next < from->end) write_target(m, next, false, &written);
    uint32_t first = may_go_back ? from->first + 1 : m->at + 1;
    uint32_t end = from->end;
    if (first < end && one_in(m->dice, 3))
        write_target(m, first + roll(m->dice, end - first), one_in(m->dice, 2), &written);
    if (from->region == IN_HANDLER && end < m->count && one_in(m->dice, 8)) {
        uint32_t shared = end + roll(m->dice, m->count - end);
        if (m->nodes[shared].region == IN_HANDLER) write_target(m, shared, false, &written);
    }
    write_control(m, &written);
    if (from->region == IN_PART && one_in(m->dice, 5))
        flow_buffer_print(m->text, "%s\"exit.left\"", written ? ", " : "");
    flow_buffer_print(m->text, "]");
}

/* Expands one of the choices that `template` starts with, and returns their length. */
static size_t expand_choice(maker *m, const char *template, uint32_t depth) {
    const char *end, *picked = NULL;
    size_t size = 0;
    int open = 0;
    for (end = template + 2; open || *end != '}'; end++) open += (*end == '{') - (*end == '}');
    uint32_t seen = 0;
    for (const char *choice = template + 2; choice <= end;) {
        const char *bar = memchr(choice, '|', (size_t)(end - choice));
        if (!bar) bar = end;
        if (one_in(m->dice, ++seen)) {
            picked = choice;
            size = (size_t)(bar - choice);
        }
        choice = bar + 1;
    }
    expand(m, picked, size, depth);
    return (size_t)(end + 2 - template);
}

static void expand(maker *m, const char *template, size_t size, uint32_t depth) {
    for (const char *at = template; at < template + size; at++) {
        if (at[0] == '{' && at[1] == '{')
            at += expand_choice(m, at, depth) - 1;
        else if (*at != '$')
            flow_buffer_add(m->text, *at == '`' ? "\"" : at, 1);
        else if (*++at == '@')
            flow_buffer_print(m->text, "%c%u", initial_of(m, m->at), m->at);
        else if (*at == '(' || *at == ')')
            write_template(m, !m->edited ? "" : *at == '(' ? "{`expr`: `" : "`}");
        else if (*at == '~')
            write_template(m, m->edited ? "`other`, `in`" : "`in`, `other`");
        else if (*at == 'o' || *at == 'l')
            write_links(m, *at == 'l');
        else if (isupper((unsigned char)*at))
            write_input(m, (char)tolower((unsigned char)*at));
        else
            write_expression(m, *at, depth);
    }
}
/* NOLINTEND(misc-no-recursion) */

static void plan_region(maker *m, unsigned region, uint32_t size, bool may_be_heavy) {
    uint32_t first = m->count;
    bool has_nearby = m->army && region & (IN_BATCH | IN_EFFECT | IN_UPDATE), nearby = false;
    while (m->count < first + size) {
        const node_template *picked = &node_templates[roll(m->dice, node_template_count)];
        bool heavy = picked->flags & HEAVY;
        if (!(picked->regions & region) || (picked->flags & STARTS) != (m->count == first) ||
            (heavy && !may_be_heavy) || (m->army && picked->flags & SPREADS) ||
            nearby != !!(picked->flags & NEARBY))
            continue;
        nearby = has_nearby && one_in(m->dice, 2);
        m->heavy |= heavy;
        m->nodes[m->count++] = (node){picked, region, first, first + size, false};
    }
}

static void write_file(maker *m, const char *head, const char *last_node) {
    write_template(m, "{\n");
    write_template(m, declarations);
    write_template(m, variables);
    write_template(m, head);
    write_template(m, "`nodes`: {\n");
    for (m->at = 0; m->at < m->count; m->at++) {
        write_template(m, "  `$@`: {");
        if (is_renamed(m, m->at)) flow_buffer_print(m->text, "\"was\": \"n%u\", ", m->at);
        write_template(m, "`type`: ");
        write_template(m, m->nodes[m->at].template->text);
        write_template(m, "},\n");
    }
    for (uint32_t i = 1; i <= m->corridor_length; i++)
        flow_buffer_print(m->text, "  \"c%u\": {\"type\": \"sequence\", \"out\": \"%c%u\"},\n",
                          i - 1, i < m->corridor_length ? 'c' : initial_of(m, m->corridor_end),
                          i < m->corridor_length ? i : m->corridor_end);
    write_template(m, last_node);
    write_template(m, "}\n}\n");
}

static bool make(random_graph *graph, uint64_t seed, bool edited) {
    static const unsigned ticks[] = {IN_VECTOR, IN_VECTOR, IN_BATCH, IN_BATCH, IN_HANDLER};
    static const uint32_t corridors[] = {210, 210, 395, 1210};
    dice choices = {flow_mix(seed)};
    *graph = (random_graph){0};
    /* A game's partner has the complement of its seed, so two plain ticks meet. */
    const node_template *rare = seed % 16 == 3                       ? &several_tweens
                                : seed % 32 == 15 || seed % 32 == 16 ? &plain_tick
                                                                     : NULL;
    bool army = graph->army = one_in(&choices, 8) && !rare;
    bool may_be_heavy = army || (one_in(&choices, 2) && !rare);

    maker whole = {.dice = &choices, .text = &graph->main, .army = army, .edited = edited};
    for (uint32_t i = roll(&choices, 3); i > 0; i--)
        plan_region(&whole, IN_HANDLER, 2 + roll(&choices, 9), may_be_heavy);
    uint32_t start = whole.count;
    if (rare)
        plan_region(&whole, rare->regions, rare == &plain_tick ? 1 : 2 + roll(&choices, 6), false);
    else
        plan_region(&whole, army ? IN_BATCH : PICK(&choices, ticks),
                    2 + roll(&choices, army ? 5 : 12), may_be_heavy);
    if (rare) whole.nodes[start].template = rare;
    if (army || one_in(&choices, 4)) {
        plan_region(&whole, IN_EFFECT, 2 + roll(&choices, 7), may_be_heavy);
        plan_region(&whole, IN_UPDATE, 2 + roll(&choices, 7), may_be_heavy);
    }
    whole.corridor_end = roll(&choices, whole.count);
    if (one_in(&choices, 16) && takes_impulses(&whole.nodes[whole.corridor_end]))
        whole.corridor_length = PICK(&choices, corridors);
    write_file(&whole, "", "");

    maker part = {.dice = &choices, .text = &graph->part, .army = army, .edited = edited};
    plan_region(&part, IN_PART, 2 + roll(&choices, 5), may_be_heavy);
    write_file(&part, part_interface,
               "  `exit`: {`type`: `output`, `args`: {`value`: {`expr`: `vn + 1`} } },\n");
    graph->light = !whole.heavy && !part.heavy;
    return !graph->main.failed && !graph->part.failed;
}

bool random_graph_make(random_graph *graph, uint64_t seed) { return make(graph, seed, false); }

bool random_graph_make_edited(random_graph *graph, uint64_t seed) {
    return make(graph, seed, true);
}

void random_graph_free(random_graph *graph) {
    flow_buffer_free(&graph->main);
    flow_buffer_free(&graph->part);
}

static bool read_part(void *user, const char *path, const void **bytes, size_t *size) {
    const random_graph *graph = user;
    *bytes = graph->part.bytes;
    *size = graph->part.size;
    return !strcmp(path, "part.flow");
}

flow_status random_graph_compile(const random_graph *graph, flow_graph_options options,
                                 flow_graph **compiled, flow_error *error) {
    options.read = read_part;
    options.user = (void *)graph;
    return flow_graph_compile(graph->main.bytes, graph->main.size,
                              graph->path ? graph->path : "random.flow", &options, compiled, error);
}
