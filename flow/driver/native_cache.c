/* The cache of native code. An entry is a shared library followed by a seal, and is named
 *
 *   NAME-KEY-COMMAND.so       KEY is a hash of its C text, and COMMAND of the compiler's command
 *   NAME-KEY+COMMAND.so       if that command has flags
 *
 * NAME is the graph's, or "scene". It is built and loaded under a private name and then renamed, so
 * that readers see a whole entry that works or none, and two processes that build the same one do
 * no harm. */
#define _POSIX_C_SOURCE 200809L
#include "driver/native_cache.h"

#include "base/error.h"
#include "base/platform.h"
#include "flow/native.h"
#include "scene/core/errors.h"

#ifndef FLOW_POSIX

flow_status flow_build_native(flow_graph *graph, const flow_graph_options *options,
                              flow_error *error) {
    (void)options;
    return flow_error_set(
        error, FLOW_ERROR_NATIVE,
        "\"%s\": on this system, native code is not built at run time: write it with "
        "`flowc emit-c` and link it statically",
        flow_graph_name(graph));
}

flow_status flow_scene_build_native(flow_scene *scene, const char *compiler, const char *cache) {
    (void)compiler, (void)cache;
    return flow_refuse(scene, FLOW_ERROR_NATIVE,
                       "on this system, native code is not built at run time: write it with "
                       "flow_scene_emit_c() and link it statically");
}

#else

#include "base/file.h"
#include "base/hash.h"
#include "codegen/c/emit.h"
#include "codegen/c/scene_file.h"
#include "driver/toolchain.h"
#include "scene/linker/native.h"
#include "vm/graph.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* Past this many instructions, or bytes of C, optimising would take minutes. */
enum { HUGE_GRAPH = 60000, HUGE_SCENE = 16 << 20 };

typedef struct seal {
    uint64_t key, hash; /* of the source; of the library before the seal */
} seal;

typedef struct builder {
    flow_graph *graph; /* one of these two */
    flow_scene *scene;
    flow_allocator allocator;
    flow_error *error;
    flow_buffer source, symbol;
    const char *compiler, *cache;
    bool huge, avx2;
    bool linked;                           /* a library has been put to use */
    flow_buffer folder, stem, path, draft; /* the stem is NAME-KEY */
    uid_t folder_owner;
    uint64_t key;
} builder;

static const char *setting(const char *given, const char *variable) {
    if (!given || !*given) given = getenv(variable);
    return given && given[strspn(given, " \t")] ? given : NULL;
}

static flow_status fail_on(const builder *b, const char *verb, const char *path) {
    return flow_error_set(b->error, FLOW_ERROR_NATIVE, "cannot %s %s, for native code: %s", verb,
                          path, strerror(errno));
}

static bool keep_source(void *source, const void *bytes, size_t size) {
    flow_buffer_add(source, bytes, size);
    return true;
}

static bool is_huge(const flow_blob *blob) {
    uint64_t instructions = 0;
    for (uint32_t i = 0; i < blob->routines.count; i++)
        instructions += flow_blob_routines(blob)[i].bodies[FLOW_WATCHED].code.count;
    return instructions > HUGE_GRAPH;
}

static flow_status write_graph(builder *b) {
    flow_default_symbol(b->graph->blob, &b->symbol);
    flow_write_identifier(&b->stem, flow_graph_name(b->graph), 40);
    b->huge = is_huge(b->graph->blob);
    return flow_graph_emit_c(b->graph, NULL, keep_source, &b->source, b->error);
}

static flow_status write_scene(builder *b) {
    flow_buffer_print(&b->symbol, FLOW_SCENE_SYMBOL);
    flow_buffer_print(&b->stem, "scene");
    flow_status status = flow_scene_emit_c(b->scene, NULL, keep_source, &b->source);
    if (status != FLOW_OK) *b->error = b->scene->error;
    b->huge = b->source.size > HUGE_SCENE;
    b->avx2 = flow_scene_may_use_avx2(b->scene);
    return status;
}

static flow_status write_source(builder *b) {
    FLOW_TRY(b->graph ? write_graph(b) : write_scene(b));
    if (b->source.failed || b->symbol.failed) return flow_error_memory(b->error);
    struct utsname system = {0};
    uname(&system);
    b->key = flow_mix(flow_hash(b->source.bytes, b->source.size) + sizeof(void *) + b->avx2) ^
             flow_name_hash(system.machine);
    flow_buffer_print(&b->stem, "-%016llx", (unsigned long long)b->key);
    return b->stem.failed ? flow_error_memory(b->error) : FLOW_OK;
}

