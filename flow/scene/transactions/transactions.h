/* Transactions: what a graph's request node or a host's definition asks, as a plan in one scene. */
#ifndef FLOW_SCENE_TRANSACTIONS_TRANSACTIONS_H
#define FLOW_SCENE_TRANSACTIONS_TRANSACTIONS_H

#include "scene/core/scene.h"

/* A transaction's step or check, or the whole, in the numbers of one scene. Their `cells` are by
 * prefab, and hold while the plan's `links` is the scene's. */
typedef struct flow_transaction_step {
    const flow_sparse *cells;
    uint32_t action; /* see commit.c */
    flow_property property;
    flow_type type;
    flow_step_kind kind;
} flow_transaction_step;

typedef struct flow_transaction_check {
    const flow_sparse *cells, *limit_cells;
    bool is_int, limit_is_int;
    flow_property property, limit_property;
    flow_comparison comparison;
    double limit;
} flow_transaction_check;

/* A waiting request's key has a part of its requester's spawn number in the high half, and the
 * place of its record in scene->requests in the low. */
static inline uint32_t flow_place_of_key(uint64_t key) { return (uint32_t)key; }

enum {
    FLOW_JOINT_REQUESTS = 8, /* so many of a graph's request nodes share a function */
    FLOW_KEYS_AHEAD = 12,    /* which reads so many keys past the one in hand */
    FLOW_WORDS_AHEAD = 8 /* and so many operands of their records, whether they have them or not */
};

/* Linked code: for each key, takes the request's steps and checks them, or changes nothing, and
 * queues the answer, for which there must be room, or runs it if answers are prompt. Returns the
 * key before which it stops: `end`, one for a plan that it does not have or that is not `linked`,
 * or the one after a prompt answer that it has queued. */
typedef const uint64_t *(*flow_admit_fn)(flow_scene *scene, const uint64_t *keys,
                                         const uint64_t *end, const void *data);

typedef struct flow_property_word {
    flow_property property;
    uint32_t word;
} flow_property_word;

typedef struct flow_transaction_plan {
    flow_admit_fn admit; /* may be NULL */
    const void *admit_data;
    flow_transaction_step *steps;
    flow_transaction_check *checks;
    uint32_t step_count, check_count;
    uint32_t operand_words, argument_words;
    uint32_t accepted, rejected; /* codes of records, or 0 */
    uint64_t links;
    uint64_t round; /* in which a request of it was last listed */
    bool linked;    /* in that round `admit` runs it */
    bool has_owners;
    uint32_t word_count;
    flow_property_word *words; /* each that a graph's steps and checks use, once */
    char *owners;              /* see owners.h */
    /* A bit for each property, by its number modulo 64, that the steps and checks use, and that the
     * answers do. All of the second are set unless they keep to themselves: see commit.c. */
    uint64_t steps_use, answers_use;
    bool noticed;     /* a watcher or an index must hear of some change */
    const char *name; /* this and the next are set for a host's */
    uint64_t shape;
} flow_transaction_plan;

/* A blob's request, numbered likewise from first_request. */
typedef struct flow_request_site {
    flow_attachment *attachment;
    const char *name, *was;
    uint64_t shape; /* a hash of what the words of its records mean */
    uint32_t words;
    struct flow_transaction_plan *plan;
} flow_request_site;

typedef struct flow_transactions {
    FLOW_ARRAY(flow_transaction_plan) plans; /* the host's; number n is item n - 1 */
    FLOW_ARRAY(uint64_t) keys;               /* of the requests that wait, and room to sort */
    uint64_t links;                          /* the scene's, when no request last waited */
    uint64_t round, steps_use, answers_use; /* the last two are of all that this round has listed */
    bool prompt;                            /* each answer is heard as soon as it is known */
    flow_arena arena;                       /* holds the plans' names, steps and checks */
} flow_transactions;

/* Sets scene->transactions. False when out of memory. */
bool flow_transactions_new(flow_scene *scene);
void flow_transactions_free(flow_scene *scene);

/* Gives the attachment's request sites their plans. False when out of memory. */
bool flow_bind_requests(flow_attachment *attachment);

/* Appends to scene->requests under FLOW_CODE_REQUEST + first_request + index, with the service's
 * words as they came. */
FLOW_SERVICE(request);

/* For saves: a host's transaction by its name, a hash of what its records' words mean (names and
 * types, never numbers), and how many words they have. False past the last. */
bool flow_describe_transaction(const flow_scene *scene, flow_transaction transaction,
                               flow_request_site *described);

#endif
