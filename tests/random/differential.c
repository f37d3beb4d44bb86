/* Plays random graphs in every way that Flow can run them, and fails if any two disagree. */
#define _POSIX_C_SOURCE 200809L
#include "graphs.h"
#include "play.h"

#include "driver/toolchain.h"
#include "vm/graph.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: differential [--first SEED] [--count N] [--compiler CC] [--folder DIR] [--complete]\n"
    "  --compiler  also run native code, built by this compiler\n"
    "  --folder    for that code, and for a failing graph and what each run observed\n"
    "  --complete  fail unless the graphs used every instruction and service\n"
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
} tally;

typedef struct trial {
    uint64_t seed;
    random_graph text;
    flow_graph *stepped, *stripped, *edited;
    const flow_native *native;
} trial;

/* One way to run a graph. */
typedef struct way {
    const char *name;
    flow_graph_options graph;
    play_options play;
    bool reloads;
} way;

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

static play_result play_way(const trial *t, const way *w, uint32_t frames, FILE *story) {
    play_result result = {0};
    play_options options = w->play;
    options.seed = t->seed;
    options.army = t->text.army;
    options.many = t->text.light && !options.army;
    options.frames = frames;
    options.story = story;
    flow_graph *graph =
        open_again(w->graph.native ? t->stripped : t->stepped, &w->graph, &result.failure);
    if (w->reloads) options.reloaded = t->seed % 3 ? t->edited : t->stripped;
    if (t->seed % 3 != 1) options.restored_as = t->edited;
    if (graph) result = play(graph, &options);
    flow_graph_free(graph);
    return result;
}

static void tell_story(const settings *s, const trial *t, const way *w, uint32_t frames) {
    char ending[32];
    snprintf(ending, sizeof ending, ".%s.txt", w->name);
    FILE *story = create(s, "", t->seed, ending);
    play_way(t, w, frames, story);
    fclose(story);
}

static bool compare_ways(const settings *s, const trial *t, tally *total) {
    bool odd = t->seed & 1;
    const way ways[] = {
        {"stepped", {.executor = FLOW_STEPPED}, {.plan = FLOW_PLAN_SCAN}, false},
        {"batched", {.portable = t->seed % 4 == 0}, {.plan = FLOW_PLAN_ADAPTIVE}, false},
        {"traced", {.executor = FLOW_BATCHED}, {.traced = true, .plan = FLOW_PLAN_GRID}, false},
        {"restored", {.portable = t->seed % 4 == 1}, {.restored = true, .parallel = odd}, false},
        {"reloaded", {.executor = FLOW_STEPPED}, {.parallel = !odd}, true},
        {"native", {.native = t->native, .portable = t->seed % 4 == 2}, {.parallel = odd}, false}};
    play_result expected = {0};
    for (size_t i = 0; i < FLOW_COUNT_OF(ways) - !t->native; i++) {
        play_result result = play_way(t, &ways[i], expected.frames, NULL);
        if (result.refused || result.failure.status)
            return fail(s, t, ways[i].name, result.failure.message);
        if (i == 0) expected = result;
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
        compile_edited(t, &error) &&
        (!s->compiler || !flow_graph_emit_c(t->stepped, symbol, add_to_text, source, &error));
    for (size_t phase = 0; ready && phase < FLOW_PHASE_COUNT; phase++)
        if (t->stripped->ticks[phase][FLOW_PLAIN].obstacle == FLOW_READS_OUT_OF_SCOPE)
            return fail(s, t, "compiling", "a value is read after its branch or loop");
    return ready || fail(s, t, "compiling", error.message);
}

static void *build_group(const settings *s, const flow_buffer *source, uint64_t first) {
    char path[4096];
    flow_error error;
    snprintf(path, sizeof path, "%s/%llu-%ld.so", s->folder, (unsigned long long)first,
             (long)getpid());
    if (flow_compile_library(s->compiler, source, false, path, &error) != FLOW_OK) {
        write_file(create(s, "", first, ".c"), source->bytes, source->size);
        printf("seeds from %llu: %s\n", (unsigned long long)first, error.message);
        exit(1);
    }
    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    if (library) return library;
    printf("%s\n", dlerror());
    exit(2);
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
    void *library = source.size ? build_group(s, &source, first) : NULL;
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
    int missing = 0;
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
        "%llu of them an army's loops, %llu native vector loops, %llu observations\n",
        (unsigned long long)s.first, s.compiler ? s.compiler : "no compiler",
        (unsigned long long)total.agreed, (unsigned long long)total.failed,
        (unsigned long long)total.batched, (unsigned long long)total.looping,
        (unsigned long long)total.vectorised, (unsigned long long)total.observations);
    return total.failed || (s.complete && !is_complete(&total));
}
