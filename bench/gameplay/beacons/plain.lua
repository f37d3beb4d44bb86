-- The beacons stand in a table by name.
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
  local at = named
  for i = 1, #listeners do
    local listener, signal = listeners[i], 0.0
    for band = 0, 3 do
      for way = 0, 3 do
        local a = at.a1.power + at.a2.power + at.a3.power + at.a4.power + at.a5.power
        local b = at.b1.power + at.b2.power + at.b3.power + at.b4.power + at.b5.power
        local c = at.c1.power + at.c2.power + at.c3.power + at.c4.power + at.c5.power
        local d = at.d1.power + at.d2.power + at.d3.power + at.d4.power + at.d5.power
        local e = at.e1.power + at.e2.power + at.e3.power + at.e4.power + at.e5.power
        signal = signal + (a + b * band + c * way + d + e) * listener.gain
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
