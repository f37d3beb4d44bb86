-- A flat grid of one-metre cells, filled by a counting sort, so that a row of cells is one run. Each
-- pair is met once, from its first unit: the rest of its own row, and the row above. Pushes are summed
-- in fixed point, in the sorted order.
--
-- Under the JIT a loop of two or three turns, or a branch that goes either way, costs more than the
-- arithmetic. So that version queues the runs end to end, lists the close pairs in one long loop with no
-- branch, and then pushes in another.
-- luacheck: ignore 431
local tuning = require "lib.tuning"

local function start(run)
  local floor, max, sqrt = math.floor, math.max, math.sqrt
  local count, fill = run.count, run.vm == "luajit" and require("ffi").fill --[[@as function]]
  local function numbers() return tuning.array(run, "number", count, 0.0) end
  local xs, zs, vxs, vzs = numbers(), numbers(), numbers(), numbers()
  local sorted_x, sorted_z, push_x, push_z = numbers(), numbers(), numbers(), numbers()
  local width, _, depth = run.get(1, "corner")
  local stride = floor(width) + 3 -- a spare cell at each end of a row, and a spare row
  local last_cell = stride * (floor(depth) + 2) + 1
  local starts = tuning.array(run, "int", last_cell, 0)
  local cells, units = tuning.array(run, "int", count, 0), tuning.array(run, "int", count, 0)
  local batch = 2048
  local room = run.vm == "luajit" and batch + 2 * count or 0
  local firsts, seconds = tuning.array(run, "int", room, 0), tuning.array(run, "int", room, 0)

  for n = 1, count do
    xs[n], _, zs[n] = run.get(n, "position")
    vxs[n], _, vzs[n] = run.get(n, "velocity")
  end

  -- Afterwards cell c holds the places from starts[c] to starts[c + 1] - 1.
  local function sort()
    local xs, zs, cells, starts, units = xs, zs, cells, starts, units
    local sorted_x, sorted_z, floor, stride = sorted_x, sorted_z, floor, stride
    for cell = 1, last_cell do starts[cell] = 0 end
    for n = 1, count do
      local cell = floor(zs[n]) * stride + floor(xs[n]) + 2
      cells[n] = cell
      starts[cell] = starts[cell] + 1
    end
    local total = 1
    for cell = 1, last_cell do
      total = total + starts[cell]
      starts[cell] = total
    end
    for n = 1, count do
      local cell = cells[n]
      local place = starts[cell] - 1
      starts[cell], units[place], sorted_x[place], sorted_z[place] = place, n, xs[n], zs[n]
    end
  end

  local function push_pairs(listed)
    for pair = 1, listed do
      local i, j = firsts[pair], seconds[pair]
      local dx, dz = sorted_x[j] - sorted_x[i], sorted_z[j] - sorted_z[i]
      local distance = sqrt(dx * dx + dz * dz)
      if distance > 0 then
        local overlap = (1 - distance) * 32768
        dx, dz = dx / distance * overlap, dz / distance * overlap
        push_x[j], push_z[j] = push_x[j] + floor(0.5 + dx), push_z[j] + floor(0.5 + dz)
        push_x[i], push_z[i] = push_x[i] + floor(0.5 - dx), push_z[i] + floor(0.5 - dz)
      end
    end
  end

  -- The queue has a step for each pair. Unit i has the runs 2i and 2i + 1, and `runs` holds one's number where it
  -- begins. Those only rise, so the greatest so far is the present one. The second unit is the step plus its shift.
  local runs, shifts = tuning.array(run, "int", room, 0), tuning.array(run, "int", room, 0)

  local function queue(first)
    local length = 0
    for i = first, count do
      local cell, own = cells[units[i]], bit.lshift(i, 1)
      local above = starts[cell + stride - 1]
      runs[length], shifts[own] = own, i + 1 - length
      length = bit.tobit(length + (starts[cell + 2] - i - 1))
      runs[length], shifts[own + 1] = own + 1, above - length
      length = bit.tobit(length + (starts[cell + stride + 2] - above))
      if length >= batch then return i + 1, length end
    end
    return count + 1, length
  end

  local function list_close(length)
    local present, listed = 0, 0
    for k = 0, length - 1 do
      present = max(bit.tobit(present), runs[k])
      local i, j = bit.rshift(present, 1), bit.tobit(k + shifts[present])
      local dx, dz = sorted_x[j] - sorted_x[i], sorted_z[j] - sorted_z[i]
      firsts[listed + 1], seconds[listed + 1] = i, j
      listed = bit.tobit(listed + bit.rshift(dx * dx + dz * dz - 1.5, 31))
    end
    return listed
  end

  local function compiled()
    fill(runs, 4 * room)
    local first = 1
    while first <= count do
      local length
      first, length = queue(first)
      push_pairs(list_close(length))
    end
  end

  local function interpreted()
    local sorted_x, sorted_z, push_x, push_z = sorted_x, sorted_z, push_x, push_z
    local cells, starts, units, stride, sqrt = cells, starts, units, stride, sqrt
    for i = 1, count do
      local x, z, cell = sorted_x[i], sorted_z[i], cells[units[i]]
      local own_x, own_z = push_x[i], push_z[i]
      local first, last = i + 1, starts[cell + 2] - 1
      for _ = 1, 2 do
        for j = first, last do
          local dx, dz = sorted_x[j] - x, sorted_z[j] - z
          local square = dx * dx + dz * dz
          if square < 1 and square > 0 then
            local distance = sqrt(square)
            local overlap = (1 - distance) * 32768
            dx, dz = dx / distance * overlap + 0.5, dz / distance * overlap + 0.5
            -- Rounding the opposite push gives the opposite, but for an exact half.
            local whole_x, whole_z = dx - dx % 1, dz - dz % 1
            push_x[j], push_z[j] = push_x[j] + whole_x, push_z[j] + whole_z
            own_x, own_z = own_x - whole_x, own_z - whole_z
            if whole_x == dx then own_x = own_x + 1 end
            if whole_z == dz then own_z = own_z + 1 end
          end
        end
        first, last = starts[cell + stride - 1], starts[cell + stride + 2] - 1
      end
      push_x[i], push_z[i] = own_x, own_z
    end
  end

  local function move()
    local xs, zs, vxs, vzs, units = xs, zs, vxs, vzs, units
    local push_x, push_z, width, depth = push_x, push_z, width, depth
    for i = 1, count do
      local n = units[i]
      local x = xs[n] + vxs[n] * run.dt + push_x[i] * 2^-16
      local z = zs[n] + vzs[n] * run.dt + push_z[i] * 2^-16
      x = max(x, 0.0)
      z = max(z, 0.0)
      if x > width then x = width end
      if z > depth then z = depth end
      xs[n], zs[n], push_x[i], push_z[i] = x, z, 0.0, 0.0
    end
  end

  local push = run.vm == "luajit" and compiled or interpreted
  return {
    frame = function(orders, _, entity, vx, _, vz)
      for i = 1, orders do
        local n = entity[i]
        vxs[n], vzs[n] = vx[i], vz[i]
      end
      sort()
      push()
      move()
    end,
    state = function(put)
      for n = 1, count do put(n, { position = { xs[n], 0, zs[n] }, velocity = { vxs[n], 0, vzs[n] } }) end
    end,
  }
end

return tuning.specialise(start, {
  fields = "unused:bool",
  layout = { lua54 = "columns", luajit = "columns", ["luajit-nojit"] = "columns" },
})
