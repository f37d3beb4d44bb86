---@meta flow
-- The module `flow`, for lua-language-server. docs/lua.md is the manual.
--
-- In a scene's results a vec3 is three values and a quat four, a name is a string, and no entity is nil.
-- objects.lua has the rest.
-- Misuse raises an error. Bad data (a graph, a save) gives nil and a message.

---@alias flow.Entity integer A generation-checked handle.
---@alias flow.Type "bool"|"int"|"number"|"vec3"|"quat"|"entity"|"name"|"text"|"list"
---@alias flow.Executor "default"|"stepped"|"batched"|"native"
---@alias flow.Phase "tick"|"effect"|"update"
---@alias flow.Value boolean|number|string|number[]|flow.Vec3|flow.Quat|flow.ObjectMethods|any[]

---@class flow
---@field version string
---@field clock_rate integer The clock's units in one second.
---@field native_flags string What generated C must be compiled with.
local flow = {}

-- Graphs ----------------------------------------------------------------------------------------

---@class flow.GraphOptions
---@field executor? flow.Executor By default, machine code where a scene can make it, else "batched".
---@field read? fun(path: string): string? Reads files in place of the file system.
---@field path? string For `compile`: names the text, and is what its paths are relative to.
---@field strip? boolean Leaves out the source and what tracing needs.
---@field portable? boolean Never uses AVX2.
---@field compiler? string The C compiler for "native".
---@field cache? string The folder that keeps native code.

---@class flow.Diagnostic
---@field warning boolean
---@field file string
---@field line integer
---@field text string Whole, with file and line.

---Loads a .flow or .flowb file, or a .lua file that returns a behaviour.
---@param path string
---@param options? flow.GraphOptions
---@return flow.Graph? graph A flow.Behaviour for a .lua file.
---@return string? message Every fault, one a line.
---@return flow.Diagnostic[]? diagnostics
function flow.load(path, options) end

---Compiles graph text, a blob, or a table shaped like a graph file.
---@param source string|table
---@param options? flow.GraphOptions
---@return flow.Graph? graph
---@return string? message Every fault, one a line.
---@return flow.Diagnostic[]? diagnostics
function flow.compile(source, options) end

---@class flow.Graph
local Graph = {}

---@return string
function Graph:name() end

---@return flow.Executor
function Graph:executor() end

---@return "avx2"|"portable"
function Graph:dispatch() end

---@return flow.Diagnostic[]
function Graph:warnings() end

---The files it was compiled from, relative to the first one's folder.
---@return string[]
function Graph:sources() end

---The bytes of a .flowb file.
---@return string
function Graph:blob() end

---@param symbol? string
---@return string
function Graph:emit_c(symbol) end

---Which ticks are batched, why the others are not, and what each loop looks for.
---@return string
function Graph:explain() end

-- Behaviours ------------------------------------------------------------------------------------

---@class flow.Pin
---@field name string
---@field type flow.Type|"lua" "lua" only in an event.
---@field of? flow.Type The type of a list's items.

---@class flow.Field
---@field type flow.Type
---@field of? flow.Type The type of a list's items.
---@field default? flow.Value
---@field own? boolean Only for a behaviour's property: false if it is used only on other entities.

---@class flow.FunctionDef
---@field inputs? flow.Pin[]
---@field outputs? flow.Pin[]
---@field query? boolean

---@class flow.EffectDef
---@field type flow.Type
---@field combine "sum"|"min"|"max"|"average"|"any"|"priority"
---@field default? flow.Value
---@field own? boolean False for an effect that is only given to others.

---@alias flow.Handler fun(scene: flow.Scene, self: flow.Entity, ...: any)
---@alias flow.Tick fun(scene: flow.Scene, self: flow.Entity, dt: number)

---Give `each` or `rows`.
---@class flow.TickDef
---@field each? flow.Tick
---@field rows? fun(scene: flow.Scene, rows: flow.Rows, dt: number) The whole-table tick.
---@field start_on? boolean See `set_ticking`.

---Hears other entities. Give `event` or `change`, and `any` or `entity`.
---@class flow.Hearing
---@field event? string
---@field change? string A property.
---@field any? boolean
---@field entity? string A name given by `set_name`.
---@field run fun(scene: flow.Scene, self: flow.Entity, source: flow.Entity, ...: any)

