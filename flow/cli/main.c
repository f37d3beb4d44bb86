/* flowc: checks, builds, draws and explains graphs. */
#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "cli/depfile.h"
#include "cli/folder.h"
#include "cli/game.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/pages.h"
#include "cli/system.h"
#include "compiler/graph/files.h"
#include "compiler/nodes/catalog.h"
#include "ir/dump.h"
#include "scene/linker/explain.h"
#include "vm/graph.h"

#include <stdio.h>
#include <string.h>

enum { DONE = 0, FAULTY = 1, WRONG_CALL = 2 };

static const char usage[] =
    "Usage: flowc check FILE... [--strict]       report every fault and warning\n"
    "       flowc check FOLDER... [--game FILE]  and every unknown behaviour or prefab\n"
    "       flowc build FILE -o OUT.flowb [--strip]\n"
    "                                            compile a graph to a blob\n"
    "       flowc emit-c FILE [-o OUT.c] [--symbol NAME]\n"
    "                                            write it as C, to link into a game\n"
    "       flowc draw FILE [-o OUT.svg]         draw it with Graphviz (or write OUT.dot)\n"
    "       flowc explain FILE                   say what runs it, and how its ticks and loops "
    "will\n"
    "       flowc dump FILE [--code VARIANT]     print its IR and its code, with node ids\n"
    "       flowc annotations FILE... [-o OUT.lua]\n"
    "                                            write classes for lua-language-server\n"
    "       flowc nodes [-o OUT.md]              print the node reference\n"
    "       flowc schema [-o OUT.json]           print a JSON Schema for text editors\n"
    "\n"
    "FILE is a .flow file or a blob.\n"
    "\n"
    "  -o, --output OUT   where to write, whole or not at all; - is standard output\n"
    "      --strict       count warnings as faults, but not advice about speed\n"
    "      --game FILE    the prefabs and behaviours that the game defines itself\n"
    "                     (default: " GAME_FILE " in each FOLDER)\n"
    "      --strip        leave the source and what tracing needs out of the blob\n"
    "      --symbol NAME  the C name of the native code (default: flow_native_ and the graph's "
    "name)\n"
    "      --depfile FILE with build or emit-c: write a rule for make, naming every file read\n"
    "      --code VARIANT which code to dump: plain (the default), watched or traced\n"
    "  -h, --help         show this\n"
    "  -V, --version      show the version\n"
    "\n"
    "Exit status: 0 on success, 1 for a faulty graph, 2 for a wrong call or a file that cannot be\n"
    "read or written.\n";

typedef struct job {
    const char *input, *output, *symbol, *declaration, *depfile;
    bool strict;
    flow_variant variant;
    unsigned faults, warnings;
    flow_map *said; /* the hashes of messages, since many graphs may use one faulty file */
    flow_graph_options options;
    flow_error error;
    flow_buffer result;
} job;

static FLOW_PRINTF(1, 2) int wrong_call(const char *format, ...) {
    flow_error error;
    va_list args;
    va_start(args, format);
    flow_error_set_list(&error, FLOW_ERROR_ARGUMENT, format, args);
    va_end(args);
    fprintf(stderr, "flowc: %s\nTry flowc --help.\n", error.message);
    return WRONG_CALL;
}

static void report(void *user, const flow_diagnostic *diagnostic) {
    job *j = user;
    uint64_t hash = flow_name_hash(diagnostic->text);
    if (!flow_map_get(j->said, hash)) fprintf(stderr, "%s\n", diagnostic->text);
    flow_map_set(&(flow_allocator){0}, j->said, hash, 1);
    if (!diagnostic->advice) ++*(diagnostic->warning ? &j->warnings : &j->faults);
}

static bool collect(void *text, const void *bytes, size_t size) {
    flow_buffer_add(text, bytes, size);
    return true;
}

