/* Transactions, each of which Lua requests through a closure. */
#include "api/transactions.h"

#include "core/prepared.h"
#include "core/values.h"

static int run_request(lua_State *L) {
    binding *scene = binding_of(L);
    const transaction *made = lua_touserdata(L, lua_upvalueindex(3));
    flow_value words[TRANSACTION_MAX_WORDS];
    words[0].entity = 0;
    check_values(L, scene, 1, made->values, words);
    binding_check(L, scene, transaction_request(scene->scene, made, words));
    return 0;
}

int flow_binding_push_transaction(lua_State *L, binding *scene, const flow_transaction_def *def) {
    transaction *made = flow_binding_allocate(L, scene, sizeof *made);
    binding_check(L, scene, flow_define_transaction(binding_open(L, scene), def, &made->number));
    const char *outcome = def->accepted ? def->accepted : def->rejected;
    const shape *args =
        outcome ? flow_binding_resolve_text(L, scene, outcome, ROLE_EVENT)->event_shape : NULL;
    shape *values = flow_binding_new_shape(
        L, scene, "transaction", flow_binding_resolve_text(L, scene, def->name, ROLE_TEXT)->text,
        1 + STEP_MAX_WORDS * def->step_count + (args ? (size_t)args->words : 0));
    flow_binding_extend_shape(values, FLOW_ENTITY, "requester");
    for (size_t i = 0; i < def->step_count; i++) {
        const symbol *property =
            flow_binding_resolve_text(L, scene, def->steps[i].property, ROLE_PROPERTY);
        flow_binding_extend_shape(values, FLOW_ENTITY, "of");
        flow_binding_extend_shape(values, property->property_type, property->text);
    }
    made->operand_words = values->words - 1;
    for (int i = 0; args && i < args->words; i++) values->items[values->words++] = args->items[i];
    made->values = values;
    flow_binding_push_closure(L, run_request, made);
    return 1;
}
