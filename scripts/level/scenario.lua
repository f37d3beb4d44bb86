local plan = require "plan"

local behaviours, names = plan.behaviours(), {}
for i, behaviour in ipairs(behaviours) do names[i] = behaviour.name end

return {
  description = "200 different behaviours, generated from a seed, get events in random order.",
  behaviours = names,
  size = 10000,
  frames = 150,
  warmup = 350, -- for the JIT to have seen nearly every path
  quick = { size = 1000, frames = 150, warmup = 350 },

  generate = function(write)
    local graph, lua_twin = require "graph", require "lua_twin"
    for _, behaviour in ipairs(behaviours) do
      write(behaviour.name .. ".flow", graph(behaviour, plan.events))
      write(behaviour.name .. ".lua", lua_twin(behaviour))
    end
    write("plain_props.lua", require "plain_twin"(behaviours))
    write("limit.c", require "c_twin"(behaviours))
  end,

  -- Each prop signals one other.
  setup = function(scene, twins, size, random)
    for _, name in ipairs(names) do scene:prefab(name, { behaviours = { twins[name] } }) end
    local props = {}
    for i = 1, size do
      props[i] = scene:spawn(names[random(#names)], {
        charge = 100 * random(), heat = 100 * random(), wear = 100 * random(),
      })
    end
    for i = 1, size do scene:set(props[i], "link", props[random(size)]) end
    return props
  end,

  tape = function(tape, props, random)
    for _ = 1, math.ceil(#props / 10) do
      tape:post(props[random(#props)], plan.events[random(2)], 20 * random())
    end
  end,
}
