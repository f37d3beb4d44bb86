// What can be done with the selected nodes and lines.
import { extentOf } from "../canvas/camera";
import { arrange, boundsOf, type Board, type Line } from "../graph/board";
import { pinKey, unlink } from "../graph/connections";
import { fold } from "../graph/fold";
import { freePlace } from "../graph/layout";
import { place, pointAt, removeNodes, type Point } from "../graph/nodes";
import { folderOf, withExtension } from "../graph/paths";
import { api } from "../server/api";
import type { Description } from "../server/protocol";
import type { Document } from "../text/document";
import { askName } from "../ui/dialogs";
import { freshCheck } from "../workspace/checking";
import { commit, edit, readForEdit } from "../workspace/history";
import { reveal } from "../workspace/navigation";
import { rename } from "../workspace/renaming";
import { allPaths, currentCheck, draft, select, useWorkspace, workspace } from "../workspace/store";

export async function removeSelection(): Promise<void> {
  const { selection, selectedLines } = workspace();
  const { description, board } = await freshCheck();
  const chosen = new Set(selectedLines);
  // The last links of an out event go first, so that the others keep their places.
  const lines = (board?.lines ?? []).filter((line) => chosen.has(line.id)).reverse();
  edit("delete", (document) => {
    for (const { kind, from, fromPin, to, toPin, order } of lines) {
      const [out, input] = [from.node.outs[fromPin.index], to.node.inputs[toPin.index]];
      if (kind === "link" && out) unlink(document, pinKey(from.id, out), [order]);
      if (kind === "wire" && input) document.remove(pinKey(to.id, input));
    }
    removeNodes(document, description, selection);
  });
  select([]);
}

/** Fires a link one place earlier or later among those of its out event. */
export function reorder({ from, fromPin, order, siblings }: Line, by: 1 | -1): void {
  const out = from.node.outs[fromPin.index];
  if (out)
    edit("reorder links", (document) => document.swap(pinKey(from.id, out), order, (order + by + siblings) % siblings));
}

export function toggleExpanded(id: string): void {
  useWorkspace.setState(({ expanded }) => ({
    expanded: expanded.includes(id) ? expanded.filter((one) => one !== id) : [...expanded, id],
  }));
}

export function move(places: Map<string, Point>): void {
  edit("move", (document) => places.forEach((point, id) => place(document, id, point)));
}

export function nudge(by: Point): void {
  const change = (document: Document) => {
    for (const id of workspace().selection) {
      const point = pointAt(document, ["nodes", id]) ?? currentCheck()?.board?.places.get(id);
      if (point) place(document, id, { x: point.x + by.x, y: point.y + by.y });
    }
  };
  edit("move", change, true);
}

/** Lays out the selection, or else the whole graph, from where its corner is now or the first free place below. */
export async function tidy(): Promise<void> {
  const { board } = await freshCheck();
  if (!board) return;
  const ids = new Set(workspace().selection.length > 1 ? workspace().selection : board.cards.keys());
  const cards = [...board.cards.values()];
  const places = arrange(
    cards.filter((card) => ids.has(card.id)),
    board.lines,
  );
  const tidied = extentOf({ ...board, places }, ids);
  const corner = freePlace(
    extentOf(board, ids),
    tidied,
    boundsOf(
      board,
      [...board.cards.keys()].filter((id) => !ids.has(id)),
    ),
  );
  edit("tidy", (document) =>
    places.forEach(({ x, y }, id) => place(document, id, { x: corner.x + x - tidied.x, y: corner.y + y - tidied.y })),
  );
}

function neighbour(board: Board, from: string | undefined, direction: Point): string | undefined {
  const origin = from === undefined ? undefined : board.places.get(from);
  if (!origin) return board.cards.keys().next().value;
  let best: { id: string; cost: number } | undefined;
  for (const [id, { x, y }] of board.places) {
    const along = (x - origin.x) * direction.x + (y - origin.y) * direction.y;
    const cost = along + 3 * Math.abs((x - origin.x) * direction.y + (y - origin.y) * direction.x);
    if (along > 30 && cost < (best?.cost ?? Infinity)) best = { id, cost };
  }
  return best?.id;
}

export function selectTowards(direction: Point, extend: boolean): void {
  const [board, { selection }] = [currentCheck()?.board, workspace()];
  const id = board && neighbour(board, selection.at(-1), direction);
  if (id === undefined) return;
  reveal(id);
  if (extend) select([...selection.filter((one) => one !== id), id]);
}

export function askToRename(id: string): void {
  askName("Rename node", "Rename", id, (to) => rename("node", id, to));
}

const faultsOf = (description: Description) => description.diagnostics.filter(({ severity }) => severity === "fault");

async function foldInto(name: string, ids: string[]): Promise<void> {
  const { path, text, description, board } = await freshCheck();
  const file = withExtension(name);
  const subgraph = folderOf(path) + file;
  if (file.includes("/")) throw new Error("Give a name without a folder. The subgraph is made beside this graph.");
  if (allPaths(workspace()).includes(subgraph)) throw new Error(`${subgraph} exists already`);
  const outer = readForEdit(text);
  const folded = fold(outer, description, ids, file, extentOf(board as Board, ids));
  const texts = { [path]: outer.toString(), [subgraph]: folded.text };
  const faults = faultsOf(await api.check(draft(path, texts)));
  if (faults.length > faultsOf(description).length)
    throw new Error(`These nodes would not work as a subgraph: ${faults[0]?.message}`);
  commit(`fold into ${file}`, texts);
  await freshCheck();
  reveal(folded.id);
}

export function askToFold(): void {
  const { selection } = workspace();
  askName("Fold into a new subgraph", "Fold", "", (name) => foldInto(name, selection));
}
