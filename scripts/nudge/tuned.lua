-- A flat grid of one-metre cells, filled by a counting sort, so that a row of cells is one run. Each
-- pair is met once, from its first unit: the rest of its own row, and the row above. Pushes are summed
-- in fixed point, in the sorted order.
--
-- Under the JIT a loop of two or three turns, or a branch that goes either way, costs more than the
-- arithmetic. So that version lists the close pairs without a branch, and then pushes in one long loop.
-- luacheck: ignore 431
local tuning = require "lib.tuning"

local function start(run)
  local floor, max, sqrt = math.floor, math.max, math.sqrt
  local count = run.count
  local function numbers() return tuning.array(run, "number", count + 8, 0.0) end
  local xs, zs, vxs, vzs = numbers(), numbers(), numbers(), numbers()
  local sorted_x, sorted_z, push_x, push_z = numbers(), numbers(), numbers(), numbers()
  local width, _, depth = run.get(1, "corner")
  local stride = floor(width) + 3 -- a spare cell at each end of a row, and a spare row
  local last_cell = stride * (floor(depth) + 2) + 1
  local starts = tuning.array(run, "int", last_cell, 0)
  local cells, units = tuning.array(run, "int", count, 0), tuning.array(run, "int", count, 0)
  local room = 8 * count + 64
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

  -- Lists i and j, and keeps them if they are close and j is before `stop`.
  local function try(listed, i, j, stop, x, z)
    local dx, dz = sorted_x[j] - x, sorted_z[j] - z
    firsts[listed], seconds[listed] = i, j
    return listed + bit.rshift(bit.band(bit.tobit(dx * dx + dz * dz - 1.5), j - stop), 31)
  end

  local function compiled()
    local listed = 1
    for i = 1, count do
      local x, z, cell = sorted_x[i], sorted_z[i], cells[units[i]]
      local beside, j, above = starts[cell + 2], starts[cell + stride - 1], starts[cell + stride + 2]
      listed = try(try(try(listed, i, i + 1, beside, x, z), i, i + 2, beside, x, z), i, i + 3, beside, x, z)
      listed = try(try(listed, i, j, above, x, z), i, j + 1, above, x, z)
      listed = try(try(listed, i, j + 2, above, x, z), i, j + 3, above, x, z)
      if max(beside - i, above - j) > 4 then
        for k = i + 4, beside - 1 do listed = try(listed, i, k, beside, x, z) end
        for k = j + 4, above - 1 do listed = try(listed, i, k, above, x, z) end
      end
      if listed > room - count - 8 then
        push_pairs(listed - 1)
        listed = 1
      end
    end
    push_pairs(listed - 1)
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