/* `given` is the host's choice, or NULL. A path never starts with "-", and always holds a "/". */
static flow_status choose_folder(builder *b, const char *given) {
    const char *folder = setting(given, "FLOW_CACHE"), *rest = "";
    if (!folder && (folder = setting(NULL, "XDG_CACHE_HOME"))) rest = "/flow";
    if (!folder && (folder = setting(NULL, "HOME"))) rest = "/.cache/flow";
    if (!folder)
        return flow_error_set(b->error, FLOW_ERROR_NATIVE,
                              "native code needs a cache folder: set FLOW_CACHE or HOME");
    b->folder.size = b->path.size = b->draft.size = 0;
    flow_buffer_print(&b->folder, "%s%s%s", *folder == '/' ? "" : "./", folder, rest);
    if (b->folder.failed) return flow_error_memory(b->error);
    bool has_flags = strstr(b->compiler, " -") || strstr(b->compiler, "\t-");
    flow_buffer_print(&b->path, "%s/%s%c%016llx.so", b->folder.bytes, b->stem.bytes,
                      has_flags ? '+' : '-', (unsigned long long)flow_name_hash(b->compiler));
    if (b->path.failed) return flow_error_memory(b->error);
    /* The builder's address tells threads apart, and its clock processes in other containers. */
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    flow_buffer_print(&b->draft, "%s.%ld.%llx", b->path.bytes, (long)getpid(),
                      (unsigned long long)flow_mix((uintptr_t)b ^ (uint64_t)now.tv_nsec << 32));
    return b->draft.failed ? flow_error_memory(b->error) : FLOW_OK;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

static bool is_trusted(uid_t owner) { return owner == geteuid() || owner == 0; }

/* Whoever can write to the cache can run code in this process. The host vouches for the owner of a
 * folder that it names, such as one installed beside it. */
static flow_status open_folder(builder *b, bool vouched) {
    struct stat folder;
    if (stat(b->folder.bytes, &folder) != 0) make_folders(b->folder.bytes);
    if (stat(b->folder.bytes, &folder) != 0) return fail_on(b, "make the folder", b->folder.bytes);
    if (!S_ISDIR(folder.st_mode)) {
        errno = ENOTDIR;
        return fail_on(b, "use", b->folder.bytes);
    }
    if (folder.st_mode & S_IWOTH || !(vouched || is_trusted(folder.st_uid)))
        return flow_error_set(b->error, FLOW_ERROR_NATIVE,
                              "%s cannot hold native code, because other users can write to it: "
                              "set FLOW_CACHE to a private folder",
                              b->folder.bytes);
    b->folder_owner = folder.st_uid;
    return FLOW_OK;
}

/* FLOW_ERROR_DAMAGED, with no message, means that the entry has to be built. */
static flow_status check_entry(const builder *b, const char *path) {
    struct stat entry;
    if (stat(path, &entry) != 0 || !S_ISREG(entry.st_mode) || entry.st_mode & S_IWOTH ||
        !(is_trusted(entry.st_uid) || entry.st_uid == b->folder_owner))
        return FLOW_ERROR_DAMAGED;
    flow_buffer bytes = {.allocator = b->allocator};
    flow_status status = flow_file_read(path, NULL, &bytes, NULL);
    bool whole = status == FLOW_OK && bytes.size > sizeof(seal);
    if (whole) {
        size_t size = bytes.size - sizeof(seal);
        seal expected = {b->key, flow_hash(bytes.bytes, size)};
        whole = !memcmp(bytes.bytes + size, &expected, sizeof expected);
    }
    flow_buffer_free(&bytes);
    if (status == FLOW_ERROR_MEMORY) return flow_error_memory(b->error);
    return whole ? FLOW_OK : FLOW_ERROR_DAMAGED;
}

static flow_status publish_draft(const builder *b) {
    const char *draft = b->draft.bytes;
    flow_buffer bytes = {.allocator = b->allocator};
    flow_status status = flow_file_read(draft, NULL, &bytes, b->error);
    seal made = {b->key, status == FLOW_OK ? flow_hash(bytes.bytes, bytes.size) : 0};
    flow_buffer_free(&bytes);
    if (status != FLOW_OK) return status;
    int file = open(draft, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return fail_on(b, "write", draft);
    bool sealed = flow_write_all(file, &made, sizeof made) && fchmod(file, 0755) == 0;
    if (close(file) != 0 || !sealed || rename(draft, b->path.bytes) != 0)
        return fail_on(b, "write", b->path.bytes);
    return FLOW_OK;
}

static void close_library(void *library) { dlclose(library); }

static flow_status link_library(const builder *b, void *library, const void *native) {
    if (b->graph) {
        FLOW_TRY(flow_graph_link(b->graph, native, b->error));
        b->graph->library = library;
        b->graph->close_library = close_library;
    } else if (flow_scene_link_native(b->scene, native) == FLOW_OK) {
        b->scene->library = library;
        b->scene->close_library = close_library;
    } else {
        *b->error = b->scene->error;
        return b->error->status;
    }
    return FLOW_OK;
}

static flow_status load_library(builder *b, const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const void *native = library ? dlsym(library, b->symbol.bytes) : NULL;
    flow_status status = native ? link_library(b, library, native)
                                : flow_error_set(b->error, FLOW_ERROR_NATIVE,
                                                 "cannot load native code: %s", dlerror());
    if (status != FLOW_OK && library) dlclose(library);
    b->linked |= status == FLOW_OK;
    return status;
}

static flow_status build_entry(builder *b) {
    static const char *const flags[2][2] = {{"", "-O0"}, {"-mavx2 -mbmi2", "-mavx2 -mbmi2 -O0"}};
    flow_status status = flow_compile_library(b->compiler, &b->source, flags[b->avx2][b->huge],
                                              b->draft.bytes, b->error);
    if (status == FLOW_OK) status = load_library(b, b->draft.bytes);
    if (status == FLOW_OK) status = publish_draft(b);
    if (status != FLOW_OK) unlink(b->draft.bytes);
    return status;
}

static flow_status load_entry(builder *b, const char *path) {
    flow_status status = check_entry(b, path);
    return status == FLOW_OK && load_library(b, path) != FLOW_OK ? FLOW_ERROR_DAMAGED : status;
}

/* Where nothing can be built, as on a player's machine, what another compiler made without flags
 * will do. */
static bool borrow_entry(builder b) {
    flow_error ignored;
    b.error = &ignored;
    DIR *folder = opendir(b.folder.bytes);
    if (!folder) return false;
    flow_buffer path = {.allocator = b.allocator};
    bool loaded = false;
    for (const struct dirent *file; !loaded && (file = readdir(folder));) {
        if (strncmp(file->d_name, b.stem.bytes, b.stem.size) != 0 ||
            file->d_name[b.stem.size] != '-')
            continue;
        path.size = 0;
        flow_buffer_print(&path, "%s/%s", b.folder.bytes, file->d_name);
        loaded = !path.failed && load_entry(&b, path.bytes) == FLOW_OK;
    }
    flow_buffer_free(&path);
    closedir(folder);
    return loaded;
}

/* FLOW_ERROR_DAMAGED means that the folder has no entry that loads. */
static flow_status look_in(builder *b, const char *given) {
    flow_status status = choose_folder(b, given);
    if (status == FLOW_OK) status = open_folder(b, given && *given);
    return status == FLOW_OK ? load_entry(b, b->path.bytes) : status;
}

static flow_status build(builder b, flow_error *error) {
    flow_error failure = {0};
    b.error = &failure;
    b.source = b.symbol = b.folder = b.stem = b.path = b.draft =
        (flow_buffer){.allocator = b.allocator};
    b.compiler = setting(b.compiler, "CC");
    if (!b.compiler) b.compiler = "cc";
    flow_status status = write_source(&b);
    if (status == FLOW_OK) status = look_in(&b, b.cache);
    /* What an installed, read-only cache lacks goes into the user's. */
    if (status == FLOW_ERROR_DAMAGED && b.cache && access(b.folder.bytes, W_OK) != 0)
        status = borrow_entry(b) ? FLOW_OK : look_in(&b, NULL);
    if (status == FLOW_ERROR_DAMAGED) {
        status = build_entry(&b);
        if (status == FLOW_ERROR_NATIVE && (b.linked || borrow_entry(b))) status = FLOW_OK;
    }
    flow_buffer *texts[] = {&b.source, &b.symbol, &b.folder, &b.stem, &b.path, &b.draft};
    for (size_t i = 0; i < FLOW_COUNT_OF(texts); i++) flow_buffer_free(texts[i]);
    if (status != FLOW_OK && error) *error = failure;
    return status;
}

flow_status flow_build_native(flow_graph *graph, const flow_graph_options *options,
                              flow_error *error) {
    return build((builder){.graph = graph,
                           .allocator = graph->allocator,
                           .compiler = options ? options->compiler : NULL,
                           .cache = options ? options->cache : NULL},
                 error);
}

flow_status flow_scene_build_native(flow_scene *scene, const char *compiler, const char *cache) {
    return build((builder){.scene = scene,
                           .allocator = scene->def.allocator,
                           .compiler = compiler,
                           .cache = cache},
                 &scene->error);
}

#endif
