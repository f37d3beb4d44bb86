/* Version, errors and memory. */
#ifndef FLOW_BASE_H
#define FLOW_BASE_H

#include "value.h"

#define FLOW_VERSION "0.1.0"

#ifdef __cplusplus
#define FLOW_LINKAGE extern "C"
#else
#define FLOW_LINKAGE extern
#endif
#if defined(FLOW_EXPORT) && defined(_WIN32)
#define FLOW_API FLOW_LINKAGE __declspec(dllexport)
#elif defined(FLOW_EXPORT) && defined(__GNUC__)
#define FLOW_API FLOW_LINKAGE __attribute__((visibility("default")))
#else
#define FLOW_API FLOW_LINKAGE
#endif

/* The version of the library that is linked, such as "0.1.0". */
FLOW_API const char *flow_version(void);

/* New statuses join at the end. */
#define FLOW_STATUSES(X)                                                                           \
    X(FLOW_OK, "no error")                                                                         \
    X(FLOW_ERROR_MEMORY, "out of memory")                                                          \
    X(FLOW_ERROR_ARGUMENT, "wrong argument")                                                       \
    X(FLOW_ERROR_FILE, "cannot read or write a file")                                              \
    X(FLOW_ERROR_GRAPH, "faulty graph")                                                            \
    X(FLOW_ERROR_DAMAGED, "damaged blob or save")                                                  \
    X(FLOW_ERROR_VERSION, "made by another version or from another graph")                         \
    X(FLOW_ERROR_NATIVE, "cannot build or load native code")                                       \
    X(FLOW_ERROR_CLASH, "declarations disagree")                                                   \
    X(FLOW_ERROR_UNKNOWN, "no such name")                                                          \
    X(FLOW_ERROR_DEAD, "dead entity")                                                              \
    X(FLOW_ERROR_PHASE, "not allowed at this point of an update")                                  \
    X(FLOW_ERROR_BUDGET, "budget spent")                                                           \
    X(FLOW_ERROR_LIMIT, "past a limit")                                                            \
    X(FLOW_ERROR_CALLBACK, "a callback failed")

typedef enum flow_status {
#define FLOW_STATUS_ENUM(name, text) name,
    FLOW_STATUSES(FLOW_STATUS_ENUM)
#undef FLOW_STATUS_ENUM
} flow_status;

FLOW_API const char *flow_status_text(flow_status status);

/* A failure, with a message fit to show. Wherever a function fills one, it also takes NULL. */
typedef struct flow_error {
    flow_status status;
    char message[1024];
    /* A failure while a graph runs begins with the file, line, node and entity. This is where in
     * `message` the rest starts; for any other failure it is 0. */
    uint32_t cause;
} flow_error;

/* Where memory comes from; zeroed, it is realloc and free. `resize` works as lua_Alloc does: a
 * NULL block allocates, a new size of 0 frees, and NULL reports a failure and leaves the block.
 * Blocks must be aligned as malloc's are. Only the thread that called Flow ever calls it. */
typedef struct flow_allocator {
    void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
    void *user;
} flow_allocator;

/* Receives output piece by piece. Returning false stops the writer with FLOW_ERROR_FILE. */
typedef bool (*flow_write_fn)(void *user, const void *bytes, size_t size);

/* Such as "int", "text" or "list of vec3"; NULL for what is no type. */
FLOW_API const char *flow_type_text(flow_type type);

#endif
