---@diagnostic disable: duplicate-set-field (each game has its own)
function love.conf(settings)
  settings.version = "11.4"
  settings.identity = "flow-room"
  settings.window.title = "Flow: the vault"
  settings.window.width, settings.window.height = 1008, 648
  settings.window.msaa = 4
  settings.modules.audio, settings.modules.sound, settings.modules.joystick = false, false, false
end
