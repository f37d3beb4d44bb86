/* The contenders, and their names: BASE, then optionally @VM, then optionally :VARIANT. */
#ifndef BENCH_CONTENDERS_H
#define BENCH_CONTENDERS_H

#include <flow/graph.h>

typedef enum contender_kind { KIND_FLOW, KIND_LUA, KIND_PLAIN, KIND_TUNED, KIND_C } contender_kind;
typedef enum contender_vm { VM_LUA54, VM_LUAJIT, VM_LUAJIT_NOJIT, VM_COUNT } contender_vm;

typedef struct contender {
    const char *base, *summary;
    contender_kind kind;
    contender_vm vm;
    flow_executor executor; /* for KIND_FLOW */
    const char *variant;    /* points into the parsed name; NULL for none */
} contender;

enum { CONTENDER_COUNT = 14 };
extern const contender CONTENDERS[CONTENDER_COUNT];
extern const char *const KIND_NAMES[], *const VM_NAMES[];

/* A name that parses is safe as a file's name and as one word of a command. */
bool contender_parse(const char *name, contender *parsed);
/* The name of the worker that runs it, in flowbench's home. */
const char *contender_worker(const contender *parsed);

/* plain.lua and tuned.lua keep all state themselves, and only copy the scene that `setup` made. */
static inline bool contender_uses_scene(const contender *parsed) {
    return parsed->kind != KIND_PLAIN && parsed->kind != KIND_TUNED;
}

#endif