---@class flow.BehaviourDef
---@field name string
---@field properties? table<string, flow.Value|flow.Field>
---@field variables? table<string, any> A table that is no vec3, flow.Quat or flow.Field is a Lua value.
---@field events? table<string, flow.Pin[]>
---@field functions? table<string, flow.FunctionDef>
---@field effects? table<string, flow.EffectDef>
---@field on? table<string, flow.Handler> By event.
---@field on_change? table<string, flow.Handler> By property or variable: the value, the previous.
---@field hear? flow.Hearing[]
---@field tick? flow.Tick|flow.TickDef
---@field effect_tick? flow.Tick|flow.TickDef State is read-only, and effects are write-only.
---@field update_tick? flow.Tick|flow.TickDef Effects are combined, and can be read.

---@class flow.Behaviour
---@field name string

---@param def flow.BehaviourDef
---@return flow.Behaviour
function flow.behaviour(def) end

---A behaviour whose callbacks take objects and vectors.
---@param def flow.ScriptDef
---@return flow.Behaviour
function flow.script(def) end

---@param x number
---@param y number
---@param z number
---@return flow.Vec3
---@overload fun(numbers?: number[]|flow.Vec3): flow.Vec3
function flow.vec3(x, y, z) end

---With no arguments, no rotation.
---@param x number
---@param y number
---@param z number
---@param w number
---@return flow.Quat
---@overload fun(numbers?: number[]|flow.Quat): flow.Quat
function flow.quat(x, y, z, w) end

---@param axis flow.Vec3|number[] Of any length.
---@param angle number In radians.
---@return flow.Quat
function flow.axis_angle(axis, angle) end

---The rotation that points z along `direction`, with y as near to `up` as it can be.
---@param direction flow.Vec3|number[]
---@param up? flow.Vec3|number[] By default y.
---@return flow.Quat
function flow.look_at(direction, up) end

---Consecutive rows of one prefab's table. Its columns and lists run from 1 to `count`, and hold only
---for the length of the call.
---@class flow.Rows
---@field count integer
---@field prefab string
local Rows = {}

---A property or variable: a column for each of its words. It reaches the values that `get` and `set`
---do, and raises at a write of the wrong type or outside its rows.
---@param property string
---@return any[] x, any[] y, any[] z
function Rows:column(property) end

---As `column`, but with the FFI a bool, int, number, vec3 or quat gives bare pointers. Nothing checks their
---use, and a slip corrupts memory.
---@param property string
---@return any[] x, any[] y, any[] z
function Rows:unsafe_column(property) end

---In the update phase, the combined effect. Only for reading.
---@param effect string
---@return any[] x, any[] y, any[] z
function Rows:effect(effect) end

---@return flow.Entity[]
function Rows:entities() end

---@return integer[]
function Rows:spawn_numbers() end

---The random streams' states, from 0 to 2^32 - 1, for code that inlines the generator.
---@return integer[]
function Rows:streams() end

-- The scene -------------------------------------------------------------------------------------

---@class flow.SceneOptions
---@field seed? integer
---@field budget? integer Queued events and loop iterations allowed in one update or call.
---@field plan? "adaptive"|"scan"|"grid"
---@field threads? integer For graphs' effect and update phases. Lua runs on the caller's.
---@field ffi? boolean False keeps LuaJIT on the classic path.

---@param options? flow.SceneOptions
---@return flow.Scene
function flow.scene(options) end

---@class flow.Scene
local Scene = {}

---@class flow.Attachment
---@field behaviour flow.Graph|flow.Behaviour
---@field start_on? boolean See `enable`.

---@class flow.PrefabDef
---@field extends? string
---@field properties? table<string, flow.Value|flow.Field>
---@field behaviours? (flow.Graph|flow.Behaviour|flow.Attachment)[]

---@param name string
---@param def? flow.PrefabDef
function Scene:prefab(name, def) end

---Declares an event that no behaviour does, for listeners.
---@param name string
---@param values? flow.Pin[]
function Scene:event(name, values) end

---@class flow.Declarations
---@field prefabs table<string, string[]> Each one's properties and variables.
---@field properties table<string, { type: flow.Type, of: flow.Type?, variable: boolean }>
---@field events table<string, flow.Pin[]>
---@field functions table<string, flow.FunctionDef>
---@field effects table<string, { type: flow.Type, combine: string }>

---Everything that the scene knows by name.
---@return flow.Declarations
function Scene:describe() end

---Frees the scene now, rather than when it is collected. Closing twice does nothing.
function Scene:close() end

---Whether a behaviour, listener or host function is running.
---@return boolean
function Scene:busy() end

---@return boolean
function Scene:uses_ffi() end

