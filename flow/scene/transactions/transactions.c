/* Declaring transactions, and gathering requests for them. */
#include "scene/transactions/transactions.h"

#include "abi/types.h"
#include "base/float_environment.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/diagnostics/blame.h"
#include "scene/storage/layout.h"
#include "scene/transactions/owners.h"

#include <string.h>

/* ---- Graphs ---------------------------------------------------------------------------------- */

static uint32_t outcome_code(const flow_attachment *attachment, uint32_t resume) {
    return resume == FLOW_NONE ? 0 : FLOW_CODE_RESUME + attachment->first_resume + resume;
}

static bool bind_plan(flow_transaction_plan *plan, flow_attachment *attachment,
                      const flow_blob_request *request) {
    const flow_blob *blob = attachment->graph->blob;
    flow_arena *arena = &attachment->table->arena;
    plan->steps = flow_arena_take(arena, request->steps.count, sizeof *plan->steps);
    plan->checks = flow_arena_take(arena, request->checks.count, sizeof *plan->checks);
    if (!plan->steps || !plan->checks) return false;
    for (; plan->step_count < request->steps.count; plan->step_count++) {
        flow_blob_step step = flow_blob_steps(blob)[request->steps.first + plan->step_count];
        flow_type type = (flow_type)flow_blob_remotes(blob)[step.property].type;
        plan->steps[plan->step_count] =
            (flow_transaction_step){.property = attachment->remotes[step.property],
                                    .type = type,
                                    .kind = (flow_step_kind)step.kind};
        plan->operand_words += 1 + flow_type_words(type);
    }
    for (; plan->check_count < request->checks.count; plan->check_count++) {
        flow_blob_check check = flow_blob_checks(blob)[request->checks.first + plan->check_count];
        plan->checks[plan->check_count] = (flow_transaction_check){
            .property = attachment->remotes[check.property],
            .limit_property =
                check.limit_property == FLOW_NONE ? 0 : attachment->remotes[check.limit_property],
            .comparison = (flow_comparison)check.comparison,
            .limit = check.limit};
    }
    plan->accepted = outcome_code(attachment, request->accepted);
    plan->rejected = outcome_code(attachment, request->rejected);
    return flow_make_owners(plan, arena);
}

bool flow_service_request(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                          uint32_t count) {
    flow_scene *scene = flow_scene_of(context);
    flow_status status =
        flow_records_append(scene, &scene->requests, context->first_request + index,
                            flow_self(context, row), values, count);
    if (status != FLOW_OK) flow_node_failed(context, row, status);
    return true;
}

/* ---- Hosts ----------------------------------------------------------------------------------- */

/* A transaction while its definition is read. */
typedef struct draft {
    flow_scene *scene;
    const flow_transaction_def *def;
    flow_transaction_plan plan;
    flow_status status;
} draft;

static bool fail(draft *d, flow_status status, const char *fault, const char *subject) {
    d->status = flow_refuse(d->scene, status, "transaction \"%s\": %s%s%s%s", d->def->name, fault,
                            subject ? " \"" : "", subject ? subject : "", subject ? "\"" : "");
    return false;
}

static void add_to_shape(draft *d, uint64_t word) {
    d->plan.shape = flow_mix(d->plan.shape + word + 1);
}

static bool find_property(draft *d, const char *name, flow_property *property, flow_type *type) {
    *property = name ? flow_find_property(d->scene, name) : 0;
    if (!*property) return fail(d, FLOW_ERROR_UNKNOWN, "no property is named", name ? name : "");
    *type = d->scene->properties.items[*property].info.type;
    return true;
}

