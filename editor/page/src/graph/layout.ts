// Lays boxes out from left to right, along the arrows between them.
import { Graph, layout as layered, type GraphLabel, type NodeLabel, type EdgeLabel } from "@dagrejs/dagre";
import type { Point } from "./nodes";

export interface Box {
  id: string;
  width: number;
  height: number;
}

export interface Arrow {
  from: string;
  to: string;
  /** How far below the top of its box it leaves, and arrives. */
  fromY: number;
  toY: number;
  /** Links count for more than wires, so that they run straight. */
  weight: number;
}

export type Places = Map<string, Point>;

const GAP = { x: 76, y: 30, parts: 48, track: 7 };
/** Dagre takes seconds for more boxes than this. */
const MOST_LAYERED = 250;

/** The connected parts, in the order of their first boxes. */
function partsOf(boxes: Box[], arrows: Arrow[]): { boxes: Box[]; arrows: Arrow[] }[] {
  const leaders = new Map(boxes.map((box) => [box.id, box.id]));
  const leaderOf = (id: string) => {
    for (let up; (up = leaders.get(id) as string) !== id; id = up) leaders.set(id, leaders.get(up) as string);
    return id;
  };
  const inside = arrows.filter(({ from, to }) => from !== to && leaders.has(from) && leaders.has(to));
  for (const { from, to } of inside) leaders.set(leaderOf(to), leaderOf(from));
  const parts = new Map(boxes.map((box) => [leaderOf(box.id), { boxes: [] as Box[], arrows: [] as Arrow[] }]));
  for (const box of boxes) parts.get(leaderOf(box.id))?.boxes.push(box);
  for (const arrow of inside) parts.get(leaderOf(arrow.from))?.arrows.push(arrow);
  return [...parts.values()];
}

const heaviest = (arrows: Arrow[]) => arrows.toSorted((a, b) => b.weight - a.weight)[0];

/** Puts boxes in a column, each where it wants to be or else below the last. Gives the floor for the next. */
function stack(wanted: { box: Box; y: number }[], x: number, floor: number, places: Places): number {
  for (const { box, y } of wanted) {
    places.set(box.id, { x, y: Math.max(y, floor) });
    floor = Math.max(y, floor) + box.height + GAP.y;
  }
  return floor;
}

/** Dagre gives the columns and their order. Each box then lines up with the pin that leads to it, if there is room. */
function inLayers(boxes: Box[], arrows: Arrow[]): Places {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  const name = new Map(boxes.map((box, index) => [box.id, `box${index}`]));
  const named = (id: string) => name.get(id) as string;
  graph.setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y, edgesep: 8, rankalign: "top" });
  for (const { id, width, height } of boxes) graph.setNode(named(id), { width, height });
  for (const { from, to, weight } of arrows.toReversed()) graph.setEdge(named(from), named(to), { weight });
  layered(graph);

  const places: Places = new Map();
  const columns = new Map<number, Box[]>();
  const label = (box: Box) => graph.node(named(box.id)) as Required<NodeLabel>;
  for (const box of boxes.toSorted((a, b) => label(a).rank - label(b).rank || label(a).y - label(b).y)) {
    columns.set(label(box).rank, [...(columns.get(label(box).rank) ?? []), box]);
  }
  let x = 0;
  const unled: { boxes: Box[]; x: number; floor: number }[] = [];
  for (const column of columns.values()) {
    const led = column.flatMap((box) => {
      const arrow = heaviest(arrows.filter(({ from, to }) => to === box.id && places.has(from)));
      const pin = arrow ? (places.get(arrow.from) as Point).y + arrow.fromY : 0;
      return arrow ? { box, pin, y: pin - arrow.toY, turn: arrows.indexOf(arrow) } : [];
    });
    const rest = column.filter((box) => !led.some((one) => one.box === box));
    const floor = stack(
      led.sort((a, b) => a.pin - b.pin || a.turn - b.turn),
      x,
      -Infinity,
      places,
    );
    stack(
      rest.map((box) => ({ box, y: Number.isFinite(floor) ? floor : 0 })),
      x,
      floor,
      places,
    );
    unled.unshift({ boxes: rest, x, floor });
    const leaving = arrows.filter(({ from, to }) => places.has(from) && !places.has(to));
    const tracks = new Set(leaving.map(({ from, fromY }) => `${from} ${fromY}`)).size;
    x += Math.max(...column.map((box) => box.width)) + GAP.x + GAP.track * Math.max(tracks - 3, 0);
  }
  // What nothing leads to lines up with what it leads to.
  for (const { boxes, x, floor } of unled) {
    const wanted = boxes.map((box) => {
      const arrow = heaviest(arrows.filter(({ from }) => from === box.id));
      return { box, y: (places.get(arrow?.to ?? box.id) as Point).y + (arrow ? arrow.toY - arrow.fromY : 0) };
    });
    stack(
      wanted.sort((a, b) => a.y - b.y),
      x,
      floor,
      places,
    );
  }
  const top = Math.min(...[...places.values()].map(({ y }) => y));
  for (const point of places.values()) point.y -= top;
  return places;
}