---@param dt number
function Scene:update(dt) end

---@return number seconds
function Scene:time() end

---@return string hex
function Scene:checksum() end

-- Entities --------------------------------------------------------------------------------------

---@param prefab string
---@param properties? table<string, flow.Value>
---@return flow.Entity
function Scene:spawn(prefab, properties) end

---The entity's one object, or nil for nil.
---@param entity flow.EntityLike?
---@return flow.Object
function Scene:object(entity) end

---A spawn that needs no table: the function takes these properties' values, in order.
---@param prefab string
---@param ... string
---@return fun(...: any): flow.Entity
function Scene:spawner(prefab, ...) end

---@param entity flow.EntityLike?
function Scene:destroy(entity) end

---@param entity flow.EntityLike?
---@return boolean
function Scene:alive(entity) end

---@param prefab? string
---@return integer
function Scene:count(prefab) end

---@param entity flow.EntityLike?
---@return string? prefab Nil for a dead entity.
function Scene:prefab_of(entity) end

---@param entity flow.EntityLike?
---@return integer number From 1, or 0 for a dead entity.
function Scene:spawn_number(entity) end

---Points a name at an entity until it dies, or at nothing.
---@param entity flow.EntityLike?
---@param name string
function Scene:set_name(entity, name) end

---@param name string
---@return flow.Entity?
function Scene:find(name) end

---@param entity flow.EntityLike
---@param behaviour string
---@param on? boolean True by default.
function Scene:enable(entity, behaviour, on) end

---@param entity flow.EntityLike?
---@param behaviour string
---@return boolean
function Scene:enabled(entity, behaviour) end

---Switches one tick of a Lua or C behaviour.
---@param entity flow.EntityLike
---@param behaviour string
---@param on boolean
---@param phase? flow.Phase "tick" by default.
function Scene:set_ticking(entity, behaviour, on, phase) end

---From the next update on, the entity's timers, waits and tweens run at this pace, and its ticks get dt times it.
---@param entity flow.EntityLike
---@param scale number 0 pauses.
function Scene:set_time_scale(entity, scale) end

---@param entity flow.EntityLike?
---@return number
function Scene:time_scale(entity) end

---The next number in [0, 1) from the entity's stream.
---@param entity flow.EntityLike
---@return number
function Scene:random(entity) end

---A behaviour's manager: visits each entity that has it on, or with nil every entity.
---@param behaviour string?
---@param visit fun(entity: flow.Entity)
function Scene:each(behaviour, visit) end

---The same, a table at a time.
---@param behaviour string?
---@param visit fun(rows: flow.Rows)
function Scene:each_rows(behaviour, visit) end

---The same as a list.
---@param behaviour string?
---@param into? flow.Entity[] A table to use again.
---@return flow.Entity[]
function Scene:list(behaviour, into) end

---The entities of a prefab and of those that extend it, or all.
---@param prefab string?
---@param into? flow.Entity[] A table to use again.
---@return flow.Entity[]
function Scene:entities(prefab, into) end

-- Properties. A variable is named "behaviour.variable". -------------------------------------------

---@param entity flow.EntityLike
---@param property string
---@return any ...
function Scene:get(entity, property) end

---@param entity flow.EntityLike
---@param property string
---@param ... any
function Scene:set(entity, property, ...) end

---@param entity flow.EntityLike?
---@param property string
---@return boolean
function Scene:has(entity, property) end

---`get` and `set`, with the name looked up once.
---@param name string
---@return fun(entity: flow.EntityLike): ...: any get
---@return fun(entity: flow.EntityLike, ...: any) set
function Scene:property(name) end

-- Events and timers. Events to a dead entity, or to nil, are dropped. ----------------------------

---Delivers the event now, or queues it if the scene is busy.
---@param entity flow.EntityLike?
---@param event string
---@param ... any
function Scene:send(entity, event, ...) end

---A function that does what `send` does for one event, without looking its name up each time.
---@param event string
---@return fun(entity: flow.EntityLike?, ...: any)
function Scene:sender(event) end

---Delivers it at the next update.
---@param entity flow.EntityLike?
---@param event string
---@param ... any
function Scene:post(entity, event, ...) end

---Sends it to each entity that has the behaviour on.
---@param behaviour string
---@param event string
---@param ... any
function Scene:broadcast(behaviour, event, ...) end

---@param seconds number
---@param entity flow.EntityLike?
---@param event string|fun(self: flow.Object, ...: any)
---@param ... any
---@return flow.Timer
function Scene:after(seconds, entity, event, ...) end

