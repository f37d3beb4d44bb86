/* Making damage get past the checks that catch accidents, to reach those behind them. */
#ifndef REPAIR_H
#define REPAIR_H

#include <stddef.h>
#include <stdint.h>

/* `blob` is aligned to 8. Sets the size and the checksum. */
void seal_blob(void *blob, size_t size);
/* Changes a few numbers in the header and the tables, as a fault in a compiler might. */
void mutate_blob(void *bytes, size_t size, uint64_t seed);

#endif
