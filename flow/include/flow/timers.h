/* Timers that can be cancelled one by one.
 *
 * A scene's timers have no identity, so that starting one costs next to nothing. A host that wants
 * to end one and not its like keeps a book of tickets beside the scene. */
#ifndef FLOW_TIMERS_H
#define FLOW_TIMERS_H

#include "scene.h"

typedef struct flow_tickets flow_tickets;
/* From FLOW_FIRST_TICKET, so that no handle is one, to below 2^53. None is given twice. */
typedef uint64_t flow_ticket;
#define FLOW_FIRST_TICKET ((flow_ticket)1 << 48)

/* NULL when out of memory. Free the book before the scene; its timers run on. */
FLOW_API flow_tickets *flow_tickets_new(flow_scene *scene);
FLOW_API void flow_tickets_free(flow_tickets *book);

/* flow_after() or, if `periodic`, flow_every(). */
FLOW_API flow_status flow_ticket_start(flow_tickets *book, double seconds, bool periodic,
                                       flow_entity entity, flow_event event, const flow_value *args,
                                       flow_ticket *ticket);
/* Ends that one timer. One that has ended already, and any number that is no ticket, is ignored. */
FLOW_API flow_status flow_ticket_cancel(flow_tickets *book, flow_ticket ticket);
/* False only if the timer will never fire again. */
FLOW_API bool flow_ticket_pending(flow_tickets *book, flow_ticket ticket);

/* IDLE. Writes the book, to be kept with a save, as flow_save_with() does. One that
 * never gave a ticket writes nothing. */
FLOW_API flow_status flow_tickets_save(flow_tickets *book, flow_write_fn write, void *user);
/* IDLE. Call it after each restore: with the book of that save, or with no bytes for none. */
FLOW_API flow_status flow_tickets_restore(flow_tickets *book, const void *bytes, size_t size);
/* IDLE. Call it after each reload, which moves the timers. */
FLOW_API flow_status flow_tickets_refresh(flow_tickets *book);

#endif
