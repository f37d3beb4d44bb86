/* Graphs: from text or a blob to something that a prefab can list as a behaviour. */
#ifndef FLOW_GRAPH_H
#define FLOW_GRAPH_H

#include "base.h"

/* A verified blob and the way to run it. Immutable, so scenes and threads may share one. */
typedef struct flow_graph flow_graph;

/* Generated C, compiled: `extern const flow_native flow_native_trap;` for a graph named trap. */
typedef struct flow_native flow_native;

/* All give the same bits. */
typedef enum flow_executor {
    FLOW_DEFAULT_EXECUTOR, /* machine code where a scene can make it, else batched */
    FLOW_STEPPED,
    FLOW_BATCHED, /* vector loops where order among entities cannot matter, else stepped */
    FLOW_NATIVE,
    FLOW_MACHINE_CODE /* what flow_scene_executor() says; as an option it means the default */
} flow_executor;

/* A fault or a warning in graph text. Valid during the callback. */
typedef struct flow_diagnostic {
    bool warning;
    const char *file;
    uint32_t line;
    const char *text;       /* whole, as in `trap.flow:12: node "wait": ...` */
    const char *message;    /* the end of `text`, after the file, the line and the node */
    bool advice;            /* a warning about speed */
    uint32_t column;        /* from 1, in characters */
    const char *node;       /* with the path into subgraphs, as in "door/wait"; or NULL */
    const char *pin;        /* an input, an out event or a setting of that node; or NULL */
    const char *expression; /* the pin's, if the fault lies within it; or NULL */
    uint32_t offset;        /* in bytes, into `expression` */
} flow_diagnostic;

typedef struct flow_graph_options {
    flow_allocator allocator;
    flow_executor executor;
    /* Native code that is linked into the program; setting it selects FLOW_NATIVE. Without it,
     * FLOW_NATIVE has flow_graph_load() and flow_graph_compile() build, cache and load the code. */
    const flow_native *native;
    const char *compiler; /* for that build: by default $CC, else "cc" */
    const char *cache;    /* its folder: by default $FLOW_CACHE, else "flow" in the user's cache */
    bool portable; /* never use AVX2 or machine code; FLOW_PORTABLE=1 in the environment does the
                      same */
    bool strip;    /* leave out the source and what tracing needs */
    /* Reads files in place of the file system, as from an archive. Returns false if there is no
     * such file. The bytes must last until the next call of `read` or the end of the compile. */
    bool (*read)(void *user, const char *path, const void **bytes, size_t *size);
    /* Hears every fault and warning, in order of file and line. */
    void (*report)(void *user, const flow_diagnostic *diagnostic);
    void *user;  /* for `read` and `report` */
    bool advise; /* `report` also hears advice about speed */
} flow_graph_options;

/* Verifies a blob, copies it and makes it ready to run. This is all that a game which ships blobs
 * needs: it links neither the compiler nor the native builder. A blob from another version is
 * refused with FLOW_ERROR_VERSION. Here and below, `options` may be NULL. */
FLOW_API flow_status flow_graph_open(const void *bytes, size_t size,
                                     const flow_graph_options *options, flow_graph **graph,
                                     flow_error *error);

/* Compiles graph text, or opens a blob, recompiling the source it carries if another version made
 * it. `path` (may be NULL) names the text in messages, gives the default name, and is what `use`
 * and subgraph paths are relative to. `error` holds the first fault; `report` hears them all. */
FLOW_API flow_status flow_graph_compile(const void *bytes, size_t size, const char *path,
                                        const flow_graph_options *options, flow_graph **graph,
                                        flow_error *error);

/* Reads a .flow or .flowb file and does the same. */
FLOW_API flow_status flow_graph_load(const char *path, const flow_graph_options *options,
                                     flow_graph **graph, flow_error *error);

/* Gives up the caller's hold. Scenes that use the graph keep it alive. Takes NULL. */
FLOW_API void flow_graph_free(flow_graph *graph);

/* What these return lasts as long as the graph. */
FLOW_API const char *flow_graph_name(const flow_graph *graph);
/* How the graph runs by itself: FLOW_BATCHED by default. Machine code is made by a scene, when it
 * links the graph, so flow_scene_executor() tells of that. */
FLOW_API flow_executor flow_graph_executor(const flow_graph *graph);
FLOW_API const void *flow_graph_blob(const flow_graph *graph, size_t *size);

/* The files it was compiled from, the main one first, as paths relative to that one's folder.
 * NULL past the last, and for a stripped blob. */
FLOW_API const char *flow_graph_source(const flow_graph *graph, size_t index);

/* "avx2" or "portable": the vector code that this graph runs on this machine. */
FLOW_API const char *flow_graph_dispatch(const flow_graph *graph);

/* Writes the graph as one self-contained C file that defines `const flow_native SYMBOL`. A NULL
 * `symbol` means flow_native_NAME, with `_` for whatever cannot stand in an identifier. */
FLOW_API flow_status flow_graph_emit_c(const flow_graph *graph, const char *symbol,
                                       flow_write_fn write, void *user, flow_error *error);

/* The flags that generated C needs in order to be fast and to give the same bits. */
FLOW_API const char *flow_emit_c_flags(void);

/* Writes, for people, which ticks are batched or parallel and why the others are not, and what
 * each loop looks for. flow_scene_explain() adds the plans in use. */
FLOW_API flow_status flow_graph_explain(const flow_graph *graph, flow_write_fn write, void *user,
                                        flow_error *error);

#endif
