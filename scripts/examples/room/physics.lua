-- love.physics as a behaviour. It knows no rule of the game: it reads and writes properties, and
-- tells two entities when they touch.
local flow = require "flow"
local physics = {}

local world

local function create(self)
  local moves, size = self.moves, self.size
  local body = love.physics.newBody(world, self.position.x, self.position.y, moves and "dynamic" or "static")
  body:setFixedRotation(true)
  body:setSleepingAllowed(false)
  local shape = moves and love.physics.newCircleShape(size / 2) or love.physics.newRectangleShape(size, size)
  self.fixture = love.physics.newFixture(body, shape)
  self.fixture:setFriction(0)
  self.fixture:setRestitution(self.bounce)
  self.fixture:setSensor(not self.solid)
  self.fixture:setUserData(self)
end

physics.body = flow.script {
  name = "body",
  properties = { position = { 0, 0, 0 }, velocity = { 0, 0, 0 }, size = 1, moves = false, solid = true, bounce = 0 },
  variables = { fixture = { type = "lua" } },
  events = { touched = { { name = "other", type = "entity" } }, left = { { name = "other", type = "entity" } } },
  on = { spawned = create, destroyed = function(self) self.fixture:getBody():destroy() end },
  on_change = { solid = function(self, solid) self.fixture:setSensor(not solid) end },
}

---@param scene flow.Scene
function physics.start(scene)
  local function report(event)
    return function(a, b)
      scene:post(a:getUserData(), event, b:getUserData())
      scene:post(b:getUserData(), event, a:getUserData())
    end
  end
  if world then
    world:setCallbacks()
    world:destroy()
  end
  love.physics.setMeter(1)
  world = love.physics.newWorld(0, 0)
  world:setCallbacks(report "touched", report "left")
end

local movers = {}

---Any behaviour may have changed a position or a velocity since the last step.
---@param scene flow.Scene
---@param dt number
function physics.step(scene, dt)
  local count = 0
  scene:each("body", function(entity)
    local it = scene:object(entity)
    if not it.moves then return end
    local body = it.fixture:getBody()
    body:setPosition(it.position.x, it.position.y)
    body:setLinearVelocity(it.velocity.x, it.velocity.y)
    count = count + 1
    movers[count] = it
  end)
  world:update(dt)
  for i = 1, count do
    local it = movers[i]
    local body = it.fixture:getBody()
    local dx, dy = body:getLinearVelocity()
    it.position, it.velocity = flow.vec3(body:getX(), body:getY(), 0), flow.vec3(dx, dy, 0)
  end
end

return physics
