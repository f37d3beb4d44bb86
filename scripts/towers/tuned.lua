-- There is no grid. Paths and towers stand still, so marks.lua works out beforehand where each path passes into and out
-- of each tower's greatest reach. A walker compares one number to see whether it has passed a mark, and each tower
-- keeps a list of the enemies near it. So a tower with nobody near does not search, and any other reads one short list.
--
-- The records are a pool of enemies, in which a free one stands still. Chills are kept as the frame in which each
-- strength ends, and what wears off waits in a list for each frame. Columns beat structs under the JIT.
-- For the interpreters, slots and columns about tie.
-- luacheck: ignore 431 432 211/records
local tuning = require "lib.tuning"

local function start(run, records)
  local rules, jit_on = require "rules", run.vm == "luajit"
  local ceil, sqrt, max, min, huge = math.ceil, math.sqrt, math.max, math.min, math.huge
  local placed, room, none, cleared = run.placed, run.count, records[0], run.event.cleared
  local function array(type, last, value) return tuning.array(run, type, last, value) end
  local CROWD, PORTS = 128, 24 -- the most enemies near a tower, and towers near an enemy
  local GREAT, VAST = 2^100, 2^300 -- above any real quantity; and above GREAT, times any difference but 0
  -- 1 or 0, with no branch.
  local function at_least(a, b) return bit.rshift(ceil(b - a) - 1, 31) end
  local now, last_serial, used, free_count, free = 0, placed, 0, 0, array("record", room, none)

  -- A gun at a level is one number, and so is a strength of chill.
  local first_gun, gun_count, strengths, strength_count = {}, 0, array("number", 16, 0.0), 0
  local squares, splashes, damages = array("number", 64, 0.0), array("number", 64, 0.0), array("number", 64, 0.0)
  local doses, chills = array("number", 64, 0.0), array("int", 64, 0)
  local stuns, reloads = array("bool", 64, false), array("int", 64, 0)
  for gun, levels in pairs(rules.guns) do
    first_gun[gun] = gun_count
    for _, row in ipairs(levels) do
      gun_count = gun_count + 1
      squares[gun_count], splashes[gun_count], damages[gun_count] = row.range ^ 2, row.splash ^ 2, row.damage
      doses[gun_count], stuns[gun_count], reloads[gun_count] = row.dose, row.stuns, tuning.frames(run, row.reload)
      if row["chill"] > 0 then
        strength_count = strength_count + 1
        strengths[strength_count], chills[gun_count] = row["chill"], strength_count
      end
    end
  end
  local chill_ends = array("int", (room + 1) * strength_count, 0)

  -- Towers and lanes, by spawn number. A tower's enemies are those from t * CROWD + 1 in `nearby`.
  local tower_x, tower_z, guns = array("number", placed, 0.0), array("number", placed, 0.0), array("int", placed, 0)
  local levels, aims, shots = array("int", placed, 0), array("int", placed, 0), array("int", placed, 0)
  local loaded, crowds, awake = array("int", placed, 0), array("int", placed, 0), array("int", placed + 1, 0)
  local nearby, sites, lanes, aim_numbers = array("record", (placed + 1) * CROWD, none), {}, {}, {}
  for i, aim in ipairs(rules.aims) do aim_numbers[aim] = i end
  for t = 1, placed do
    if run.prefab(t) == "tower" then
      local gun, x, _, z = run.get(t, "gun"), run.get(t, "position")
      local best = rules.guns[gun][rules.top_level]
      tower_x[t], tower_z[t], levels[t], aims[t] = x, z, run.get(t, "level"), aim_numbers[run.get(t, "aim")]
      guns[t] = first_gun[gun] + levels[t]
      sites[#sites + 1] = { id = t, x = x, z = z, reach = best.range + best.splash }
    end
  end
  local marks, marks_of = {}, require "marks"(sites)
  for n = 1, placed do
    if run.prefab(n) == "lane" then
      local path, first = run.get(n, "path"), #marks + 1
      for _, mark in ipairs(marks_of(path)) do marks[#marks + 1] = mark end
      marks[#marks].port = -1 -- the end of the road
      lanes[n] = {
        number = n, start = path[1], first = first, wave = 0, waiting = 0, afield = 0,
        gold = run.get(n, "gold"), lives = run.get(n, "lives"),
      }
    end
  end
  local mark_lefts = array("number", #marks, 0.0)
  local mark_towers, mark_ports = array("int", #marks, 0), array("int", #marks, 0)
  for m, mark in ipairs(marks) do
    assert(mark.port <= PORTS, "too many towers near a path")
    mark_lefts[m], mark_towers[m], mark_ports[m] = mark.left, mark.tower, mark.port
  end
  local kinds = {}
  for _, row in pairs(rules.enemies) do
    kinds[#kinds + 1] = row
    row.number = #kinds
  end

  -- For each of the frames to come, a list whose first item is the index of its last.
  local function wheel(seconds)
    local lists, frames = {}, tuning.frames(run, seconds)
    for i = 1, frames do lists[i] = { 1 } end
    return lists, frames
  end
  local thaws, chill_frames = wheel(rules.chill_seconds)
  local recoveries, poison_frames = wheel(rules.poison_seconds)
  local wakings, stun_frames = wheel(rules.stun_seconds)
  local longest_gap, most_doses = 0, rules.most_doses
  for _, row in ipairs(rules.waves) do
    longest_gap, row.frames = max(longest_gap, row.gap + run.dt), tuning.frames(run, row.gap)
  end
  local sendings, gap_frames = wheel(longest_gap)

  local function send_next(lane)
    local row, mark, e = rules.waves[lane.wave], marks[lane.first], free[free_count]
    local stats = rules.enemies[lane.waiting % 4 == 1 and row.escort or row["kind"]]
    if free_count > 0 then free_count = free_count - 1 else used = used + 1; e = records[used] end
    assert(used <= room, "too many enemies")
    last_serial, lane.waiting, lane.afield = last_serial + 1, lane.waiting - 1, lane.afield + 1
    e.serial, e.home, e.kind, e.speed, e.armor = last_serial, lane.number, stats.number, stats["speed"], stats["armor"]
    e.x, e.z, e.goal_x, e.goal_z, e.travelled = lane.start[1], lane.start[3], mark.goal[1], mark.goal[3], 0.0
    e.health, e.step, e.mark, e.limit = stats["health"] * row.toughness, e.speed * run.dt, lane.first, mark.left
    e.chill, e.poison, e.dosed, e.stunned = 0.0, 0.0, 0, false
    for i = 1, strength_count do chill_ends[e.id * strength_count + i] = 0 end
    if lane.waiting > 0 then
      local list = sendings[(now + row.frames) % gap_frames + 1]
      list[list[1] + 1], list[1] = lane, list[1] + 1
    end
  end

  -- An enemy has a port for each tower that is near, which knows its place in that tower's list.
  local places, owners = array("int", (room + 1) * PORTS + 1, 0), array("int", (placed + 1) * CROWD, 0)
  local function leave(t, port)
    local at, last = places[port], t * CROWD + crowds[t]
    nearby[at], owners[at], places[owners[last]], crowds[t] = nearby[last], owners[last], at, crowds[t] - 1
  end

  local function vanish(e, bounty, toll)
    local near, lane = marks[e.mark].near, lanes[e.home]
    for i = 1, #near do leave(near[i].tower, e.id * PORTS + near[i].port) end
    free_count = free_count + 1
    lane.afield, lane.gold, lane.lives = lane.afield - 1, lane.gold + bounty, lane.lives - toll
    free[free_count], e.serial, e.health, e.step, e.limit, e.goal_x, e.poison = e, 0, 1.0, 0.0, -1.0, -1.0, 0.0
    if lane.waiting + lane.afield == 0 then cleared(lane.number) end
  end

  -- Takes each enemy of the list past one mark, and lists again those that have passed the next too.
  local noted, leavers, leaver_count = array("record", room, none), array("record", room, none), 0
  local function pass_marks(count)
    local records = records
    local again = 0
    for i = 1, count do
      local e = noted[i]
      local m, left = e.mark, e.rest
      local t, port = mark_towers[m], e.id * PORTS + mark_ports[m]
      if e.had <= 0 or mark_ports[m] < 0 then
        leaver_count = leaver_count + 1
        leavers[leaver_count] = e
      else
        if t > 0 then
          local at = t * CROWD + crowds[t] + 1
          if crowds[t] == CROWD - 1 then error("too many enemies near a tower") end
          nearby[at], owners[at], places[port], crowds[t] = e, port, at, crowds[t] + 1
        elseif t < 0 then
          leave(-t, port)
        else
          local leg = marks[m + 1]
          e.x, e.z, e.goal_x, e.goal_z, left = e.goal_x, e.goal_z, leg.goal[1], leg.goal[3], leg.length
          e.rest = left
        end
        e.mark, e.limit, noted[again + 1] = m + 1, mark_lefts[m + 1], e
        if jit_on then again = again + at_least(e.limit, left) elseif e.limit >= left then again = again + 1 end
      end
    end
    return again
  end

  local function see_off()
    for i = 1, leaver_count do
      local e = leavers[i]
      local stats = kinds[e.kind]
      vanish(e, e.had <= 0 and stats.bounty or 0, e.had <= 0 and 0 or stats.toll)
    end
    leaver_count = 0
  end

  -- Lists those that are slain, or have passed a mark, so that the long loop stays simple. It notes the metres
  -- that each has left of its leg, and the health that it had.
  local function walk()
    local records = records
    local sqrt, jit_on = sqrt, jit_on
    local count = 0
    for n = 1, used do
      local e = records[n]
      local x, z, step, health = e.x, e.z, e.step, e.health
      local dx, dz = e.goal_x - x, e.goal_z - z
      local length = sqrt(dx * dx + dz * dz)
      e.x = x + dx / length * step
      e.z = z + dz / length * step
      e.travelled = e.travelled + step
      e.health = health - e.poison * run.dt
      if jit_on then
        noted[count + 1], e.rest, e.had = e, length - step, health
        count = bit.tobit(count + at_least(0, min(length - step - e.limit, health)))
      elseif length - step <= e.limit or health <= 0 then
        count = count + 1
        noted[count], e.rest, e.had = e, length - step, health
      end
    end
    return count
  end

  local function wear_off()
    local records = records
    local list = thaws[now % chill_frames + 1]
    for i = 2, list[1], 2 do
      local e = list[i]
      if e.serial == list[i + 1] then
        local chill, base = 0.0, e.id * strength_count
        for strength = 1, strength_count do
          if chill_ends[base + strength] > now and strengths[strength] > chill then chill = strengths[strength] end
        end
        e.chill = chill
        if not e.stunned then e.step = e.speed * (1 - chill) * run.dt end
      end
    end
    list[1], list = 1, recoveries[now % poison_frames + 1]
    for i = 2, list[1], 3 do
      local e = list[i]
      if e.serial == list[i + 1] then e.dosed, e.poison = e.dosed - 1, e.poison - list[i + 2] end
    end
    list[1], list = 1, wakings[now % stun_frames + 1]
    for i = 2, list[1], 2 do
      local e = list[i]
      if e.serial == list[i + 1] then e.stunned, e.step = false, e.speed * (1 - e.chill) * run.dt end
    end
    list[1] = 1
  end

  local queue_room = jit_on and (placed + 1) * CROWD or 0
  local victims, blows = array("record", queue_room, none), array("int", queue_room, 0)
  local function land(count)
    local records = records
    local thaw, recovery = thaws[now % chill_frames + 1], recoveries[now % poison_frames + 1]
    for i = 1, count do
      local e, gun = victims[i], blows[i]
      local harm, strength, dose = damages[gun] - e.armor, chills[gun], doses[gun]
      harm = max(harm, 1.0)
      e.health = e.health - harm
      if strength > 0 then
        local last, chill = thaw[1], strengths[strength]
        thaw[last + 1], thaw[last + 2], thaw[1] = e, e.serial, last + 2
        chill_ends[e.id * strength_count + strength] = now + chill_frames
        if chill > e.chill then e.chill, e.step = chill, e.stunned and 0.0 or e.speed * (1 - chill) * run.dt end
      end
      if dose > 0 and e.dosed < most_doses then
        local last = recovery[1]
        recovery[last + 1], recovery[last + 2], recovery[last + 3], recovery[1] = e, e.serial, dose, last + 3
        e.dosed, e.poison = e.dosed + 1, e.poison + dose
      end
      if stuns[gun] and not e.stunned then
        local list = wakings[now % stun_frames + 1]
        list[list[1] + 1], list[list[1] + 2], list[1] = e, e.serial, list[1] + 2
        e.stunned, e.step = true, 0.0
      end
    end
  end

  -- Lists the towers that are loaded and have an enemy near; under the JIT, with no branch.
  local function list_awake()
    local loaded, crowds, awake, now = loaded, crowds, awake, now
    local count = 0
    if jit_on then
      for t = 1, placed do
        awake[count + 1] = t
        count = bit.tobit(count + bit.rshift(bit.band(loaded[t] - now - 1, 0 - crowds[t]), 31))
      end
    else
      for t = 1, placed do
        if loaded[t] <= now and crowds[t] > 0 then
          count = count + 1
          awake[count] = t
        end
      end
    end
    return count
  end

  local function fire_interpreted()
    local records = records
    local nearby, victims, blows = nearby, victims, blows
    local hits = 0
    for i = 1, list_awake() do
      local t = awake[i]
      local gun, aim, x, z, first = guns[t], aims[t], tower_x[t], tower_z[t], t * CROWD
      local square, last, target, best = squares[gun], first + crowds[t], none, -huge
      for at = first + 1, last do
        local e = nearby[at]
        local dx, dz = e.x - x, e.z - z
        local gap = dx * dx + dz * dz
        if gap <= square then
          local value = aim == 1 and e.travelled or aim == 2 and e.health or -gap
          if value >= best and (value > best or e.serial < target.serial) then target, best = e, value end
        end
      end
      if target ~= none then
        loaded[t], shots[t], square = now + reloads[gun], shots[t] + 1, splashes[gun]
        if square > 0 then
          x, z = target.x, target.z
          for at = first + 1, last do
            local e = nearby[at]
            local dx, dz = e.x - x, e.z - z
            if dx * dx + dz * dz <= square then
              hits = hits + 1
              victims[hits], blows[hits] = e, gun
            end
          end
        else
          hits = hits + 1
          victims[hits], blows[hits] = target, gun
        end
      end
    end
    return hits
  end

  -- Under the JIT a short loop costs more in mispredicted exits than in arithmetic. So towers' lists are queued end to
  -- end, and swept by long loops with no branch. Where a list begins, `jumps` holds how far the place jumps.
  local jumps, queued_towers = array("int", queue_room, 0), array("int", queue_room, 0)
  local values, keys = array("number", queue_room, 0.0), array("number", queue_room, 0.0)
  local sights = jit_on and tuning.allocate("struct { double by[3], square, best, first, at_x, at_z; }", placed + 1)
  ---@cast sights table

  -- An aim puts a weight of 1 on one of three things: the distance travelled, health, or the gap.
  local function queue(count)
    local length, at = 0, 0
    for i = 1, count do
      local t = awake[i]
      local sight = sights[t]
      sight.by[0], sight.by[1], sight.by[2] = 0, 0, 0
      sight.by[aims[t] - 1], sight.square, sight.first = 1, squares[guns[t]], VAST
      sight.at_x, sight.at_z, jumps[length] = tower_x[t], tower_z[t], t * CROWD - at
      length, at = bit.tobit(length + crowds[t]), t * CROWD + crowds[t]
    end
    return length
  end

  -- An enemy out of range is worth vastly less than nothing. A jump makes it forget the last list's best.
  local function weigh(length)
    local at, best = 0, 0.0
    for k = 0, length - 1 do
      local jump = jumps[k]
      at = bit.tobit(at + jump + 1)
      local t, e = bit.rshift(at, 7), nearby[at]
      local sight = sights[t]
      local dx, dz = e.x - sight.at_x, e.z - sight.at_z
      local gap = dx * dx + dz * dz
      local value = sight.by[0] * e.travelled + sight.by[1] * e.health - sight.by[2] * gap
      value = min(value, (sight.square - gap) * VAST + GREAT)
      best = max(best - jump * VAST ^ 2, value)
      values[k], queued_towers[k], jumps[k], sight.best = value, t, 0, best
      keys[k] = e.serial * CROWD + bit.band(at, CROWD - 1)
    end
  end

  -- Of the best, the one that set out first: its spawn number times 128, plus its place in the list.
  local function break_ties(length)
    for k = 0, length - 1 do
      local sight = sights[queued_towers[k]]
      sight.first = min(sight.first, keys[k] + (sight.best - values[k]) * VAST)
    end
  end

  -- A tower that does not splash catches its target alone.
  local function catch(length)
    local at, hits = 0, 0
    for k = 0, length - 1 do
      at, jumps[k] = bit.tobit(at + jumps[k] + 1), 0
      local t, e = bit.rshift(at, 7), nearby[at]
      local dx, dz = e.x - sights[t].at_x, e.z - sights[t].at_z
      victims[hits + 1], blows[hits + 1] = e, guns[t]
      hits = bit.tobit(hits + at_least(splashes[guns[t]], dx * dx + dz * dz))
    end
    return hits
  end

  local function fire_compiled()
    local count = list_awake()
    local length, firing, at = queue(count), 0, 0
    weigh(length)
    break_ties(length)
    for i = 1, count do
      local t = awake[i]
      awake[firing + 1] = t
      firing = bit.tobit(firing + min(max(sights[t].best + GREAT, 0), 1)) -- if any is in range
    end
    length = 0
    for i = 1, firing do
      local t = awake[i]
      local place, wide = bit.band(sights[t].first, CROWD - 1), 1 - at_least(0, splashes[guns[t]])
      local target = nearby[t * CROWD + place]
      local first, caught = t * CROWD + (1 - wide) * (place - 1), 1 + wide * (crowds[t] - 1)
      loaded[t], shots[t], sights[t].at_x, sights[t].at_z = now + reloads[guns[t]], shots[t] + 1, target.x, target.z
      jumps[length] = first - at
      length, at = bit.tobit(length + caught), bit.tobit(first + caught)
    end
    return catch(length)
  end
  local fire = jit_on and fire_compiled or fire_interpreted

  local function frame(count, event, entity, wave)
    now = now + 1
    -- By now the paths that are left are too rare to be worth compiling at once.
    if jit_on and now == run.warmup then jit.opt.start("hotexit=50") end
    for i = 1, count do
      local n = entity[i]
      if event[i] == 1 and lanes[n].waiting == 0 then
        lanes[n].wave, lanes[n].waiting = wave[i], rules.waves[wave[i]].count
        send_next(lanes[n])
      elseif event[i] == 2 and levels[n] < rules.top_level then
        levels[n], guns[n] = levels[n] + 1, guns[n] + 1
      elseif event[i] == 3 then
        aims[n] = aims[n] % #rules.aims + 1
      end
    end
    local due = sendings[now % gap_frames + 1]
    for i = 2, due[1] do send_next(due[i]) end
    due[1] = 1
    wear_off()
    local passing = walk()
    while passing > 0 do passing = pass_marks(passing) end
    see_off()
    land(fire())
  end

  -- Its loops are short and vary, so traces through it would go on multiplying long after the warm-up. The interpreter
  -- is slow to reach FFI arrays, so it takes the tape as tables, and leaves the records to the functions that it calls.
  if jit_on then jit.off(frame) end

  local function state(put)
    for n = 1, placed do
      put(n, lanes[n] or { level = levels[n], aim = rules.aims[aims[n]], shots = shots[n] })
    end
    for n = 1, used do
      local e = records[n]
      if e.serial > 0 then
        put(e.serial, {
          kind = kinds[e.kind]["kind"], position = { e.x, 0, e.z }, travelled = e.travelled, health = e.health,
          mode = e.stunned and "stunned" or "walking", chill = e.chill, poison = e.poison,
        }, "enemy")
      end
    end
  end

  return { frame = frame, state = state, tape = "tables", events = { start_wave = 1, upgrade = 2, next_aim = 3 } }
end

local specialised = tuning.specialise(start, {
  fields = "x:number z:number goal_x:number goal_z:number step:number travelled:number health:number poison:number "
    .. "limit:number rest:number had:number speed:number armor:number chill:number "
    .. "serial:int home:int kind:int mark:int dosed:int stunned:bool",
  layout = { lua54 = "slots", luajit = "columns", ["luajit-nojit"] = "slots" },
})

-- The pool has four records for each tower, of which about two are in use.
return function(run)
  return specialised(setmetatable({ placed = run.count, count = 4 * run.count + 256 }, { __index = run }))
end
