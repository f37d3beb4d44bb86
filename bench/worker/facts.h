/* All that is observed is a set of facts. Their digest is a sum, so the order in which a contender
 * visits entities cannot matter. */
#ifndef BENCH_FACTS_H
#define BENCH_FACTS_H

#include "worker/words.h"

typedef enum fact_kind {
    FACT_EVENT,
    FACT_HOST_CALL,
    FACT_CALL,
    FACT_PREFAB,
    FACT_PROPERTY,
    FACT_RESULT
} fact_kind;

/* What a fact is about: an event, a function, a prefab, a property or the scenario's result. */
typedef struct subject {
    fact_kind kind;
    const char *name;
    uint64_t hash;
    layout words;
} subject;

typedef struct facts {
    uint64_t digest;
    json_t *lines;      /* unless NULL, gets each fact in words */
    const char *remark; /* unless NULL, a likely cause if the facts that are added now differ */
} facts;

subject subject_new(fact_kind kind, const char *name, layout words);

/* `place` tells apart one entity's facts of a kind that has an order, and is otherwise 0. */
void facts_add(facts *known, const worker *self, const subject *about, uint64_t entity,
               uint64_t place, const double *words);
/* Writes the lines as measure/fact_files.c reads them, and forgets them. */
void facts_flush(facts *known, long frame, FILE *out);

#endif
