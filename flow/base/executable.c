#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#include "base/executable.h"

#include "base/hash.h"
#include "base/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(FLOW_POSIX) && defined(__linux__)
#include <fcntl.h>
#endif

#if defined(_WIN32)
#include <windows.h>

void *flow_executable_new(const void *bytes, size_t size) {
    void *pages = VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
    DWORD before;
    if (!pages) return NULL;
    memcpy(pages, bytes, size);
    if (VirtualProtect(pages, size, PAGE_EXECUTE_READ, &before) &&
        FlushInstructionCache(GetCurrentProcess(), pages, size))
        return pages;
    flow_executable_free(pages, size);
    return NULL;
}

void flow_executable_free(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

#elif defined(FLOW_POSIX)
#include <sys/mman.h>
#include <unistd.h>

/* macOS's hardened runtime lets any pages become executable, and kills the process that runs them.
 * Asked for MAP_JIT, it refuses at once unless the program is entitled. */
#if defined(__APPLE__)
enum { KIND = MAP_PRIVATE | MAP_ANON | MAP_JIT };
#else
enum { KIND = MAP_PRIVATE | MAP_ANON };
#endif

/* Some processors take longer over a call to a distant address, and the code is called by this
 * library and calls it. The system chooses another place if the one that is asked for is taken. */
static void *place_near_library(const void *bytes, size_t size) {
    enum { STEP = 1 << 16, STEPS = 1 << 13 };
    uintptr_t here = (uintptr_t)flow_executable_new / STEP;
    uintptr_t back = STEPS + (uintptr_t)(flow_hash(bytes, size) % STEPS);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return here > back ? (void *)((here - back) * STEP) : NULL;
}

void *flow_executable_new(const void *bytes, size_t size) {
    void *pages = mmap(place_near_library(bytes, size), size, PROT_READ | PROT_WRITE, KIND, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    memcpy(pages, bytes, size);
    if (mprotect(pages, size, PROT_READ | PROT_EXEC) == 0) return pages;
    flow_executable_free(pages, size);
    return NULL;
}

void flow_executable_free(void *pages, size_t size) { munmap(pages, size); }

#else

void *flow_executable_new(const void *bytes, size_t size) {
    (void)bytes, (void)size;
    return NULL;
}

void flow_executable_free(void *pages, size_t size) { (void)pages, (void)size; }

#endif

#if defined(FLOW_POSIX) && defined(__linux__)

bool flow_perf_map_is_wanted(void) {
    const char *wanted = getenv("FLOW_PERF_MAP");
    return wanted && !strcmp(wanted, "1");
}

/* perf fixes the path. Anyone may write in that folder, so a link there is not followed. */
void flow_perf_map_add(const char *lines) {
    char path[40];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0) return;
    for (ssize_t written; *lines && (written = write(file, lines, strlen(lines))) > 0;)
        lines += written;
    close(file);
}

#else

bool flow_perf_map_is_wanted(void) { return false; }
void flow_perf_map_add(const char *lines) { (void)lines; }

#endif
