#define _POSIX_C_SOURCE 200809L
#include "driver/toolchain.h"

#include "base/platform.h"

#ifdef FLOW_POSIX
#include "flow/graph.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): POSIX leaves it to us */

enum { MAX_WORDS = 96, LONGEST_COMPLAINT = 600 };

bool flow_write_all(int file, const void *bytes, size_t size) {
    for (const char *at = bytes; size;) {
        ssize_t written = write(file, at, size);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return false;
        at += written;
        size -= (size_t)written;
    }
    return true;
}

/* A file without a name, so that no interruption can leave it behind. It is never one of the
 * standard streams, which a host may have closed. */
static int open_nameless(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return file;
    unlink(path);
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

/* Cuts `line` up in place. Returns the new count, or MAX_WORDS if they do not fit. */
static size_t add_words(char **words, size_t count, char *line) {
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word && count < MAX_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    return count;
}

/* Returns an errno value, or 0 and the child's wait status. */
static int run(char **words, int input, int messages, int *outcome) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure) return failure;
    pid_t child = 0;
    failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!failure) failure = posix_spawn_file_actions_adddup2(&actions, messages, STDOUT_FILENO);
    if (!failure) failure = posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    if (!failure) failure = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    /* In a host that ignores SIGCHLD this fails once the child has ended; the output then tells. */
    while (!failure && waitpid(child, outcome, 0) < 0 && errno == EINTR) continue;
    return failure;
}

static flow_status compile(char **words, int input, int messages, const char *output,
                           flow_error *error) {
    int outcome = 0, failure = run(words, input, messages, &outcome);
    if (failure)
        return flow_error_set(
            error, FLOW_ERROR_NATIVE,
            "cannot run the C compiler \"%s\": %s. Native code needs one: set CC, "
            "or use the default executor",
            words[0], strerror(failure));
    if (outcome == 0 && access(output, R_OK) == 0) return FLOW_OK;
    char complaint[LONGEST_COMPLAINT + 1] = "";
    ssize_t size = pread(messages, complaint, LONGEST_COMPLAINT, 0);
    while (size > 0 && (complaint[size - 1] == '\n' || complaint[size - 1] & 0x80))
        complaint[--size] = 0;
    unlink(output);
    return flow_error_set(error, FLOW_ERROR_NATIVE,
                          "the C compiler \"%s\" made no library (%s %d)%s%s", words[0],
                          WIFSIGNALED(outcome) ? "signal" : "exit status",
                          WIFSIGNALED(outcome) ? WTERMSIG(outcome) : WEXITSTATUS(outcome),
                          size > 0 ? ":\n" : "", complaint);
}

static flow_status compile_source(char **words, const flow_buffer *source, const char *output,
                                  flow_error *error) {
    unlink(output);
    int input = open_nameless(output), messages = input < 0 ? -1 : open_nameless(output);
    bool ready = messages >= 0 && flow_write_all(input, source->bytes, source->size) &&
                 lseek(input, 0, SEEK_SET) == 0;
    flow_status status = ready ? compile(words, input, messages, output, error)
                               : flow_error_set(error, FLOW_ERROR_NATIVE, "cannot write %s: %s",
                                                output, strerror(errno));
    if (input >= 0) close(input);
    if (messages >= 0) close(messages);
    return status;
}

flow_status flow_compile_library(const char *compiler, const flow_buffer *source, const char *flags,
                                 const char *output, flow_error *error) {
    char *words[MAX_WORDS + 1] = {0}, ending[] = "-x c - -lm";
    size_t count = 0;
    bool is_path = strchr(compiler, '/') && access(compiler, X_OK) == 0;
    if (is_path) words[count++] = (char *)compiler;
    flow_buffer line = {.allocator = source->allocator};
    /* Clang does not announce unsafe optimisations, so generated C could not refuse them. */
    flow_buffer_print(&line, "%s -fno-unsafe-math-optimizations %s %s -std=c11 -shared -fPIC -o",
                      is_path ? "" : compiler, flow_emit_c_flags(), flags);
    flow_status status = line.failed ? flow_error_memory(error) : FLOW_OK;
    if (status == FLOW_OK) {
        count = add_words(words, count, line.bytes);
        if (count < MAX_WORDS) words[count++] = (char *)output;
        status = add_words(words, count, ending) < MAX_WORDS
                     ? compile_source(words, source, output, error)
                     : flow_error_set(error, FLOW_ERROR_NATIVE,
                                      "the C compiler's command has too many words");
    }
    flow_buffer_free(&line);
    return status;
}
#endif
