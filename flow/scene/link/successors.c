#include "scene/link/successors.h"

#include "abi/types.h"
#include "scene/core/names.h"
#include "scene/link/bind_queries.h"
#include "scene/link/sweeping.h"
#include "scene/query/queries.h"
#include "scene/storage/layout.h"
#include "scene/transactions/transactions.h"

/* ---- Graphs ---------------------------------------------------------------------------------- */

static flow_graph *graph_at(uint64_t address) {
    return (flow_graph *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* It is even. The odd keys of scene->successors are files, and lead to one that was replaced. */
static uint64_t key_of(const flow_graph *graph) { return (uintptr_t)graph->tag; }

static flow_graph *end_of_chain(const flow_scene *scene, uint64_t key) {
    for (uint64_t next; (next = flow_map_get(&scene->successors, key));) key = next;
    return graph_at(flow_map_get(&scene->latest_graphs, key));
}

/* A file that was read after its latest version was made may have been changed back. */
flow_graph *flow_latest_graph(const flow_scene *scene, flow_graph *graph) {
    if (flow_map_get(&scene->successors, key_of(graph))) return end_of_chain(scene, key_of(graph));
    if (!graph->file || flow_map_get(&scene->latest_graphs, key_of(graph))) return graph;
    uint64_t replaced = flow_map_get(&scene->successors, graph->file);
    flow_graph *latest = replaced ? end_of_chain(scene, replaced) : NULL;
    return latest && latest->made > graph->made ? latest : graph;
}

bool flow_reserve_successor(flow_scene *scene) {
    return flow_map_reserve(&scene->def.allocator, &scene->successors, 2) &&
           flow_map_reserve(&scene->def.allocator, &scene->latest_graphs, 1);
}

/* The successor loses its own, so going back to an earlier version makes no circle. */
void flow_set_successor(flow_scene *scene, const flow_graph *graph, flow_graph *successor) {
    if (graph == successor) return;
    flow_graph *held = graph_at(flow_map_get(&scene->latest_graphs, key_of(graph)));
    flow_map_remove(&scene->latest_graphs, key_of(graph));
    if (flow_map_get(&scene->successors, key_of(successor))) flow_graph_tag_free(successor->tag);
    flow_map_remove(&scene->successors, key_of(successor));
    if (!flow_map_get(&scene->successors, key_of(graph))) atomic_fetch_add(&graph->tag->holds, 1);
    flow_map_set(&scene->def.allocator, &scene->successors, key_of(graph), key_of(successor));
    if (graph->file)
        flow_map_set(&scene->def.allocator, &scene->successors, graph->file, key_of(graph));
    if (!flow_map_get(&scene->latest_graphs, key_of(successor)))
        flow_map_set(&scene->def.allocator, &scene->latest_graphs, key_of(successor),
                     (uintptr_t)flow_graph_hold(successor));
    flow_graph_free(held);
}

void flow_successors_free(flow_scene *scene) {
    for (uint32_t i = 0; i < scene->latest_graphs.capacity; i++)
        flow_graph_free(graph_at(scene->latest_graphs.entries[i].value));
    for (uint32_t i = 0; i < scene->successors.capacity; i++)
        if (!(scene->successors.entries[i].key & 1)) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            flow_graph_tag_free((flow_graph_tag *)(uintptr_t)scene->successors.entries[i].key);
    flow_map_free(&scene->def.allocator, &scene->latest_graphs);
    flow_map_free(&scene->def.allocator, &scene->successors);
}

/* ---- The host's queries and transactions ----------------------------------------------------- */

static bool query_needs_type(const flow_bound_query *search, flow_property variable,
                             flow_type type) {
    for (const flow_test *test = search->tests; test < search->tests + search->test_count; test++)
        if (test->property == variable && !(test->type == FLOW_INT && type == FLOW_NUMBER))
            return true;
    return search->subject.position == variable ||
           (search->value == variable &&
            !(flow_type_is_scalar(search->value_type) && flow_type_is_scalar(type)));
}

static bool plan_needs_type(const flow_transaction_plan *plan, flow_property variable,
                            flow_type type) {
    for (uint32_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].property == variable) return true;
    for (uint32_t i = 0; i < plan->check_count && !flow_type_is_scalar(type); i++)
        if (plan->checks[i].property == variable || plan->checks[i].limit_property == variable)
            return true;
    return false;
}

bool flow_host_needs_type(const flow_scene *scene, flow_property variable, flow_type type) {
    for (uint32_t i = 0; i < scene->queries->searches.count; i++)
        if (query_needs_type(&scene->queries->searches.items[i], variable, type)) return true;
    for (uint32_t i = 0; i < scene->transactions->plans.count; i++)
        if (plan_needs_type(&scene->transactions->plans.items[i], variable, type)) return true;
    return false;
}

/* It stays while any prefab has it. Returns whether it moved. */
static bool redirect(const flow_scene *scene, flow_property *variable) {
    flow_property successor = scene->properties.items[*variable].successor;
    if (!successor || flow_next_table_with(scene, *variable, &(uint32_t){0})) return false;
    *variable = successor;
    return true;
}

static void redirect_query(flow_scene *scene, flow_bound_query *search, flow_name behaviour,
                           flow_name renamed) {
    const flow_property_entry *properties = scene->properties.items;
    bool moved = !search->subject.by_prefab && search->subject.population == behaviour &&
                 !flow_first_attachment(scene, behaviour);
    if (moved) search->subject.population = renamed;
    moved |= redirect(scene, &search->subject.position);
    moved |= redirect(scene, &search->value);
    if (search->value) search->value_type = properties[search->value].info.type;
    for (flow_test *test = search->tests; test < search->tests + search->test_count; test++) {
        moved |= redirect(scene, &test->property);
        if (properties[test->property].info.type != test->type)
            search->widened |= 1U << test->argument;
        test->type = properties[test->property].info.type;
    }
    if (moved || search->stranded) search->stranded = flow_sweep_search(scene, search) != FLOW_OK;
    if (moved) flow_settle_query_again(scene, search);
}

void flow_redirect_host(flow_scene *scene, flow_name behaviour, flow_name renamed) {
    for (uint32_t i = 0; i < scene->queries->searches.count; i++)
        redirect_query(scene, &scene->queries->searches.items[i], behaviour, renamed);
    for (uint32_t i = 0; i < scene->transactions->plans.count; i++) {
        flow_transaction_plan *plan = &scene->transactions->plans.items[i];
        for (uint32_t k = 0; k < plan->step_count; k++) redirect(scene, &plan->steps[k].property);
        for (uint32_t k = 0; k < plan->check_count; k++) {
            redirect(scene, &plan->checks[k].property);
            redirect(scene, &plan->checks[k].limit_property);
        }
    }
}
