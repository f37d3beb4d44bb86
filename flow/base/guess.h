/* Finding what was meant by a misspelt name: offer each known one, then ask for the hint. */
#ifndef FLOW_BASE_GUESS_H
#define FLOW_BASE_GUESS_H

#include <stddef.h>

/* Set `given` and zero the rest. */
typedef struct flow_guess {
    const char *given, *best;
    size_t distance, count;
    const char *first[12];
} flow_guess;

typedef struct flow_hint {
    char text[448];
} flow_hint;

/* Takes NULL. */
void flow_guess_offer(flow_guess *guess, const char *known);
/* `; did you mean "x"?`, or the few that are known, or "". */
flow_hint flow_hint_of(const flow_guess *guess);

#endif
