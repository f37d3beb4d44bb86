#define _XOPEN_SOURCE 700
#include "base/file.h"

#include "base/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#if defined(_WIN32)
#include <windows.h>

wchar_t *flow_to_utf16(const char *text) {
    UINT page =
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0) ? CP_UTF8 : CP_ACP;
    int count = MultiByteToWideChar(page, 0, text, -1, NULL, 0);
    wchar_t *wide = calloc((size_t)count + 1, sizeof *wide);
    if (wide) MultiByteToWideChar(page, 0, text, -1, wide, count);
    return wide;
}

char *flow_to_utf8(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = calloc((size_t)size + 1, 1);
    if (narrow) WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

FILE *flow_file_open(const char *path, const char *mode) {
    wchar_t *wide_path = flow_to_utf16(path), *wide_mode = flow_to_utf16(mode);
    FILE *file = wide_path && wide_mode ? _wfopen(wide_path, wide_mode) : NULL;
    int failure = errno;
    free(wide_path);
    free(wide_mode);
    errno = failure;
    return file;
}

char *flow_real_path(const char *path) {
    wchar_t *wide = flow_to_utf16(path), *full = wide ? _wfullpath(NULL, wide, 0) : NULL;
    char *real = full ? flow_to_utf8(full) : NULL;
    free(wide);
    free(full);
    return real;
}

#else

FILE *flow_file_open(const char *path, const char *mode) { return fopen(path, mode); }

char *flow_real_path(const char *path) {
#if defined(FLOW_POSIX)
    return realpath(path, NULL);
#else
    (void)path;
    return NULL;
#endif
}

#endif

static flow_status too_large(const char *path, flow_error *error) {
    return flow_error_set(error, FLOW_ERROR_LIMIT,
                          "%s: the file is larger than the limit of %d MiB", path,
                          FLOW_MAX_FILE_SIZE >> 20);
}

static flow_status read_from_disk(const char *path, flow_buffer *text, flow_error *error) {
    FILE *file = flow_file_open(path, "rb");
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
