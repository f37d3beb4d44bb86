#include "scene/link/lists.h"

#include "scene/core/names.h"
#include "scene/events/route.h"

static bool attachment_precedes(const flow_attachment *a, const flow_attachment *b) {
    return a->table == b->table ? a < b : a->table->prefab < b->table->prefab;
}

static bool handler_precedes(const flow_handler *a, const flow_handler *b) {
    const flow_table *first = a->attachment->table, *second = b->attachment->table;
    return first == second ? a < b : first->prefab < second->prefab;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and members */
#define DEFINE_LIST(name, type, next, previous, precedes)                                          \
    static void name(type **first, type *item, bool in, int phase) {                               \
        (void)phase;                                                                               \
        type *before = NULL;                                                                       \
        if (!in && item != *first) before = item->previous;                                        \
        if (in && *first && precedes(*first, item)) {                                              \
            for (before = (*first)->previous; precedes(item, before);) before = before->previous;  \
            while (before->next && precedes(before->next, item)) before = before->next;            \
        }                                                                                          \
        type **link = before ? &before->next : first;                                              \
        if (in) item->next = *link, item->previous = before;                                       \
        *link = in ? item : item->next;                                                            \
        type *near = in ? item : before;                                                           \
        if (item->next) item->next->previous = near;                                               \
        if (*first) (*first)->previous = near ? near : *first;                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LIST(list_by_name, flow_attachment, next_of_name, previous_of_name, attachment_precedes)
DEFINE_LIST(list_ticker, flow_attachment, ticks[phase].next, ticks[phase].previous,
            attachment_precedes)
DEFINE_LIST(list_handler, flow_handler, next_subscriber, previous_subscriber, handler_precedes)

void flow_list_attachment(flow_scene *scene, flow_attachment *attachment, bool in) {
    uint32_t number = flow_number_of(scene, FLOW_SPACE_BEHAVIOUR, attachment->name);
    list_by_name(&scene->behaviours.items[number], attachment, in, 0);
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (attachment->ticks[phase].present)
            list_ticker(&scene->tickers[phase], attachment, in, phase);
}

void flow_list_subscriber(flow_subscribers *subscribers, flow_handler *handler, bool in) {
    list_handler(&subscribers->subscribers, handler, in, 0);
}
