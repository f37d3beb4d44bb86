#include "base/guess.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_GUESS = 48 };

static bool same_letter(char a, char b) {
    return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* Edits between two names: a swap of neighbours counts as one, and letter case as none. */
static size_t edits(const char *a, size_t m, const char *b, size_t n) {
    unsigned char table[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            size_t best = i + j;
            if (i && j) {
                best = table[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]);
                if (table[i - 1][j] < best) best = table[i - 1][j] + 1U;
                if (table[i][j - 1] < best) best = table[i][j - 1] + 1U;
                if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] &&
                    table[i - 2][j - 2] < best)
                    best = table[i - 2][j - 2] + 1U;
            }
            table[i][j] = (unsigned char)best;
        }
    }
    return table[m][n];
}

void flow_guess_offer(flow_guess *guess, const char *known) {
    if (!known) return;
    if (guess->count < FLOW_COUNT_OF(guess->first)) guess->first[guess->count] = known;
    /* Among very many names the hint is not worth the wait. */
    if (guess->count++ > 5000) return;
    size_t m = strlen(guess->given), n = strlen(known);
    if (m > LONGEST_GUESS || n > LONGEST_GUESS) return;
    size_t distance = edits(guess->given, m, known, n);
    if (guess->best && distance >= guess->distance) return;
    guess->best = known;
    guess->distance = distance;
}

flow_hint flow_hint_of(const flow_guess *guess) {
    flow_hint hint = {""};
    const char *lead = NULL, *end = "?";
    if (guess->best && !guess->distance) {
        lead = "letter case matters: did you mean";
    } else if (guess->best && guess->distance <= 1 + strlen(guess->given) / 4) {
        lead = "did you mean";
    } else if (guess->count > FLOW_COUNT_OF(guess->first)) {
        if (!guess->best) return hint;
        lead = "the nearest is";
        end = "";
    }
    if (lead) snprintf(hint.text, sizeof hint.text, "; %s \"%s\"%s", lead, guess->best, end);
    for (size_t i = 0, used = 0; !lead && i < guess->count; i++) {
        used += (size_t)snprintf(hint.text + used, sizeof hint.text - used, "%s\"%s\"",
                                 i ? ", " : "; known here: ", guess->first[i]);
        if (used >= sizeof hint.text) return (flow_hint){""};
    }
    return hint;
}
