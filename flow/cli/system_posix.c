#define _XOPEN_SOURCE 700
#include "cli/system.h"

#ifndef _WIN32
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some systems declare it */

char **system_start(char **arguments) { return arguments; }

file_facts system_look_at(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return (file_facts){.kind = NO_FILE};
    file_kind kind = S_ISREG(status.st_mode)   ? PLAIN_FILE
                     : S_ISDIR(status.st_mode) ? FOLDER
                                               : DEVICE;
    return (file_facts){kind, {(uint64_t)status.st_dev, (uint64_t)status.st_ino}};
}

bool system_list(const char *folder, void (*take)(void *user, const char *name), void *user) {
    DIR *listing = opendir(folder);
    if (!listing) return false;
    for (const struct dirent *entry; (entry = readdir(listing));) take(user, entry->d_name);
    closedir(listing);
    return true;
}

bool system_uninterrupted(bool (*write)(const void *work), const void *work) {
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool done = write(work);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}

long system_process_number(void) { return (long)getpid(); }
bool system_settle(FILE *file) { return fsync(fileno(file)) == 0; }
bool system_move(const char *from, const char *to) { return rename(from, to) == 0; }
void system_remove(const char *path) { remove(path); }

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

bool system_render(const flow_buffer *dot, flow_buffer *svg) {
    FILE *in = tmpfile(), *out = tmpfile();
    bool done = in && out && fwrite(dot->bytes, 1, dot->size, in) == dot->size && fflush(in) == 0 &&
                fseek(in, 0, SEEK_SET) == 0;
    if (!done) fprintf(stderr, "flowc: cannot write a temporary file: %s\n", strerror(errno));
    done = done && run_dot(in, out) && fseek(out, 0, SEEK_SET) == 0;
    char piece[4096];
    for (size_t size; done && (size = fread(piece, 1, sizeof piece, out));)
        flow_buffer_add(svg, piece, size);
    if (in) fclose(in);
    if (out) fclose(out);
    return done;
}
#endif
