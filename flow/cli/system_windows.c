#include "cli/system.h"

#ifdef _WIN32
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

#include <shellapi.h>

static UINT console_page;

static void restore_console(void) { SetConsoleOutputCP(console_page); }

/* main()'s own arguments have lost whatever the system's code page lacks. */
char **system_start(char **arguments) {
    _setmode(_fileno(stdout), _O_BINARY);
    console_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8)) atexit(restore_console);
    int count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    arguments = wide ? calloc((size_t)count + 1, sizeof *arguments) : NULL;
    for (int i = 0; arguments && i < count; i++)
        if (!(arguments[i] = flow_to_utf8(wide[i]))) return NULL;
    LocalFree(wide);
    return arguments;
}

file_facts system_look_at(const char *path) {
    wchar_t *wide = flow_to_utf16(path);
    HANDLE file = wide ? CreateFileW(wide, 0, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                     OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL)
                       : INVALID_HANDLE_VALUE;
    free(wide);
    if (file == INVALID_HANDLE_VALUE) return (file_facts){.kind = NO_FILE};
    file_facts facts = {.kind = DEVICE};
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &about)) {
        facts.kind = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FOLDER : PLAIN_FILE;
        facts.identity[0] = about.dwVolumeSerialNumber;
        facts.identity[1] = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow;
    }
    CloseHandle(file);
    return facts;
}

bool system_list(const char *folder, void (*take)(void *user, const char *name), void *user) {
    flow_buffer pattern = {.size = 0};
    flow_buffer_print(&pattern, "%s/*", folder);
    wchar_t *wide = pattern.failed ? NULL : flow_to_utf16(pattern.bytes);
    struct _wfinddata64_t entry;
    intptr_t listing = wide ? _wfindfirst64(wide, &entry) : -1;
    free(wide);
    flow_buffer_free(&pattern);
    if (listing == -1) return false;
    bool whole;
    do {
        char *name = flow_to_utf8(entry.name);
        whole = name != NULL;
        if (whole) take(user, name);
        free(name);
    } while (whole && _wfindnext64(listing, &entry) == 0);
    _findclose(listing);
    return whole;
}

bool system_uninterrupted(bool (*write)(const void *work), const void *work) {
    SetConsoleCtrlHandler(NULL, TRUE);
    bool done = write(work);
    SetConsoleCtrlHandler(NULL, FALSE);
    return done;
}

long system_process_number(void) { return (long)GetCurrentProcessId(); }
bool system_settle(FILE *file) { return _commit(_fileno(file)) == 0; }

bool system_move(const char *from, const char *to) {
    wchar_t *wide_from = flow_to_utf16(from), *wide_to = flow_to_utf16(to);
    bool moved = wide_from && wide_to && MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
    free(wide_from);
    free(wide_to);
    if (!moved) errno = EACCES;
    return moved;
}

void system_remove(const char *path) {
    wchar_t *wide = flow_to_utf16(path);
    if (wide) _wremove(wide);
    free(wide);
}

bool system_render(const flow_buffer *dot, flow_buffer *svg) {
    (void)dot, (void)svg;
    fputs("flowc: on Windows, write a .dot file and give it to Graphviz: dot -Tsvg\n", stderr);
    return false;
}
#endif