static int outcome(const job *j, flow_status status) {
    if (status == FLOW_OK) return j->strict && j->warnings ? FAULTY : DONE;
    bool faulty =
        status != FLOW_ERROR_FILE && status != FLOW_ERROR_ARGUMENT && status != FLOW_ERROR_MEMORY;
    if (!j->faults) fprintf(stderr, "%s%s\n", faulty ? "" : "flowc: ", j->error.message);
    return faulty ? FAULTY : WRONG_CALL;
}

static int with_graph(job *j, flow_status (*use)(job *j, const flow_graph *graph)) {
    flow_graph *graph;
    flow_status status = flow_graph_load(j->input, &j->options, &graph, &j->error);
    if (status == FLOW_OK && use) status = use(j, graph);
    flow_graph_free(graph);
    return outcome(j, status);
}

static int with_model(job *j, void (*use)(flow_model *model, void *user), void *user) {
    flow_buffer file = {.size = 0};
    flow_status status = flow_file_read(j->input, NULL, &file, &j->error);
    if (status == FLOW_OK)
        status = flow_model_run(&flow_catalog, file.bytes, file.size, j->input, &j->options, use,
                                user, &j->error);
    flow_buffer_free(&file);
    return outcome(j, status);
}

static flow_status take_blob(job *j, const flow_graph *graph) {
    size_t size;
    const void *blob = flow_graph_blob(graph, &size);
    flow_buffer_add(&j->result, blob, size);
    return FLOW_OK;
}

static flow_status take_c(job *j, const flow_graph *graph) {
    return flow_graph_emit_c(graph, j->symbol, collect, &j->result, &j->error);
}
static flow_status take_explanation(job *j, const flow_graph *graph) {
    flow_status status = flow_graph_explain(graph, collect, &j->result, &j->error);
    if (status == FLOW_OK) flow_explain_graph_executor(graph, &j->result);
    return status;
}

static flow_status take_dump(job *j, const flow_graph *graph) {
    flow_status status = j->variant == FLOW_TRACED ? flow_graph_trace(graph, &j->error) : FLOW_OK;
    if (status == FLOW_OK) flow_dump_blob(graph->blob, graph->own_cells, j->variant, &j->result);
    return status;
}

