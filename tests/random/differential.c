/* Plays random graphs in every way that Flow can run them, and fails if any two disagree. */
#define _POSIX_C_SOURCE 200809L
#include "graphs.h"
#include "play.h"
#include "reach.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "driver/toolchain.h"
#include "scene/linker/native.h"
#include "vm/graph.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: differential [--first SEED] [--count N] [--compiler CC] [--folder DIR] [--complete]\n"
    "  --compiler  also run each graph's C and each scene's C, built by this compiler\n"
    "  --folder    for that code, and for a failing graph and what each run observed\n"
    "  --complete  fail unless the graphs used every instruction and service, and the\n"
    "              games reached every kind of machine code\n"
    "  --samples   only write the graphs, blobs and saves into DIR/text, DIR/blob and DIR/save\n";

/* Graphs to one run of the C compiler. */
enum { GROUP = 64 };

typedef struct settings {
    uint64_t first, count;
    const char *compiler, *folder;
    bool complete, samples;
} settings;

typedef struct tally {
    uint64_t agreed, failed, observations, warned, batched, looping, dying, vectorised;
    bool codes[FLOW_CODE_COUNT], services[FLOW_SERVICE_COUNT];
    bool runaways[RUNAWAY_KINDS];
    uint64_t in_machine_code, in_scene_c;
    uint32_t reached; /* by machine code */
} tally;

typedef struct trial {
    uint64_t seed;
    random_graph text;
    flow_graph *stepped, *stripped, *edited;
    flow_graph *partner; /* or NULL */
    const flow_native *native;
} trial;

/* One way to run a graph. */
typedef struct way {
    const char *name;
    flow_graph_options graph;
    play_options play;
    flow_executor executor; /* that must run it at first */
    bool reloads, as_scene_c;
} way;

/* A scene's C, while it is loaded. */
typedef struct scene_library {
    const settings *settings;
    uint64_t seed;
    void *handle;
} scene_library;

static FILE *create(const settings *s, const char *prefix, uint64_t seed, const char *ending) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s%llu%s", s->folder, prefix, (unsigned long long)seed, ending);
    FILE *file = fopen(path, "wb");
    if (!file) {
        perror(path);
        exit(2);
    }
    return file;
}

static void write_file(FILE *file, const void *bytes, size_t size) {
    if (size) fwrite(bytes, 1, size, file);
    fclose(file);
}

static bool fail(const settings *s, const trial *t, const char *what, const char *why) {
    printf("seed %llu: %s: %s\n", (unsigned long long)t->seed, what, why);
    write_file(create(s, "", t->seed, ".flow"), t->text.main.bytes, t->text.main.size);
    write_file(create(s, "", t->seed, ".part.flow"), t->text.part.bytes, t->text.part.size);
    size_t size = 0;
    const void *partner = t->partner ? flow_graph_blob(t->partner, &size) : NULL;
    if (partner) write_file(create(s, "", t->seed, ".partner.flowb"), partner, size);
    return false;
}

static flow_graph *open_again(const flow_graph *graph, const flow_graph_options *options,
                              flow_error *error) {
    size_t size;
    const void *blob = flow_graph_blob(graph, &size);
    flow_graph *opened = NULL;
    flow_graph_open(blob, size, options, &opened, error);
    return opened;
}

static void *build(const settings *s, const flow_buffer *source, const char *flags, uint64_t seed) {
    char path[4096];
    flow_error error;
    static unsigned built;
    snprintf(path, sizeof path, "%s/%u-%ld.so", s->folder, built++, (long)getpid());
    if (flow_compile_library(s->compiler, source, flags, path, &error) != FLOW_OK) {
        write_file(create(s, "", seed, ".c"), source->bytes, source->size);
        printf("seeds from %llu: %s\n", (unsigned long long)seed, error.message);
        exit(1);
    }
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    if (library) return library;
    printf("%s\n", dlerror());
    exit(2);
}

static flow_status link_scene_c(flow_scene *scene, void *user) {
    scene_library *library = user;
    flow_buffer source = {0};
    flow_status status = flow_scene_emit_c(scene, "scene_code", add_to_text, &source);
    const char *flags = flow_scene_may_use_avx2(scene) ? "-mavx2 -mbmi2" : "";
    if (status == FLOW_OK)
        library->handle = build(library->settings, &source, flags, library->seed);
    flow_buffer_free(&source);
    return status ? status : flow_scene_link_native(scene, dlsym(library->handle, "scene_code"));
}

