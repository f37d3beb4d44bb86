/* flow_graph_explain(): how ticks run and what loops look for, in words. */
#include "vm/explain.h"

#include "base/float_environment.h"
#include "base/map.h"

static const char *remote_name(const flow_blob *blob, uint32_t index) {
    return flow_blob_text(blob, flow_blob_remotes(blob)[index].name);
}

static const char *name_of_remote_cell(const flow_blob *blob, uint32_t cell) {
    uint32_t index = blob->remotes.count - 1;
    while (flow_blob_remotes(blob)[index].cell > cell) index--;
    return remote_name(blob, index);
}

static const char *deed_of(uint32_t service) {
    switch (service) {
    case FLOW_SERVICE_LOG: return "writes to the log";
    case FLOW_SERVICE_SPAWN_NAMED:
    case FLOW_SERVICE_SPAWN: return "spawns an entity";
    case FLOW_SERVICE_ENABLE: return "switches a behaviour";
    case FLOW_SERVICE_SET_TIME_SCALE: return "sets a time scale";
    case FLOW_SERVICE_SET_NAME: return "names an entity";
    case FLOW_SERVICE_RANDOM_OF: return "draws from another entity's random stream";
    case FLOW_SERVICE_SET: return "sets a property of another entity";
    case FLOW_SERVICE_HOLD: return "stores a list or text";
    case FLOW_SERVICE_SHARE: return "hands on a list or text";
    case FLOW_SERVICE_BUILD:
    case FLOW_SERVICE_PUSH:
    case FLOW_SERVICE_BUILT: return "makes a list";
    case FLOW_SERVICE_JOIN:
    case FLOW_SERVICE_FORMAT: return "makes text";
    default: return flow_edits_list(service) ? "edits a list" : "calls the game";
    }
}

const char *flow_obstacle_node(const flow_blob *blob, const flow_tick_plan *plan) {
    const flow_blob_node *origin =
        flow_blob_node_at(blob, flow_blob_instructions(blob)[plan->culprit].node);
    return origin ? flow_blob_text(blob, origin->id) : NULL;
}

void flow_obstacle_print(flow_buffer *text, const flow_blob *blob, const flow_tick_plan *plan) {
    const flow_instruction *at = &flow_blob_instructions(blob)[plan->culprit];
    const char *deed = "keeps too many values at once";
    switch (plan->obstacle) {
    case FLOW_ACTS_IN_TURN: deed = deed_of(at->flags); break;
    case FLOW_DEFERS_TOO_MUCH: deed = "sends events or starts timers in a loop, or too many"; break;
    case FLOW_DESTROYS_ANOTHER: deed = "destroys an entity that may have yet to tick"; break;
    case FLOW_SEES_ITS_DEATHS: deed = "asks who is alive, which this tick changes"; break;
    case FLOW_REPEATS: deed = "repeats"; break;
    case FLOW_LOOPS_IN_ORDER: deed = "loops over members whose order its body can tell"; break;
    case FLOW_CALLS_ROUTINE: deed = "leads into a part that is shared or very long"; break;
    case FLOW_READS_OUT_OF_SCOPE:
        deed = "reads a value from a branch or loop that has ended";
        break;
    case FLOW_READS_WHAT_IT_WRITES:
        if (at->code == FLOW_OP_SERVICE) {
            deed = "searches by a property that this tick writes";
        } else {
            flow_buffer_print(text, "reads another entity's \"%s\"",
                              name_of_remote_cell(blob, at->b));
            deed = ", which this tick writes";
        }
        break;
    default: break;
    }
    flow_buffer_print(text, "%s", deed);
}

static void explain_obstacle(flow_buffer *text, const flow_blob *blob, const flow_tick_plan *plan) {
    const char *node = flow_obstacle_node(blob, plan);
    if (node)
        flow_buffer_print(text, ", because node \"%s\" ", node);
    else
        flow_buffer_print(text, ", because a node ");
    flow_obstacle_print(text, blob, plan);
}

static const char *manner_of(const flow_graph *graph, const flow_tick_plan *plan) {
    if (!plan->independent) return "one entity at a time, in order";
    if (plan->batched) return "batched";
    if (graph->executor == FLOW_NATIVE) return "one native loop over the entities";
    if (graph->executor == FLOW_STEPPED) return "stepped, as asked; the entities are independent";
    return "not batched";
}

