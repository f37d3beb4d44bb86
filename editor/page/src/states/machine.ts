// Edits of a state machine. A key here is from the root of the graph.
import { retarget, rewire, splitTarget } from "../graph/connections";
import type { Description, Machine } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";

export interface MachineAt {
  id: string;
  machine: Machine;
}

/** Where a state is written. For no state, that is the machine's node. */
export function stateKey({ id, machine }: MachineAt, name: string | undefined): Key {
  return ["nodes", id, ...(machine.states.find((state) => state.name === name)?.key ?? [])];
}

export const parentOf = ({ machine }: MachineAt, name: string) =>
  machine.states.find((state) => state.name === name)?.parent;

export function isWithin(at: MachineAt, name: string | undefined, outer: string): boolean {
  return name !== undefined && (name === outer || isWithin(at, parentOf(at, name), outer));
}

function refuseTaken({ machine }: MachineAt, name: string): void {
  if (machine.states.some((state) => state.name === name)) throw new Error(`The machine has a state "${name}" already`);
}

export function addState(document: Document, at: MachineAt, parent: string | undefined, name: string): void {
  refuseTaken(at, name);
  const key = stateKey(at, parent);
  if (!document.has([...key, "initial"]) && document.names([...key, "states"]).length === 0)
    document.set([...key, "initial"], name);
  document.set([...key, "states", name], {});
}

export function removeTransition(document: Document, key: Key): void {
  document.remove(document.indices(key.slice(0, -1)).length > 1 ? key : key.slice(0, -1));
}

/** Removes a state with those inside it, and the transitions and links that lead to them. */
export function removeState(document: Document, description: Description, at: MachineAt, name: string): void {
  for (const [id, node] of Object.entries(description.nodes)) {
    retarget(document, id, node, (to) =>
      splitTarget(to).node === at.id && isWithin(at, splitTarget(to).in, name) ? undefined : to,
    );
  }
  for (const { to, key } of at.machine.transitions.toReversed()) {
    if (isWithin(at, to, name)) removeTransition(document, ["nodes", at.id, ...key]);
  }
  document.remove(stateKey(at, name));
  const parent = stateKey(at, parentOf(at, name));
  const [first] = document.names([...parent, "states"]);
  if (document.string([...parent, "initial"]) === name) document.set([...parent, "initial"], first);
  if (first === undefined && parentOf(at, name) !== undefined) document.remove([...parent, "states"]);
}

export function renameState(
  document: Document,
  description: Description,
  at: MachineAt,
  name: string,
  to: string,
): void {
  refuseTaken(at, to);
  for (const [id, node] of Object.entries(description.nodes)) {
    retarget(document, id, node, (target) => (target === `${at.id}.${name}` ? `${at.id}.${to}` : target));
    rewire(document, id, node, (source) =>
      source.node === at.id && source.pin === name ? `${at.id}.${to}` : undefined,
    );
  }
  const mentions = [
    [...stateKey(at, parentOf(at, name)), "initial"],
    ...at.machine.transitions.map(({ key }) => ["nodes", at.id, ...key, "to"]),
  ];
  for (const key of mentions) if (document.string(key) === name) document.set(key, to);
  const was = [...stateKey(at, name), "was"];
  const first = document.string(was) ?? name;
  document.set(was, first === to ? undefined : first);
  document.rename(stateKey(at, name), to);
}
