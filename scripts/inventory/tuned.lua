-- Requests note what they saw, are put in their players' order by a radix sort in two passes, and are
-- then tested before anything is written, so that nothing has to be undone. No load is ever past its
-- capacity, so only one that grows is checked. Requests reach records at random, so the interpreters
-- have columns, which take half the time of a table for each entity.
-- luacheck: ignore 431 432
local tuning = require "lib.tuning"

local function start(run, records)
  local ceil, sqrt = math.ceil, math.sqrt
  local base, room = ceil(sqrt(run.size + 1)), 0
  local lows, highs = tuning.array(run, "int", base, 0), tuning.array(run, "int", base, 0)
  local low_digit, high_digit = tuning.array(run, "int", run.size, 0), tuning.array(run, "int", run.size, 0)
  local seen, also_seen, requests, halfway, turns

  for n = 1, run.count do
    local e = records[n]
    e.holder, e.latest = e, e
    if run.prefab(n) == "item" then
      e.holder, e.weight = records[run.get(n, "holder")], run.get(n, "weight")
    else
      e.free = run.get(n, "capacity") - run.get(n, "load")
    end
    if run.prefab(n) == "player" then
      e.latest = records[run.get(n, "latest")]
      low_digit[n], high_digit[n] = n % base + 1, math.floor(n / base) + 1
    end
  end

  local function sort(count, entity)
    local lows, highs, low_digit, high_digit, halfway, turns = lows, highs, low_digit, high_digit, halfway, turns
    for digit = 1, base do lows[digit], highs[digit] = 0, 0 end
    for i = 1, count do
      local low, high = low_digit[entity[i]], high_digit[entity[i]]
      lows[low], highs[high] = lows[low] + 1, highs[high] + 1
    end
    for digit = 2, base do
      lows[digit], highs[digit] = lows[digit] + lows[digit - 1], highs[digit] + highs[digit - 1]
    end
    for i = count, 1, -1 do
      local low = low_digit[entity[i]]
      local place = lows[low]
      halfway[place], lows[low] = i, place - 1
    end
    for k = count, 1, -1 do
      local i = halfway[k]
      local high = high_digit[entity[i]]
      local place = highs[high]
      turns[place], highs[high] = i, place - 1
    end
  end

  local function look(count, event, entity, other)
    local records = records
    local seen, also_seen = seen, also_seen
    for i = 1, count do
      local e, subject = records[entity[i]], records[other[i]]
      seen[i], also_seen[i] = e.latest, event[i] == 1 and subject.holder or subject.latest
    end
  end

  local function admit(count, event, entity, other)
    local records = records
    local seen, also_seen, turns = seen, also_seen, turns
    for turn = 1, count do
      local i = turns[turn]
      local kind, e, subject = event[i], records[entity[i]], records[other[i]]
      local accepted = false
      if kind == 1 then
        local from, weight = also_seen[i], subject.weight
        if subject.holder == from and (weight <= e.free or from == e) then
          from.free = from.free + weight
          subject.holder, e.free, e.latest, accepted = e, e.free - weight, subject, true
        end
      elseif kind == 2 then
        local item = seen[i]
        local weight = item.weight
        if item.holder == e and weight <= subject.free then
          item.holder, e.free, subject.free, accepted = subject, e.free + weight, subject.free - weight, true
        end
      else
        local mine, theirs = seen[i], also_seen[i]
        local gain = theirs.weight - mine.weight
        if mine.holder == e and theirs.holder == subject and gain <= e.free and -gain <= subject.free then
          mine.holder, theirs.holder, e.free, subject.free = subject, e, e.free - gain, subject.free + gain
          e.latest, subject.latest, accepted = theirs, mine, true
        end
      end
      if accepted then e.done = e.done + 1 else e.refused = e.refused + 1 end
    end
  end

  -- For the JIT every request is a trade, so that there is no branch. A player or a chest holds itself and weighs
  -- nothing, which makes it the item on the empty side. An item or a chest is its own latest. In an event's
  -- number, bit 0 says that the player gets an item, and bit 1 that it gives one.
  local function mask_of_bit(word, place) return bit.arshift(bit.lshift(word, 31 - place), 31) end
  local function mask_unless_zero(word) return bit.arshift(0 - word, 31) end

  local function look_compiled(count, event, entity, other)
    for i = 1, count do
      local e, subject, request = records[entity[i]], records[bit.tobit(other[i])], requests[i]
      local kind, latest, holder, wanted = event[i], e.latest, subject.holder, subject.latest
      request.kind, request.player, request.partner, request.theirs = kind, e, holder, wanted
      request.mine = bit.bxor(e, bit.band(bit.bxor(e, latest), mask_of_bit(kind, 1)))
    end
  end

  -- What must not be written goes to the spare record.
  local function admit_compiled(count)
    for turn = 1, count do
      local request = requests[turns[turn]]
      local kind, e, partner, mine, theirs = request.kind, request.player, request.partner, request.mine, request.theirs
      local gain = bit.band(theirs.weight - mine.weight, mask_unless_zero(bit.bxor(e, partner)))
      local moved = mask_unless_zero(bit.bor(bit.bxor(mine.holder, e), bit.bxor(theirs.holder, partner)))
      local accepted = bit.bnot(bit.arshift(bit.bor(moved, e.free - gain, partner.free + gain), 31))
      local gets, gives = bit.band(accepted, mask_of_bit(kind, 0)), bit.band(accepted, mask_of_bit(kind, 1))
      local got, given = records[bit.band(theirs, gets)], records[bit.band(mine, gives)]
      local getter, trader = records[bit.band(e, gets)], records[bit.band(partner, gets, gives)]
      got.holder, given.holder, getter.latest, trader.latest = e, partner, theirs, mine
      e.free = e.free - bit.band(gain, accepted)
      partner.free = partner.free + bit.band(gain, accepted)
      e.done, e.refused = e.done - accepted, e.refused + accepted + 1
    end
  end

  local jit_on = run.vm == "luajit"
  if jit_on then look, admit = look_compiled, admit_compiled end

  return {
    events = { take = 1, put = 2, trade = 3 },
    frame = function(count, event, entity, other)
      if count > room then
        room = count
        if jit_on then
          requests = tuning.allocate("struct { int32_t kind, player, partner, mine, theirs; }", room + 1)
        else
          seen, also_seen = tuning.array(run, "record", room, 0), tuning.array(run, "record", room, 0)
        end
        halfway, turns = tuning.array(run, "int", room, 0), tuning.array(run, "int", room, 0)
      end
      look(count, event, entity, other)
      sort(count, entity)
      admit(count, event, entity, other)
    end,
    state = function(put)
      for n = 1, run.count do
        local e, kind = records[n], run.prefab(n)
        local owner, item = e.holder, e.latest
        if kind == "item" then
          put(n, { holder = owner.id })
        elseif kind == "chest" then
          put(n, { load = run.get(n, "capacity") - e.free })
        else
          put(n, { load = run.get(n, "capacity") - e.free, latest = item.id, done = e.done, refused = e.refused })
        end
      end
    end,
  }
end

return tuning.specialise(start, {
  fields = "free:int latest:record done:int refused:int holder:record weight:int",
  layout = { lua54 = "columns", luajit = "structs", ["luajit-nojit"] = "columns" },
  apart = "done refused",
})