static void explain_tick(flow_buffer *text, const flow_graph *graph, flow_phase phase) {
    static const char *const names[] = {"tick", "effect", "update"};
    const flow_tick_plan *plan = &graph->ticks[phase][FLOW_PLAIN];
    const flow_tick_plan *watched = &graph->ticks[phase][FLOW_WATCHED];
    flow_buffer_print(text, "  %s phase: %s", names[phase], manner_of(graph, plan));
    if (plan->obstacle) explain_obstacle(text, graph->blob, plan);
    if (plan->independent && phase != FLOW_PHASE_TICK)
        flow_buffer_print(text, "; parallel if the scene has threads");
    if (plan->independent && plan->destroys && plan->queries)
        flow_buffer_print(text, "; in order in a prefab that it searches, since it destroys");
    if (watched->obstacle && !plan->obstacle)
        flow_buffer_print(text, "; %s while what it writes is watched", manner_of(graph, watched));
    flow_buffer_print(text, "\n");
}

static void explain_query(flow_buffer *text, const flow_blob *blob, const flow_blob_query *query,
                          bool again) {
    static const char *const comparisons[] = {"==", "~=", "<", "<=", ">", ">="};
    flow_buffer_print(text, "  loop \"%s\"%s: over %s \"%s\"", flow_blob_text(blob, query->node),
                      again ? ", in another place" : "",
                      query->flags & FLOW_QUERY_PREFAB ? "prefab" : "behaviour",
                      flow_blob_text(blob, query->population));
    if (query->shape != FLOW_EVERYWHERE)
        flow_buffer_print(text, ", with \"%s\" %s%s", remote_name(blob, query->position),
                          query->shape == FLOW_BALL ? "within a radius" : "in a box",
                          query->flags & FLOW_QUERY_FOUND ? " (found in its condition)" : "");
    for (uint32_t i = 0; i < query->test_count; i++)
        flow_buffer_print(text, ", \"%s\" %s a value", remote_name(blob, query->tests[i].property),
                          comparisons[query->tests[i].comparison]);
    flow_buffer_print(text, "; %s%s\n",
                      query->shape == FLOW_EVERYWHERE ? "a scan"
                                                      : "a grid or a scan, as the scene finds best",
                      query->flags & FLOW_QUERY_ORDERED ? "; in spawn order" : "");
}

/* The table also holds queries that only traced code asks. */
static void explain_queries(flow_buffer *text, const flow_graph *graph) {
    const flow_blob *blob = graph->blob;
    bool *asked = flow_allocate(&graph->allocator, blob->queries.count, sizeof *asked);
    text->failed |= !asked;
    for (uint32_t i = 0; asked && i < blob->routines.count; i++) {
        flow_span code = flow_blob_routines(blob)[i].bodies[FLOW_PLAIN].code;
        const flow_instruction *at = flow_blob_instructions(blob) + code.first;
        for (; at->code != FLOW_OP_RETURN; at++)
            if (at->code == FLOW_OP_SERVICE &&
                (at->flags == FLOW_SERVICE_QUERY || at->flags == FLOW_SERVICE_SELECT))
                asked[at->d] = true;
    }
    flow_map told = {0};
    for (uint32_t i = 0; asked && i < blob->queries.count; i++) {
        const flow_blob_query *query = &flow_blob_queries(blob)[i];
        if (!asked[i]) continue;
        explain_query(text, blob, query, flow_map_get(&told, query->node + 1ULL));
        text->failed |= !flow_map_set(&graph->allocator, &told, query->node + 1ULL, 1);
    }
    flow_map_free(&graph->allocator, &told);
    flow_release(&graph->allocator, asked, blob->queries.count, sizeof *asked);
}

flow_status flow_graph_explain(const flow_graph *graph, flow_write_fn write, void *user,
                               flow_error *error) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_graph_explain(graph, write, user, error));
    if (!graph || !write)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT,
                              "flow_graph_explain: an argument is NULL");
    const flow_blob *blob = graph->blob;
    flow_buffer text = {.allocator = graph->allocator};
    flow_buffer_print(&text, "%s\n", flow_graph_name(graph));
    uint32_t heading = text.size;
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (blob->ticks[phase].routine != FLOW_NONE) explain_tick(&text, graph, phase);
    if (text.size == heading) flow_buffer_print(&text, "  no tick: it runs only on events\n");
    explain_queries(&text, graph);
    return flow_buffer_finish(&text, write, user, error);
}
