/* <stdatomic.h>, which C11 lets a compiler leave out. Without it these are plain variables, and a
 * scene does all its work on the thread that calls it. */
#ifndef FLOW_BASE_ATOMIC_H
#define FLOW_BASE_ATOMIC_H

/* Visual Studio has the header, which says what option it needs. */
#if !defined(__STDC_NO_ATOMICS__) || defined(_MSC_VER)

#include <stdatomic.h>
#define FLOW_HAS_ATOMICS 1

#else

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define FLOW_HAS_ATOMICS 0

typedef bool atomic_bool, atomic_flag;
typedef unsigned atomic_uint;
typedef unsigned long long atomic_ullong;
typedef size_t atomic_size_t;
typedef uint_least64_t atomic_uint_least64_t;

/* Stores the low bytes of `value`, and returns what was there. */
static inline uint64_t flow_swap_plain(void *object, size_t size, uint64_t value) {
    uint64_t before = 0;
    memcpy(&before, object, size);
    memcpy(object, &value, size);
    return before;
}

#define atomic_load(object) (*(object))
#define atomic_store(object, value) ((void)(*(object) = (value)))
#define atomic_exchange(object, value) flow_swap_plain(object, sizeof *(object), value)
#define atomic_fetch_add(object, value) atomic_exchange(object, *(object) + (value))
#define atomic_fetch_sub(object, value) atomic_exchange(object, *(object) - (value))
#define atomic_fetch_or(object, value) atomic_exchange(object, *(object) | (value))
#define atomic_compare_exchange_strong(object, expected, value)                                    \
    (*(object) == *(expected) ? (*(object) = (value), true) : (*(expected) = *(object), false))
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
#define atomic_init atomic_store
#define atomic_flag_clear(flag) atomic_store(flag, false)
#define atomic_load_explicit(object, order) atomic_load(object)
#define atomic_store_explicit(object, value, order) atomic_store(object, value)
#define atomic_fetch_add_explicit(object, value, order) atomic_fetch_add(object, value)
#define atomic_flag_clear_explicit(flag, order) atomic_flag_clear(flag)
#define atomic_flag_test_and_set_explicit(flag, order) atomic_exchange(flag, true)

#endif

#endif
