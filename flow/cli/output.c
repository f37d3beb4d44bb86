#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include "cli/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <windows.h>
#else
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
extern char **environ; /* NOLINT(readability-redundant-declaration): only some systems declare it */
#endif

static bool complain(const char *path) {
    fprintf(stderr, "flowc: cannot write %s: %s\n", path, strerror(errno));
    return false;
}

static bool fill(FILE *file, const void *bytes, size_t size) {
    return (!size || fwrite(bytes, 1, size, file) == size) && fflush(file) == 0;
}

#ifdef _WIN32
static bool settle(FILE *file) { return _commit(_fileno(file)) == 0; }
static bool move(const char *from, const char *to) {
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
}
#else
static bool settle(FILE *file) { return fsync(fileno(file)) == 0; }
static bool move(const char *from, const char *to) { return rename(from, to) == 0; }
#endif

static bool replace(const char *path, const void *bytes, size_t size) {
    flow_buffer name = {.size = 0};
    flow_buffer_print(&name, "%s.%ld.part", path, (long)getpid());
    FILE *file = name.failed ? NULL : fopen(name.bytes, "wb");
    bool done = file && fill(file, bytes, size) && settle(file);
    if (file && fclose(file) != 0) done = false;
    done = (done && move(name.bytes, path)) || complain(path);
    if (file && !done) remove(name.bytes);
    flow_buffer_free(&name);
    return done;
}

#ifdef _WIN32
static bool write_file(const char *path, const void *bytes, size_t size) {
    return replace(path, bytes, size);
}

bool output_is_same_file(const char *a, const char *b) {
    char first[MAX_PATH], second[MAX_PATH];
    return _fullpath(first, a, MAX_PATH) && _fullpath(second, b, MAX_PATH) &&
           !lstrcmpiA(first, second);
}

bool output_render(const flow_buffer *dot, flow_buffer *svg) {
    (void)dot;
    (void)svg;
    fputs("flowc: on Windows, write a .dot file and give it to Graphviz: dot -Tsvg\n", stderr);
    return false;
}
#else
/* Signals wait until the file is in place or gone. A link is followed, and a device is no file to
 * replace. */
static bool write_file(const char *path, const void *bytes, size_t size) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        FILE *device = fopen(path, "wb");
        bool done = (device && fill(device, bytes, size)) || complain(path);
        if (device) fclose(device);
        return done;
    }
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &all, &before);
    char *real = realpath(path, NULL);
    bool done = replace(real ? real : path, bytes, size);
    free(real);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}

bool output_is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool run_dot(FILE *in, FILE *out) {
    char *const arguments[] = {"dot", "-Tsvg", NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(in), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    int failure = posix_spawnp(&child, "dot", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure && waitpid(child, &status, 0) == child && status == 0) return true;
    fprintf(stderr, "flowc: %s\n",
            failure ? "drawing needs Graphviz's dot: install graphviz, or write a .dot file"
                    : "Graphviz's dot failed");
    return false;
}

bool output_render(const flow_buffer *dot, flow_buffer *svg) {
    FILE *in = tmpfile(), *out = tmpfile();
    bool done = (in && out && fill(in, dot->bytes, dot->size) && fseek(in, 0, SEEK_SET) == 0) ||
                complain("a temporary file");
    done = done && run_dot(in, out) && fseek(out, 0, SEEK_SET) == 0;
    char piece[4096];
    for (size_t size; done && (size = fread(piece, 1, sizeof piece, out));)
        flow_buffer_add(svg, piece, size);
    if (in) fclose(in);
    if (out) fclose(out);
    return done;
}
#endif

bool output_write(const char *path, const void *bytes, size_t size) {
    if (path && strcmp(path, "-") != 0) return write_file(path, bytes, size);
#ifdef _WIN32
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    return fill(stdout, bytes, size) || complain("the output");
}
