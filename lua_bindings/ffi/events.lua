-- Events, timers and host functions through the FFI: see shared.lua.
local parts = ...
local calls, relay, numbers = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.numbers
local C, methods, state_of, handle = calls.C, calls.methods, calls.state_of, calls.handle
local type, select, FAILED, STAGED = type, select, calls.FAILED, calls.STAGED
local send_staged, traceback = parts.native.send_staged, parts.native.traceback
local c_send, c_post, c_after = C.send, C.post, C.after

function methods.send(self, entity, name, ...)
  local state = state_of(self)
  local event = state.events[name]
  if event and select("#", ...) == event.count and event.pack(state, 0, ...) then
    local result = c_send(state.binding, handle(entity), event.number, numbers, event.count)
    if result == 0 then return end
    if result == STAGED then return send_staged(self, state.binding, state.anchors, traceback) end
    if result == FAILED then return relay(state.raise_failure) end
  end
  return relay(state.classic.send, self, entity, name, ...)
end

function methods.broadcast(self, behaviour, name, ...)
  local state = state_of(self)
  local event, hearers = state.no_lua_callbacks[0] > 0 and state.events[name], state.names[behaviour]
  if event and hearers and select("#", ...) == event.count and event.pack(state, 0, ...) then
    local result = C.broadcast(state.binding, hearers, event.number, numbers)
    if result == 0 then return end
    if result == FAILED then return relay(state.raise_failure) end
  end
  return relay(state.classic.broadcast, self, behaviour, name, ...)
end

function methods.post(self, entity, name, ...)
  local state = state_of(self)
  local event = state.events[name]
  if not (event and select("#", ...) == event.count and event.pack(state, 0, ...)
    and c_post(state.binding, handle(entity), event.number, numbers) == 0) then
    return relay(state.classic.post, self, entity, name, ...)
  end
end

for method, start in pairs { after = c_after, every = C.every } do
  methods[method] = function(self, seconds, entity, name, ...)
    local state = state_of(self)
    local event = state.events[name]
    if not (event and type(seconds) == "number" and select("#", ...) == event.count and event.pack(state, 0, ...)
      and start(state.binding, seconds, handle(entity), event.number, numbers) == 0) then
      return relay(state.classic[method], self, seconds, entity, name, ...)
    end
  end
end

function methods.cancel(self, entity, name, ...)
  local state = state_of(self)
  local event = state.events[name]
  if not event or C.cancel(state.binding, handle(entity), event.number) ~= 0 then
    return relay(state.classic.cancel, self, entity, name, ...)
  end
end

function methods.update(self, dt, ...)
  local state = state_of(self)
  if state.no_lua_callbacks[0] > 0 and type(dt) == "number" then
    local result = C.update(state.binding, dt)
    if result == 0 then return end
    if result == FAILED then return relay(state.raise_failure) end
  end
  return relay(state.classic.update, self, dt, ...)
end

function methods.call(self, entity, name, ...)
  local state = state_of(self)
  local called = state.functions[name]
  local route = called and select("#", ...) == called.inputs.count and called.inputs.pack(state, 0, ...)
    and C.route(state.binding, handle(entity), called.symbol) or 0
  local outputs = route ~= 0 and called.outputs
  if not outputs or outputs.count > 3 then return relay(state.classic.call, self, entity, name, ...) end
  local a, b, c
  if route > 0 then
    a, b, c = state.anchors[route](entity, ...)
    if not outputs.pack(state, 0, a, b, c) then return relay(state.check_results, name, a, b, c) end
  elseif C.call_in_c(state.binding, handle(entity), called.symbol, numbers) == 0 then
    a, b, c = outputs.unpack(state, 0)
  else
    return relay(state.raise_failure)
  end
  if outputs.count == 1 then return a end
  if outputs.count == 2 then return a, b end
  if outputs.count == 3 then return a, b, c end
end
