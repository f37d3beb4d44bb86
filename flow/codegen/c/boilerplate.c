#include "codegen/c/boilerplate.h"

#include <string.h>

static const char preamble[] =
    "#if defined(__clang__)\n"
    "#pragma STDC FP_CONTRACT OFF\n"
    "#elif defined(__GNUC__) && defined(__FP_FAST_FMA) && !defined(__STRICT_ANSI__)\n"
    "#pragma GCC optimize(\"fp-contract=off\")\n"
    "#endif\n"
    "#ifdef __GNUC__\n"
    "#pragma GCC diagnostic push\n"
    "#pragma GCC diagnostic ignored \"-Wpragmas\"\n"
    "#pragma GCC diagnostic ignored \"-Wunknown-warning-option\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-const-variable\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-label\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"\n"
    "#endif\n\n";

void flow_write_opening(flow_buffer *text, const char *const *carried, size_t count) {
    flow_buffer_add(text, preamble, strlen(preamble));
    for (size_t i = 0; i < count; i++) flow_buffer_add(text, carried[i], strlen(carried[i]));
}

void flow_write_closing(flow_buffer *text) {
    flow_buffer_print(text, "\n#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n");
}
