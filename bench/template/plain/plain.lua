-- Your game's Lua, for flowbench to time on each VM. Put your own code in place of the sparks:
-- `require` finds modules in this folder and in the one above it.
local game, sparks = {}, {}

---Runs once, untimed. `random` is like math.random, but gives the same numbers on every VM.
---@param size integer 10000, unless --size says otherwise
---@param random fun(m?: integer, n?: integer): number
function game.setup(size, random)
  for i = 1, size do sparks[i] = { height = 0.0, speed = 5 + 5 * random() } end
end

---One frame, which is what is timed.
---@param dt number
function game.update(dt)
  for _, spark in ipairs(sparks) do
    spark.speed = spark.speed - 9.81 * dt
    spark.height = spark.height + spark.speed * dt
    if spark.height < 0 then spark.height, spark.speed = 0.0, -spark.speed end
  end
end

---Optional: numbers that every VM must arrive at, and that `flowbench check` watches for changes.
---@return number[]
function game.result() return { sparks[1].height, sparks[#sparks].height } end

return game
