-- The methods of a scene that lead to objects, tasks and saves. Those with an underscore are for C.
local parts = ...
local raise, type = parts.native.raise, type
local methods = {}

local function check(scene)
  if type(scene) ~= "table" or not rawget(scene, "_private") then
    raise("a method needs its own scene first: call it with a colon, as in scene:time()")
  end
  return scene
end

function methods.object(scene, entity) return (parts.objects.of(check(scene), entity)) end

function methods.start(scene, ...) return (parts.waiting.start(check(scene), ...)) end

function methods.wait(scene, seconds) parts.waiting.wait(check(scene), seconds) end

function methods.wait_for(scene, entity, event) return parts.waiting.wait_for(check(scene), entity, event) end

function methods.save(scene, ...) return parts.saves.save(check(scene), ...) end

function methods.restore(scene, ...) return parts.saves.restore(check(scene), ...) end

function methods._after(scene, ...) return (parts.waiting.call_later(scene, "after", ...)) end

function methods._every(scene, ...) return (parts.waiting.call_later(scene, "every", ...)) end

function methods._cancel(scene, timer) parts.waiting.cancel(scene, timer) end

function methods._after_update(scene) parts.saves.after_update(scene) end

function methods._part_for_host(scene) return parts.saves.part_for_host(scene) end

function methods._restored(scene, part) return parts.saves.restored(scene, part, {}) end

return methods
