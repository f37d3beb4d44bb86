---@diagnostic disable: duplicate-set-field (each game has its own)
function love.conf(settings)
  settings.version = "11.3"
  settings.identity = "flow-defence"
  settings.window.title = "Flow: the old road"
  settings.window.width, settings.window.height = 1024, 672
  settings.window.msaa = 4
  settings.modules.audio, settings.modules.sound, settings.modules.joystick = false, false, false
end
