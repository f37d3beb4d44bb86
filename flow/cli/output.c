#include "cli/output.h"

#include "base/file.h"
#include "cli/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct contents {
    const char *path;
    const void *bytes;
    size_t size;
} contents;

static bool complain(const char *path) {
    fprintf(stderr, "flowc: cannot write %s: %s\n", path, strerror(errno));
    return false;
}

static bool fill(FILE *file, const void *bytes, size_t size) {
    return (!size || fwrite(bytes, 1, size, file) == size) && fflush(file) == 0;
}

static bool replace(const void *work) {
    const contents *c = work;
    flow_buffer name = {.size = 0};
    flow_buffer_print(&name, "%s.%ld.part", c->path, system_process_number());
    FILE *file = name.failed ? NULL : flow_file_open(name.bytes, "wb");
    bool done = file && fill(file, c->bytes, c->size) && system_settle(file);
    if (file && fclose(file) != 0) done = false;
    done = (done && system_move(name.bytes, c->path)) || complain(c->path);
    if (file && !done) system_remove(name.bytes);
    flow_buffer_free(&name);
    return done;
}

/* Signals wait until the file is in place or gone. A link is followed, and a device is no file to
 * replace. */
static bool write_file(const char *path, const void *bytes, size_t size) {
    file_kind kind = system_look_at(path).kind;
    if (kind != NO_FILE && kind != PLAIN_FILE) {
        FILE *device = flow_file_open(path, "wb");
        bool done = (device && fill(device, bytes, size)) || complain(path);
        if (device) fclose(device);
        return done;
    }
    char *real = flow_real_path(path);
    bool done = system_uninterrupted(replace, &(contents){real ? real : path, bytes, size});
    free(real);
    return done;
}

bool output_is_same_file(const char *a, const char *b) {
    file_facts first = system_look_at(a), second = system_look_at(b);
    return first.kind == PLAIN_FILE && first.identity[1] &&
           !memcmp(first.identity, second.identity, sizeof first.identity);
}

bool output_write(const char *path, const void *bytes, size_t size) {
    if (path && strcmp(path, "-") != 0) return write_file(path, bytes, size);
    return fill(stdout, bytes, size) || complain("the output");
}
