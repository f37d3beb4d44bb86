-- A scene that is attached to the editor. Its `update` is replaced by one that first answers the editor and takes
-- its edits, so a scene that is not attached pays nothing.
local debugging = {}

---@param scene flow.Scene|table
local function take_edits(scene)
  local private = scene._private
  for running, edited in private.next_edit do
    local dropped, refusal = scene:reload(running, edited)
    for _, what in ipairs(dropped or {}) do private.note_reload("dropped " .. what) end
    private.note_reload(dropped and "reloaded " .. edited:name()
      or ("%s runs on as it was: %s"):format(running:name(), refusal))
  end
end

---@param scene flow.Scene|table
function debugging.detach(scene)
  scene._private.detach(scene)
  scene.update, scene._plain_update = scene._plain_update or scene.update, nil
end

---@param scene flow.Scene|table
---@return boolean attached
function debugging.poll(scene)
  if not scene._plain_update or scene:busy() then return scene._plain_update ~= nil end
  if not scene._private.poll_editor(scene) then
    debugging.detach(scene)
    return false
  end
  take_edits(scene)
  return true
end

---@param scene flow.Scene|table
---@param link userdata From the module flow_attach.
---@param name string?
function debugging.attach(scene, link, name)
  debugging.detach(scene)
  scene._private.attach(scene, link, name)
  local update = scene.update
  scene._plain_update = update
  function scene.update(self, ...)
    debugging.poll(scene)
    return update(self, ...)
  end
end

return debugging
