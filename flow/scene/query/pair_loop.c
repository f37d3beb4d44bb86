#include "scene/query/pair_loop.h"

#include "scene/core/stopwatch.h"
#include "scene/effects/accumulator.h"
#include "scene/effects/effects.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/close_pairs_avx2.h"
#include "scene/query/queries.h"

/* Whether the rows that tick are just the grid's points. */
static bool askers_are_members(flow_scene *scene, const flow_attachment *attachment,
                               const flow_index *index) {
    const flow_index_table *source = index->sources.items;
    return index->sources.count == 1 && source->table == attachment->table && !index->mapped &&
           (!source->attachment || source->attachment == attachment ||
            !source->attachment->switched) &&
           flow_bitset_count(&attachment->ticks[FLOW_PHASE_EFFECT].rows,
                             flow_tick_end(scene, attachment->table),
                             UINT32_MAX) == index->grid.count;
}

flow_index *flow_plan_pair_loop(flow_scene *scene, const flow_attachment *attachment,
                                flow_pair_question *question) {
    flow_bound_query *search = attachment->searches;
    const flow_bound_query *end = search + attachment->graph->blob->queries.count;
    while (search < end && !search->pairs) search++;
    if (search == end || scene->phase != FLOW_PHASE_EFFECT) return NULL;
    flow_pair_block block;
    block.count = 0;
    if (!search->pairs(attachment->context, &block, NULL, search->pairs_data)) return NULL;
    *question = block.question;
    flow_index *index = search->index;
    if (flow_index_consult(scene, index, true) != FLOW_USES_GRID || !flow_ball_is_open(search) ||
        !askers_are_members(scene, attachment, index) ||
        !flow_close_pairs_suit(&index->grid, question->radius))
        return NULL;
    flow_search_note(search, FLOW_USES_GRID);
    return index;
}

/* NULL if every pair has it. */
static const uint8_t *list_given(const flow_lane_B *given, uint32_t *count, uint8_t *list) {
    flow_lane_B all = -1;
    for (size_t i = 0; i < *count; i++) all &= given[i];
    if (all) return NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        list[kept] = (uint8_t)i;
        kept += given[i] != 0;
    }
    *count = kept;
    return list;
}

void flow_give_to_pairs(flow_context *context, flow_pair_block *block, uint32_t effect,
                        uint32_t how) {
    for (size_t side = 0; side < 2U - block->one_sided; side++) {
        const flow_gift *gift = &block->gifts[how % FLOW_MOST_GIFTS][side];
        uint8_t list[FLOW_PAIR_LANES];
        flow_gifts gifts = {.count = block->count,
                            .size = block->count,
                            .slots = block->slots[how & FLOW_GIFT_TO_MEMBER ? !side : side],
                            .words = {gift->words[0], gift->words[1], gift->words[2]}};
        if (how & FLOW_GIFT_IS_MASKED) gifts.list = list_given(gift->given, &gifts.count, list);
        flow_add_gifts(context, effect, &gifts);
    }
}

typedef struct loop {
    flow_context *context;
    const flow_value *args;
    flow_run places;
    uint64_t members;
    flow_pair_block block;
} loop;

static bool take(const flow_close_pairs *found) {
    loop *l = found->user;
    const flow_bound_query *search = flow_search_of(l->context, l->block.question.query);
    uint32_t members = l->block.one_sided ? found->count : 2 * found->count;
    l->members += members;
    if (!l->context->services->charge(l->context, 0, members)) return false;
    for (uint32_t done = 0; done < found->count; done += FLOW_PAIR_LANES) {
        uint32_t left = found->count - done;
        l->block.count = left < FLOW_PAIR_LANES ? left : FLOW_PAIR_LANES;
        l->block.places[0] = found->firsts + done;
        l->block.places[1] = found->seconds + done;
        search->pairs(l->context, &l->block, l->args, search->pairs_data);
    }
    return true;
}

static bool run(void *user, uint64_t *members) {
    loop *l = user;
    const flow_grid *grid = &flow_search_of(l->context, l->block.question.query)->index->grid;
    for (int axis = 0; axis < 3; axis++) {
        l->block.axes[axis] = grid->axes[axis];
        l->block.varies[axis] = grid->varies[axis];
    }
    l->block.spots = grid->spots;
    const flow_attachment *attachment = l->context->attachment;
    const flow_accumulator_span *spans =
        flow_spans_of(flow_scene_of(l->context), attachment->effects[l->block.question.effect]);
    l->block.entries = ((const flow_worker *)l->context->worker)->accumulator +
                       spans[attachment->table->prefab].start;
    l->block.one_sided = false;
    flow_close_pairs found;
    flow_close_pairs_start(&found, grid, flow_ball_limit(l->block.question.radius), take, l);
    for (flow_run left = l->places; left.first < left.end;) {
        flow_stretch stretch = flow_first_stretch(grid, left);
        if (!flow_add_close_pairs(&found, &stretch, false)) return false;
        left.first = stretch.places.end;
    }
    if (!flow_flush_close_pairs(&found)) return false;
    l->block.one_sided = true;
    bool ran = !l->block.question.with_self ||
               (flow_add_own_pairs(&found, l->places) && flow_flush_close_pairs(&found));
    *members = l->members;
    return ran;
}

bool flow_run_pair_loop(flow_context *context, const flow_pair_question *question, flow_run places,
                        const flow_value *args) {
    const flow_stopwatch *stopwatch = flow_scene_of(context)->stopwatch;
    loop l;
    l.context = context;
    l.args = args;
    l.places = places;
    l.members = 0;
    l.block.question = *question;
    return stopwatch
               ? stopwatch->time_loops(context, question->query, places.end - places.first, run, &l)
               : run(&l, &l.members);
}
