// Lays a machine out as a statechart: each state's box holds the states inside it.
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import { targetsAt } from "../graph/connections";
import { pointAt, type Point } from "../graph/nodes";
import type { Document } from "../text/document";
import { parentOf, stateKey, type MachineAt } from "./machine";

export const EVENTS = ["enter", "tick", "exit"];
/** Stands for every state, as the start of the machine's own transitions. */
export const ANY = "";
const [HEAD, LINE, PADDING, CHARACTER] = [32, 18, 20, 7.3];

export interface StateBox extends Point {
  name: string;
  parent?: string;
  initial: boolean;
  /** What it fires, and the transitions that stay in it. */
  lines: string[];
  /** The middles of the labels of transitions that leave it or a state inside it, from its corner. */
  labels: (Point & { transition: number; width: number })[];
  width: number;
  height: number;
}

export const shortened = (label: string) => (label.length > 34 ? `${label.slice(0, 33)}…` : label);

function linesOf(document: Document, at: MachineAt, name: string): string[] {
  const fired = EVENTS.map((event) => ({
    event,
    targets: name === ANY ? [] : targetsAt(document, [...stateKey(at, name), event]),
  }));
  return [
    ...fired.filter(({ targets }) => targets.length > 0).map(({ event, targets }) => `${event}: ${targets.join(", ")}`),
    ...at.machine.transitions
      .filter(({ from, to }) => from === name && to === "")
      .map(({ label }) => `${label} (stays)`),
  ].map(shortened);
}

/** The boxes inside `parent` and all inside those, each after its parent and placed relative to it. */
export function layOutStates(document: Document, at: MachineAt, parent?: string): StateBox[] {
  const { states, transitions } = at.machine;
  const here = states.filter((state) => state.parent === parent).sort((a, b) => Number(b.initial) - Number(a.initial));
  if (parent === undefined && transitions.some(({ from }) => from === ANY))
    here.push({ name: ANY, initial: false, key: [] });
  const inner: StateBox[] = [];
  const boxes = here.map(({ name, initial }): StateBox => {
    const lines = linesOf(document, at, name);
    const top = HEAD + lines.length * LINE + (lines.length > 0 ? 8 : 0);
    const below = name === ANY ? [] : layOutStates(document, at, name);
    const children = below.filter((box) => box.parent === name);
    for (const box of children) {
      if (!pointAt(document, stateKey(at, box.name)))
        Object.assign(box, { x: box.x + PADDING, y: box.y + top + PADDING / 2 });
    }
    inner.push(...below);
    const width = Math.max(
      110,
      name.length * 8 + 84,
      ...lines.map((line) => line.length * CHARACTER + 24),
      ...children.map((box) => box.x + box.width + PADDING),
      ...children.flatMap((box) => box.labels.map((label) => box.x + label.x + label.width / 2 + PADDING)),
    );
    return {
      name,
      parent,
      initial,
      lines,
      labels: [],
      x: 0,
      y: 0,
      width,
      height: Math.max(top, ...children.map((box) => box.y + box.height + PADDING)),
    };
  });
  if (boxes.length === 0) return [];

  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir: "TB", ranksep: 64, nodesep: 50, edgesep: 14 });
  boxes.forEach(({ width, height }, index) => graph.setNode(`box${index}`, { width, height }));
  const siblingOf = (name: string | undefined): number => {
    const index = boxes.findIndex((box) => box.name === name);
    return index >= 0 || name === undefined ? index : siblingOf(parentOf(at, name));
  };
  transitions.forEach(({ from, to, label }, index) => {
    const [start, end] = [siblingOf(from), to === "" ? -1 : siblingOf(to)];
    if (start < 0 || end < 0 || start === end) return;
    graph.setEdge(
      `box${start}`,
      `box${end}`,
      { width: shortened(label).length * CHARACTER, height: LINE, labelpos: "c" },
      String(index),
    );
  });
  layout(graph);
  const placeOf = ({ name }: StateBox) => (name === ANY ? undefined : pointAt(document, stateKey(at, name)));
  boxes.forEach((box, index) => {
    const { x = 0, y = 0 } = graph.node(`box${index}`);
    Object.assign(box, placeOf(box) ?? { x: x - box.width / 2, y: y - box.height / 2 });
  });
  for (const edge of graph.edges()) {
    const [from, to] = [edge.v, edge.w].map((id) => boxes[Number(id.slice("box".length))]) as [StateBox, StateBox];
    const { x = 0, y = 0, width = 0 } = graph.edge(edge);
    if (!placeOf(from) && !placeOf(to))
      from.labels.push({ transition: Number(edge.name), x: x - from.x, y: y - from.y, width });
  }
  return [...boxes, ...inner];
}
