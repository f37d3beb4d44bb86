#define _POSIX_C_SOURCE 200809L
#include "transcript.h"

#include <stdlib.h>
#include <string.h>

#define COMMAND "//> "
#define RESULT "//= "

enum { MAX_GRAPHS = 8, MAX_ITEMS = 16, LINE_SIZE = 1024 };

typedef struct player {
    transcript t;
    flow_graph_options options;
    flow_graph *(*rewrite)(flow_graph *graph); /* may be NULL */
    char folder[LINE_SIZE];
    struct {
        char file[LINE_SIZE];
        flow_graph *graph;
    } graphs[MAX_GRAPHS];
    char *rest; /* of the command being read */
    /* What every host function and game node returns next, and which out events a node fires. */
    char answer[LINE_SIZE];
    uint32_t fire;
    flow_node_ref last_node;
} player;

static flow_status bad_command(player *p) {
    return flow_fail(p->t.scene, "cannot read the command");
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        flow_status status_ = (call);                                                              \
        if (status_ != FLOW_OK) return status_;                                                    \
    } while (0)

/* ---- Reading commands ----------------------------------------------------------------------- */

static char *word(player *p) { return strtok_r(NULL, " \n", &p->rest); }

static const char *required_word(player *p) {
    const char *text = word(p);
    return text ? text : "";
}

static flow_status read_value(player *p, flow_type type, flow_value *value) {
    return transcript_read_value(&p->t, type, word(p), value) ? FLOW_OK : bad_command(p);
}

static flow_status read_values(player *p, flow_pins pins, flow_value *values) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        TRY(read_value(p, pins.items[i].type, values));
    return FLOW_OK;
}

/* Reads NAME=VALUE. */
static flow_status read_override(player *p, char *text, flow_override *override) {
    char *value = strchr(text, '=');
    if (!value) return bad_command(p);
    *value++ = 0;
    override->property = flow_find_property(p->t.scene, text);
    const flow_property_info *info = flow_describe_property(p->t.scene, override->property);
    if (info && transcript_read_value(&p->t, info->type, value, override->value)) return FLOW_OK;
    return bad_command(p);
}

/* ---- What the scene tells ------------------------------------------------------------------- */

static void begin_result(player *p, flow_entity self, const char *text) {
    fputs(RESULT, p->t.out);
    transcript_write_value(&p->t, FLOW_ENTITY, &(flow_value){.entity = self});
    fprintf(p->t.out, " %s", text);
}

static void on_diagnostic(void *user, const flow_diagnostic *diagnostic) {
    player *p = user;
    if (diagnostic->warning && getenv("GRAPH_NO_WARNINGS")) return;
    fputs(RESULT, p->t.out);
    size_t skip = strlen(p->folder);
    for (const char *at = diagnostic->text; *at; at++) {
        if (skip && !strncmp(at, p->folder, skip)) at += skip;
        fputc(*at, p->t.out);
    }
    fputc('\n', p->t.out);
}

static void on_log(flow_scene *scene, flow_entity self, const char *text, void *user) {
    (void)scene;
    player *p = user;
    begin_result(p, self, text);
    fputc('\n', p->t.out);
}

static flow_status on_event(flow_scene *scene, const flow_message *message, void *user) {
    player *p = user;
    const flow_event_def *def = flow_describe_event(scene, message->event);
    begin_result(p, message->self, "heard ");
    fputs(def->name, p->t.out);
    transcript_write_values(&p->t, def->values, message->args);
    fputc('\n', p->t.out);
    return FLOW_OK;
}

static flow_status give_answer(player *p, flow_pins pins, flow_value *outputs) {
    if (!pins.count || !p->answer[0]) return FLOW_OK;
    if (!strcmp(p->answer, "error\n")) return flow_fail(p->t.scene, "the host says no");
    char copy[LINE_SIZE], *command = p->rest;
    p->rest = strcpy(copy, p->answer);
    flow_status status = read_values(p, pins, outputs);
    p->rest = command;
    return status;
}

static flow_status on_call(flow_scene *scene, const flow_call *call, void *user) {
    player *p = user;
    const flow_function_def *def = &flow_describe_function(scene, call->function)->def;
    begin_result(p, call->self, def->name);
    transcript_write_values(&p->t, def->inputs, call->inputs);
    fputc('\n', p->t.out);
    return give_answer(p, def->outputs, call->outputs);
}

/* A node whose state begins with an int counts its impulses there. */
static flow_status on_node(flow_scene *scene, flow_node_call *call, void *user) {
    (void)scene;
    player *p = user;
    const flow_node_type *type = call->type;
    if (type->state.count && type->state.items[0].type == FLOW_INT) call->state[0].integer++;
    begin_result(p, call->ref.entity, type->name);
    fprintf(p->t.out, ".%s", type->in_events.items[call->in_event].name);
    transcript_write_values(&p->t, type->inputs, call->inputs);
    if (type->state.count) fputs(" with state", p->t.out);
    transcript_write_values(&p->t, type->state, call->state);
    fputc('\n', p->t.out);
    p->last_node = call->ref;
    call->fire = p->fire;
    return give_answer(p, type->outputs, call->outputs);
}

