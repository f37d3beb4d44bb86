-- The beacons stand in a table by name, and are looked up once in a frame. Their powers are read in the
-- inner loop, where the graph reads them.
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
  local a1, a2, a3, a4, a5 = named.a1, named.a2, named.a3, named.a4, named.a5
  local b1, b2, b3, b4, b5 = named.b1, named.b2, named.b3, named.b4, named.b5
  local c1, c2, c3, c4, c5 = named.c1, named.c2, named.c3, named.c4, named.c5
  local d1, d2, d3, d4, d5 = named.d1, named.d2, named.d3, named.d4, named.d5
  local e1, e2, e3, e4, e5 = named.e1, named.e2, named.e3, named.e4, named.e5
  for i = 1, #listeners do
    local listener = listeners[i]
    local gain, signal = listener.gain, 0.0
    for band = 0, 3 do
      for way = 0, 3 do
        local a = a1.power + a2.power + a3.power + a4.power + a5.power
        local b = b1.power + b2.power + b3.power + b4.power + b5.power
        local c = c1.power + c2.power + c3.power + c4.power + c5.power
        local d = d1.power + d2.power + d3.power + d4.power + d5.power
        local e = e1.power + e2.power + e3.power + e4.power + e5.power
        signal = signal + (a + b * band + c * way + d + e) * gain
      end
    end
    listener.signal = signal
  end
end

function game.state(put)
  for id = 1, BEACONS do put(id) end
  for i, listener in ipairs(listeners) do put(BEACONS + i, { signal = listener.signal }) end
end

return game
