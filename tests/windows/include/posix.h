/* What the C tests use of POSIX and Windows lacks. Each of them is compiled with this first. */
#ifndef TESTS_WINDOWS_POSIX_H
#define TESTS_WINDOWS_POSIX_H

#include <io.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define setenv(name, value, replace) _putenv_s(name, value)
#define unsetenv(name) _putenv_s(name, "")
#define pread(file, bytes, size, at) (_lseek(file, at, SEEK_SET), _read(file, bytes, size))

static inline char *set_posix_locale(int category, const char *name) {
    return setlocale(category, name && !strncmp(name, "tr_TR", 5) ? "Turkish" : name);
}
#define setlocale set_posix_locale

/* Wine's may give two processes the same file. */
FILE *private_tmpfile(void);
#define tmpfile private_tmpfile

/* The text and its size are set only when the stream is closed. */
FILE *open_memstream(char **text, size_t *size);
int close_any_stream(FILE *file);
#define fclose close_any_stream

#endif