static play_result play_way(const settings *s, const trial *t, const way *w, uint32_t frames,
                            FILE *story) {
    play_result result = {0};
    play_options options = w->play;
    scene_library library = {s, t->seed, NULL};
    options.link = w->as_scene_c ? link_scene_c : NULL;
    options.user = &library;
    options.seed = t->seed;
    options.army = t->text.army;
    options.many = t->text.light && !options.army;
    options.frames = frames;
    options.story = story;
    flow_graph *graph =
        open_again(w->graph.native ? t->stripped : t->stepped, &w->graph, &result.failure);
    flow_graph_options for_partner = w->graph;
    for_partner.native = NULL;
    if (t->partner) options.partner = open_again(t->partner, &for_partner, &result.failure);
    if (w->reloads) options.reloaded = t->seed % 3 ? t->edited : t->stripped;
    if (t->seed % 3 != 1) options.restored_as = t->edited;
    if (graph) result = play(graph, &options);
    flow_graph_free(graph);
    flow_graph_free(options.partner);
    if (library.handle) dlclose(library.handle);
    return result;
}

static void tell_story(const settings *s, const trial *t, const way *w, uint32_t frames) {
    char ending[32];
    snprintf(ending, sizeof ending, ".%s.txt", w->name);
    FILE *story = create(s, "", t->seed, ending);
    play_way(s, t, w, frames, story);
    fclose(story);
}

static bool makes_code(bool portable) { return !portable && flow_cpu_has_avx2(); }

static flow_executor by_default(bool portable) {
    return makes_code(portable) ? FLOW_MACHINE_CODE : FLOW_BATCHED;
}

/* A graph that has only a tick which searches has nothing that is linked. */
static bool ran_as_asked(const trial *t, const way *w, const play_result *result) {
    bool links = w->executor == FLOW_MACHINE_CODE || w->as_scene_c;
    if (links && !t->stepped->blob->handlers.count && result->first_executor == FLOW_BATCHED)
        return true;
    return result->first_executor == w->executor &&
           (links || w->reloads || w->play.restored || result->executors == 1U << w->executor);
}

static bool compare_ways(const settings *s, const trial *t, tally *total) {
    enum { MACHINE_CODE = 2, COMPILED = 2 }; /* that way's place; how many need a compiler */
    bool odd = t->seed & 1, portable = t->seed % 4 == 1;
    const way ways[] = {
        {"stepped", {.executor = FLOW_STEPPED}, {.plan = FLOW_PLAN_SCAN}, .executor = FLOW_STEPPED},
        {"batched",
         {.executor = FLOW_BATCHED, .portable = t->seed % 4 == 0},
         {.parallel = t->seed & 4},
         .executor = FLOW_BATCHED},
        {"machine-code",
         .play = {.pauses = t->seed % 4 != 3, .sought = s->complete ? ~total->reached : 0},
         .executor = by_default(false)},
        {"traced", .play = {.traced = true, .plan = FLOW_PLAN_GRID}, .executor = FLOW_STEPPED},
        {"restored",
         {.portable = portable},
         {.restored = true, .parallel = odd, .pauses = odd},
         .executor = by_default(portable)},
        {"reloaded",
         {.executor = t->seed & 2 ? FLOW_STEPPED : FLOW_DEFAULT_EXECUTOR},
         {.parallel = !odd},
         .executor = t->seed & 2 ? FLOW_STEPPED : by_default(false),
         .reloads = true},
        {"native",
         {.native = t->native, .portable = t->seed % 4 == 2},
         {.parallel = odd},
         .executor = FLOW_NATIVE},
        {"scene-c",
         {.portable = portable},
         {.parallel = t->seed & 2},
         .executor = FLOW_NATIVE,
         .as_scene_c = true}};
    play_result expected = {0};
    for (size_t i = 0; i < FLOW_COUNT_OF(ways) - (t->native ? 0 : COMPILED); i++) {
        play_result result = play_way(s, t, &ways[i], expected.frames, NULL);
        if (result.refused || result.failure.status)
            return fail(s, t, ways[i].name, result.failure.message);
        if (!ran_as_asked(t, &ways[i], &result))
            return fail(s, t, ways[i].name, "was run by another executor");
        if (i == 0) expected = result;
        if (i == MACHINE_CODE) {
            total->reached |= result.reached;
            total->in_machine_code += result.executors >> FLOW_MACHINE_CODE & 1;
        }
        total->in_scene_c += ways[i].as_scene_c && result.executors >> FLOW_NATIVE & 1;
        for (int kind = 0; kind < RUNAWAY_KINDS; kind++)
            total->runaways[kind] |= result.runaways[kind];
        total->observations += result.observations;
        total->warned += result.warned != 0;
        /* The others are stripped, or have their nodes renamed. */
        bool has_places = !ways[i].reloads && !ways[i].play.restored && !ways[i].graph.native;
        if (result.digest == expected.digest && has_places && result.places != expected.places)
            return fail(s, t, ways[i].name, "blames another node than stepped");
        if (result.digest == expected.digest && !ways[i].play.traced &&
            result.warned != expected.warned)
            return fail(s, t, ways[i].name, "warns of other names than stepped");
        if (result.digest == expected.digest) continue;
        tell_story(s, t, &ways[0], expected.frames);
        tell_story(s, t, &ways[i], expected.frames);
        return fail(s, t, ways[i].name, "differs from stepped");
    }
    return true;
}

