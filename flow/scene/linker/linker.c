#include "scene/linker/linker.h"

#include "base/executable.h"
#include "codegen/x64/x64.h"
#include "scene/link/routes.h"
#include "scene/link/sweeping.h"
#include "scene/linker/native.h"
#include "scene/linker/units.h"

#include <inttypes.h>
#include <string.h>

#ifdef _WIN32
static const flow_convention convention = FLOW_WINDOWS;
#else
static const flow_convention convention = FLOW_SYSTEM_V;
#endif

typedef struct made {
    flow_attachment *attachment;
    flow_linked_code *code;
} made;

typedef struct linker {
    flow_scene *scene;
    flow_lir f;
    /* A game with many behaviours goes from entry to entry, so those share as few pages as can be.
     */
    flow_machine_code entries, others;
    FLOW_ARRAY(made) made; /* machine code that has no pages yet */
} linker;

static bool pad(const flow_allocator *allocator, flow_machine_code *bytes) {
    enum { ALIGNMENT = 64 };
    do {
        if (!flow_push(allocator, bytes, 0)) return false;
    } while (bytes->count % ALIGNMENT);
    return true;
}

/* A caller that is built with Clang's -fsanitize=function reads the bytes before a function, so
 * none starts its pages. */
static flow_status compile_unit(void *user, flow_unit unit, const flow_lir *f) {
    linker *k = user;
    flow_machine_code *bytes = unit.kind == FLOW_UNIT_ENTRY ? &k->entries : &k->others;
    if (!k->entries.count && !pad(&f->allocator, &k->entries)) return FLOW_ERROR_MEMORY;
    flow_status status = flow_x64_compile(f, convention, bytes, &unit.start);
    unit.end = bytes->count;
    if (status != FLOW_OK) return status;
    return flow_push(&f->allocator, &k->made.items[k->made.count - 1].code->units, unit)
               ? FLOW_OK
               : FLOW_ERROR_MEMORY;
}

static flow_status link_attachment(linker *k, flow_attachment *attachment) {
    flow_scene *scene = k->scene;
    const flow_allocator *allocator = &scene->def.allocator;
    flow_linked_code *code = flow_allocate(allocator, 1, sizeof *code);
    if (!code) return FLOW_ERROR_MEMORY;
    *code = (flow_linked_code){.key = attachment->code_key, .imports.allocator = *allocator};
    flow_status status = scene->native
                             ? flow_match_native(scene, scene->native, attachment, &k->f, code)
                             : FLOW_ERROR_VERSION;
    if (status == FLOW_ERROR_VERSION) {
        code->units.count = 0;
        status = FLOW_OK;
    }
    if (status == FLOW_OK &&
        (code->units.count || !attachment->graph->makes_code || scene->code_refused)) {
        flow_keep_code(scene, attachment, code);
        return FLOW_OK;
    }
    if (status == FLOW_OK && flow_push(allocator, &k->made, (made){attachment, code})) {
        if (flow_each_unit(scene, attachment, flow_guess_owners(scene, attachment), scene->pauses,
                           &k->f, compile_unit, k) == FLOW_OK)
            return FLOW_OK;
        k->made.count--;
    }
    flow_linked_code_free(allocator, code);
    return FLOW_ERROR_MEMORY;
}

/* Puts the other units after the entries. */
static bool join_code(linker *k) {
    const flow_allocator *allocator = &k->scene->def.allocator;
    if (!k->others.count) return true;
    if (!pad(allocator, &k->entries) || !flow_reserve(allocator, &k->entries, k->others.count))
        return false;
    for (uint32_t place = 0; place < k->made.count; place++) {
        const made *at = &k->made.items[place];
        for (uint32_t i = 0; i < at->code->units.count; i++) {
            flow_unit *unit = &at->code->units.items[i];
            unit->start += unit->kind == FLOW_UNIT_ENTRY ? 0 : k->entries.count;
            unit->end += unit->kind == FLOW_UNIT_ENTRY ? 0 : k->entries.count;
        }
    }
    memcpy(k->entries.items + k->entries.count, k->others.items, k->others.count);
    k->entries.count += k->others.count;
    return true;
}