static bool read_step(draft *d, const flow_step_def *def, flow_transaction_step *step) {
    if (!find_property(d, def->property, &step->property, &step->type)) return false;
    step->kind = def->kind;
    if ((unsigned)def->kind > FLOW_STEP_ADD)
        return fail(d, FLOW_ERROR_ARGUMENT, "no such kind of step for", def->property);
    if (flow_is_counted(step->type))
        return fail(d, FLOW_ERROR_ARGUMENT, "a step cannot take a list or text, such as",
                    def->property);
    bool adds = flow_type_adds(step->type);
    if (def->kind == FLOW_STEP_ADD && !adds)
        return fail(d, FLOW_ERROR_ARGUMENT, "a step adds to an int, a number or a vec3, not to",
                    def->property);
    d->plan.operand_words += 1 + flow_type_words(step->type);
    add_to_shape(d, flow_name_hash(def->property));
    add_to_shape(d, (uint64_t)step->type << 8 | step->kind);
    return true;
}

static bool find_measure(draft *d, const char *name, flow_property *property) {
    flow_type type = FLOW_NUMBER;
    if (!find_property(d, name, property, &type)) return false;
    return flow_type_is_scalar(type) ||
           fail(d, FLOW_ERROR_ARGUMENT, "a check compares ints or numbers, not", name);
}

static bool read_check(draft *d, const flow_check_def *def, flow_transaction_check *check) {
    *check = (flow_transaction_check){.comparison = def->comparison, .limit = def->limit};
    if (!find_measure(d, def->property, &check->property)) return false;
    if ((unsigned)def->comparison > FLOW_AT_LEAST)
        return fail(d, FLOW_ERROR_ARGUMENT, "no such comparison for", def->property);
    return !def->limit_property || find_measure(d, def->limit_property, &check->limit_property);
}

static bool find_outcome(draft *d, const char *name, uint32_t *event) {
    if (!name) return true;
    *event = flow_find_event(d->scene, name);
    if (!*event) return fail(d, FLOW_ERROR_UNKNOWN, "no event is named", name);
    if (flow_pins_are_counted(d->scene->events.items[*event].def.values))
        return fail(d, FLOW_ERROR_ARGUMENT, "an outcome cannot carry a list or text, as does",
                    name);
    return *event > FLOW_DESTROYED ||
           fail(d, FLOW_ERROR_ARGUMENT, "an outcome cannot be the built-in event", name);
}

static bool read_outcomes(draft *d) {
    flow_transaction_plan *plan = &d->plan;
    if (!find_outcome(d, d->def->accepted, &plan->accepted) ||
        !find_outcome(d, d->def->rejected, &plan->rejected))
        return false;
    if (!plan->accepted && !plan->rejected) return true;
    const flow_event_entry *events = d->scene->events.items;
    flow_pins pins = events[plan->accepted ? plan->accepted : plan->rejected].def.values;
    flow_pins others = plan->rejected ? events[plan->rejected].def.values : pins;
    bool same = pins.count == others.count;
    for (size_t i = 0; same && i < pins.count; i++) {
        same = pins.items[i].type == others.items[i].type;
        add_to_shape(d, pins.items[i].type);
    }
    plan->argument_words = flow_pins_words(pins);
    return same || fail(d, FLOW_ERROR_CLASH, "its two outcomes carry different values", NULL);
}

static bool read_plan(draft *d) {
    const flow_transaction_def *def = d->def;
    flow_transaction_plan *plan = &d->plan;
    for (; plan->step_count < def->step_count; plan->step_count++)
        if (!read_step(d, &def->steps[plan->step_count], &plan->steps[plan->step_count]))
            return false;
    for (; plan->check_count < def->check_count; plan->check_count++)
        if (!read_check(d, &def->checks[plan->check_count], &plan->checks[plan->check_count]))
            return false;
    return read_outcomes(d);
}

static bool fits(draft *d) {
    const flow_scene *scene = d->scene;
    const flow_transaction_def *def = d->def;
    if (def->step_count > FLOW_MAX_STEPS || def->check_count > FLOW_MAX_DECLARED ||
        scene->transactions->plans.count == FLOW_MAX_DECLARED)
        return fail(d, FLOW_ERROR_LIMIT, "too many steps, checks or transactions", NULL);
    if ((def->step_count && !def->steps) || (def->check_count && !def->checks))
        return fail(d, FLOW_ERROR_ARGUMENT, "its steps or checks are missing", NULL);
    for (uint32_t i = 0; i < scene->transactions->plans.count; i++)
        if (!strcmp(scene->transactions->plans.items[i].name, def->name))
            return fail(d, FLOW_ERROR_CLASH, "it is already defined", NULL);
    return true;
}