static void count_features(const trial *t, tally *total) {
    const flow_blob *blob = t->stepped->blob;
    for (uint32_t i = 0; i < blob->instructions.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        total->codes[at->code] = true;
        if (at->code == FLOW_OP_SERVICE) total->services[at->flags] = true;
    }
    for (uint32_t i = 0; i < blob->edits.count; i++)
        total->services[FLOW_SERVICE_TRACE] |=
            flow_is_call(&flow_blob_edits(blob)[i].instruction, FLOW_SERVICE_TRACE);
    for (size_t phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        const flow_tick_plan *plan = &t->stripped->ticks[phase][FLOW_PLAIN];
        total->batched += plan->independent && !plan->obstacle;
        total->dying += plan->batched && plan->destroys && plan->queries;
        total->looping += t->text.army && plan->batched && plan->charges && plan->searches;
    }
}

static bool compile_edited(trial *t, flow_error *error) {
    random_graph text;
    bool compiled = random_graph_make_edited(&text, t->seed) &&
                    !random_graph_compile(&text, (flow_graph_options){0}, &t->edited, error);
    random_graph_free(&text);
    return compiled;
}

/* Every third game has a second graph: the next light one. */
static bool compile_partner(trial *t, flow_error *error) {
    for (uint64_t seed = ~t->seed; flow_mix(t->seed) % 3 == 0 && !t->partner; seed--) {
        random_graph text;
        bool made = random_graph_make(&text, seed);
        text.path = "partner.flow";
        if (made && text.light && !text.army)
            made = !random_graph_compile(&text, (flow_graph_options){0}, &t->partner, error);
        random_graph_free(&text);
        if (!made) return false;
    }
    return true;
}

static bool prepare(const settings *s, trial *t, flow_buffer *source) {
    flow_error error = {.message = "out of memory"};
    char symbol[32];
    snprintf(symbol, sizeof symbol, "graph_%llu", (unsigned long long)t->seed);
    bool ready =
        random_graph_make(&t->text, t->seed) &&
        !random_graph_compile(&t->text, (flow_graph_options){.executor = FLOW_STEPPED}, &t->stepped,
                              &error) &&
        !random_graph_compile(&t->text, (flow_graph_options){.strip = true}, &t->stripped,
                              &error) &&
        compile_edited(t, &error) && compile_partner(t, &error) &&
        (!s->compiler || !flow_graph_emit_c(t->stepped, symbol, add_to_text, source, &error));
    for (size_t phase = 0; ready && phase < FLOW_PHASE_COUNT; phase++)
        if (t->stripped->ticks[phase][FLOW_PLAIN].obstacle == FLOW_READS_OUT_OF_SCOPE)
            return fail(s, t, "compiling", "a value is read after its branch or loop");
    return ready || fail(s, t, "compiling", error.message);
}

static void write_samples(const settings *s, const trial *t) {
    size_t size;
    const void *blob = flow_graph_blob(t->seed % 4 ? t->stripped : t->stepped, &size);
    flow_buffer save = {0};
    /* The fuzzer restores the rest of its input into the graph whose seed the first byte is. */
    flow_buffer_add(&save, &(uint8_t){(uint8_t)t->seed}, 1);
    play(t->stepped,
         &(play_options){.seed = t->seed, .brief = t->seed % 4, .restored = true, .save = &save});
    FILE *text = create(s, "text/", t->seed, ".flow");
    fprintf(text, "%s", t->text.main.bytes);
    if (strstr(t->text.main.bytes, "part.flow")) fprintf(text, "\f%s", t->text.part.bytes);
    fclose(text);
    write_file(create(s, "blob/", t->seed, ".flowb"), blob, size);
    write_file(create(s, "save/", t->seed, ".save"), save.bytes, save.size);
    flow_buffer_free(&save);
}

static bool write_pairs_sample(const settings *s) {
    flow_graph *graph = NULL;
    flow_error error;
    if (flow_graph_load("tests/armies/pairs.flow", &(flow_graph_options){.strip = true}, &graph,
                        &error)) {
        puts(error.message);
        return false;
    }
    size_t size;
    const void *blob = flow_graph_blob(graph, &size);
    write_file(create(s, "blob/pairs", 0, ".flowb"), blob, size);
    flow_graph_free(graph);
    return true;
}