static void write_perf_map(const linker *k, const char *start) {
    flow_buffer lines = {.allocator = k->scene->def.allocator};
    for (uint32_t place = 0; place < k->made.count; place++) {
        const made *at = &k->made.items[place];
        for (uint32_t i = 0; i < at->code->units.count; i++) {
            const flow_unit *unit = &at->code->units.items[i];
            flow_buffer_print(&lines,
                              "%" PRIxPTR " %" PRIx32 " flow:", (uintptr_t)(start + unit->start),
                              unit->end - unit->start);
            flow_print_unit(at->attachment, *unit, &lines);
            flow_buffer_print(&lines, "\n");
        }
    }
    if (lines.size && !lines.failed) flow_perf_map_add(lines.bytes);
    flow_buffer_free(&lines);
}

/* Once the system has refused executable memory, it is not asked again. */
static void publish(linker *k) {
    flow_scene *scene = k->scene;
    flow_pages *pages = k->entries.count && join_code(k)
                            ? flow_allocate(&scene->def.allocator, 1, sizeof *pages)
                            : NULL;
    bool failed = k->entries.count && !pages;
    char *start = pages ? flow_executable_new(k->entries.items, k->entries.count) : NULL;
    scene->code_refused |= pages && !start;
    if (start) *pages = (flow_pages){start, k->entries.count, k->made.count};
    if (start && flow_perf_map_is_wanted()) write_perf_map(k, start);
    for (uint32_t place = 0; place < k->made.count; place++) {
        const made *at = &k->made.items[place];
        if (!start) at->code->units.count = 0;
        for (uint32_t i = 0; i < at->code->units.count; i++) {
            flow_unit *unit = &at->code->units.items[i];
            const char *address = start + unit->start;
            memcpy(&unit->run, &address, sizeof address);
        }
        at->code->pages = start ? pages : NULL;
        if (failed)
            flow_linked_code_free(&scene->def.allocator, at->code);
        else
            flow_keep_code(scene, at->attachment, at->code);
    }
    if (!start) flow_release(&scene->def.allocator, pages, 1, sizeof *pages);
}

void flow_link_code(flow_scene *scene, uint64_t allowance) {
    linker k = {scene, .f.allocator = scene->def.allocator};
    flow_run waiting = scene->unlinked;
    bool failed = false;
    for (flow_prefab prefab = waiting.first;
         prefab < waiting.end && !failed && (allowance || scene->has_new_code); prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (flow_attachment *at = table->attachments;
             at < table->attachments + table->attachment_count && !failed; at++) {
            if (!at->unlinked || (at->kept[0] && !allowance)) continue;
            uint64_t cost = at->kept[0] ? flow_linking_cost(at) : 0;
            allowance -= cost < allowance ? cost : allowance;
            failed = link_attachment(&k, at) != FLOW_OK;
        }
    }
    if (k.made.count) publish(&k);
    scene->has_new_code = false;
    scene->unlinked = (flow_run){0};
    for (flow_prefab prefab = waiting.end; prefab-- > waiting.first;) {
        flow_table *table = scene->tables.items[prefab];
        if (!table->routed) flow_route_table(scene, table);
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (table->attachments[i].unlinked)
                scene->unlinked =
                    (flow_run){prefab, scene->unlinked.end ? scene->unlinked.end : prefab + 1};
    }
    flow_lir_free(&k.f);
    flow_array_free(&scene->def.allocator, &k.entries);
    flow_array_free(&scene->def.allocator, &k.others);
    flow_array_free(&scene->def.allocator, &k.made);
}

void flow_catch_up_code(flow_scene *scene) {
    enum { IN_AN_UPDATE = 400 }; /* instructions, which take about half a millisecond */
    for (flow_attachment *at = scene->tickers[FLOW_PHASE_TICK]; scene->wants_columns && at;
         at = at->ticks[FLOW_PHASE_TICK].next)
        if (at->ticks[FLOW_PHASE_TICK].sparse && at->ticks[FLOW_PHASE_TICK].crowded &&
            !(at->code && flow_running_executor(at) == FLOW_NATIVE))
            flow_sweep_tick(scene, at);
    scene->wants_columns = false;
    flow_link_code(scene, scene->passes ? IN_AN_UPDATE : UINT64_MAX);
}

flow_executor flow_scene_executor(flow_scene *scene, flow_prefab prefab, flow_name behaviour) {
    const flow_attachment *attachment =
        prefab < scene->tables.count ? flow_table_attachment(scene->tables.items[prefab], behaviour)
                                     : NULL;
    if (!attachment || !attachment->graph) return FLOW_DEFAULT_EXECUTOR;
    if (!scene->busy && scene->has_new_code) flow_link_code(scene, 0);
    return flow_running_executor(attachment);
}
