-- Dogs as objects.
local sqrt, min = math.sqrt, math.min
local game, dogs = {}, {}

function game.setup(_, _, run)
  for id = 1, run.count do
    local x, y, z = run.get(id, "position")
    local vx, vy, vz = run.get(id, "velocity")
    local hx, hy, hz = run.get(id, "home")
    dogs[id] = { x = x, y = y, z = z, vx = vx, vy = vy, vz = vz, hx = hx, hy = hy, hz = hz, stamina = 1.0 }
  end
end

function game.update(dt)
  for i = 1, #dogs do
    local dog = dogs[i]
    local x, y, z = dog.x, dog.y, dog.z
    local dx, dy, dz = dog.hx - x, dog.hy - y, dog.hz - z
    local away = sqrt(dx * dx + dy * dy + dz * dz)
    if away > 4 and dog.stamina > 0 then
      local pull = 8 * dt / away
      dog.vx, dog.vy, dog.vz = dog.vx + dx * pull, dog.vy + dy * pull, dog.vz + dz * pull
      dog.stamina = dog.stamina - 0.25 * dt
    elseif away < 1 then
      local drag = 1 - 0.125 * dt
      dog.vx, dog.vy, dog.vz = dog.vx * drag, dog.vy * drag, dog.vz * drag
    else
      dog.stamina = min(dog.stamina + dt, 1.0)
    end
    dog.x, dog.y, dog.z = x + dog.vx * dt, y + dog.vy * dt, z + dog.vz * dt
  end
end

function game.state(put)
  for id, dog in ipairs(dogs) do put(id, { position = { dog.x, dog.y, dog.z }, stamina = dog.stamina }) end
end

return game
