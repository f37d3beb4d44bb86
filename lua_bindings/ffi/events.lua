-- Events, timers and host functions through the FFI: see shared.lua.
local parts = ...
local each_pair = parts.each_pair
local ffi = require "ffi"
local calls, relay, numbers = parts.ffi_shared, parts.native.relay, parts.ffi_marshal.numbers
local C, methods, state_of, handle = calls.C, calls.methods, calls.state_of, calls.handle
local type, select, FAILED, STAGED = type, select, calls.FAILED, calls.STAGED
local send_staged, recover, traceback = parts.native.send_staged, parts.native.recover, parts.native.traceback
local c_send, c_start_send, c_post, c_start_timer, c_update = C.send, C.start_send, C.post, C.start_timer, C.update
local c_cancel, c_route, c_call_in_c, c_busy = C.cancel, C.route, C.call_in_c, C.busy
local c_cancel_timer, c_send_whole, c_finish_send = C.cancel_timer, C.send_whole, C.finish_send
local DECLINED, UNFINISHED = parts.native.constants.DECLINED, parts.native.constants.UNFINISHED
local xpcall, drive = xpcall, parts.ffi_callbacks.drive
local tobit, SCENE = require("bit").tobit, parts.native.constants.ANCHOR_SCENE

-- These two run under xpcall from before a call begins until it has ended, so that no error can leave
-- it suspended. LuaJIT can compile a return into xpcall neither from a function with `...` nor from
-- the one where the trace starts. So they take `...`, and end in a tail call of a built-in.
-- luacheck: push ignore 212
local function start_send(state, anchors, binding, words, entity, event, count, turn, ...)
  local result = drive(state, anchors, binding, words, c_start_send(binding, entity, entity, event, numbers, turn))
  if result == 0 then return tobit(0) end
  if result == DECLINED then
    result = drive(state, anchors, binding, words, c_send_whole(binding, entity, event, count, numbers, turn))
  elseif result == UNFINISHED then
    result = drive(state, anchors, binding, words, c_finish_send(binding))
  end
  return tobit(result)
end

local function start_update(state, dt, ...)
  local binding = state.binding
  return tobit(drive(state, state.anchors, binding, state.words, c_update(binding, dt)))
end
-- luacheck: pop

---Sees to a send that xpcall or the entry point has not finished. `classic` and its arguments make it anew.
local function finish_send(state, ended, result, turn, classic, ...)
  local binding, anchors = state.binding, state.anchors
  if not ended then return recover(anchors[SCENE], binding, anchors, traceback, result) end
  if result == FAILED then return relay(state.raise_failure) end
  if result == STAGED then return send_staged(anchors[SCENE], binding, anchors, traceback, turn, classic, ...) end
  return relay(classic, ...)
end

function methods.send(self, entity, name, ...)
  local state = state_of(self)
  local event, ended, result = state.events[name], true, nil
  local turn = event and select("#", ...) == event.count and event.pack(state, 0, ...)
    or event and select("#", ...) == event.values and event.pack_vectors(state, 0, ...)
  if turn and state.no_lua_callbacks[0] > 0 then
    result = c_send(state.binding, handle(entity), event.number, numbers, turn)
  elseif turn then
    ended, result = xpcall(start_send, traceback, state, state.anchors, state.binding, state.words, handle(entity),
      event.number, event.count, turn)
  end
  if ended and result == 0 then return end
  return finish_send(state, ended, result, turn, state.classic.send, self, entity, name, ...)
end

local function sender(state, event, classic)
  local number, count, pack, no_lua_callbacks = event.number, event.count, event.pack, state.no_lua_callbacks
  -- A trace takes these for constants, as it would not a userdata.
  local binding, words = ffi.cast("void *", state.binding), state.words
  local anchors = state.anchors
  return function(entity, ...)
    local turn, ended, result = select("#", ...) == count and pack(state, 0, ...), true, nil
    if turn and no_lua_callbacks[0] > 0 then
      result = c_send(binding, handle(entity), number, numbers, turn)
    elseif turn then
      ended, result = xpcall(start_send, traceback, state, anchors, binding, words, handle(entity), number, count, turn)
    end
    if ended and result == 0 then return end
    return finish_send(state, ended, result, turn, classic, entity, ...)
  end
end

function methods.sender(self, name, ...)
  local state = state_of(self)
  local event = state.events[name]
  if not event or select("#", ...) > 0 or c_busy(state.binding) < 0 then
    return relay(state.classic.sender, self, name, ...)
  end
  event.sender = event.sender or sender(state, event, relay(state.classic.sender, self, name))
  return event.sender