static void run_group(const settings *s, uint64_t first, size_t count, tally *total) {
    trial trials[GROUP] = {0};
    bool ready[GROUP];
    flow_buffer source = {0};
    for (size_t i = 0; i < count; i++) {
        trials[i].seed = first + i;
        ready[i] = prepare(s, &trials[i], &source);
    }
    void *library = source.size ? build(s, &source, "", first) : NULL;
    for (const char *at = source.bytes; at && (at = strstr(at, "_range_avx2(")); at++)
        total->vectorised++;
    for (size_t i = 0; i < count; i++) {
        trial *t = &trials[i];
        char symbol[32];
        snprintf(symbol, sizeof symbol, "graph_%llu", (unsigned long long)t->seed);
        if (library && ready[i] && !(t->native = dlsym(library, symbol)))
            ready[i] = fail(s, t, "native", "its symbol is missing");
        if (ready[i]) count_features(t, total);
        if (ready[i] && s->samples)
            write_samples(s, t);
        else
            ++*(ready[i] && compare_ways(s, t, total) ? &total->agreed : &total->failed);
        flow_graph_free(t->stepped);
        flow_graph_free(t->stripped);
        flow_graph_free(t->edited);
        flow_graph_free(t->partner);
        random_graph_free(&t->text);
    }
    if (library) dlclose(library);
    flow_buffer_free(&source);
}

static bool is_complete(const tally *total) {
#define OPERATION_NAME(code, ...) #code,
#define NAME(code) #code,
    static const char *const codes[] = {FLOW_OPERATIONS(OPERATION_NAME) FLOW_INSTRUCTIONS(NAME)};
    static const char *const services[] = {FLOW_SERVICES(OPERATION_NAME)};
#define REACH_TEXT(name, text) text,
    static const char *const reaches[] = {REACHES(REACH_TEXT)};
    int missing = 0;
    for (size_t i = 0; i < REACH_COUNT && makes_code(false); i++)
        if (!(total->reached >> i & 1)) missing = printf("no machine code met %s\n", reaches[i]);
    for (size_t i = 0; i < FLOW_CODE_COUNT; i++)
        if (!total->codes[i]) missing = printf("no graph used the instruction %s\n", codes[i]);
    for (size_t i = 0; i < FLOW_SERVICE_COUNT; i++)
        if (!total->services[i]) missing = printf("no graph used the service %s\n", services[i]);
    for (int kind = 0; kind < RUNAWAY_KINDS; kind++)
        if (!total->runaways[kind]) missing = printf("no runaway of kind %d was stopped\n", kind);
    if (!total->warned) missing = printf("no graph named an unknown behaviour\n");
    if (!total->looping) missing = printf("no army had a batched loop\n");
    if (!total->dying) missing = printf("no batched tick both searched and destroyed\n");
    return !missing;
}

static bool read_settings(int argc, char **argv, settings *s) {
    static const struct option options[] = {{"first", required_argument, NULL, 'f'},
                                            {"count", required_argument, NULL, 'n'},
                                            {"compiler", required_argument, NULL, 'c'},
                                            {"folder", required_argument, NULL, 'd'},
                                            {"complete", no_argument, NULL, 'a'},
                                            {"samples", no_argument, NULL, 's'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'f': s->first = strtoull(optarg, NULL, 10); break;
        case 'n': s->count = strtoull(optarg, NULL, 10); break;
        case 'c': s->compiler = optarg; break;
        case 'd': s->folder = optarg; break;
        case 'a': s->complete = true; break;
        case 's': s->samples = true; break;
        default: return false;
        }
    }
    return optind == argc && s->count > 0;
}

int main(int argc, char **argv) {
    settings s = {.count = 100, .folder = "."};
    if (!read_settings(argc, argv, &s)) {
        fputs(usage, stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    tally total = {0};
    for (uint64_t done = 0; done < s.count; done += GROUP)
        run_group(&s, s.first + done, s.count - done < GROUP ? (size_t)(s.count - done) : GROUP,
                  &total);
    if (s.samples) return !write_pairs_sample(&s) || total.failed > 0;
    printf(
        "seeds from %llu, native by %s: %llu graphs agreed and %llu did not; %llu batched ticks, "
        "%llu of them an army's loops, %llu native vector loops, %llu games in machine code and "
        "%llu "
        "in a scene's C, %llu observations\n",
        (unsigned long long)s.first, s.compiler ? s.compiler : "no compiler",
        (unsigned long long)total.agreed, (unsigned long long)total.failed,
        (unsigned long long)total.batched, (unsigned long long)total.looping,
        (unsigned long long)total.vectorised, (unsigned long long)total.in_machine_code,
        (unsigned long long)total.in_scene_c, (unsigned long long)total.observations);
    return total.failed || (s.complete && !is_complete(&total));
}
