#include "measure/contenders.h"

#include <string.h>

const contender CONTENDERS[CONTENDER_COUNT] = {
    {"flow-stepped", "the graphs, stepped only", KIND_FLOW, VM_LUA54, FLOW_STEPPED, NULL},
    {"flow-batched", "the graphs, stepped and batched", KIND_FLOW, VM_LUA54, FLOW_BATCHED, NULL},
    {"flow", "the graphs, as they run by default", KIND_FLOW, VM_LUA54, FLOW_DEFAULT_EXECUTOR,
     NULL},
    {"flow-native", "the graphs, compiled to C", KIND_FLOW, VM_LUA54, FLOW_NATIVE, NULL},
    {"lua54", "NAME.lua on Lua 5.4", KIND_LUA, VM_LUA54, 0, NULL},
    {"luajit", "NAME.lua on LuaJIT", KIND_LUA, VM_LUAJIT, 0, NULL},
    {"luajit-nojit", "NAME.lua on LuaJIT with the JIT off", KIND_LUA, VM_LUAJIT_NOJIT, 0, NULL},
    {"lua54-plain", "plain.lua on Lua 5.4", KIND_PLAIN, VM_LUA54, 0, NULL},
    {"luajit-plain", "plain.lua on LuaJIT", KIND_PLAIN, VM_LUAJIT, 0, NULL},
    {"luajit-nojit-plain", "plain.lua on LuaJIT with the JIT off", KIND_PLAIN, VM_LUAJIT_NOJIT, 0,
     NULL},
    {"lua54-tuned", "tuned.lua on Lua 5.4", KIND_TUNED, VM_LUA54, 0, NULL},
    {"luajit-tuned", "tuned.lua on LuaJIT", KIND_TUNED, VM_LUAJIT, 0, NULL},
    {"luajit-nojit-tuned", "tuned.lua on LuaJIT with the JIT off", KIND_TUNED, VM_LUAJIT_NOJIT, 0,
     NULL},
    {"c", "limit.c: plain C on the scene", KIND_C, VM_LUA54, 0, NULL},
};
const char *const KIND_NAMES[] = {"flow", "lua", "plain", "tuned", "c"};
const char *const VM_NAMES[] = {"lua54", "luajit", "luajit-nojit"};

/* Steps over `word` if it is all that stands before the next separator. */
static bool take(const char **rest, const char *word) {
    size_t length = strcspn(*rest, "@:");
    if (length != strlen(word) || strncmp(*rest, word, length) != 0) return false;
    *rest += length;
    return true;
}

bool contender_parse(const char *name, contender *parsed) {
    int base = 0;
    while (base < CONTENDER_COUNT && !take(&name, CONTENDERS[base].base)) base++;
    if (base == CONTENDER_COUNT) return false;
    *parsed = CONTENDERS[base];
    if (*name == '@' && parsed->kind == KIND_FLOW) {
        name++;
        int vm = VM_LUAJIT;
        while (vm < VM_COUNT && !take(&name, VM_NAMES[vm])) vm++;
        if (vm == VM_COUNT) return false;
        parsed->vm = (contender_vm)vm;
    }
    if (*name != ':') return !*name;
    parsed->variant = ++name;
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")];
}

const char *contender_worker(const contender *parsed) {
    return parsed->vm == VM_LUA54 ? "worker-lua5.4" : "worker-luajit";
}
