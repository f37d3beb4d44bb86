/* Random low-level functions, and a plain evaluator that says what each must do. */
#ifndef TESTS_LIR_PROGRAMS_H
#define TESTS_LIR_PROGRAMS_H

#include "lir/lir.h"

enum { LIR_MEMORY_WORDS = 512 };

/* It takes LIR_MEMORY_WORDS words, an Int, a Word, the imports and an Int, and returns a Word.
 * `helper` is the address of a function like lir_program_helper(). */
void lir_program_make(flow_lir *f, uint32_t seed, uintptr_t helper);
void lir_program_fill(uint64_t *memory, uint32_t seed);
uint64_t lir_program_helper(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);
uint64_t lir_program_evaluate(const flow_lir *f, const uint64_t arguments[5]);

#endif
