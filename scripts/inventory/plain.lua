-- Players, chests and items as objects. An event files a request with what the player saw. Requests are
-- then settled in the players' order, and each is tested before anything is changed.
local entities, players = {}, {}
local requests, request_count = {}, 0 -- a pool, used again in every frame
local first_requests = {} -- by player's id. So many ask in a frame that walking this beats table.sort.

---@class inventory.Player
---@field id integer
---@field capacity integer
local Player = {}
Player.__index = Player

function Player:ask(settle, other, mine, theirs)
  request_count = request_count + 1
  local request = requests[request_count]
  if not request then
    request = {}
    requests[request_count] = request
  end
  request.settle, request.other, request.mine, request.theirs, request.following = settle, other, mine, theirs, false
  local earlier = first_requests[self.id]
  if not earlier then
    first_requests[self.id] = request
    return
  end
  while earlier.following do earlier = earlier.following end
  earlier.following = request
end

function Player:grab(holder, _, item)
  local weight = item.weight
  if item.holder ~= holder or holder ~= self and self.load + weight > self.capacity then return false end
  holder.load = holder.load - weight
  item.holder, self.load, self.latest = self, self.load + weight, item
  return true
end

function Player:stow(chest, item)
  local weight = item.weight
  if item.holder ~= self or chest.load + weight > chest.capacity then return false end
  item.holder, self.load, chest.load = chest, self.load - weight, chest.load + weight
  return true
end

function Player:swap(partner, mine, theirs)
  if mine.holder ~= self or theirs.holder ~= partner then return false end
  if partner == self then
    self.latest = mine
    return true
  end
  local gain = theirs.weight - mine.weight
  if self.load + gain > self.capacity or partner.load - gain > partner.capacity then return false end
  mine.holder, theirs.holder, self.latest, partner.latest = partner, self, theirs, mine
  self.load, partner.load = self.load + gain, partner.load - gain
  return true
end

function Player:take(item) self:ask(Player.grab, item.holder, false, item) end
function Player:put(chest) self:ask(Player.stow, chest, self.latest, false) end
function Player:trade(partner) self:ask(Player.swap, partner, self.latest, partner.latest) end

function Player:settle(request)
  repeat
    if request.settle(self, request.other, request.mine, request.theirs) then
      self.done = self.done + 1
    else
      self.refused = self.refused + 1
    end
    request = request.following
  until not request
end

local game = {}

function game.setup(_, _, run)
  local get = run.get
  for id = 1, run.count do
    local prefab = run.prefab(id)
    if prefab == "player" then
      entities[id] = setmetatable({
        id = id, load = get(id, "load"), capacity = get(id, "capacity"), latest = false, done = 0, refused = 0,
      }, Player)
      players[id], first_requests[id] = entities[id], false
    elseif prefab == "chest" then
      entities[id] = { id = id, load = get(id, "load"), capacity = get(id, "capacity") }
    else
      entities[id] = { id = id, weight = get(id, "weight"), holder = entities[get(id, "holder")] }
    end
  end
  for id, player in ipairs(players) do player.latest = entities[get(id, "latest")] end
end

function game.update(_, count, event, entity, other)
  for i = 1, count do
    local player = entities[entity[i]]
    player[event[i]](player, entities[other[i]])
  end
  for id = 1, #players do
    local request = first_requests[id]
    if request then
      first_requests[id] = false
      players[id]:settle(request)
    end
  end
  request_count = 0
end

function game.state(put)
  for id, object in ipairs(entities) do
    put(id, {
      load = object.load, done = object.done, refused = object.refused,
      latest = object.latest and object.latest.id, holder = object.holder and object.holder.id,
    })
  end
end

return game