end

calls.wear_in(sender, {}, {})

function methods.broadcast(self, behaviour, name, ...)
  local state = state_of(self)
  local event, hearers = state.no_lua_callbacks[0] > 0 and state.events[name], state.names[behaviour]
  local turn = event and hearers and select("#", ...) == event.count and event.pack(state, 0, ...)
  if event and turn then
    local result = C.broadcast(state.binding, hearers, event.number, numbers, turn)
    if result == 0 then return end
    if result == FAILED then return relay(state.raise_failure) end
  end
  return relay(state.classic.broadcast, self, behaviour, name, ...)
end

function methods.post(self, entity, name, ...)
  local state = state_of(self)
  local event = state.events[name]
  local turn = event and select("#", ...) == event.count and event.pack(state, 0, ...)
  if not (turn and c_post(state.binding, handle(entity), event.number, numbers, turn) == 0) then
    return relay(state.classic.post, self, entity, name, ...)
  end
end

for method, periodic in each_pair { after = false, every = true } do
  methods[method] = function(self, seconds, entity, name, ...)
    local state = state_of(self)
    local event = state.events[name]
    local turn = event and type(seconds) == "number" and select("#", ...) == event.count and event.pack(state, 0, ...)
    local timer = turn and c_start_timer(state.binding, seconds, periodic, handle(entity), event.number, numbers, turn)
    if timer and timer > 0 then return timer end
    return relay(state.classic[method], self, seconds, entity, name, ...)
  end
end

function methods.cancel(self, entity, name, ...)
  local state = state_of(self)
  -- A timer that calls a function must also be forgotten by lua/waiting.lua.
  if name == nil and type(entity) == "number" then
    local jobs = self._world and self._world.jobs
    if not (jobs and jobs.of_timer[entity]) and c_cancel_timer(state.binding, entity) == 0 then return end
  end
  local event = name and state.events[name]
  if not event or c_cancel(state.binding, handle(entity), event.number) ~= 0 then
    return relay(state.classic.cancel, self, entity, name, ...)
  end
end

---Makes the save that a callback has asked for, and then raises what `raise` does.
local function fail_update(scene, raise, ...)
  if not scene._after_update_is_due then return raise(...) end
  local _, problem = pcall(raise, ...)
  scene:_after_update()
  error(problem, 0)
end

function methods.update(self, dt, ...)
  local state = state_of(self)
  if type(dt) == "number" and c_busy(state.binding) == 0 then
    local ended, result = xpcall(start_update, traceback, state, dt)
    if not ended then return fail_update(self, recover, self, state.binding, state.anchors, traceback, result) end
    if result == 0 then
      if self._after_update_is_due then self:_after_update() end
      return
    end
    if result == FAILED then return fail_update(self, relay, state.raise_failure) end
  end
  return relay(state.classic.update, self, dt, ...)
end

-- For the results of a C function, which cannot be asked for again as those in `numbers` can. It is
-- taken from here while in use.
local spare = {}

local function has_objects(...)
  local a, b, c, d = ...
  return select("#", ...) > 4 or type(a) == "table" or type(b) == "table" or type(c) == "table" or type(d) == "table"
end

function methods.call(self, entity, name, ...)
  local state = state_of(self)
  local called = state.functions[name]
  local turn = called and select("#", ...) == called.inputs.count and called.inputs.pack(state, 0, ...)
  -- A bound function is given handles, never objects.
  local route = turn and not (called.inputs.has_entities and has_objects(...))
    and c_route(state.binding, handle(entity), called.symbol) or 0
  local outputs = route ~= 0 and called.outputs
  if not outputs or outputs.count > 3 then return relay(state.classic.call, self, entity, name, ...) end
  local a, b, c
  if route > 0 then
    a, b, c = state.anchors[route](entity, ...)
    if type(a) == "table" or type(b) == "table" or type(c) == "table" or not outputs.pack(state, 0, a, b, c) then
      return relay(state.check_results, name, a, b, c)
    end
  else
    local results = numbers
    if outputs.count > 0 then results, spare.results = spare.results or ffi.new("double[3]"), false end
    local result = c_call_in_c(state.binding, handle(entity), called.symbol, results, numbers, turn)
    if result == FAILED then return relay(state.raise_failure) end
    if result ~= 0 then return relay(state.classic.call, self, entity, name, ...) end
    a, b, c = outputs.unpack(state, results)
    if outputs.count > 0 then spare.results = results end
  end
  if outputs.count == 1 then return a end
  if outputs.count == 2 then return a, b end
  if outputs.count == 3 then return a, b, c end
end
