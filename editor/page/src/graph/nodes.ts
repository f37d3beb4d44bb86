// Edits of whole nodes: placing, removing, copying and pasting.
import { own, type Description } from "../server/protocol";
import { Document } from "../text/document";
import { Raw } from "../text/json";
import { pinKey, retarget, rewire, splitTarget, target } from "./connections";

export interface Point {
  x: number;
  y: number;
}

export const NEW_GRAPH = '{\n  "flow": 1\n}\n';

/** A name like `wanted` that is not taken, and now is. */
export function claimName(wanted: string, taken: Set<string>): string {
  const plain = wanted
    .replace(/\W+/g, "_")
    .replace(/^_+|_+$/g, "")
    .replace(/^(?=\d|$)/, "n");
  const stem = plain.replace(/_\d+$/, "");
  let name = plain;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
  taken.add(name);
  return name;
}

export const coordinates = ({ x, y }: Point) => [Math.round(x), Math.round(y)];

export function place(document: Document, id: string, point: Point): void {
  if (document.has(["nodes", id])) document.set(["nodes", id, "at"], coordinates(point));
}

export function pointAt(document: Document, key: (string | number)[]): Point | undefined {
  const at = document.get([...key, "at"]);
  const [x, y] = Array.isArray(at) ? at : [];
  return typeof x === "number" && typeof y === "number" ? { x, y } : undefined;
}

/** Removes nodes with the links and wires that touch them. An expression that reads one stays, and shows its fault. */
export function removeNodes(document: Document, description: Description, ids: string[]): void {
  const gone = new Set(ids);
  for (const id of ids) document.remove(["nodes", id]);
  for (const [id, node] of Object.entries(description.nodes)) {
    if (gone.has(id)) continue;
    retarget(document, id, node, (to) => (gone.has(splitTarget(to).node) ? undefined : to));
    for (const input of node.inputs) if (input.from && gone.has(input.from.node)) document.remove(pinKey(id, input));
  }
}

/** A graph of just these nodes, spelt as they are in `document`. */
export function excerpt(document: Document, ids: string[]): Document {
  const result = Document.read(NEW_GRAPH) as Document;
  const wanted = new Set(ids);
  for (const id of document.names(["nodes"]).filter((one) => wanted.has(one))) {
    result.set(["nodes", id], new Raw(document.source(["nodes", id]) as string));
  }
  return result;
}

/**
 * Adds the nodes of `clip`, which `description` describes, with their top left corner at a point, and gives their ids.
 * Ids that are taken change, and so does all that names them. Links to nodes outside the clip are left out.
 */
export function paste(document: Document, clip: Document, description: Description, corner: Point): string[] {
  const ids = clip.names(["nodes"]);
  const present = new Set(document.names(["nodes"]));
  const taken = new Set([...present, ...ids]);
  const renamed = new Map(ids.map((id) => [id, present.has(id) ? claimName(id, taken) : id]));
  const points = ids.map((id, index) => pointAt(clip, ["nodes", id]) ?? { x: 0, y: index * 120 });
  const [left, top] = [Math.min(...points.map((point) => point.x)), Math.min(...points.map((point) => point.y))];

  return ids.map((id, index) => {
    const node = own(description.nodes, id);
    if (node) {
      retarget(clip, id, node, (to) => {
        const { node: old, in: event } = splitTarget(to);
        const name = renamed.get(old);
        return name && target(name, event);
      });
      rewire(clip, id, node, (source) => renamed.get(source.node)?.concat(".", source.pin));
    }
    const point = points[index] as Point;
    place(clip, id, { x: corner.x + point.x - left, y: corner.y + point.y - top });
    clip.remove(["nodes", id, "was"]);
    const name = renamed.get(id) as string;
    document.set(["nodes", name], new Raw(clip.source(["nodes", id]) as string));
    return name;
  });
}
