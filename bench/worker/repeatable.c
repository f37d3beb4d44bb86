#include "worker/repeatable.h"

#include "system/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FOLDER_COUNT = 3, FIRST_DESCRIPTOR = 200, STACK_BYTES = 8 << 20 };
#define STACK_ADDRESS 0x1800000000 /* free in an ordinary process, and under valgrind */

static bool on;
static clock_t ticks;
static int chosen_layout;

/* ---- what the VMs ask the C library --------------------------------------------------------- */

/* It advances, so that a script which waits for it ends. Lua 5.4 also picks a sort's pivots by it.
 */
clock_t clock(void) {
    if (on) return ticks += CLOCKS_PER_SEC / 1000;
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

time_t time(time_t *timer) {
    struct timespec now;
    if (on)
        now.tv_sec = 1000000000 + clock() / CLOCKS_PER_SEC;
    else
        clock_gettime(CLOCK_REALTIME, &now);
    if (timer) *timer = now.tv_sec;
    return now.tv_sec;
}

#if LUA_VERSION_NUM == 501
static long system_call(long number, const long words[6]) {
    static long (*real)(long, ...); /* first needed for the seed, before there are threads */
    if (!real) real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* LuaJIT seeds its hashes, its addresses and its compiler's back-off from this one call. */
__attribute__((no_sanitize("address"))) long syscall(long sysno, ...) {
    long words[6];
    va_list values;
    va_start(values, sysno);
    for (int i = 0; i < 6; i++) words[i] = va_arg(values, long);
    va_end(values);
    if (on && sysno == SYS_getrandom) {
        memset((void *)words[0], 0x5a + chosen_layout,
               (size_t)words[1]); // NOLINT(performance-no-int-to-ptr)
        return words[1];
    }
    return system_call(sysno, words);
}

/* For each trace that it compiles, LuaJIT makes its code writable and then executable again, and
 * valgrind would translate all of that code anew. If the pages stay both, it sees what changed. */
int mprotect(void *addr, size_t len, int prot) {
    bool flips = on && (prot == (PROT_READ | PROT_WRITE) || prot == (PROT_READ | PROT_EXEC));
    if (flips && system_call(SYS_mprotect, (long[6]){(long)addr, (long)len,
                                                     PROT_READ | PROT_WRITE | PROT_EXEC}) == 0)
        return 0;
    return (int)system_call(SYS_mprotect, (long[6]){(long)addr, (long)len, prot});
}

lua_State *repeatable_new_state(void) { return luaL_newstate(); }

#else

/* Lua 5.4 has no call that sets its seed, and mixes it from the time and from addresses, one of
 * which moves whenever the worker is linked. But the seed lies in a state's first block, and is
 * unused until Lua asks for a second. It is the one word there that changes with the time. */
typedef struct newborn {
    uint32_t *block;
    size_t words, seed_at;
    bool begun;
    uint32_t *copy; /* for a probe, which takes this copy of the block and gets no second one */
} newborn;

enum { MOST_WORDS = 2048, SEED = 0x5eed };

static void *allocate_probe(void *user, void *block, size_t old_size, size_t new_size) {
    (void)block, (void)old_size;
    newborn *probe = user;
    if (new_size && !probe->words && new_size <= MOST_WORDS * sizeof(uint32_t)) {
        probe->words = new_size / sizeof(uint32_t);
        return memset(probe->block, 0, new_size);
    }
    if (new_size && !probe->begun)
        memcpy(probe->copy, probe->block, probe->words * sizeof(uint32_t));
    probe->begun = true;
    return NULL;
}

/* MOST_WORDS for a Lua that was built with a fixed seed. */
static size_t find_seed(void) {
    static _Alignas(max_align_t) uint32_t block[MOST_WORDS], copies[2][MOST_WORDS];
    static newborn probe;
    for (int i = 0; i < 2; i++, ticks += CLOCKS_PER_SEC) {
        probe = (newborn){.block = block, .copy = copies[i]};
        lua_newstate(allocate_probe, &probe);
    }
    size_t at = 0;
    while (at < MOST_WORDS && copies[0][at] == copies[1][at]) at++;
    return at;
}

static void *allocate_seeded(void *user, void *block, size_t old_size, size_t new_size) {
    (void)old_size;
    newborn *state = user;
    if (!state->block) return state->block = malloc(new_size);
    if (!state->begun && state->seed_at < MOST_WORDS) state->block[state->seed_at] = SEED;
    state->begun = true;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

lua_State *repeatable_new_state(void) {
    static newborn state;
    if (!on) return luaL_newstate();
    state.seed_at = find_seed();
    return lua_newstate(allocate_seeded, &state);
}

#endif

/* ---- paths and addresses -------------------------------------------------------------------- */

/* A path of fixed length to the same folder, or without /proc the path itself. */
static char *alias(char *folder, int descriptor) {
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) return folder;
    char *path = text_format("/proc/self/fd/%d", dup2(opened, descriptor));
    close(opened);
    if (access(path, F_OK) == 0) return path;
    free(path);
    return folder;
}

static void *call(void *work) { return (void *)(*(const char *(**)(void))work)(); }

/* A new thread gets a heap of its own from malloc, and here a stack too, so that no address depends
 * on the environment, the arguments or what the process has read so far. */
static const char *run_on_new_thread(const char *(*work)(void)) {
    void *stack = mmap((void *)STACK_ADDRESS, STACK_BYTES, // NOLINT(performance-no-int-to-ptr)
                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    void *error = "cannot start a thread to count in";
    if (stack != MAP_FAILED && !pthread_attr_init(&attributes) &&
        !pthread_attr_setstack(&attributes, stack, STACK_BYTES) &&
        !pthread_create(&thread, &attributes, call, (void *)&work))
        pthread_join(thread, &error);
    return error;
}

const char *repeatable_run(worker *self, long layout, const char *(*work)(void)) {
    char **folders[FOLDER_COUNT] = {&self->home, &self->work, &self->folder}, *real[FOLDER_COUNT];
    for (int i = 0; i < FOLDER_COUNT; i++) {
        real[i] = *folders[i];
        *folders[i] = alias(real[i], FIRST_DESCRIPTOR + i);
    }
    on = true;
    chosen_layout = self->who.vm == VM_LUAJIT ? (int)layout : 0;
    const char *error = run_on_new_thread(work);
    for (int i = 0; i < FOLDER_COUNT; i++) {
        if (error && self->L) error = luaL_gsub(self->L, error, *folders[i], real[i]);
        if (*folders[i] != real[i]) free(*folders[i]);
        *folders[i] = real[i];
    }
    return error;
}

void repeatable_adapt_vm(lua_State *L) {
    if (!on) return;
    if (luaL_dostring(L, "math.randomseed(1)")) lua_error(L);
    /* Every other block is garbage, so what comes later is scattered among the holes. */
    for (int i = 1; i <= 64 * chosen_layout; i++) {
        lua_newuserdata(L, (size_t)(i * 88 * chosen_layout % 1000));
        if (i % 2)
            luaL_ref(L, LUA_REGISTRYINDEX);
        else
            lua_pop(L, 1);
    }
    lua_gc(L, LUA_GCCOLLECT, 0);
}

static void drop_threads(lua_State *L) {
    if (lua_istable(L, -1)) {
        lua_pushnil(L);
        lua_setfield(L, -2, "threads");
    }
    lua_pop(L, 1);
}

void repeatable_adapt_scenario(const worker *self) {
    if (!on) return;
    lua_State *L = self->L;
    lua_getfield(L, SLOT_SCENARIO, "scene");
    drop_threads(L);
    if (!self->who.variant) return;
    lua_getfield(L, SLOT_SCENARIO, "variants");
    lua_getfield(L, -1, self->who.variant);
    drop_threads(L);
    lua_pop(L, 1);
}
