#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static flow_status too_large(const char *path, flow_error *error) {
    return flow_error_set(error, FLOW_ERROR_LIMIT,
                          "%s: the file is larger than the limit of %d MiB", path,
                          FLOW_MAX_FILE_SIZE >> 20);
}

static flow_status read_from_disk(const char *path, flow_buffer *text, flow_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file) return flow_error_set(error, FLOW_ERROR_FILE, "%s: %s", path, strerror(errno));
    char piece[8192];
    size_t total = 0, size;
    do {
        size = fread(piece, 1, sizeof piece, file);
        flow_buffer_add(text, piece, size);
        total += size;
    } while (size == sizeof piece && total <= FLOW_MAX_FILE_SIZE && !text->failed);
    flow_status status = FLOW_OK;
    if (ferror(file))
        status = flow_error_set(error, FLOW_ERROR_FILE, "%s: %s", path, strerror(errno));
    else if (total > FLOW_MAX_FILE_SIZE)
        status = too_large(path, error);
    fclose(file);
    return status;
}

flow_status flow_file_read(const char *path, const flow_graph_options *options, flow_buffer *text,
                           flow_error *error) {
    if (options && options->read) {
        const void *bytes = NULL;
        size_t size = 0;
        if (!options->read(options->user, path, &bytes, &size))
            return flow_error_set(error, FLOW_ERROR_FILE, "%s: no such file", path);
        if (size > FLOW_MAX_FILE_SIZE) return too_large(path, error);
        flow_buffer_add(text, bytes, size);
    } else {
        flow_status status = read_from_disk(path, text, error);
        if (status != FLOW_OK) return status;
    }
    return text->failed ? flow_error_memory(error) : FLOW_OK;
}
