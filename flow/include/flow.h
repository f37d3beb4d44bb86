/* Flow: a data-oriented visual scripting runtime. This header brings in the whole C API.
 *
 *   flow/value.h      the types and how values travel
 *   flow/base.h       version, errors and memory
 *   flow/graph.h      from graph text or a blob to something that runs
 *   flow/behaviour.h  declarations, and behaviours, functions and nodes written in C
 *   flow/scene.h      prefabs, entities, properties, events, timers and the update
 *   flow/lists.h      lists and text
 *   flow/timers.h     timers that can be cancelled one by one
 *   flow/accessors.h  properties as numbers, for language bindings
 *   flow/pauses.h     sends that return to call a function, for language bindings
 *   flow/army.h       spatial queries, effects and transactions
 *   flow/live.h       saves, hot reload, tracing and profiles
 *   flow/debug.h      the debugger, and playing graphs with no game
 *   flow/describe.h   nodes, pins, faults and names, for editors
 *   flow/native.h     a whole scene as C
 *   flow/timing.h     where a scene's time goes
 *
 * Throughout: a descriptor's zeroed field means the default; text is UTF-8 and is copied unless
 * said otherwise; a failure is a flow_status. The library has no global mutable state and never
 * prints, exits or aborts. One thread at a time may use a scene; any number may share a graph.
 *
 * Compatibility is of source: recompile against each release. A struct gains fields only at its
 * end, where zero means the old behaviour, so zero whatever you do not set. The soname rises when a
 * layout changes. Enums gain members, and FLOW_MAX_* and FLOW_PHASE_COUNT may rise. The prefixes
 * flow_ and FLOW_ are reserved. Event numbers other than FLOW_SPAWNED and FLOW_DESTROYED are not
 * stable: look them up by name. */
#ifndef FLOW_H
#define FLOW_H

#include "flow/accessors.h"
#include "flow/army.h"
#include "flow/base.h"
#include "flow/behaviour.h"
#include "flow/debug.h"
#include "flow/describe.h"
#include "flow/graph.h"
#include "flow/lists.h"
#include "flow/live.h"
#include "flow/native.h"
#include "flow/pauses.h"
#include "flow/scene.h"
#include "flow/timers.h"
#include "flow/timing.h"
#include "flow/value.h"

#endif
