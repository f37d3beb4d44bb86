#include "scene/linker/native.h"

#include "abi/native_scene.h"
#include "base/assert.h"
#include "base/cpu.h"
#include "base/float_environment.h"
#include "flow/native.h"
#include "scene/core/errors.h"
#include "scene/link/routes.h"
#include "scene/link/sweeping.h"
#include "scene/linker/units.h"

#include <string.h>

typedef struct matcher {
    const flow_native_behaviour *behaviour;
    flow_linked_code *code;
    uint32_t next;  /* the first of the behaviour's units that is still to be matched */
    uint32_t entry; /* the unit that the last burst belongs to; both kinds come in one order */
} matcher;

static const flow_native_behaviour *find_behaviour(const flow_native_scene *native,
                                                   const flow_attachment *attachment) {
    const flow_native_behaviour *at = native->behaviours, *end = at + native->count;
    for (const flow_native_behaviour *high = end; at < high;) {
        const flow_native_behaviour *middle = at + (high - at) / 2;
        if (middle->prefab < attachment->table->prefab)
            at = middle + 1;
        else
            high = middle;
    }
    for (; at < end && at->prefab == attachment->table->prefab; at++)
        if (!strcmp(at->name, attachment->text) &&
            !strcmp(at->prefab_name, attachment->table->name))
            return at;
    return NULL;
}

/* A burst leaves its first imports empty, for those of its routine's entry. */
static void share_imports(matcher *m, uint32_t routine, uintptr_t *imports, uint32_t count) {
    while (m->code->units.items[m->entry].index != routine) m->entry++;
    flow_unit *entry = &m->code->units.items[m->entry];
    for (uint32_t i = 0; i < count && !imports[i]; i++)
        imports[i] = ((const uintptr_t *)entry->data)[i];
    entry->data = imports;
}

static flow_status match_unit(void *user, flow_unit unit, const flow_lir *f) {
    matcher *m = user;
    uint64_t hash = flow_lir_hash(f);
    uint32_t next = m->next;
    while (next < m->behaviour->unit_count && m->behaviour->units[next].hash != hash) next++;
    if (next == m->behaviour->unit_count)
        return flow_is_joint(unit.kind) ? FLOW_ERROR_LIMIT : FLOW_ERROR_VERSION;
    m->next = next + 1;
    void *imports = flow_arena_take(&m->code->imports, f->imports.count, sizeof *f->imports.items);
    if (imports && f->imports.count)
        memcpy(imports, f->imports.items, f->imports.count * sizeof *f->imports.items);
    if (imports && unit.kind == FLOW_UNIT_BURST)
        share_imports(m, unit.index, imports, f->imports.count);
    unit.run = m->behaviour->units[next].run;
    unit.data = imports;
    return imports && flow_push(&f->allocator, &m->code->units, unit) ? FLOW_OK : FLOW_ERROR_MEMORY;
}

flow_status flow_match_native(flow_scene *scene, const flow_native_scene *native,
                              flow_attachment *attachment, flow_lir *f, flow_linked_code *code) {
    matcher m = {find_behaviour(native, attachment), .code = code};
    if (!m.behaviour) return FLOW_ERROR_VERSION;
    return flow_each_unit(scene, attachment, m.behaviour->guesses, false, f, match_unit, &m);
}

flow_status flow_check_native_call(flow_scene *scene, const char *call) {
    if (scene->busy) return flow_refuse_busy(scene, call);
    if (!scene->tracing && !scene->profiling) return FLOW_OK;
    return flow_refuse(scene, FLOW_ERROR_PHASE, "cannot %s while a trace or a profile is on", call);
}

bool flow_scene_may_use_avx2(const flow_scene *scene) {
    for (flow_prefab prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (const flow_attachment *at = table->attachments;
             at < table->attachments + table->attachment_count; at++)
            if (at->graph && at->graph->may_be_linked && !at->graph->avx2) return false;
    }
    return flow_cpu_has_avx2();
}

/* The cells that had become columns when the code was written do so here too. */
static flow_status take_layout(flow_scene *scene, flow_attachment *attachment,
                               const flow_native_behaviour *behaviour) {
    flow_table *table = attachment->table;
    for (uint32_t i = 0;
         behaviour && i < table->column_count && behaviour->column_count == table->column_count;
         i++)
        if (behaviour->in_record[i] == '0') FLOW_TRY(flow_make_columns(scene, table, i, 1));
    return behaviour && !behaviour->sparse && attachment->ticks[FLOW_PHASE_TICK].sparse
               ? flow_sweep_tick(scene, attachment)
               : FLOW_OK;
}

