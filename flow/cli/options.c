#include "cli/options.h"

#include <stdio.h>
#include <string.h>

static char refuse(const char *dashes, const char *name, size_t size, const char *problem) {
    fprintf(stderr, "flowc: the option %s%.*s %s\n", dashes, (int)size, name, problem);
    return WRONG_OPTION;
}

/* `joined` is the value that stood in the same word, or NULL. */
static char take_value(command_line *line, const option *found, const char *joined) {
    if (joined && !found->has_value)
        return refuse("--", found->name, strlen(found->name), "takes no value");
    if (!joined && found->has_value && !line->words[line->read])
        return refuse("--", found->name, strlen(found->name), "needs a value");
    line->value = joined || !found->has_value ? joined : line->words[line->read++];
    return found->letter;
}

static char take_long(command_line *line, const char *word) {
    size_t size = strcspn(word, "="), matches = 0;
    const char *joined = word[size] ? word + size + 1 : NULL;
    const option *found = NULL;
    for (const option *at = line->options; at->name; at++) {
        if (strncmp(at->name, word, size) != 0) continue;
        if (!at->name[size]) return take_value(line, at, joined);
        found = at;
        matches++;
    }
    if (matches == 1) return take_value(line, found, joined);
    return refuse("--", word, size, matches ? "is ambiguous" : "is unknown");
}

static char take_short(command_line *line) {
    const char *letter = line->letters++;
    const option *found = line->options;
    while (found->name && !(found->is_short && found->letter == *letter)) found++;
    if (!found->name) return refuse("-", letter, *letter & 0x80 ? strlen(letter) : 1, "is unknown");
    if (!found->has_value) return found->letter;
    line->letters = NULL;
    return take_value(line, found, letter[1] ? letter + 1 : NULL);
}

char next_option(command_line *line) {
    while (!line->letters || !*line->letters) {
        char *word = line->words[line->read];
        if (!word) return NO_MORE_OPTIONS;
        line->read++;
        if (line->options_ended || word[0] != '-' || !word[1])
            line->words[line->operands++] = word;
        else if (word[1] != '-')
            line->letters = word + 1;
        else if (word[2])
            return take_long(line, word + 2);
        else
            line->options_ended = true;
    }
    return take_short(line);
}
