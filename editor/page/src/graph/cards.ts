// A card is a node as the canvas shows it. Its size and its pins' places are computed and not measured, so that a graph
// can be laid out and culled before any of it is in the page. styles/card.css has the same measures.
import type { Diagnostic, Field, NodeDescription, Side, Type } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";
import { MAIN_IN, pinKey } from "./connections";
import { showInput, showLiteral, type Shown } from "./values";

export const HANDLE = 18;
const HEAD = 40;
const ROW = 22;
const LINE = 16;
const PADDING = 28;
const CHARACTER = 7.25;
const [NARROWEST, WIDEST] = [140, 310];

export interface Pin {
  side: Side;
  /** Its place among the description's pins of that side. */
  index: number;
  name: string;
  /** Shown in place of its name. */
  label?: string;
  type: Type;
  y: number;
  joined: boolean;
}

export type Row = { height: number } & (
  | { kind: "pins"; left?: Pin; right?: Pin }
  | { kind: "setting"; field: Field; text: string }
  | { kind: "heading"; text: string }
  | { kind: "states"; names: string[] }
  | { kind: "input"; pin: Pin; label: string; shown: Shown; fallback?: string; below: boolean }
);

export interface Card {
  id: string;
  node: NodeDescription;
  role: "source" | "action" | "query" | "group";
  /** The setting that the title shows. */
  subject?: Field;
  width: number;
  height: number;
  rows: Row[];
  pins: Pin[];
  /** The optional settings and inputs that are not given, which show only while it is expanded. */
  spare: string[];
  expanded: boolean;
  note: string;
  noteHeight: number;
  /** The comment above the node in the text. */
  caption: string;
  captionHeight: number;
  diagnostics: Diagnostic[];
}

export const handleOf = (side: Side, index: number) => `${side}-${index}`;
export const onLeft = (side: Side) => side === "ins" || side === "inputs";
export const isEvent = (side: Side) => side === "ins" || side === "outs";
/** A query never acts, and a subgraph's node is gone when the graph runs. */
export const canBreak = (node: NodeDescription | undefined) => node !== undefined && !node.query && !node.file;
export const isScalar = (field: Field) => ["text", "flag", "choice", "type", "literal"].includes(field.kind);

/** How many lines a text takes when it is broken between words. */
function linesOf(text: string, columns: number, most: number): number {
  let [lines, column] = [text ? 1 : 0, 0];
  for (const word of text.split(" ")) {
    if (column > 0 && column + word.length > columns) [lines, column] = [lines + 1, 0];
    lines += Math.floor(Math.max(word.length - 1, 0) / columns);
    column += (word.length % columns || Math.min(word.length, columns)) + 1;
  }
  return Math.min(lines, most);
}

function roleOf(node: NodeDescription): Card["role"] {
  if (node.file || node.machine) return "group";
  if (node.query) return "query";
  return node.starts || (node.ins.length === 0 && node.outs.length > 0) ? "source" : "action";
}

/** What is known of a node besides its text and its description. */
export interface Surroundings {
  /** `side name` for each of its in events and outputs that another node names. */
  used: Set<string>;
  diagnostics: Diagnostic[];
  expanded: boolean;
}

/** The list of records that an input is part of, as a request's are of its steps. */
export const recordsOf = (node: NodeDescription, { key }: { key: Key }) =>
  node.settings.find((field) => field.kind === "records" && field.key === key[0]);

function headingOf(document: Document, record: Key, { fields = [] }: Field): string {
  const names = fields.map((field) => field.kind === "text" && document.string([...record, field.key]));
  return [`${record.at(-2)}[${record.at(-1)}]`, ...names].filter(Boolean).join(" ");
}

function columnsOf(row: Row): number {
  if (row.kind === "pins")
    return (row.left?.name.length ?? 0) + ((row.right?.label ?? row.right?.name)?.length ?? 0) + 2;
  if (row.kind === "heading") return row.text.length;
  if (row.kind === "states") return Math.min(row.names.join("   ").length, 28);
  if (row.kind === "setting") return row.field.key.length + Math.max(row.text.length, 7) + 3;
  return row.below
    ? Math.max(row.shown.text.length + 2, row.label.length)
    : row.label.length + Math.max(row.shown.text.length, row.fallback?.length ?? 3) + 3;
}

/** A machine's states in the order of the text, each before those inside it. */
function stateNames(document: Document, key: Key): string[] {
  return document
    .names([...key, "states"])
    .flatMap((name) => [name, ...stateNames(document, [...key, "states", name])]);
}

/** Puts a machine's out events in the order of its states, and calls a transition's by what sets it off. */
function arrangeOuts(outs: Pin[], node: NodeDescription, states: string[]): void {
  for (const pin of outs) {
    const key = node.outs[pin.index]?.key.slice(0, -1).join();
    const transition = node.machine?.transitions.find((one) => one.key.join() === key);
    if (transition) pin.label = `${transition.from || "any"}: ${transition.label}`.replace(/ if .*/, "").slice(0, 30);
  }
  const turn = ({ name }: Pin) => states.indexOf(name.split(".")[0] ?? "");
  outs.sort((a, b) => turn(a) - turn(b));
}

