-- A hit touches most of one fighter, so the JIT has structs: a tenth fewer instructions than columns.
-- The interpreters have columns, with half the cache misses of a table for each fighter. A mispredicted
-- side exit costs more than the arithmetic that it saves, so the compiled frame turns the toss-ups
-- into min, max and floor, and lists the hits on the living first. For an interpreter those are calls, and
-- its frame branches.
local tuning = require "lib.tuning"
-- luacheck: ignore 431 432

local function start(run, records, draw, observe)
  local log, floor, max, min = run.log, math.floor, math.max, math.min
  local turn, waiting = tuning.delay(run, 3, "record"), 0

  for n = 1, run.count do
    local e = records[n]
    e.health, e.max_health = run.get(n, "health"), run.get(n, "max_health")
    e.shield, e.max_shield = run.get(n, "shield"), run.get(n, "max_shield")
    e.armour, e.critical_chance = run.get(n, "armour"), run.get(n, "critical_chance")
    e.stream = tuning.stream(run, n)
  end

  local function revive(due, count)
    for i = 1, count do
      local e = due[i]
      e.health = e.max_health
      e.shield = e.max_shield
    end
  end

  -- Lists the hits on those who are alive when the frame begins.
  local landing, room = tuning.array(run, "int", 0, 0), 0
  local function list_landing(count, entity)
    if count > room then landing, room = tuning.array(run, "int", count, 0), count end
    local listed = 0
    for i = 1, count do
      local e = records[entity[i]]
      landing[listed + 1] = i
      listed = bit.tobit(listed + bit.rshift(floor(-e.health), 31))
    end
    return listed
  end

  local function compiled(count, _, entity, attackers, amounts, piercing)
    local dead, due, due_count = turn(waiting, count)
    local deaths, used = 0, 1
    for k = 1, list_landing(count, entity) do
      local i = landing[k]
      local e = records[entity[i]]
      local health = e.health
      if health > 0 then
        local attacker = records[attackers[i]]
        local r = draw(e)
        local damage = amounts[i] * (1 - floor(r - attacker.critical_chance))
        local soaked = min(e.shield, damage)
        e.shield = e.shield - soaked
        damage = damage - soaked
        -- The least that gets through armour: 1, but 0 if the hit pierced or the shield took it all.
        local blunt = 1 - piercing[i]
        health = health - max(damage - e.armour * blunt, min(blunt, damage * 1e300))
        e.health = health
        if health <= 0 then
          attacker.kills = attacker.kills + 1
          used = observe(log, used, run.code.died, e.id, attacker.id)
          deaths = deaths + 1
          dead[deaths] = e
        end
      end
    end
    revive(due, due_count)
    log[1], waiting = used, deaths
  end

  local function interpreted(count, _, entity, attackers, amounts, piercing)
    local records = records
    local dead, due, due_count = turn(waiting, count)
    local deaths, used = 0, 1
    for i = 1, count do
      local e = records[entity[i]]
      local health = e.health
      if health > 0 then
        local attacker, damage, shield = records[attackers[i]], amounts[i], e.shield
        local r = draw(e)
        if r < attacker.critical_chance then damage = damage + damage end
        if shield >= damage then
          e.shield = shield - damage
        else
          if shield ~= 0 then
            damage = damage - shield
            e.shield = 0.0
          end
          if piercing[i] == 0 then
            damage = damage - e.armour
            if damage < 1 then damage = 1.0 end
          end
          health = health - damage
          e.health = health
          if health <= 0 then
            attacker.kills = attacker.kills + 1
            used = observe(log, used, run.code.died, e.id, attacker.id)
            deaths = deaths + 1
            dead[deaths] = e
          end
        end
      end
    end
    revive(due, due_count)
    log[1], waiting = used, deaths
  end

  local function state(put)
    for n = 1, run.count do
      local e = records[n]
      put(n, { health = e.health, shield = e.shield, kills = e.kills })
    end
  end

  return { frame = run.vm == "luajit" and compiled or interpreted, state = state }
end

return tuning.specialise(start, {
  fields = "health:number shield:number armour:number critical_chance:number stream:int kills:int "
    .. "max_health:number max_shield:number",
  layout = { lua54 = "columns", luajit = "structs", ["luajit-nojit"] = "columns" },
})
