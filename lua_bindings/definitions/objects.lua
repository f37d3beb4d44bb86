---@meta _
-- Scripts, objects and vectors, for lua-language-server. docs/lua.md is the manual.

---A vector that never changes. `+` and `-` take another, or `{ x, y, z }`; `*` and `/` take a number.
---@class flow.Vec3
---@field x number
---@field y number
---@field z number
---@operator add(flow.Vec3|number[]): flow.Vec3
---@operator sub(flow.Vec3|number[]): flow.Vec3
---@operator mul(number): flow.Vec3
---@operator div(number): flow.Vec3
---@operator unm: flow.Vec3
local Vec3 = {}

---@return number x, number y, number z
function Vec3:unpack() end

---@return number
function Vec3:length() end

---@param other flow.Vec3|number[]
---@return number
function Vec3:distance(other) end

---The same direction with length 1, or zero for zero.
---@return flow.Vec3
function Vec3:normalize() end

---@param other flow.Vec3|number[]
---@return number
function Vec3:dot(other) end

---@param other flow.Vec3|number[]
---@return flow.Vec3
function Vec3:cross(other) end

---A copy with other numbers in some places.
---@param changes { x: number?, y: number?, z: number? }
---@return flow.Vec3
function Vec3:with(changes) end

---From 0 to pi, and 0 if either is zero.
---@param other flow.Vec3|number[]
---@return number
function Vec3:angle(other) end

---@param target flow.Vec3|number[]
---@param step number The farthest that it moves.
---@return flow.Vec3
function Vec3:move_toward(target, step) end

---A rotation that never changes. `a * b` is `a` after `b`, and `a * vector` turns the vector.
---@class flow.Quat
---@field x number
---@field y number
---@field z number
---@field w number
---@operator mul(flow.Quat): flow.Quat
---@operator mul(flow.Vec3): flow.Vec3
local Quat = {}

---@return number x, number y, number z, number w
function Quat:unpack() end

---@param vector flow.Vec3|number[]
---@return flow.Vec3
function Quat:rotate(vector) end

---@return flow.Quat
function Quat:inverse() end

---@return flow.Quat
function Quat:normalize() end

---@param other flow.Quat|number[]
---@return number
function Quat:dot(other) end

---That of the shorter turn to the other, from 0 to pi.
---@param other flow.Quat|number[]
---@return number
function Quat:angle(other) end

---@param other flow.Quat|number[]
---@param t number The share of the shorter way to it.
---@return flow.Quat
function Quat:slerp(other, t) end

---@param target flow.Quat|number[]
---@param step number The most radians that it turns.
---@return flow.Quat
function Quat:move_toward(target, step) end

---@alias flow.EntityLike flow.Entity|flow.ObjectMethods A handle or an object.
---@alias flow.Timer integer For `cancel`. It stays good across saves and reloads.

---@class flow.Task

---What every object has. The classes that `flowc annotations` writes add fields to it.
---@class flow.ObjectMethods
local Object = {}

---An entity with any fields: its properties, and the variables of its Lua behaviours.
---@class flow.Object : flow.ObjectMethods
---@field [string] any

---@return flow.Scene
function Object:scene() end

---@return flow.Entity
function Object:handle() end

---A list field's items, as a table that may be changed without being assigned again.
---@param field string
---@return any[]
function Object:copy(field) end

---@return boolean
function Object:alive() end

function Object:destroy() end

---@return string? prefab Nil once it is dead.
function Object:prefab() end

---@return integer
function Object:spawn_number() end

---@param property string
---@return boolean
function Object:has(property) end

---@param name string
function Object:set_name(name) end

---@param name string
---@return flow.Object?
function Object:find(name) end

---@param prefab string
---@param properties? table<string, flow.Value>
---@return flow.Object
function Object:spawn(prefab, properties) end

---@param behaviour string
---@param on? boolean
function Object:enable(behaviour, on) end

---@param behaviour string
---@return boolean
function Object:enabled(behaviour) end

---@param behaviour string
---@param on boolean
---@param phase? flow.Phase
function Object:set_ticking(behaviour, on, phase) end

---@param scale number 0 pauses.
function Object:set_time_scale(scale) end

---@return number
function Object:time_scale() end

---@return number
function Object:random() end

---@param text string
function Object:log(text) end

---@param event string
---@param ... any
function Object:send(event, ...) end

---@param event string
---@param ... any
function Object:post(event, ...) end

---@param seconds number
---@param event string|fun(self: flow.Object, ...: any)
---@param ... any
---@return flow.Timer
function Object:after(seconds, event, ...) end

---@param seconds number
---@param event string|fun(self: flow.Object, ...: any)
---@param ... any
---@return flow.Timer
function Object:every(seconds, event, ...) end

---Ends a timer, a task, or all of this entity's timers for an event.
---@param what flow.Timer|flow.Task|string|nil
function Object:cancel(what) end

---Runs a function that may wait, until it first does. It ends with the entity.
---@param run fun(self: flow.Object, ...: any)
---@param ... any
---@return flow.Task
function Object:start(run, ...) end

---In a task.
---@param seconds number
function Object:wait(seconds) end

---In a task: waits until this entity gets the event.
---@param event string
---@return any ... Its values.
function Object:wait_for(event) end

---@param name string A host function.
---@param ... any
---@return any ...
function Object:call(name, ...) end

---In the effect phase.
---@param target flow.EntityLike?
---@param effect string
---@param ... any The value, then optionally a priority.
function Object:affect(target, effect, ...) end

---In the update phase.
---@param effect string
---@return any value, integer count
function Object:effect(effect) end

---@alias flow.ScriptHandler fun(self: flow.Object, ...: any)
---@alias flow.ScriptTick fun(self: flow.Object, dt: number)

---Give `each` or `rows`.
---@class flow.ScriptTickDef
---@field each? flow.ScriptTick
---@field rows? fun(scene: flow.Scene, rows: flow.Rows, dt: number)
---@field start_on? boolean

---Give `event` or `change`, and `any` or `entity`.
---@class flow.ScriptHearing
---@field event? string
---@field change? string
---@field any? boolean
---@field entity? string
---@field run fun(self: flow.Object, source: flow.Object, ...: any)

---@class flow.ScriptDef
---@field name string
---@field use? string|string[] Graph files whose declarations it shares.
---@field properties? table<string, flow.Value|flow.Field>
---@field variables? table<string, any> A table that is no vec3, flow.Quat or flow.Field is a Lua value.
---@field events? table<string, flow.Pin[]>
---@field functions? table<string, flow.FunctionDef>
---@field effects? table<string, flow.EffectDef>
---@field on? table<string, flow.ScriptHandler> By event.
---@field on_change? table<string, flow.ScriptHandler> By property or variable: the value, the previous.
---@field hear? flow.ScriptHearing[]
---@field tick? flow.ScriptTick|flow.ScriptTickDef
---@field effect_tick? flow.ScriptTick|flow.ScriptTickDef
---@field update_tick? flow.ScriptTick|flow.ScriptTickDef
