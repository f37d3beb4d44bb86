#include "base/assert.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef FLOW_ASSERTIONS
void flow_assertion_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, condition);
    abort();
}

void flow_validated(const char *file, int line, const char *fault) {
    if (fault) flow_assertion_failed(file, line, fault);
}
#endif