/* ---- Commands ------------------------------------------------------------------------------- */

static flow_graph *load(player *p, const char *file) {
    size_t i = 0;
    while (i + 1 < MAX_GRAPHS && p->graphs[i].graph && strcmp(p->graphs[i].file, file)) i++;
    if (p->graphs[i].graph) return p->graphs[i].graph;
    char path[2 * LINE_SIZE];
    snprintf(path, sizeof path, "%s%s", p->folder, strcpy(p->graphs[i].file, file));
    flow_error error;
    flow_status status = flow_graph_load(path, &p->options, &p->graphs[i].graph, &error);
    if (status != FLOW_OK && status != FLOW_ERROR_GRAPH)
        fprintf(p->t.out, RESULT "error: %s\n", error.message);
    if (status == FLOW_OK && p->rewrite) p->graphs[i].graph = p->rewrite(p->graphs[i].graph);
    return status == FLOW_OK ? p->graphs[i].graph : NULL;
}

static flow_status run_prefab(player *p) {
    flow_behaviour behaviours[MAX_ITEMS] = {0};
    flow_prefab_def def = {.name = required_word(p), .behaviours = behaviours};
    for (char *file; def.behaviour_count < MAX_ITEMS && (file = word(p));) {
        if (!strcmp(file, "extends"))
            def.extends = word(p);
        else if (!(behaviours[def.behaviour_count++].graph = load(p, file)))
            return bad_command(p);
    }
    TRY(flow_define_prefab(p->t.scene, &def, NULL));
    const flow_function_info *function;
    for (flow_function i = 1; (function = flow_describe_function(p->t.scene, i)); i++)
        TRY(flow_bind(p->t.scene, function->def.name, on_call, p));
    return FLOW_OK;
}

static flow_status run_spawn(player *p) {
    flow_prefab prefab = flow_find_prefab(p->t.scene, required_word(p));
    flow_override overrides[MAX_ITEMS] = {0};
    size_t count = 0;
    for (char *text; count < MAX_ITEMS && (text = word(p));)
        TRY(read_override(p, text, &overrides[count++]));
    flow_entity entity;
    return flow_spawn(p->t.scene, prefab, overrides, count, &entity);
}

static flow_status run_destroy(player *p) {
    flow_value entity;
    TRY(read_value(p, FLOW_ENTITY, &entity));
    return flow_destroy(p->t.scene, entity.entity);
}

static flow_status deliver(player *p, flow_status (*send)(flow_scene *, flow_entity, flow_event,
                                                          const flow_value *)) {
    flow_value entity, args[FLOW_MAX_WORDS];
    TRY(read_value(p, FLOW_ENTITY, &entity));
    flow_event event = flow_find_event(p->t.scene, required_word(p));
    if (!event) return bad_command(p);
    TRY(read_values(p, flow_describe_event(p->t.scene, event)->values, args));
    return send(p->t.scene, entity.entity, event, args);
}

static flow_status run_send(player *p) { return deliver(p, flow_send); }
static flow_status run_post(player *p) { return deliver(p, flow_post); }

static flow_status run_update(player *p) {
    char *end;
    double dt = strtod(required_word(p), &end);
    if (*end == '/') dt /= strtod(end + 1, NULL);
    const char *times = word(p);
    for (long i = times ? strtol(times + 1, NULL, 10) : 1; i > 0; i--)
        TRY(flow_update(p->t.scene, dt));
    return FLOW_OK;
}

static flow_status run_set(player *p) {
    flow_value entity;
    TRY(read_value(p, FLOW_ENTITY, &entity));
    for (char *text; (text = word(p));) {
        flow_override override = {0};
        TRY(read_override(p, text, &override));
        TRY(flow_set(p->t.scene, entity.entity, override.property, override.value));
    }
    return FLOW_OK;
}

static flow_status run_show(player *p) {
    for (const char *name; (name = word(p));) {
        flow_property property = flow_find_property(p->t.scene, name);
        if (!property) return bad_command(p);
        fprintf(p->t.out, RESULT "%s:", name);
        for (size_t i = 1; i < TRANSCRIPT_MAX_ENTITIES && p->t.entities[i]; i++) {
            flow_value value[FLOW_MAX_VALUE_WORDS];
            fputc(' ', p->t.out);
            if (flow_get(p->t.scene, p->t.entities[i], property, value) != FLOW_OK)
                fputc('-', p->t.out);
            else
                transcript_write_value(&p->t, flow_describe_property(p->t.scene, property)->type,
                                       value);
        }
        fputc('\n', p->t.out);
    }
    return FLOW_OK;
}

static flow_status run_listen(player *p) {
    for (const char *name; (name = word(p));)
        TRY(flow_listen(p->t.scene, flow_find_event(p->t.scene, name), on_event, p, NULL));
    return FLOW_OK;
}

