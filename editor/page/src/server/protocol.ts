// The shapes of editor/protocol.md.
import type { Json, Key } from "../text/json";

export type Path = string;
export type Type = string;
export type Side = "ins" | "outs" | "inputs" | "outputs";

export interface Draft {
  path: Path;
  texts: Record<Path, string>;
}

export interface Listing {
  folder: string;
  files: { path: Path; version: string }[];
}

export interface Field {
  key: string;
  kind:
    | "text"
    | "flag"
    | "choice"
    | "type"
    | "literal"
    | "names"
    | "record"
    | "records"
    | "rows"
    | "input"
    | "inputs"
    | "links"
    | "json";
  required?: true;
  choices?: string[];
  fields?: Field[];
  /** What a text here names: a section's key, "file" or "behaviour". */
  names?: string;
}

export interface Section {
  key: string;
  noun: string;
  about: string;
  entry: Field;
}

export interface Catalog {
  types: { name: Type; zero: Json }[];
  sections: Section[];
  graph: Field[];
  nodes: { type: string; group: string; about: string; query: boolean; settings: Field[] }[];
}

export interface Source {
  node: string;
  pin: string;
}

export interface Input {
  name: string;
  key: Key;
  type: Type;
  accepts: Type[];
  fallback?: string;
  from?: Source;
  reads?: Source[];
}

export interface Out {
  name: string;
  key: Key;
  links: { node: string; in: string }[];
}

export interface Machine {
  states: { name: string; parent?: string; initial: boolean; key: Key }[];
  transitions: { from: string; to: string; label: string; key: Key }[];
}

export interface NodeDescription {
  type: string;
  query: boolean;
  starts?: true;
  subject?: string;
  settings: Field[];
  file?: Path;
  ins: string[];
  outs: Out[];
  inputs: Input[];
  outputs: { name: string; type: Type }[];
  grows?: Key;
  machine?: Machine;
}

export interface Diagnostic {
  severity: "fault" | "warning" | "advice";
  message: string;
  file: Path;
  line: number;
  column: number;
  node?: string;
  pin?: string;
  offset?: number;
  undeclared?: { section: string; name: string };
}

export interface Description {
  name: string;
  files: Path[];
  runs: boolean;
  types: Type[];
  declarations: { section: string; name: string; file: Path; type?: Type; choices?: string[] }[];
  nodes: Record<string, NodeDescription>;
  diagnostics: Diagnostic[];
}

export interface PinName {
  node: string;
  side: Side;
  name: string;
}

export interface Offer {
  label: string;
  group: string;
  about: string;
  node: Record<string, Json>;
  pin?: { name: string; key?: Key };
}

export interface Completions {
  length: number;
  options: { label: string; kind: string; detail: string }[];
}

export type Edit = { file: Path; key: Key } & ({ value: string } | { name: string });

export interface Session {
  id: number;
  kind: "game" | "play";
  name: string;
  graphs: { behaviour: string; path?: Path }[];
}

export interface Value {
  type: Type;
  text: string;
  entity?: number;
}

export interface Place {
  behaviour: string;
  node: string;
  entity: number;
}

export type Breakpoint = ({ behaviour: string; node: string } | { property: string }) & {
  entity?: number;
  condition?: string;
};

export interface Activity {
  count: number;
  seconds: number;
  outs: Record<string, number>;
  fired?: string;
  inputs: Record<string, Value>;
  outputs: Record<string, Value>;
}

export interface EntityField {
  kind: "property" | "variable" | "state";
  behaviour?: string;
  name: string;
  value: Value;
  writer?: Partial<Place> & { frame: number };
}

export interface Entity {
  entity: number;
  prefab: string;
  behaviours: { name: string; on: boolean }[];
  fields: EntityField[];
  active: { behaviour: string; node: string; state: string }[];
  timers: { behaviour?: string; name: string; left: number; period?: number }[];
}

export interface Entities {
  total: number;
  entities: { entity: number; prefab: string }[];
}

export interface Parameter {
  name: string;
  type: Type;
}

export interface LogLine {
  number: number;
  frame: number;
  kind: "log" | "call" | "error" | "reload";
  text: string;
  entity?: number;
}

export interface Play {
  running: boolean;
  first: number;
  last: number;
  saving: number;
  prefabs: string[];
  inputs: { frame: number; text: string }[];
  functions: { name: string; outputs: Parameter[] }[];
  waiting: { entity: number; node: string; events: string[] }[];
}

export interface Look {
  time: number;
  frame: number;
  entities: number;
  focus?: number;
  stop?: Place & {
    event: string;
    breakpoint?: number;
    pins: Record<string, Value>;
    write?: { entity: number; name: string; value: Value };
  };
  nodes: Record<string, Activity>;
  census: { node: string; state: string; count: number }[];
  entity?: Entity;
  events: { name: string; values: Parameter[] }[];
  unhandled: { event: string; prefab: string; count: number; entity: number }[];
  log: LogLine[];
  play?: Play;
}

/** A member of an answer's map. The names are the designer's, and may be such as `constructor`. */
export function own<T>(map: Record<string, T> | undefined, name: string): T | undefined {
  return map && Object.hasOwn(map, name) ? map[name] : undefined;
}
