-- Each army has a flat grid, filled by a counting sort, whose rows are runs that narrow cells cut to
-- the width of a search. Each pair of foes within 4 metres is met once, which counts them and, starting
-- from the last frame's targets, finds the nearest. Only a soldier with no foe so near searches wider.
--
-- An interpreter counts friends only until there are enough. Under the JIT a short loop costs more in
-- mispredicted exits than in arithmetic, so there the runs are queued end to end and swept by one long
-- loop with no branch. Most find enough friends in their own row, and only the rest look in the other two.
-- Records are compared as spawn numbers, so the layout cannot be `slots`, which was slower anyway.
-- luacheck: ignore 431 432 211/records
local tuning = require "lib.tuning"

local function start(run, records, draw)
  local floor, max, min, sqrt = math.floor, math.max, math.min, math.sqrt
  local count, jit_on = run.count, run.vm == "luajit"
  local fill = jit_on and require("ffi").fill --[[@as function]]
  local sorted_x, sorted_z = tuning.array(run, "number", count, 0.0), tuning.array(run, "number", count, 0.0)
  local sorted, healers, healer_count = tuning.array(run, "record", count, 0), tuning.array(run, "record", count, 0), 0
  -- By place: the healing, and the square of the distance to the target.
  local healing, gaps = tuning.array(run, "number", count, 0.0), tuning.array(run, "number", count, 0.0)
  -- The foes within 4 metres. Under the JIT, less two for each friend found but oneself.
  local foes_near = tuning.array(run, "int", count, 0)
  local sorted_cells, lonely = tuning.array(run, "int", count, 0), tuning.array(run, "int", count, 0)

  local width, depth, someone = 0, 0, {}
  for n = 1, count do
    local e = records[n]
    local x, _, z = run.get(n, "position")
    e.x, e.z, e.home_x, e.home_z = x, z, x, z
    e.team, e.health, e.max_health = run.get(n, "team"), run.get(n, "health"), run.get(n, "max_health")
    e.strength, e.reach, e.speed = run.get(n, "strength"), run.get(n, "reach"), run.get(n, "speed")
    e.stream = tuning.stream(run, n)
    width, depth, someone[e.team] = max(width, x), max(depth, z), e
    if run.prefab(n) == "healer" then
      healer_count = healer_count + 1
      healers[healer_count], e.aura = e, run.get(n, "aura")
    end
  end
  for n = 1, count do
    local e = records[n]
    e.target = someone[1 - e.team] or e
  end
  local at_war = someone[0] and someone[1]

  -- Cells are 1 by 4 metres, and the outer ones take in whoever has left the field. Around those is a
  -- margin of empty cells, so that the 9 by 3 cells about any soldier's exist.
  local last_file, last_row = floor(width), floor(depth / 4)
  local stride = last_file + 9
  local army_cells, origin = stride * (last_row + 3), stride + 5
  local starts = tuning.array(run, "int", 2 * army_cells + 1, 0)
  local row_offsets = tuning.array(run, "int", 2, -4)
  row_offsets[1], row_offsets[2] = -4 - stride, -4 + stride

  local clamped = jit_on and function(at, last) return floor(min(max(at, 0), last)) end or function(at, last)
    if at < 0 then return 0 elseif at > last then return last end
    return floor(at)
  end

  -- Afterwards cell c holds the places from starts[c] to starts[c + 1] - 1.
  local function sort()
    local records = records
    local starts, sorted, sorted_x, sorted_z, sorted_cells = starts, sorted, sorted_x, sorted_z, sorted_cells
    local gaps, foes_near = gaps, foes_near
    for cell = 1, 2 * army_cells + 1 do starts[cell] = 0 end
    for n = 1, count do
      local e = records[n]
      local file, row = e.x, e.z * 0.25
      file = max(file, 0.0)
      row = max(row, 0.0)
      if file > last_file then file = last_file end
      if row > last_row then row = last_row end
      local cell = e.team * army_cells + floor(row) * stride + floor(file) + origin
      e.cell, starts[cell] = cell, starts[cell] + 1
    end
    local total = 1
    for cell = 1, 2 * army_cells + 1 do
      total = total + starts[cell]
      starts[cell] = total
    end
    for n = 1, count do
      local e = records[n]
      local cell, x, z, target = e.cell, e.x, e.z, e.target
      local place, dx, dz = starts[cell] - 1, target.x - x, target.z - z
      starts[cell], sorted[place], sorted_cells[place], sorted_x[place], sorted_z[place] = place, e, cell, x, z
      gaps[place], foes_near[place] = dx * dx + dz * dz, 0
    end
  end

  -- The first cells of an army's first and last rows in the square around a point, and a row's length.
  local function square(team, x, z, radius)
    local file = clamped(x - radius, last_file)
    local base = team * army_cells + file + origin
    return base + clamped((z - radius) * 0.25, last_row) * stride,
      base + clamped((z + radius) * 0.25, last_row) * stride,
      clamped(x + radius, last_file) - file + 1
  end

  -- Meets each pair of foes within 4 metres once, and serves both.
  local function meet_interpreted()
    local records = records
    local starts, sorted, sorted_x, sorted_z = starts, sorted, sorted_x, sorted_z
    local gaps, foes_near, stride = gaps, foes_near, stride
    for place = 1, starts[army_cells + 1] - 1 do
      local e, x, z, best, foes = sorted[place], sorted_x[place], sorted_z[place], gaps[place], 0
      local middle, target = sorted_cells[place] + army_cells - 4, e.target
      for cell = middle - stride, middle + stride, stride do
        for j = starts[cell], starts[cell + 9] - 1 do
          local dx, dz = sorted_x[j] - x, sorted_z[j] - z
          local gap = dx * dx + dz * dz
          if gap <= 16.0 then
            foes, foes_near[j] = foes + 1, foes_near[j] + 1
            if gap <= best and (gap < best or sorted[j] < target) then target, best = sorted[j], gap end
            if gap <= gaps[j] then
              local rival = sorted[j]
              if gap < gaps[j] or e < rival.target then rival.target, gaps[j] = e, gap end
            end
          end
        end
      end
      e.target, gaps[place], foes_near[place] = target, best, foes
    end
  end

  -- The queue has a step for each pair. Where a run begins, `owners` holds the first soldier's place. Places only
  -- rise, so the greatest so far is the present one. The second's is the step plus the first's shift.
  local batch = 2048
  local room = jit_on and batch + count or 0
  local owners, shifts = tuning.array(run, "int", room, 0), tuning.array(run, "int", room, 0)
  local everyone, doubtful = tuning.array(run, "int", room, 0), tuning.array(run, "int", room, 0)
  for place = 1, jit_on and count or 0 do everyone[place] = place end
  local firsts, seconds = tuning.array(run, "int", room, 0), tuning.array(run, "int", room, 0)

  -- 1 if the square of a distance is at most 16. The subtraction is exact there, and a half rounds to 0.
  local function in_sight(gap) return bit.rshift(bit.bnot(15.5 - gap), 31) end

  local function gap_between(i, j)
    local dx, dz = sorted_x[j] - sorted_x[i], sorted_z[j] - sorted_z[i]
    return dx * dx + dz * dz
  end

  local function sweep_both_friends(length)
    local i = 0
    for k = 0, length - 1 do
      i = max(bit.tobit(i), owners[k])
      local j = bit.tobit(k + shifts[i])
      local weight = 2 * in_sight(gap_between(i, j))
      foes_near[i] = foes_near[i] - weight
      foes_near[j] = foes_near[j] - weight
    end
  end

  local function sweep_friends(length)
    local i = 0
    for k = 0, length - 1 do
      i = max(bit.tobit(i), owners[k])
      foes_near[i] = foes_near[i] - 2 * in_sight(gap_between(i, bit.tobit(k + shifts[i])))
    end
  end

  -- Returns how many pairs it has listed, in which one may be a better target for the other: those whose
  -- gap, within a thousandth, is no more than one of theirs.
  local function count_foes(length)
    local i, listed = 0, 0
    for k = 0, length - 1 do
      i = max(bit.tobit(i), owners[k])
      local j = bit.tobit(k + shifts[i])
      local gap = gap_between(i, j)
      local near = in_sight(gap)
      foes_near[i] = foes_near[i] + near
      foes_near[j] = foes_near[j] + near
      firsts[listed], seconds[listed] = i, j
      listed = bit.tobit(listed + bit.rshift(gap - 0.501 - max(gaps[i], gaps[j]), 31))
    end
    return listed
  end

  -- Offers a soldier a target. Whether it is the present one is a toss-up, so that is no branch.
  local function offer(place, rival, gap)
    local e = sorted[place]
    local same = bit.rshift(bit.bxor(rival, e.target) - 1, 31)
    if gap + same * 1e300 <= gaps[place] and (gap < gaps[place] or rival < e.target) then
      e.target, gaps[place] = rival, gap
    end
  end

  local function sweep_foes(length)
    for pair = 0, count_foes(length) - 1 do
      local i, j = firsts[pair], seconds[pair]
      offer(i, sorted[j], gap_between(i, j))
      offer(j, sorted[i], gap_between(i, j))
    end
  end

  -- Queues a run for each of the places, until a batch is full. It is the 9 cells from `offset` beyond the
  -- soldier's own, or with `onwards` at 1 only those places in them that follow the soldier.
  local function queue(places, first, last, offset, onwards)
    local length = 0
    for n = first, last do
      local place = places[n]
      local cell = sorted_cells[place] + offset
      local from = max(starts[cell], bit.band(place + 1, -onwards))
      owners[length], shifts[place] = place, from - length
      length = bit.tobit(length + (starts[cell + 9] - from))
      if length >= batch then return n + 1, length end
    end
    return last + 1, length
  end

  local function sweep(serve, places, last, offset, onwards)
    fill(owners, 4 * batch)
    local n = 1
    while n <= last do
      local length
      n, length = queue(places, n, last, offset, onwards)
      serve(length)
    end
  end

  -- Lists those of the places where a soldier has not yet found enough friends.
  local function doubt(places, last)
    local listed = 0
    for n = 1, last do
      local place = places[n]
      doubtful[listed + 1] = place
      listed = bit.tobit(listed + bit.rshift(2 - foes_near[place], 31))
    end
    return listed
  end

  local function meet_compiled()
    for row = 0, 2 do sweep(sweep_foes, everyone, starts[army_cells + 1] - 1, army_cells + row_offsets[row], 0) end
    sweep(sweep_both_friends, everyone, count, -4, 1)
    local listed = doubt(everyone, count)
    sweep(sweep_friends, doubtful, listed, row_offsets[1], 0)
    sweep(sweep_friends, doubtful, doubt(doubtful, listed), row_offsets[2], 0)
  end
  local meet = jit_on and meet_compiled or meet_interpreted

  -- Improves on a target whose distance squared is `best`.
  local function scout(team, x, z, radius, target, best)
    local starts, sorted, sorted_x, sorted_z = starts, sorted, sorted_x, sorted_z
    local first, last, length = square(team, x, z, radius)
    for cell = first, last, stride do
      for j = starts[cell], starts[cell + length] - 1 do
        local dx, dz = sorted_x[j] - x, sorted_z[j] - z
        local gap = dx * dx + dz * dz
        if gap <= best then
          local rival = sorted[j]
          if gap < best or rival.id < target.id then target, best = rival, gap end
        end
      end
    end
    return target, best
  end

  -- For the few with no foe within 4 metres. They are listed first, to keep the long loop simple.
  local function search_wider()
    local gaps, lonely, listed = gaps, lonely, 0
    for place = 1, count do
      if gaps[place] > 16.0 then
        listed = listed + 1
        lonely[listed] = place
      end
    end
    for i = 1, listed do
      local place = lonely[i]
      local e, best, radius = sorted[place], gaps[place], 4.0
      while best > radius * radius do
        radius = min(2 * radius, sqrt(best) + 2^-20)
        e.target, best = scout(1 - e.team, e.x, e.z, radius, e.target, best)
      end
      gaps[place] = best
    end
  end

  local function think()
    local records = records
    local starts, sorted, sorted_x, sorted_z, sorted_cells = starts, sorted, sorted_x, sorted_z, sorted_cells
    local gaps, foes_near, row_offsets, sqrt, jit_on = gaps, foes_near, row_offsets, sqrt, jit_on
    for place = 1, count do
      local e, x, z, best, foes = sorted[place], sorted_x[place], sorted_z[place], gaps[place], foes_near[place]
      local target, afraid = e.target, foes > 2
      if afraid and not jit_on then
        -- Each friend cancels two foes. The soldier's own row is the likeliest to have enough.
        for row = 0, 2 do
          local first = sorted_cells[place] + row_offsets[row]
          for j = starts[first], starts[first + 9] - 1 do
            local dx, dz = sorted_x[j] - x, sorted_z[j] - z
            if dx * dx + dz * dz <= 16.0 then
              if foes <= 2 then
                afraid = false
                goto counted
              end
              foes = foes - 2
            end
          end
        end
        ::counted::
      end

      local distance = sqrt(best)
      if not afraid and distance <= e.reach then
        local r = draw(e)
        target.damage = target.damage + floor(e.strength * (0.5 + r) * 65536 + 0.5)
      elseif distance > 0 then
        if afraid then distance = -distance end
        e.heading_x = floor((target.x - x) / distance * 65536 + 0.5) * 2^-16
        e.heading_z = floor((target.z - z) / distance * 65536 + 0.5) * 2^-16
      end
    end
  end

  local function heal()
    local starts, sorted_x, sorted_z, healing = starts, sorted_x, sorted_z, healing
    for i = 1, healer_count do
      local e = healers[i]
      local x, z, aura = e.x, e.z, e.aura
      local first, last, length = square(e.team, x, z, 3)
      for cell = first, last, stride do
        for j = starts[cell], starts[cell + length] - 1 do
          local dx, dz = sorted_x[j] - x, sorted_z[j] - z
          if jit_on then
            healing[j] = max(healing[j], aura * (floor((9 - (dx * dx + dz * dz)) * 2^-40) + 1))
          elseif dx * dx + dz * dz <= 9 and healing[j] < aura then
            healing[j] = aura
          end
        end
      end
    end
  end

  local function act()
    local records = records
    local sorted, healing = sorted, healing
    for place = 1, count do
      local e = sorted[place]
      local health, max_health = e.health + (healing[place] - e.damage * 2^-16) * run.dt, e.max_health
      if jit_on then health = min(health, max_health) elseif health > max_health then health = max_health end
      if health > 0 then
        local step = e.speed * run.dt
        e.health, e.x, e.z = health, e.x + e.heading_x * step, e.z + e.heading_z * step
      else
        e.health, e.x, e.z, e.deaths = max_health, e.home_x, e.home_z, e.deaths + 1
      end
      healing[place], e.damage, e.heading_x, e.heading_z = 0.0, 0.0, 0.0, 0.0
    end
  end

  return {
    frame = function(stones, _, entity, damage)
      for i = 1, stones do
        local e = records[entity[i]]
        e.health = e.health - damage[i]
      end
      sort()
      meet()
      if at_war then
        search_wider()
        think()
      end
      heal()
      act()
    end,
    state = function(put)
      for n = 1, count do
        local e = records[n]
        put(n, { position = { e.x, 0, e.z }, health = e.health, deaths = e.deaths })
      end
    end,
  }
end

return tuning.specialise(start, {
  fields = "x:number z:number team:int cell:int target:record stream:int reach:number strength:number damage:number "
    .. "heading_x:number heading_z:number health:number max_health:number speed:number aura:number "
    .. "home_x:number home_z:number deaths:int",
  layout = { lua54 = "columns", luajit = "structs", ["luajit-nojit"] = "columns" },
  apart = "target damage aura home_x home_z deaths",
})
