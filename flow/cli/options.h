/* A command line in the GNU style: --name VALUE, --name=VALUE, any unambiguous start of a name,
 * -xVALUE and -xy, anywhere before a lone --. Visual Studio has no getopt_long(). */
#ifndef FLOW_CLI_OPTIONS_H
#define FLOW_CLI_OPTIONS_H

#include <stdbool.h>

typedef struct option {
    const char *name;
    char letter; /* tells options apart */
    bool has_value, is_short;
} option;

typedef struct command_line {
    const option *options; /* up to one without a name */
    char **words;          /* up to a NULL. The operands read so far are moved to its start. */
    int read, operands;
    const char *letters; /* what is left of a word of short options */
    bool options_ended;
    const char *value; /* of the last option */
} command_line;

enum { NO_MORE_OPTIONS = 0, WRONG_OPTION = '?' };

/* The letter of the next option, or one of those. It says on stderr what was wrong. */
char next_option(command_line *line);

#endif
