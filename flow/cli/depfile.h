/* The rule that tells make, Ninja or CMake which files an output was made from. */
#ifndef FLOW_CLI_DEPFILE_H
#define FLOW_CLI_DEPFILE_H

#include "base/buffer.h"

/* Names the input and every file that it uses, by their absolute paths. */
flow_status write_depfile(const char *input, const char *output, flow_buffer *rule,
                          flow_error *error);

#endif
