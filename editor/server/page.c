#include "page.h"

#include "base/file.h"
#include "base/memory.h"

#include <string.h>

static const char *type_of(const char *name) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"},
                                           {".txt", "text/plain; charset=utf-8"}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < FLOW_COUNT_OF(types); i++)
        if (!strcmp(ending, types[i][0])) return types[i][1];
    return NULL;
}

static bool read_page(const char *folder, const char *name, flow_buffer *bytes) {
    if (folder) {
        flow_buffer path = {.size = 0};
        flow_buffer_print(&path, "%s/%s", folder, name);
        bool found = !path.failed && flow_file_read(path.bytes, NULL, bytes, NULL) == FLOW_OK;
        flow_buffer_free(&path);
        return found;
    }
    const page_file *file = page_files;
    while (file->name && strcmp(file->name, name) != 0) file++;
    flow_buffer_add(bytes, file->bytes, file->size);
    return file->name;
}

reply get_page(const char *folder, const char *url) {
    const char *name = strcmp(url, "/") != 0 ? url + (*url == '/') : "index.html";
    flow_buffer bytes = {.size = 0};
    if (strchr(name, '/') || !type_of(name) || !read_page(folder, name, &bytes)) {
        flow_buffer_free(&bytes);
        return failure(404, "the page has no such file");
    }
    reply made = buffer_reply(&bytes);
    made.type = type_of(name);
    return made;
}