export function cardOf(document: Document, id: string, node: NodeDescription, around: Surroundings): Card {
  const { used, diagnostics } = around;
  // A fault that names no pin may well ask for something that is hidden.
  const expanded =
    around.expanded || diagnostics.some((one) => one.severity === "fault" && one.node === id && !one.pin);
  const spare: string[] = [];
  const hides = (name: string) => !diagnostics.some(({ pin }) => pin === name) && spare.push(name) > 0 && !expanded;
  const pin = (side: Side, index: number, name: string, type: Type, joined = used.has(`${side} ${name}`)): Pin => ({
    side,
    index,
    name,
    type,
    y: HEAD / 2,
    joined,
  });
  // A state machine has pins for every state. Its card shows those in use, and its own view has all of them.
  const shown = (one: Pin) => one.joined || !node.machine || !hides(one.name);
  const ins = node.ins.map((name, index) => pin("ins", index, name, "")).filter(shown);
  const outs = node.outs.map((out, index) => pin("outs", index, out.name, "", out.links.length > 0)).filter(shown);
  const states = node.machine ? stateNames(document, ["nodes", id]) : [];
  if (node.machine) arrangeOuts(outs, node, states);
  // Once a query is in use, its other outputs are spare.
  const inUse = node.query && node.outputs.some(({ name }) => used.has(`outputs ${name}`));
  const outputs = node.outputs
    .map((output, index) => pin("outputs", index, output.name, output.type))
    .filter((one) => (inUse ? one.joined || !hides(one.name) : shown(one)));
  const inHead = [ins.find((one) => one.name === MAIN_IN), outs[0]?.name === "out" ? outs[0] : undefined];
  const [left, right] = [ins, [...outs, ...outputs]].map((pins) => pins.filter((one) => !inHead.includes(one))) as [
    Pin[],
    Pin[],
  ];

  const rows: Row[] = [];
  if (node.machine) rows.push({ kind: "states", names: states, height: 6 });
  for (let i = 0; i < Math.max(left.length, right.length); i++)
    rows.push({ kind: "pins", left: left[i], right: right[i], height: ROW });
  const subject = node.settings.find(
    (field) => node.subject && document.string(["nodes", id, field.key]) === node.subject,
  );
  for (const field of node.machine ? [] : node.settings) {
    const key = ["nodes", id, field.key];
    const wired = node.inputs.some((input) => input.key.length === 1 && input.key[0] === field.key);
    if (field === subject || !isScalar(field) || (wired && document.string(key) === undefined)) continue;
    if (field.required || document.has(key) || !hides(field.key))
      rows.push({ kind: "setting", field, text: showLiteral(document, key), height: ROW });
  }
  node.inputs.forEach((input, index) => {
    const value = showInput(document, pinKey(id, input));
    const one = pin("inputs", index, input.name, input.type, value.form === "wire" && input.from?.node !== id);
    if (!shown(one) || (value.form === "unset" && input.fallback === "optional" && hides(input.name))) return;
    const records = recordsOf(node, input);
    if (records && node.inputs[index - 1]?.key[1] !== input.key[1])
      rows.push({ kind: "heading", text: headingOf(document, pinKey(id, input).slice(0, -1), records), height: ROW });
    const label = records ? String(input.key.at(-1)) : input.name;
    const below = value.form !== "wire" && label.length + value.text.length > 29;
    rows.push({ kind: "input", pin: one, label, shown: value, fallback: input.fallback, below, height: ROW });
  });

  const note = document.string(["nodes", id, "note"]) ?? "";
  const title = node.type.length + (node.subject?.length ?? 0) + 3;
  const columns = Math.max(title, id.length, Math.min(note.length, 26), ...rows.map(columnsOf));
  const width = Math.min(Math.max(Math.ceil((columns * CHARACTER + PADDING) / 10) * 10, NARROWEST), WIDEST);
  const room = Math.floor((width - PADDING - 10) / CHARACTER);

  const pins = inHead.filter((one) => one !== undefined);
  let height = HEAD + (rows.length > 0 ? 4 : 0);
  for (const row of rows) {
    if (row.kind === "input" && row.below) row.height += linesOf(row.shown.text, room, 6) * LINE + 4;
    if (row.kind === "states") row.height += linesOf(row.names.join("   "), room, 6) * LINE;
    for (const one of row.kind === "pins" ? [row.left, row.right] : row.kind === "input" ? [row.pin] : []) {
      if (one) pins.push(Object.assign(one, { y: height + ROW / 2 }));
    }
    height += row.height;
  }
  const noteHeight = note ? linesOf(note, room + 2, 6) * LINE + 8 : 0;
  const caption = document.comment(["nodes", id]);
  const captionHeight = caption ? linesOf(caption, room + 6, 4) * LINE + 4 : 0;
  height += (rows.length > 0 ? 4 : 0) + noteHeight;
  return {
    id,
    node,
    role: roleOf(node),
    subject,
    width,
    height,
    rows,
    pins,
    spare,
    expanded,
    note,
    noteHeight,
    caption,
    captionHeight,
    diagnostics,
  };
}