/** Follows the arrows depth first: a box's first successor stands beside it, and the others below all before them. */
function asTree(boxes: Box[], arrows: Arrow[]): Places {
  const byId = new Map(boxes.map((box) => [box.id, { box, next: [] as string[], led: false }]));
  for (const { from, to } of arrows) {
    byId.get(from)?.next.push(to);
    Object.assign(byId.get(to) ?? {}, { led: true });
  }
  const places: Places = new Map();
  const roots = [...byId.values()].sort((a, b) => Number(a.led) - Number(b.led));
  const waiting = roots.map(({ box }) => ({ id: box.id, x: 0, after: "" })).reverse();
  let [floor, y, last] = [0, 0, "."];
  for (let turn; (turn = waiting.pop());) {
    const entry = byId.get(turn.id);
    if (!entry || places.has(turn.id)) continue;
    if (turn.after !== last) y = floor;
    places.set((last = turn.id), { x: turn.x, y });
    floor = Math.max(floor, y + entry.box.height + GAP.y);
    for (const id of entry.next.toReversed()) waiting.push({ id, x: turn.x + entry.box.width + GAP.x, after: last });
  }
  return places;
}

/** Places for all boxes, from 0, 0. Unconnected parts stand below each other, in as many columns as suit a screen. */
export function layOut(boxes: Box[], arrows: Arrow[]): Places {
  const parts = partsOf(boxes, arrows).map((part) => {
    const places = (boxes.length > MOST_LAYERED ? asTree : inLayers)(part.boxes, part.arrows);
    const extent = (edge: (box: Box, point: Point) => number) =>
      part.boxes.reduce((most, box) => Math.max(most, edge(box, places.get(box.id) as Point)), 0) + GAP.parts;
    return { places, width: extent((box, { x }) => x + box.width), height: extent((box, { y }) => y + box.height) };
  });
  const widest = parts.reduce((most, part) => Math.max(most, part.width), 0);
  const area = parts.reduce((sum, part) => sum + part.width * part.height, 0);
  const tallest = Math.max(Math.sqrt(area), widest * 0.75, 900);
  const all: Places = new Map();
  let [left, top, right] = [0, 0, 0];
  for (const part of parts) {
    if (top > 0 && top + part.height / 2 > tallest) [left, top] = [right + GAP.parts, 0];
    for (const [id, { x, y }] of part.places) all.set(id, { x: left + x, y: top + y });
    top += part.height;
    right = Math.max(right, left + part.width);
  }
  return all;
}

/** The first place at or below `point` where a box touches none of the others. */
export function freePlace(point: Point, box: Omit<Box, "id">, others: (Omit<Box, "id"> & Point)[]): Point {
  const beside = others.filter((other) => other.x < point.x + box.width + 8 && point.x < other.x + other.width + 8);
  let { y } = point;
  for (const other of beside.sort((a, b) => a.y - b.y)) {
    if (other.y < y + box.height + 8 && y < other.y + other.height + 8) y = other.y + other.height + GAP.y;
  }
  return { x: point.x, y };
}