static bool ends_with(const char *text, const char *end) {
    return text && strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static bool has_extension(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && !strpbrk(dot, "/\\");
}

static int check(job *j) {
    j->options.advise = true;
    return with_graph(j, NULL);
}

static int build(job *j) { return with_graph(j, take_blob); }
static int emit_c(job *j) { return with_graph(j, take_c); }
static int explain(job *j) { return with_graph(j, take_explanation); }
static int dump(job *j) { return with_graph(j, take_dump); }

static int draw(job *j) {
    if (ends_with(j->output, ".dot")) return with_model(j, write_picture, &j->result);
    if (has_extension(j->output) && !ends_with(j->output, ".svg"))
        return wrong_call("draw writes .svg or .dot, not %s", j->output);
    flow_buffer dot = {.size = 0};
    int status = with_model(j, write_picture, &dot);
    if (status == DONE && (dot.failed || !system_render(&dot, &j->result))) status = WRONG_CALL;
    flow_buffer_free(&dot);
    return status;
}

static int annotations(job *j) { return with_model(j, write_annotations, &j->result); }

static int nodes(job *j) {
    write_reference(&j->result);
    return DONE;
}

static int schema(job *j) {
    write_schema(&j->result);
    return DONE;
}

/* `options` lists the letters of those that the command takes. */
static const struct command {
    const char *name, *options;
    int least, most; /* files */
    int (*run)(job *j);
} commands[] = {
    {"check", "Wg", 1, INT32_MAX, check},
    {"build", "oWsd", 1, 1, build},
    {"emit-c", "oWyd", 1, 1, emit_c},
    {"draw", "oW", 1, 1, draw},
    {"explain", "oW", 1, 1, explain},
    {"dump", "oWv", 1, 1, dump},
    {"annotations", "oW", 1, INT32_MAX, annotations},
    {"nodes", "o", 0, 0, nodes},
    {"schema", "o", 0, 0, schema},
};

static const option options[] = {
    {"output", 'o', .has_value = true, .is_short = true},
    {"strict", 'W', .has_value = false},
    {"strip", 's', .has_value = false},
    {"symbol", 'y', .has_value = true},
    {"code", 'v', .has_value = true},
    {"help", 'h', .is_short = true},
    {"version", 'V', .is_short = true},
    {"game", 'g', .has_value = true},
    {"depfile", 'd', .has_value = true},
    {.name = NULL},
};

static bool replaces_source(const job *j, const char *output) {
    return j->input && output &&
           (output_is_same_file(j->input, output) || ends_with(output, ".flow"));
}

static int refuse_output(const char *output) {
    return wrong_call("the output %s would replace a graph's source", output);
}

static int note_dependencies(job *j) {
    flow_buffer rule = {.size = 0};
    int status = outcome(j, write_depfile(j->input, j->output, &rule, &j->error));
    if (status == DONE && !output_write(j->depfile, rule.bytes, rule.size)) status = WRONG_CALL;
    flow_buffer_free(&rule);
    return status;
}

static int run_on(const struct command *command, job j, const char *input) {
    j.input = input;
    j.options.report = report;
    j.options.user = &j;
    if (replaces_source(&j, j.output)) return refuse_output(j.output);
    if (replaces_source(&j, j.depfile)) return refuse_output(j.depfile);
    int status = command->run(&j);
    if (status == DONE && j.depfile) status = note_dependencies(&j);
    if (status == DONE && j.result.failed) status = outcome(&j, flow_error_memory(&j.error));
    if (status == DONE && command->run != check &&
        !output_write(j.output, j.result.bytes, j.result.size))
        status = WRONG_CALL;
    flow_buffer_free(&j.result);
    return status;
}

/* All of the files go into one output, which is written only if none is faulty. */
static int annotate_all(job j, int count, char **inputs) {
    int worst = DONE;
    j.options.report = report;
    j.options.user = &j;
    flow_buffer_print(&j.result, "---@meta _\n-- Written by flowc annotations.\n");
    for (int i = 0; i < count; i++) {
        j.input = inputs[i];
        j.faults = 0;
        worst = flow_max_i(worst, replaces_source(&j, j.output) ? refuse_output(j.output)
                                                                : annotations(&j));
    }
    if (worst == DONE && j.result.failed) worst = outcome(&j, flow_error_memory(&j.error));
    if (worst == DONE && !output_write(j.output, j.result.bytes, j.result.size)) worst = WRONG_CALL;
    flow_buffer_free(&j.result);
    return worst;
}

/* Folders and files that are checked together, as one game. */
typedef struct game_check {
    flow_work work;
    const struct command *command;
    const job *settings;
    char **inputs;
    int count, worst;
    bool declared, misdeclared;
} game_check;

static void declare(game_check *c, game *g, const char *path) {
    flow_status status = game_declare(g, path);
    c->declared = true;
    if (status == FLOW_OK) return;
    c->misdeclared = true;
    c->worst = flow_max_i(c->worst, status == FLOW_ERROR_FILE ? WRONG_CALL : FAULTY);
}

static void check_together(void *user) {
    game_check *c = user;
    game g = {.work = &c->work};
    path_list paths = {0};
    if (c->settings->declaration) declare(c, &g, c->settings->declaration);
    for (char **input = c->inputs; input < c->inputs + c->count; input++) {
        if (!is_folder(*input)) {
            flow_work_push(&c->work, &paths, *input);
            continue;
        }
        if (!list_graphs(&c->work, *input, &paths)) c->worst = WRONG_CALL;
        const char *own =
            flow_concat(&c->work, *input, ends_with(*input, "/") ? "" : "/", GAME_FILE);
        if (!c->settings->declaration && system_look_at(own).kind != NO_FILE) declare(c, &g, own);
    }
    for (uint32_t i = 0; i < paths.count; i++) {
        c->worst = flow_max_i(c->worst, run_on(c->command, *c->settings, paths.items[i]));
        game_add_graph(&g, paths.items[i]);
    }
    if (c->misdeclared) return;
    game_findings found = game_report(&g);
    if (found.faults || (found.warnings && c->settings->strict))
        c->worst = flow_max_i(c->worst, FAULTY);
    if (found.faults && !c->declared)
        fputs("flowc: list the game's prefabs, and its behaviours in Lua or C, in the "
              "folder's " GAME_FILE
              ":\n  { \"flow\": 1, \"prefabs\": [\"guard\"], \"behaviours\": [] }\n",
              stderr);
}

static int check_game(const struct command *command, const job *j, int count, char **inputs) {
    game_check c = {.command = command, .settings = j, .inputs = inputs, .count = count};
    flow_status status = flow_work_try(&c.work, j->options.allocator, check_together, &c);
    flow_work_free(&c.work);
    if (status != FLOW_OK) fprintf(stderr, "flowc: %s\n", flow_status_text(status));
    return status == FLOW_OK ? c.worst : WRONG_CALL;
}

static int run(const job *j, const bool *given, int count, char **words) {
    if (!count) return wrong_call("a command is missing");
    const struct command *command = commands;
    while (strcmp(command->name, words[0]) != 0)
        if (++command == commands + FLOW_COUNT_OF(commands))
            return wrong_call("unknown command \"%s\"", words[0]);
    for (const option *at = options; at->name; at++)
        if (given[(int)at->letter] && !strchr(command->options, at->letter))
            return wrong_call("%s does not take --%s", command->name, at->name);
    if (count - 1 < command->least) return wrong_call("%s needs a file", command->name);
    if (count - 1 > command->most)
        return wrong_call("%s takes %s", command->name, command->most ? "one file" : "no file");
    if (command->run == build && !j->output) return wrong_call("build needs -o OUT.flowb");
    if (j->depfile && !j->output) return wrong_call("--depfile needs -o OUT");
    for (int i = 1; command->run == check && i < count; i++)
        if (j->declaration || is_folder(words[i]))
            return check_game(command, j, count - 1, words + 1);
    if (command->run == annotations) return annotate_all(*j, count - 1, words + 1);
    int worst = count == 1 ? run_on(command, *j, NULL) : DONE;
    for (int i = 1; i < count; i++) worst = flow_max_i(worst, run_on(command, *j, words[i]));
    return worst;
}

static bool read_variant(const char *name, flow_variant *variant) {
    static const char *const names[FLOW_VARIANT_COUNT] = {"plain", "watched", "traced"};
    for (*variant = FLOW_PLAIN; *variant < FLOW_VARIANT_COUNT; ++*variant)
        if (!strcmp(name, names[*variant])) return true;
    return false;
}

int main(int argc, char **argv) {
    flow_map said = {0};
    job j = {.said = &said, .options.executor = FLOW_DEFAULT_EXECUTOR};
    bool given[128] = {false};
    argv = system_start(argv);
    if (!argv) return outcome(&j, flow_error_memory(&j.error));
    command_line line = {.options = options, .words = argv + (argc > 0)};
    for (char letter; (letter = next_option(&line)) != NO_MORE_OPTIONS;) {
        if (letter == WRONG_OPTION) {
            fputs("Try flowc --help.\n", stderr);
            return WRONG_CALL;
        }
        given[(int)letter] = true;
        if (letter == 'o') j.output = line.value;
        if (letter == 'g') j.declaration = line.value;
        if (letter == 'y') j.symbol = line.value;
        if (letter == 'd') j.depfile = line.value;
        if (letter == 'v' && !read_variant(line.value, &j.variant))
            return wrong_call("--code is plain, watched or traced, not \"%s\"", line.value);
    }
    static const char version[] = "flowc " FLOW_VERSION "\n";
    const char *answer = given['h'] ? usage : given['V'] ? version : NULL;
    if (answer) return output_write(NULL, answer, strlen(answer)) ? DONE : WRONG_CALL;
    j.strict = given['W'];
    j.options.strip = given['s'];
    int status = run(&j, given, line.operands, line.words);
    flow_map_free(&(flow_allocator){0}, &said);
    return status;
}
