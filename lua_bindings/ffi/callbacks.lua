-- The Lua side of resumable.h: thunks, and the loop that runs them. Thunks are shared by all
-- callbacks of one shape. They take `...` so as never to start a trace, or one callback that cannot
-- be compiled would have LuaJIT give up on them all.
local parts = ...
local ffi = require "ffi"
local native, marshal, calls = parts.native, parts.ffi_marshal, parts.ffi_shared
local relay, constants, resume = native.relay, native.constants, calls.C.resume
local STAGED = constants.STAGED
local callbacks = {}

-- luacheck: ignore 212

---Runs the thunk of each request until the call has ended, and returns how it ended. The first few
---take no loop, which would be a trace of its own. Thunks are handed the state's `anchors`, `binding`
---and `words`, so that a side trace need not look them up again.
function callbacks.drive(state, anchors, binding, words, request, ...)
  if request <= STAGED then return request end
  request = anchors[request](state, anchors, binding, words, request)
  if request <= STAGED then return request end
  request = anchors[request](state, anchors, binding, words, request)
  if request <= STAGED then return request end
  request = anchors[request](state, anchors, binding, words, request)
  if request <= STAGED then return request end
  request = anchors[request](state, anchors, binding, words, request)
  while request > STAGED do request = anchors[request](state, anchors, binding, words, request) end
  return request
end

-- A callback's function is in the slot before its thunk. Each of `read`, `write` and `resume` starts a
-- trace of its own, for when the callback is interpreted.
local THUNK = [[
local read, write, resume, relay, SCENE = ...
return function(state, anchors, binding, words, slot, ...)
  local a, b, c = anchors[slot - 1](%s read(state, words))
  if not write(state, words, a, b, c) then relay(relay, state.private.check_waiting_results, a, b, c) end
  return (resume(binding))
end]]

local THUNK_WITHOUT_RESULTS = [[
local read, _, resume, _, SCENE = ...
return function(state, anchors, binding, words, slot, ...)
  anchors[slot - 1](%s read(state, words))
  return (resume(binding))
end]]

local thunks = {}

---For C, which gives a callback's shapes. Returns false if the callback must go without a thunk.
local function thunk_for(takes_scene, inputs, outputs)
  local read, write = marshal.shapes[inputs].read, marshal.shapes[outputs].write
  if not (read and write) then return false end
  local key = ("%s %q %q"):format(tostring(takes_scene), inputs, outputs)
  local source = (outputs == "" and THUNK_WITHOUT_RESULTS or THUNK):format(takes_scene and "anchors[SCENE]," or "")
  thunks[key] = thunks[key]
    or assert(load(source, "=flow.callback"))(read, write, resume, relay, constants.ANCHOR_SCENE)
  return thunks[key]
end

local SCENE = constants.ANCHOR_SCENE

-- Through two relays, an error that C raises is given no line of this file.
local function job_thunk(state, anchors, binding, ...)
  relay(relay, state.private.run_waiting_job, anchors[SCENE])
  return (resume(binding))
end

local function tick_thunk(_, anchors, binding, words)
  anchors[words.number0](anchors[words.number1], anchors[SCENE], words.number2, words.number3, words.number4,
    words.number5)
  return (resume(binding))
end

local function classic_thunk(state, anchors, ...) return (relay(state.private.finish_classically, anchors[SCENE])) end

local pool = native.new_pool()

-- The word must follow the running coroutine through two of them and back, and be the only one that does.
if ffi.abi("gc64") then
  local coroutine = require "coroutine"
  local function probe() return native.probe(pool) end
  for _ = 1, 4 do
    coroutine.wrap(probe)()
    coroutine.wrap(probe)()
    if probe() then break end
  end
end

function callbacks.install(state)
  local anchors = state.anchors
  state.pool, state.words = pool, ffi.cast(marshal.ThunkWords, state.private.use_pool(pool))
  anchors[constants.ANCHOR_THUNK_FOR], anchors[constants.ANCHOR_JOB_THUNK] = thunk_for, job_thunk
  anchors[constants.ANCHOR_TICK_THUNK], anchors[constants.ANCHOR_CLASSIC_THUNK] = tick_thunk, classic_thunk
end

for _, cold in ipairs { thunk_for, callbacks.install } do native.jit.off(cold) end

return callbacks