flow_status flow_define_transaction(flow_scene *scene, const flow_transaction_def *def,
                                    flow_transaction *transaction) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_define_transaction(scene, def, transaction));
    if (scene->worker)
        return flow_refuse(scene, FLOW_ERROR_PHASE, "a parallel tick cannot define a transaction");
    if (!def || !def->name || !*def->name || !transaction)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a transaction needs a name");
    draft d = {.scene = scene, .def = def};
    if (!fits(&d)) return d.status;
    d.plan.name = flow_arena_text(&scene->transactions->arena, def->name, strlen(def->name));
    d.plan.steps =
        flow_arena_take(&scene->transactions->arena, def->step_count, sizeof *d.plan.steps);
    d.plan.checks =
        flow_arena_take(&scene->transactions->arena, def->check_count, sizeof *d.plan.checks);
    if (!d.plan.name || !d.plan.steps || !d.plan.checks) return flow_refuse_memory(scene);
    if (!read_plan(&d)) return d.status;
    if (!flow_push(&scene->def.allocator, &scene->transactions->plans, d.plan))
        return flow_refuse_memory(scene);
    *transaction = scene->transactions->plans.count;
    return FLOW_OK;
}

bool flow_describe_transaction(const flow_scene *scene, flow_transaction transaction,
                               flow_request_site *described) {
    if (transaction - 1 >= scene->transactions->plans.count) return false;
    const flow_transaction_plan *plan = &scene->transactions->plans.items[transaction - 1];
    *described = (flow_request_site){.name = plan->name,
                                     .shape = plan->shape,
                                     .words = plan->operand_words + plan->argument_words};
    return true;
}

flow_status flow_request(flow_scene *scene, flow_entity requester, flow_transaction transaction,
                         const flow_value *operands, const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status,
                             flow_request(scene, requester, transaction, operands, args));
    if (scene->frozen) return flow_refuse_frozen(scene, "request");
    if (transaction - 1 >= scene->transactions->plans.count)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "there is no transaction %u",
                           (unsigned)transaction);
    const flow_transaction_plan *plan = &scene->transactions->plans.items[transaction - 1];
    if ((plan->operand_words && !operands) || (plan->argument_words && !args))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "transaction \"%s\": its operands or its outcome's values are missing",
                           plan->name);
    if (!flow_locate(&scene->world, requester).prefab) return FLOW_OK;
    flow_value words[(1 + FLOW_MAX_VALUE_WORDS) * FLOW_MAX_STEPS + FLOW_MAX_WORDS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->operand_words; i++) words[count++] = operands[i];
    for (uint32_t i = 0; i < plan->argument_words; i++) words[count++] = args[i];
    return flow_records_append(scene, &scene->requests, FLOW_CODE_TRANSACTION + transaction,
                               requester, words, count);
}

bool flow_bind_requests(flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    flow_transaction_plan *plans =
        flow_arena_take(&attachment->table->arena, blob->requests.count, sizeof *plans);
    for (uint32_t i = 0; plans && i < blob->requests.count; i++) {
        attachment->table->requests[attachment->first_request + i].plan = &plans[i];
        if (!bind_plan(&plans[i], attachment, &flow_blob_requests(blob)[i])) return false;
    }
    return plans;
}

bool flow_transactions_new(flow_scene *scene) {
    scene->transactions = flow_allocate(&scene->def.allocator, 1, sizeof *scene->transactions);
    if (scene->transactions) scene->transactions->arena.allocator = scene->def.allocator;
    return scene->transactions;
}

void flow_transactions_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_transactions *transactions = scene->transactions;
    if (!transactions) return;
    flow_array_free(allocator, &transactions->plans);
    flow_array_free(allocator, &transactions->keys);
    flow_arena_free(&transactions->arena);
    flow_release(allocator, transactions, 1, sizeof *transactions);
}
