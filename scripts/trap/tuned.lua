-- A plate has at most one zombie, so the zombie lives in the plate's record and nothing is ever
-- allocated; the messages between plate, door and zombie are inlined. The five-second wait is a list
-- for each frame, and lifetimes are a wheel of lists linked through the records.
-- The JIT has structs, with the small fields that a step or the wheel reads apart, where they stay in the cache.
-- For the interpreters the layouts tie in instructions, and columns miss the cache less.
local tuning = require "lib.tuning"
-- luacheck: ignore 431 432

local function start(run, records, draw, observe)
  local jit_on = run.vm == "luajit"
  local log, ceil, floor = run.log, math.ceil, math.floor
  local step, none = tuning.units(run.dt), records[0]
  local turn, waiting = tuning.delay(run, 5, "record"), 0
  local slots = tuning.frames(run, 4) + 1
  local wheel, now, spawned = tuning.array(run, "record", slots, none), 0, run.count

  for n = 1, run.count do
    local e = records[n]
    if run.prefab(n) == "plate" then
      e.armed, e.door, e.stream = true, records[run.get(n, "door")], tuning.stream(run, n)
    elseif run.prefab(n) == "door" then
      e.x, e.y, e.z = run.get(n, "position")
    end
  end

  local function frame(count, _, entity, who)
    local records = records
    local log, wheel = log, wheel
    local started, due, due_count = turn(waiting, count)
    local added, used, slot = 0, 1, now % slots + 1
    now = slot

    if jit_on then
      -- Whether a plate is armed is a toss-up, so this lists the steps with no branch. The FFI stores true as 1.
      for i = 1, count do
        local plate = records[entity[i]]
        started[added + 1], added, plate.armed = i, bit.tobit(added + plate.armed), 0
      end
      for k = 1, added do
        local i = started[k]
        local plate = records[entity[i]]
        local door = plate.door
        started[k], plate.victim, door.is_open = plate, who[i], true
        used = observe(log, used, run.code.play_sound, door.id, run.name("creak"))
      end
    else
      for i = 1, count do
        local plate = records[entity[i]]
        if plate.armed then
          local door = plate.door
          plate.armed = false
          plate.victim = who[i]
          door.is_open = true
          used = observe(log, used, run.code.play_sound, door.id, run.name("creak"))
          added = added + 1
          started[added] = plate
        end
      end
    end

    for i = 1, due_count do
      local plate = due[i]
      local door, zombie = plate.door, spawned + i
      local r = draw(plate)
      local lifetime = 2 + 2 * r
      plate.zombie = zombie
      plate.lifetime = lifetime
      plate.x = door.x
      plate.y = door.y
      plate.z = door.z + 2
      used = observe(log, used, run.code.ambush, plate.id, zombie, plate.victim)
      local ends = (slot + ceil(floor(lifetime * 705600000 + 0.5) / step) - 1) % slots + 1
      plate.next = wheel[ends]
      wheel[ends] = plate
    end

    local plate = wheel[slot]
    wheel[slot] = none
    while plate ~= none do
      local door = plate.door
      plate.zombie = 0
      plate.armed = true
      door.is_open = false
      used = observe(log, used, run.code.play_sound, door.id, run.name("slam"))
      plate = plate.next
    end
    log[1], waiting, spawned = used, added, spawned + due_count
  end

  local function state(put)
    for n = 1, run.count do
      local e = records[n]
      put(n, run.prefab(n) == "door" and { is_open = e.is_open } or nil)
      if e.zombie ~= 0 then
        put(e.zombie, { position = { e.x, e.y, e.z }, lifetime = e.lifetime, home = n }, "zombie")
      end
    end
  end

  return { frame = frame, state = state }
end

return tuning.specialise(start, {
  fields = "x:number y:number z:number lifetime:number victim:number door:record next:record "
    .. "zombie:int stream:int armed:int is_open:bool",
  layout = { lua54 = "columns", luajit = "structs", ["luajit-nojit"] = "columns" },
  apart = "armed is_open next door",
})
