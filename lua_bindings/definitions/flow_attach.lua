---@meta flow_attach

---Attaches a scene to flowedit. From then on each `update` first answers the editor and takes its edits.
---@param scene flow.Scene
---@param address string? What flowedit printed; by default the environment variable FLOW_EDITOR.
---@param name string? For the editor to show.
---@return true? attached
---@return string? message
local function attach(scene, address, name) end

return attach
