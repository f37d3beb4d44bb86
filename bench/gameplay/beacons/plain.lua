-- The beacons stand in a table by name. Their sums are worked out once in a frame, as linked code does.
local game, named, listeners = {}, {}, {}
local BEACONS = 25

function game.setup(_, _, run)
  local id = 0
  for row in ("abcde"):gmatch(".") do
    for column = 1, 5 do
      id = id + 1
      named[row .. column] = { power = run.get(id, "power") }
    end
  end
  for n = BEACONS + 1, run.count do listeners[n - BEACONS] = { gain = run.get(n, "gain"), signal = 0.0 } end
end

function game.update()
  local a = named.a1.power + named.a2.power + named.a3.power + named.a4.power + named.a5.power
  local b = named.b1.power + named.b2.power + named.b3.power + named.b4.power + named.b5.power
  local c = named.c1.power + named.c2.power + named.c3.power + named.c4.power + named.c5.power
  local d = named.d1.power + named.d2.power + named.d3.power + named.d4.power + named.d5.power
  local e = named.e1.power + named.e2.power + named.e3.power + named.e4.power + named.e5.power
  for i = 1, #listeners do
    local listener = listeners[i]
    local gain, signal = listener.gain, 0.0
    for band = 0, 3 do
      for way = 0, 3 do signal = signal + (a + b * band + c * way + d + e) * gain end
    end
    listener.signal = signal
  end
end

function game.state(put)
  for id = 1, BEACONS do put(id) end
  for i, listener in ipairs(listeners) do put(BEACONS + i, { signal = listener.signal }) end
end

return game
