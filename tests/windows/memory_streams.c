/* open_memstream(), by way of a temporary file. */
#include "include/posix.h"

#include <process.h>

#undef fclose

enum { MOST_OPEN = 8 };

static struct stream {
    FILE *file;
    char **text;
    size_t *size;
} streams[MOST_OPEN];

static struct stream *find(const FILE *file) {
    for (struct stream *at = streams; at < streams + MOST_OPEN; at++)
        if (at->file == file) return at;
    return NULL;
}

FILE *private_tmpfile(void) {
    static unsigned count;
    char path[1024];
    snprintf(path, sizeof path, "%s/flow-%d-%u", getenv("TEMP"), _getpid(), count++);
    return fopen(path, "w+bD");
}

FILE *open_memstream(char **text, size_t *size) {
    struct stream *unused = find(NULL);
    if (unused) *unused = (struct stream){tmpfile(), text, size};
    return unused ? unused->file : NULL;
}

int close_any_stream(FILE *file) {
    struct stream *stream = find(file);
    if (stream) {
        size_t size = (size_t)ftell(file);
        rewind(file);
        *stream->text = calloc(size + 1, 1);
        *stream->size = fread(*stream->text, 1, size, file);
        stream->file = NULL;
    }
    return fclose(file);
}