---@param seconds number
---@param entity flow.EntityLike?
---@param event string|fun(self: flow.Object, ...: any)
---@param ... any
---@return flow.Timer
function Scene:every(seconds, entity, event, ...) end

---Ends all of the entity's timers for this event, or one timer or task.
---@param entity flow.EntityLike?
---@param event string
---@overload fun(self: flow.Scene, one: flow.Timer|flow.Task|nil)
function Scene:cancel(entity, event) end

---Runs a function that may wait, until it first does. It ends with the entity.
---@param entity flow.EntityLike
---@param run fun(self: flow.Object, ...: any)
---@param ... any
---@return flow.Task
function Scene:start(entity, run, ...) end

---In a task.
---@param seconds number
function Scene:wait(seconds) end

---In a task.
---@param entity flow.EntityLike
---@param event string
---@return any ... The event's values.
function Scene:wait_for(entity, event) end

---@alias flow.Listener integer

---@param event string
---@param listener fun(entity: flow.Entity, ...: any)
---@return flow.Listener
function Scene:on(event, listener) end

---@param property string
---@param listener fun(entity: flow.Entity, ...: any) Takes the value, then the previous one.
---@return flow.Listener
function Scene:on_change(property, listener) end

---@param listener flow.Listener
---@return boolean was_listening
function Scene:off(listener) end

-- Host functions and nodes ----------------------------------------------------------------------

---@param name string
---@param run (fun(self: flow.Entity, ...: any): ...: any)? Nil unbinds.
function Scene:bind(name, run) end

---What a `call` node does.
---@param entity flow.EntityLike?
---@param name string
---@param ... any
---@return any ...
function Scene:call(entity, name, ...) end

---One impulse into a node that the game defines. The tables are used again for the next.
---@class flow.NodeCall
---@field self flow.Entity
---@field node integer With `self`, what `fire` knows this node by, across saves and reloads too.
---@field event string The in event.
---@field inputs table<string, flow.Value>
---@field outputs table<string, flow.Value> Their last values, to be changed.
---@field state table<string, flow.Value> Likewise.

---@param type string As graphs declare it under "node_types".
---@param run (fun(call: flow.NodeCall): ...: string?)? Returns the out events to fire.
function Scene:bind_node(type, run) end

---Fires one of a node's `later` events, with all of its outputs or none.
---@param entity flow.EntityLike
---@param node integer
---@param event string
---@param ... any
function Scene:fire(entity, node, event, ...) end

---Where `log` writes, in place of the standard error stream. Nil means nowhere.
---@param hook fun(entity: flow.Entity?, text: string)?
function Scene:on_log(hook) end

---What a `log` node does.
---@param entity flow.EntityLike?
---@param text string
function Scene:log(entity, text) end

-- Armies ----------------------------------------------------------------------------------------

---@class flow.QueryDef
---@field prefab? string Give this or `behaviour`.
---@field behaviour? string
---@field shape? "everywhere"|"ball"|"box"
---@field position? string "position" by default.
---@field where? [string, "=="|"~="|"<"|"<="|">"|">="][] Up to four, as `{ "team", "~=" }`.
---@field value? string The property to aggregate.

---@param def flow.QueryDef
---@return flow.Query
function Scene:query(def) end

---Each method takes the shape (nothing; x, y, z, radius; or the least and the greatest corner),
---then an entity to leave out or nil, then a value for each test of `where`.
---@class flow.Query
local Query = {}

---@param ... any
---@return integer
function Query:count(...) end

---@param ... any
---@return number ... The value (three for a vec3), then the count.
function Query:sum(...) end

---@param ... any
---@return number ... The value (three for a vec3), then the count.
function Query:average(...) end

---@param ... any
---@return number value, flow.Entity? entity
function Query:minimum(...) end

---@param ... any
---@return number value, flow.Entity? entity
function Query:maximum(...) end

---@param ... any
---@return flow.Entity? entity, number distance
function Query:nearest(...) end

---Fills `into` with the members, by spawn number.
---@param into flow.Entity[]
---@param ... any
---@return integer count
function Query:select(into, ...) end

---The same in any order, which is faster and may depend on the plan.
---@param into flow.Entity[]
---@param ... any
---@return integer count
function Query:select_unordered(into, ...) end

---In the effect phase.
---@param giver flow.EntityLike
---@param target flow.EntityLike?
---@param effect string
---@param ... any The value, then optionally a priority.
function Scene:affect(giver, target, effect, ...) end

