/* Transactions as Lua values. */
#ifndef FLOW_LUA_API_TRANSACTIONS_H
#define FLOW_LUA_API_TRANSACTIONS_H

#include "core/binding.h"

/* Defines a transaction. Pushes the function that requests it, and returns 1. */
int flow_binding_push_transaction(lua_State *L, binding *scene, const flow_transaction_def *def);

#endif
