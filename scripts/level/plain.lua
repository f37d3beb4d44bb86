-- Props as objects. Each of the 200 behaviours is a class, which plain_twin.lua writes out.

-- With 600 handlers behind one call, compiled traces take several times as long as the interpreter.
if jit then jit.off() end

local Timers = require "lib.timers"
local connect_classes = require "plain_props"

local props = {}
local timers ---@type Timers
local signalled, signal_count = {}, 0 -- the props that hear a signal in the next frame

local function signal(prop)
  signal_count = signal_count + 1
  signalled[signal_count] = prop
end

local game = {}

function game.setup(_, _, run)
  timers = Timers.new(run.dt)
  local classes, get = connect_classes(timers, run.call.play_sound, signal), run.get
  for id = 1, run.count do
    props[id] = setmetatable({
      id = id, charge = get(id, "charge"), heat = get(id, "heat"), wear = get(id, "wear"), uses = 0, active = false,
      link = false, stream = run.stream(id),
    }, classes[run.prefab(id)])
    props[id]:init()
  end
  for id, prop in ipairs(props) do prop.link = props[get(id, "link")] end
end

function game.update(_, count, event, entity, amount)
  timers:advance()
  for i = 1, signal_count do signalled[i]:signal() end -- which never signals in turn
  signal_count = 0
  for i = 1, count do
    local prop = props[entity[i]]
    prop[event[i]](prop, amount[i])
  end
  timers:fire()
end

function game.state(put)
  for id, prop in ipairs(props) do
    put(id, { charge = prop.charge, heat = prop.heat, wear = prop.wear, uses = prop.uses, active = prop.active })
  end
end

return game
