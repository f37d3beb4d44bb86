/* What a library that `require` loads must do, on each system. The module flow_attach does it too.
 */
#ifndef FLOW_LUA_CORE_LOADABLE_H
#define FLOW_LUA_CORE_LOADABLE_H

#if defined(_WIN32)
#include <windows.h>
#define FLOW_LOADABLE __declspec(dllexport)
#elif defined(__GNUC__)
#define FLOW_LOADABLE __attribute__((visibility("default")))
#else
#define FLOW_LOADABLE
#endif

#if defined(__APPLE__)
#include <dlfcn.h>
#endif

/* A scene's finalizer may run after the VM has closed its libraries, so this one must stay mapped.
 * An ELF library does by being linked with -z nodelete. */
static inline void flow_stay_loaded(void) {
#if defined(_WIN32)
    static const wchar_t inside[] = L"";
    HMODULE library;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       inside, &library);
#elif defined(__APPLE__)
    static const char inside = 0;
    Dl_info library;
    if (dladdr(&inside, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

#endif
