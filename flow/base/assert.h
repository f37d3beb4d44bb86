/* Assertions state Flow's own invariants. They never judge a host's or a designer's input, which
 * must fail politely in every build. They are compiled only with -DFLOW_ASSERTIONS. */
#ifndef FLOW_BASE_ASSERT_H
#define FLOW_BASE_ASSERT_H

#ifdef FLOW_ASSERTIONS
/* Prints the place and the condition, and aborts. */
_Noreturn void flow_assertion_failed(const char *file, int line, const char *condition);
/* Likewise unless `fault`, which a validator returned, is NULL. */
void flow_validated(const char *file, int line, const char *fault);
#define FLOW_VALIDATE(fault) flow_validated(__FILE__, __LINE__, fault)
#define FLOW_ASSERT(condition)                                                                     \
    ((condition) ? (void)0 : flow_assertion_failed(__FILE__, __LINE__, #condition))
#else
#define FLOW_VALIDATE(fault) ((void)0)
#define FLOW_ASSERT(condition) ((void)sizeof !(condition))
#endif

#endif