static flow_status run_name(player *p) {
    flow_value entity, name;
    TRY(read_value(p, FLOW_ENTITY, &entity));
    TRY(read_value(p, FLOW_NAME, &name));
    return flow_set_name(p->t.scene, entity.entity, name.name);
}

static flow_status set_streams(flow_scene *scene, const flow_rows *rows, void *user) {
    (void)scene;
    for (uint32_t i = 0; i < rows->count; i++)
        rows->streams[i] = *(const uint32_t *)user + (uint32_t)rows->spawn_numbers[i] - 1;
    return FLOW_OK;
}

static flow_status run_streams(player *p) {
    uint32_t first = (uint32_t)strtoul(required_word(p), NULL, 10);
    return flow_each(p->t.scene, 0, set_streams, &first);
}

static flow_status run_answer(player *p) {
    snprintf(p->answer, sizeof p->answer, "%s", p->rest);
    return FLOW_OK;
}

static flow_status run_node(player *p) {
    const char *type = required_word(p);
    p->fire = (uint32_t)strtoul(required_word(p), NULL, 2);
    return flow_bind_node(p->t.scene, type, on_node, p);
}

static flow_status run_fire(player *p) {
    const flow_node_type *type = flow_describe_node(p->t.scene, p->last_node);
    uint32_t event = (uint32_t)strtoul(required_word(p), NULL, 10);
    flow_value outputs[FLOW_MAX_WORDS];
    bool given = type && *p->rest;
    if (given) TRY(read_values(p, type->outputs, outputs));
    return flow_node_fire(p->t.scene, p->last_node, event, given ? outputs : NULL);
}

static const struct {
    const char *name;
    flow_status (*run)(player *p);
} commands[] = {{"prefab", run_prefab}, {"spawn", run_spawn},     {"destroy", run_destroy},
                {"send", run_send},     {"post", run_post},       {"update", run_update},
                {"set", run_set},       {"show", run_show},       {"listen", run_listen},
                {"name", run_name},     {"streams", run_streams}, {"answer", run_answer},
                {"node", run_node},     {"fire", run_fire}};

static void run_command(player *p, const char *line) {
    char copy[LINE_SIZE];
    p->rest = strcpy(copy, line + strlen(COMMAND));
    const char *name = required_word(p);
    size_t i = 0, count = sizeof commands / sizeof *commands;
    while (i < count && strcmp(commands[i].name, name)) i++;
    flow_status status = i < count ? commands[i].run(p) : bad_command(p);
    if (status != FLOW_OK)
        fprintf(p->t.out, RESULT "error: %s\n", flow_scene_error(p->t.scene)->message);
    transcript_note_entities(&p->t);
    p->rest = NULL;
}

/* ---- Scripts -------------------------------------------------------------------------------- */

static bool starts(const char *line, const char *prefix) {
    return !strncmp(line, prefix, strlen(prefix));
}

/* A small budget lets a runaway end quickly. */
static void begin_case(player *p, const char *path) {
    flow_scene_free(p->t.scene);
    p->t =
        (transcript){.scene = flow_scene_new(&(flow_scene_def){.budget = 1000}), .out = p->t.out};
    p->answer[0] = 0;
    flow_set_log(p->t.scene, on_log, p);
    FILE *file = fopen(path, "r");
    char line[LINE_SIZE];
    while (fgets(line, sizeof line, file) && !starts(line, COMMAND "case "))
        if (starts(line, COMMAND)) run_command(p, line);
    fclose(file);
}

char *transcript_play(const char *path, flow_graph_options options) {
    return transcript_play_rewritten(path, options, NULL);
}

char *transcript_play_rewritten(const char *path, flow_graph_options options,
                                flow_graph *(*rewrite)(flow_graph *graph)) {
    char *text = NULL, line[LINE_SIZE];
    size_t size;
    player *p = calloc(1, sizeof *p);
    p->t.out = open_memstream(&text, &size);
    p->options = options;
    p->rewrite = rewrite;
    p->options.report = on_diagnostic;
    p->options.user = p;
    const char *name = strrchr(path, '/') + 1;
    snprintf(p->folder, sizeof p->folder, "%.*s", (int)(name - path), path);
    load(p, name);

    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file)) {
        if (!starts(line, COMMAND)) continue;
        fputs(line, p->t.out);
        if (starts(line, COMMAND "case "))
            begin_case(p, path);
        else if (p->t.scene)
            run_command(p, line);
    }
    fclose(file);
    flow_scene_free(p->t.scene);
    for (size_t i = 0; i < MAX_GRAPHS; i++) flow_graph_free(p->graphs[i].graph);
    fclose(p->t.out);
    free(p);
    return text;
}

char *transcript_expected(const char *path) {
    char *text = NULL, line[LINE_SIZE];
    size_t size;
    FILE *out = open_memstream(&text, &size), *file = fopen(path, "r");
    while (fgets(line, sizeof line, file))
        if (starts(line, COMMAND) || starts(line, RESULT)) fputs(line, out);
    fclose(file);
    fclose(out);
    return text;
}
