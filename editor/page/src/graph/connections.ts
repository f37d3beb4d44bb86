// Edits of links and wires. A key here is that of a pin, from the root of the graph.
import type { NodeDescription, Source, Type } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key, Written } from "../text/json";
import { rewriteReads } from "./expression";

/** The in event that a bare id stands for. */
export const MAIN_IN = "in";

export const pinKey = (node: string, pin: { key: Key }): Key => ["nodes", node, ...pin.key];
export const target = (node: string, event: string) => (event === MAIN_IN ? node : `${node}.${event}`);
export const fits = (type: Type, accepts: Type[]) => type === "" || accepts.includes(type);

export function splitTarget(text: string): { node: string; in: string } {
  const dot = text.indexOf(".");
  return dot < 0 ? { node: text, in: MAIN_IN } : { node: text.slice(0, dot), in: text.slice(dot + 1) };
}

function targetKeys(document: Document, key: Key): Key[] {
  return document.string(key) === undefined ? document.indices(key).map((index) => [...key, index]) : [key];
}

/** An out event's targets, in firing order. */
export function targetsAt(document: Document, key: Key): string[] {
  return targetKeys(document, key).map((one) => document.string(one) ?? "");
}

export function link(document: Document, key: Key, to: string): void {
  const only = document.string(key);
  if (only !== undefined) document.set(key, [only, to]);
  else if (document.indices(key).length > 0) document.append(key, to);
  else document.set(key, to);
}

/** Removes links by their places in the order. A pin that exists only by being written, such as a case, stays. */
export function unlink(document: Document, key: Key, indices: number[]): void {
  const keys = targetKeys(document, key);
  if (indices.length === 0) return;
  if (keys.every((_, index) => indices.includes(index))) return document.set(key, key.length > 3 ? [] : undefined);
  for (const one of keys.filter((_, index) => indices.includes(index)).reverse()) document.remove(one);
}

/** Sets an input. A wire or an expression keeps its braces, and any comment between them. */
export function setInput(document: Document, key: Key, value: Written | undefined): void {
  for (const form of ["expr", "from"]) {
    const text = (value as Record<string, unknown> | null | undefined)?.[form];
    if (typeof text === "string" && document.has([...key, form])) return document.set([...key, form], text);
  }
  document.set(key, value);
}

export function wire(document: Document, key: Key, source: Source): void {
  setInput(document, key, { from: `${source.node}.${source.pin}` });
}

/** Changes the targets of a node's links. Those for which `change` gives nothing are removed. */
export function retarget(
  document: Document,
  id: string,
  node: NodeDescription,
  change: (target: string) => string | undefined,
) {
  for (const out of node.outs) {
    const key = pinKey(id, out);
    const gone = targetKeys(document, key).flatMap((one, index) => {
      const old = document.string(one) ?? "";
      const changed = change(old);
      if (changed !== undefined && changed !== old) document.set(one, changed);
      return changed === undefined ? [index] : [];
    });
    unlink(document, key, gone);
  }
}

/** Changes the outputs that a node's wires and expressions read. */
export function rewire(
  document: Document,
  id: string,
  node: NodeDescription,
  change: (source: Source) => string | undefined,
) {
  for (const input of node.inputs) {
    const [from, expr] = [
      [...pinKey(id, input), "from"],
      [...pinKey(id, input), "expr"],
    ];
    const [wired, expression] = [document.string(from), document.string(expr)];
    const source = splitTarget(wired ?? "");
    const changed = wired
      ? change({ node: source.node, pin: source.in })
      : expression && rewriteReads(expression, change);
    if (changed && changed !== (wired ?? expression)) document.set(wired ? from : expr, changed);
  }
}