static flow_status refuse_misfit(flow_scene *scene, const flow_native_scene *native,
                                 const flow_attachment *attachment) {
    return flow_refuse(
        scene, FLOW_ERROR_VERSION,
        "the scene's C %s behaviour \"%s\" of prefab \"%s\": write it again, from a scene with the "
        "same graphs, prefabs, queries and listeners for changes, defined in the same order",
        find_behaviour(native, attachment) ? "no longer fits" : "was written without",
        attachment->text, attachment->table->name);
}

typedef FLOW_ARRAY(flow_linked_code *) codes;

static flow_status match_attachment(flow_scene *scene, const flow_native_scene *native,
                                    flow_attachment *attachment, flow_lir *f, codes *all) {
    flow_linked_code *code =
        flow_reserve(&f->allocator, all, 1) ? flow_allocate(&f->allocator, 1, sizeof *code) : NULL;
    if (!code) return flow_refuse_memory(scene);
    *(all->items[all->count++] = code) =
        (flow_linked_code){.key = attachment->code_key, .imports.allocator = f->allocator};
    flow_status status = flow_match_native(scene, native, attachment, f, code);
    if (status == FLOW_ERROR_VERSION) return refuse_misfit(scene, native, attachment);
    return status == FLOW_OK ? status : flow_refuse_memory(scene);
}

static flow_status match_all(flow_scene *scene, const flow_native_scene *native, codes *all) {
    flow_lir f = {.allocator = scene->def.allocator};
    flow_status status = FLOW_OK;
    for (flow_prefab prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        flow_attachment *end = table->attachments + table->attachment_count;
        for (flow_attachment *at = table->attachments; status == FLOW_OK && at < end; at++)
            if (at->graph && at->graph->may_be_linked)
                status = take_layout(scene, at, find_behaviour(native, at));
        for (flow_attachment *at = table->attachments; status == FLOW_OK && at < end; at++)
            if (at->graph && at->graph->may_be_linked)
                status = match_attachment(scene, native, at, &f, all);
    }
    flow_lir_free(&f);
    return status;
}

static void use_all(flow_scene *scene, flow_linked_code **next) {
    for (flow_prefab prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        for (flow_attachment *at = table->attachments;
             at < table->attachments + table->attachment_count; at++) {
            if (!at->graph || !at->graph->may_be_linked) continue;
            FLOW_ASSERT(next);
            flow_drop_code(scene, at);
            flow_keep_code(scene, at, *next++);
        }
        flow_route_table(scene, table);
    }
}

flow_status flow_scene_link_native(flow_scene *scene, const flow_native_scene *native) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_scene_link_native(scene, native));
    FLOW_TRY(flow_check_native_call(scene, "link generated C"));
    if (!native) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the scene's C is missing");
    if (native->revision != FLOW_BLOB_REVISION ||
        strncmp(native->version, FLOW_VERSION, sizeof native->version) != 0)
        return flow_refuse(scene, FLOW_ERROR_VERSION,
                           "the scene's C was made by Flow %.16s (revision %u), and this is %s "
                           "(revision %d): write it again",
                           native->version, (unsigned)native->revision, FLOW_VERSION,
                           FLOW_BLOB_REVISION);
    if (native->needs_avx2 && !flow_scene_may_use_avx2(scene))
        return flow_refuse(scene, FLOW_ERROR_NATIVE,
                           "the scene's C was compiled for AVX2, but this processor lacks AVX2, "
                           "BMI2 or FMA, or FLOW_PORTABLE or a graph's `portable` forbids them: "
                           "compile it without -mavx2");
    codes all = {0};
    flow_status status = match_all(scene, native, &all);
    if (status == FLOW_OK) {
        use_all(scene, all.items);
        scene->native = native;
        if (scene->close_library) scene->close_library(scene->library);
        scene->close_library = NULL;
    }
    for (uint32_t i = 0; status != FLOW_OK && i < all.count; i++)
        flow_linked_code_free(&scene->def.allocator, all.items[i]);
    flow_array_free(&scene->def.allocator, &all);
    return status;
}

static bool runs_on(const flow_native_scene *native, const flow_attachment *attachment) {
    const flow_native_behaviour *behaviour = find_behaviour(native, attachment);
    const flow_linked_code *code = attachment->code;
    return behaviour && code && !code->pages && (code->units.count || !behaviour->unit_count);
}

flow_status flow_scene_check_native(flow_scene *scene) {
    FLOW_TRY(flow_check_native_call(scene, "check generated C"));
    if (!scene->native) return flow_refuse(scene, FLOW_ERROR_VERSION, "the scene has linked no C");
    if (scene->has_new_code) scene->link_code(scene, 0);
    for (flow_prefab prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (const flow_attachment *at = table->attachments;
             at < table->attachments + table->attachment_count; at++)
            if (at->graph && at->graph->may_be_linked && !runs_on(scene->native, at))
                return refuse_misfit(scene, scene->native, at);
    }
    return FLOW_OK;
}
