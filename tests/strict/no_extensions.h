/* Comes before each file in the strict checks. The C library's headers may use what the compiler
 * has; after them, the extensions that -pedantic-errors lets through are errors. */
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#undef __attribute__
#undef __extension__
#pragma GCC poison                                                                                 \
    __attribute__ __asm__ __asm __typeof__ __extension__ __int128 __uint128_t __thread
#pragma GCC poison __builtin_expect __builtin_unreachable __builtin_prefetch __builtin_add_overflow
#pragma GCC poison __builtin_ctz __builtin_ctzll __builtin_clz __builtin_clzll __builtin_popcount
#pragma GCC poison __builtin_popcountll __builtin_mul_overflow __builtin_constant_p
