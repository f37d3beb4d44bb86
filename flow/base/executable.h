/* Memory that holds machine code. It is never writable and executable together. */
#ifndef FLOW_BASE_EXECUTABLE_H
#define FLOW_BASE_EXECUTABLE_H

#include <stdbool.h>
#include <stddef.h>

/* New pages with a copy of the bytes, or NULL if the system refuses. */
void *flow_executable_new(const void *bytes, size_t size);
void flow_executable_free(void *pages, size_t size);

/* With FLOW_PERF_MAP=1 in the environment, adds `lines` to the file in which perf looks up the
 * names of this process's code: each is "ADDRESS SIZE NAME", with the numbers in hexadecimal. */
bool flow_perf_map_is_wanted(void);
void flow_perf_map_add(const char *lines);

#endif
