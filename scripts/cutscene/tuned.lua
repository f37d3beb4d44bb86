-- The scene is flattened into a state machine. An actor never has two timers at once, so timers are a
-- wheel of lists linked through the records. Walks and fades, which are most of the work, are dense
-- lists with a tight loop each; the distance is kept in place of the goal, and since all fades are
-- alike their easing is a table by frame.
-- A walk reads eleven fields, so columns cost a tenth more instructions and twice the cache misses, or more.
-- What events and timers test is apart from the JIT's structs, where it stays in the cache.
local tuning = require "lib.tuning"
-- luacheck: ignore 431 432

local function start(run, records, draw, observe)
  local log, ceil, floor = run.log, math.ceil, math.floor
  local step, none = tuning.units(run.dt), records[0]
  local slots, now = tuning.frames(run, 2.5) + 1, 0
  local wheel = tuning.array(run, "record", slots, none)
  local walkers, walker_count = tuning.array(run, "record", run.count, none), 0
  local faders, fader_count = tuning.array(run, "record", run.count, none), 0
  local finished = tuning.array(run, "record", run.count, none)

  -- The four lines, and the frames for which each is up.
  local lines, holds = tuning.array(run, "number", 4, 0), tuning.array(run, "int", 4, 0)
  for i, text in ipairs { "who_goes_there", "the_bridge_is_out", "will_you_help", "then_follow_me" } do
    lines[i], holds[i] = run.name(text), tuning.frames(run, ({ 1.25, 2.5, 1.5, 2 })[i])
  end
  local breath, linger, fade_frames = tuning.frames(run, 0.25), tuning.frames(run, 0.75), tuning.frames(run, 0.5)
  local eases = tuning.array(run, "number", fade_frames, 0.0)
  for i = 0, fade_frames - 1 do
    local t = i * step / 705600000 / 0.5
    eases[i] = t * (2 - t)
  end

  for n = 1, run.count do
    local e = records[n]
    e.x, e.y, e.z = run.get(n, "position")
    e.mark_x, e.mark_y, e.mark_z = run.get(n, "mark")
    e.pace, e.stream = run.get(n, "pace"), tuning.stream(run, n)
  end

  -- What a timer does: 1 to 4 end that line, 5 to 8 end the breath after it, 9 the beat, 10 the lingering.
  local function wait(e, frames, action)
    local slot = (now + frames) % slots
    e.action = action
    e.next = wheel[slot]
    wheel[slot] = e
  end

  local function say(e, line)
    local text, used = lines[line], log[1]
    e.subtitle = text
    used = observe(log, used, run.code.speak, e.id, text)
    log[1] = used
    wait(e, holds[line], line)
  end

  local function walk(e, x, y, z, seconds)
    e.from_x, e.from_y, e.from_z = e.x, e.y, e.z
    e.by_x, e.by_y, e.by_z = x - e.x, y - e.y, z - e.z
    e.walk_began, e.seconds = now * step, seconds
    walker_count = walker_count + 1
    walkers[walker_count] = e
  end

  local function fade(e, to)
    e.fade_began, e.light_from, e.light_by = now, e.light, to - e.light
    fader_count = fader_count + 1
    faders[fader_count] = e
  end

  -- One of the two things that the scene waits for, on the way in or on the way out.
  local function arrive(e)
    if not e.halfway then
      e.halfway = true
    elseif e.leaving then
      local used = log[1]
      e.halfway, e.leaving, e.playing, e.plays = false, false, false, e.plays + 1
      used = observe(log, used, run.code.curtain, e.id)
      log[1] = used
    else
      local r = draw(e)
      e.halfway = false
      wait(e, ceil(floor((0.5 + r) * 705600000 + 0.5) / step), 9)
    end
  end

  local function fire_timers()
    local e = wheel[now % slots]
    wheel[now % slots] = none
    while e ~= none do
      local following, action = e.next, e.action
      if action <= 4 then
        e.subtitle = run.name("silence")
        wait(e, breath, action + 4)
      elseif action == 5 then
        arrive(e)
      elseif action == 9 then
        say(e, 2)
      elseif action == 6 then
        say(e, 3)
      elseif action == 7 then
        e.listening = true
      elseif action == 8 then
        e.leaving = true
        walk(e, e.mark_x, e.mark_y, e.mark_z, e.pace)
        wait(e, linger, 10)
      else
        fade(e, 0.0)
      end
      e = following
    end
  end

  -- Both loops run backwards, so that the last item can take a finished one's place.
  local function step_walks()
    local walkers = walkers
    local clock, last, done = now * step, walker_count, 0
    for i = last, 1, -1 do
      local e = walkers[i]
      local t = (clock - e.walk_began) / 705600000.0 / e.seconds
      if t < 1 then
        t = t * t * (3.0 - t * 2.0)
        e.x = e.from_x + e.by_x * t
        e.y = e.from_y + e.by_y * t
        e.z = e.from_z + e.by_z * t
      else
        done = done + 1
        finished[done], walkers[i] = e, walkers[last - done + 1]
      end
    end
    walker_count = last - done
    for i = 1, done do
      local e = finished[i]
      e.x, e.y, e.z = e.mark_x, e.mark_y, e.mark_z
      if not e.leaving then e.x, e.z = e.x + 4, e.z + 1 end
      arrive(e)
    end
  end

  local function step_fades()
    local faders, eases, fade_frames = faders, eases, fade_frames
    local frame, last, done = now, fader_count, 0
    for i = last, 1, -1 do
      local e = faders[i]
      local age = frame - e.fade_began
      if age < fade_frames then
        e.light = e.light_from + e.light_by * eases[age]
      else
        done = done + 1
        finished[done], faders[i] = e, faders[last - done + 1]
      end
    end
    fader_count = last - done
    for i = 1, done do
      local e = finished[i]
      if e.leaving then
        e.light = 0.0
        arrive(e)
      else
        e.light = 1.0
        walk(e, e.mark_x + 4, e.mark_y, e.mark_z + 1, 1.5 * e.pace)
        say(e, 1)
      end
    end
  end

  local function frame(count, event, entity)
    local records = records
    now = now + 1
    for i = 1, count do
      local e = records[entity[i]]
      if event[i] == 1 then
        if not e.playing then
          e.playing = true
          fade(e, 1.0)
        end
      elseif e.listening then
        e.listening = false
        say(e, 4)
      end
    end
    fire_timers()
    step_walks()
    step_fades()
  end

  local function state(put)
    for n = 1, run.count do
      local e = records[n]
      put(n, { position = { e.x, e.y, e.z }, light = e.light, subtitle = e.subtitle, plays = e.plays })
    end
  end

  return { frame = frame, state = state, events = { cue = 1, answer = 2 } }
end

return tuning.specialise(start, {
  fields = "walk_began:number seconds:number from_x:number from_y:number from_z:number "
    .. "by_x:number by_y:number by_z:number x:number y:number z:number "
    .. "light:number light_from:number light_by:number fade_began:int next:record action:int stream:int "
    .. "plays:int playing:bool listening:bool halfway:bool leaving:bool "
    .. "subtitle:number mark_x:number mark_y:number mark_z:number pace:number",
  layout = { lua54 = "slots", luajit = "structs", ["luajit-nojit"] = "slots" },
  apart = "next action playing listening halfway leaving",
})
