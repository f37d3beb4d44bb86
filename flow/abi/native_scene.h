/* What the C of a whole scene defines. It carries this file. */
#ifndef FLOW_ABI_NATIVE_SCENE_H
#define FLOW_ABI_NATIVE_SCENE_H

#include <stdint.h>

typedef struct flow_native_unit {
    uint64_t hash; /* flow_lir_hash() of what it was made from */
    void (*run)(void);
} flow_native_unit;

/* One graph in one prefab. */
typedef struct flow_native_behaviour {
    const char *prefab_name, *name;
    uint32_t prefab;
    uint32_t sparse; /* whether its tick was */
    uint32_t unit_count, column_count;
    const flow_native_unit *units;
    const char *in_record; /* [column of the prefab]: '1' or '0' */
    uint64_t guesses;      /* which of the properties that it reads of others had one owner */
} flow_native_behaviour;

struct flow_native_scene {
    /* These two are the same in every version. */
    char version[16];
    uint32_t revision;

    uint32_t needs_avx2; /* it was compiled for that */
    uint32_t count;
    const flow_native_behaviour *behaviours; /* in order of prefab */
};

#endif