---In the update phase.
---@param entity flow.EntityLike
---@param effect string
---@return any ... The combined value, then how many contributions made it.
function Scene:effect(entity, effect) end

---Give one, naming a property.
---@class flow.Step
---@field expect? string
---@field set? string
---@field add? string

---@class flow.Check
---@field property string
---@field at_most? number|string A number, or a property of the same entity.
---@field at_least? number|string

---@class flow.TransactionDef
---@field name string What saves know it by.
---@field steps flow.Step[]
---@field checks? flow.Check[]
---@field accepted? string An event for the requester.
---@field rejected? string Another, with the same values.

---The function takes the requester, an entity and a value for each step, and the event's values.
---@param def flow.TransactionDef
---@return fun(requester: flow.EntityLike, ...: any) request
function Scene:transaction(def) end

---Each graph's `explain`, what runs it, and the plan that each loop has now.
---@return string
function Scene:explain() end

---What runs a graph in a prefab at this moment; nil if the prefab has no graph of that name.
---@param prefab string
---@param behaviour string
---@return "machine code"|"native"|"batched"|"stepped"|nil
function Scene:executor(prefab, behaviour) end

---The graphs of all prefabs as one file of C.
---@param symbol? string What it defines; "flow_scene_code" by default.
---@return string
function Scene:emit_c(symbol) end

---Writes that C, compiles it or finds it in the cache, and runs the scene on it.
---@param options? { compiler?: string, cache?: string }
---@return true? built
---@return string? error
function Scene:build_native(options) end

---Whether all graphs still run on the scene's C.
---@return true? fits
---@return string? error Names a behaviour that does not.
function Scene:check_native() end

-- A running game --------------------------------------------------------------------------------

---With a function it may be called from a callback, and then saves at the update's end.
---@return string save
---@return string[]? lost What a save cannot hold, if there is any.
---@overload fun(self: flow.Scene, receive: fun(save: string, lost: string[]))
function Scene:save() end

---@param save string
---@param lost? string[] Ignored, so that `save`'s results can be passed on.
---@return string[]? dropped The state that has no place any more.
---@return string? message
function Scene:restore(save, lost) end

---@param old flow.Graph|flow.Behaviour
---@param new flow.Graph|flow.Behaviour
---@return string[]? dropped
---@return string? message
function Scene:reload(old, new) end

---Keeps what `flow.load` returned in step with its files.
---@param graph flow.Graph|flow.Behaviour
---@return flow.Watcher
function Scene:watch(graph) end

---Answers the editor now, as each `update` does once `flow_attach` has attached the scene.
---@return boolean attached
function Scene:poll_editor() end

---Leaves the editor, if the scene is attached.
function Scene:detach() end

---@class flow.Watcher
local Watcher = {}

---Reloads if a file has changed. A faulty edit is reported once, and the old graph runs on.
---@return boolean? reloaded Nil for a faulty edit.
---@return string|string[]|nil detail The message, or what a reload dropped.
function Watcher:poll() end

---What is wrong with the files as they were last polled, if anything.
---@return string?
function Watcher:fault() end

---The graph that runs now.
---@return flow.Graph
function Watcher:graph() end

---A node about to act, or a Lua callback about to run.
---@class flow.Trace
---@field self flow.Entity
---@field behaviour string
---@field node string
---@field type string
---@field event string
---@field subject string The property, variable, event, function or prefab that it names, or "".
---@field file string
---@field line integer
---@field values table<string, flow.Value> By pin.

---@param hook fun(trace: flow.Trace)? Nil turns the trace off.
function Scene:trace(hook) end

---Turning it on sets the counts to zero.
---@param on boolean
function Scene:profile(on) end

---@return { behaviour: string, node: string, count: integer }[] counts The greatest first.
function Scene:read_profile() end

---@class flow.PartTime
---@field kind "update"|"behaviour"|"handler"|"tick"|"loop"|"query"|"function"
---@field behaviour string
---@field name string A graph's node, or a bound function; otherwise "".
---@field subject string The event, the changed property, the phase or the population; or "".
---@field calls integer
---@field members integer That a loop or a query visited.
---@field seconds number With the loops, queries and functions that ran within it.

---Turning it on starts from zero.
---@param on boolean
function Scene:time_profile(on) end

---@return flow.PartTime[] parts The costliest first.
function Scene:read_time_profile() end

---@return string json The calls that the time profile timed, in Chrome's Trace Event Format.
function Scene:chrome_trace() end

return flow
