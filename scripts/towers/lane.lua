-- lane.flow, written in Lua. Enemies look their path up in paths.lua, which spares a copy for each.
local flow = require "flow"
local paths, rules = require "paths", require "rules"

local spawn_enemy -- unlike scene:spawn, it needs no table

local function send_next(scene, self)
  local row, waiting, path = rules.waves[scene:get(self, "wave")], scene:get(self, "waiting"), paths[self]
  local enemy = rules.enemies[waiting % 4 == 1 and row.escort or row.kind]
  local start, goal = path[1], path[2]
  spawn_enemy = spawn_enemy or scene:spawner("enemy", "kind", "health", "lane", "position", "goal", "speed")
  spawn_enemy(enemy.kind, enemy.health * row.toughness, self, start[1], start[2], start[3], goal[1], goal[2], goal[3],
    enemy.speed)
  scene:set(self, "waiting", waiting - 1)
  scene:set(self, "afield", scene:get(self, "afield") + 1)
  if waiting > 1 then scene:after(row.gap, self, "send_next") end
end

local function int(default) return { type = "int", default = default } end

return flow.behaviour {
  name = "lane",
  properties = {
    path = { type = "list", of = "vec3" }, wave = int(0), waiting = int(0), afield = int(0),
    gold = int(120), lives = int(20),
  },
  events = {
    start_wave = { { name = "wave", type = "int" } },
    gone = { { name = "bounty", type = "int" }, { name = "toll", type = "int" } },
    send_next = {},
    cleared = {},
  },
  on = {
    spawned = function(scene, self) paths[self] = scene:get(self, "path") end,
    start_wave = function(scene, self, wave)
      if scene:get(self, "waiting") > 0 then return end
      scene:set(self, "wave", wave)
      scene:set(self, "waiting", rules.waves[wave].count)
      send_next(scene, self)
    end,
    send_next = send_next,
    gone = function(scene, self, bounty, toll)
      local afield = scene:get(self, "afield") - 1
      scene:set(self, "afield", afield)
      scene:set(self, "gold", scene:get(self, "gold") + bounty)
      scene:set(self, "lives", scene:get(self, "lives") - toll)
      if afield == 0 and scene:get(self, "waiting") == 0 then scene:send(self, "cleared") end
    end,
  },
}
