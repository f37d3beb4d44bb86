#include "scene/transactions/owners.h"

#include "scene/storage/layout.h"

uint32_t flow_first_step_on(const flow_transaction_plan *plan, flow_property property) {
    uint32_t step = 0;
    while (plan->steps[step].property != property) step++;
    return step;
}

uint32_t flow_word_of(const flow_transaction_plan *plan, flow_property property) {
    uint32_t place = 0;
    while (place < plan->word_count && plan->words[place].property != property) place++;
    return place;
}

static void add_words(flow_transaction_plan *plan, flow_property property, uint32_t count) {
    if (!property || flow_word_of(plan, property) < plan->word_count) return;
    for (uint32_t word = 0; word < count; word++)
        plan->words[plan->word_count++] = (flow_property_word){property, word};
}

bool flow_make_owners(flow_transaction_plan *plan, flow_arena *arena) {
    plan->words = flow_arena_take(arena, plan->operand_words + (size_t)2 * plan->check_count,
                                  sizeof *plan->words);
    if (!plan->words) return false;
    for (uint32_t i = 0; i < plan->step_count; i++)
        add_words(plan, plan->steps[i].property, flow_type_words(plan->steps[i].type));
    for (uint32_t i = 0; i < plan->check_count; i++) {
        add_words(plan, plan->checks[i].property, 1);
        add_words(plan, plan->checks[i].limit_property, 1);
    }
    plan->owners =
        flow_arena_take(arena, (size_t)plan->step_count * FLOW_OWNERS, flow_owner_size(plan));
    plan->has_owners = true;
    return plan->owners;
}

static void note_owner(const flow_scene *scene, const flow_transaction_plan *plan,
                       flow_owner *owner, const flow_table *table) {
    *owner = table ? (flow_owner){table->first_handle, table->in_order, table->prefab}
                   : (flow_owner){.prefab = FLOW_NONE};
    for (uint32_t i = 0; table && i < plan->word_count; i++) {
        flow_remote remote = {scene->properties.items[plan->words[i].property].cells,
                              plan->words[i].word};
        owner->cells[i] = flow_cells_in(remote, table->prefab);
    }
}

void flow_note_owners(const flow_scene *scene, flow_transaction_plan *plan, bool wanted) {
    if (!wanted && !plan->has_owners) return;
    plan->has_owners = wanted;
    for (uint32_t i = 0; i < plan->step_count; i++) {
        flow_property property = plan->steps[i].property;
        if (flow_first_step_on(plan, property) < i) continue;
        bool few = wanted && plan->steps[i].cells->count <= FLOW_SPARE_OWNER;
        for (uint32_t which = 0, place = 0; which < FLOW_SPARE_OWNER; which++)
            note_owner(scene, plan, flow_owner_of(plan, i, which),
                       few ? flow_next_table_with(scene, property, &place) : NULL);
    }
}
