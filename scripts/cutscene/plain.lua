-- Actors as objects, whose scene is a chain of callbacks from timers. Only the actors that are walking
-- or fading are updated in a frame.
local Timers = require "lib.timers"
local random = require "lib.random"

local FADE_SECONDS, BREATH_SECONDS = 0.5, 0.25

local actors, walking, fading = {}, {}, {}
local walk_count, fade_count = 0, 0 -- past these, the lists keep ended tweens to use again
local timers ---@type Timers
local speak, announce_curtain

---@class cutscene.Actor
---@field id integer
---@field stream integer
---@field pace number
---@field x number
---@field y number
---@field z number
---@field light number
---@field mark number[]
local Actor = {}
Actor.__index = Actor

-- A line, a walk and a fade each call `done` with the actor when they end.

function Actor:say(text, seconds, done)
  self.subtitle = text
  speak(self.id, text)
  timers:after(seconds, Actor.fall_silent, self, done)
end

function Actor:fall_silent(done)
  self.subtitle = "silence"
  timers:after(BREATH_SECONDS, done, self)
end

function Actor:walk(x, y, z, seconds, done)
  walk_count = walk_count + 1
  local walk = walking[walk_count] or {}
  walking[walk_count] = walk
  walk.actor, walk.began, walk.seconds, walk.done = self, timers.frame, seconds, done
  walk.from_x, walk.from_y, walk.from_z = self.x, self.y, self.z
  walk.by_x, walk.by_y, walk.by_z = x - self.x, y - self.y, z - self.z
  walk.to_x, walk.to_y, walk.to_z = x, y, z
end

function Actor:fade(to, done)
  fade_count = fade_count + 1
  local fade = fading[fade_count] or {}
  fading[fade_count] = fade
  fade.actor, fade.began, fade.from, fade.to, fade.done = self, timers.frame, self.light, to, done
end

-- Times are counted in frames, `rate` to a second, so that no error builds up. Both lists are walked
-- backwards, so that the last tween can take the place of one that ends.

local function step_walks(frame, rate)
  for i = walk_count, 1, -1 do
    local walk = walking[i]
    local actor, t = walk.actor, (frame - walk.began) / rate / walk.seconds
    if t < 1 then
      local eased = t * t * (3.0 - 2.0 * t)
      actor.x = walk.from_x + walk.by_x * eased
      actor.y = walk.from_y + walk.by_y * eased
      actor.z = walk.from_z + walk.by_z * eased
    else
      actor.x, actor.y, actor.z = walk.to_x, walk.to_y, walk.to_z
      walking[i], walking[walk_count] = walking[walk_count], walk
      walk_count = walk_count - 1
      walk.done(actor)
    end
  end
end

local function step_fades(frame, rate)
  for i = fade_count, 1, -1 do
    local fade = fading[i]
    local actor, t = fade.actor, (frame - fade.began) / rate / FADE_SECONDS
    if t < 1 then
      local from = fade.from
      actor.light = from + (fade.to - from) * (t * (2.0 - t))
    else
      actor.light = fade.to
      fading[i], fading[fade_count] = fading[fade_count], fade
      fade_count = fade_count - 1
      fade.done(actor)
    end
  end
end

-- The scene.

---@return boolean second whether this is the second of two things that the scene waits for
function Actor:both()
  self.halfway = not self.halfway
  return not self.halfway
end

function Actor:cue()
  if self.playing then return end
  self.playing = true
  self:fade(1.0, Actor.enter)
end

function Actor:enter()
  local mark = self.mark
  self:walk(mark[1] + 4, mark[2], mark[3] + 1, 1.5 * self.pace, Actor.on_stage)
  self:say("who_goes_there", 1.25, Actor.on_stage)
end

function Actor:on_stage()
  if self:both() then timers:after(0.5 + random(self), Actor.explain, self) end
end

function Actor:explain() self:say("the_bridge_is_out", 2.5, Actor.ask) end
function Actor:ask() self:say("will_you_help", 1.5, Actor.listen) end
function Actor:listen() self.listening = true end

function Actor:answer()
  if not self.listening then return end
  self.listening = false
  self:say("then_follow_me", 2, Actor.leave)
end

function Actor:leave()
  local mark = self.mark
  self:walk(mark[1], mark[2], mark[3], self.pace, Actor.off_stage)
  timers:after(0.75, Actor.fade_out, self)
end

function Actor:fade_out() self:fade(0.0, Actor.off_stage) end

function Actor:off_stage()
  if not self:both() then return end
  self.plays, self.playing = self.plays + 1, false
  announce_curtain(self.id)
end

local game = {}

function game.setup(_, _, run)
  timers, speak, announce_curtain = Timers.new(run.dt), run.call.speak, run.event.curtain
  for id = 1, run.count do
    local x, y, z = run.get(id, "position")
    actors[id] = setmetatable({
      id = id, x = x, y = y, z = z, mark = { run.get(id, "mark") }, pace = run.get(id, "pace"), light = 0.0,
      subtitle = "", plays = 0, playing = false, listening = false, halfway = false, stream = run.stream(id),
    }, Actor)
  end
end

function game.update(_, count, event, entity)
  timers:advance()
  for i = 1, count do
    local actor = actors[entity[i]]
    actor[event[i]](actor)
  end
  timers:fire()
  step_walks(timers.frame, timers.rate)
  step_fades(timers.frame, timers.rate)
end

function game.state(put)
  for id, actor in ipairs(actors) do
    local position = { actor.x, actor.y, actor.z }
    put(id, { position = position, light = actor.light, subtitle = actor.subtitle, plays = actor.plays })
  end
end

return game
