// Opens graphs, steps into and out of subgraphs, and leads to nodes.
import { create } from "zustand";
import { own, type Path } from "../server/protocol";
import { freshCheck } from "./checking";
import { load } from "./disk";
import { currentPath, show, useWorkspace, workspace, type Workspace } from "./store";

/** A node that the canvas is to bring into view as soon as it has it. */
export const useRevealed = create<{ id?: string }>(() => ({}));

async function go(trail: Workspace["trail"]): Promise<void> {
  const path = trail.at(-1)?.path ?? "";
  await load(path);
  const moved = path !== currentPath();
  useWorkspace.setState(({ view }) => ({
    trail,
    ...(moved && {
      selection: [],
      selectedLines: [],
      expanded: [],
      view: view.kind === "states" || view.kind === "text" ? { kind: view.kind === "text" ? "text" : "graph" } : view,
    }),
  }));
}

export const open = (path: Path) => go([{ path }]);

export function reveal(id: string): void {
  useWorkspace.setState(({ view }) => ({
    selection: [id],
    selectedLines: [],
    view: view.kind === "states" && view.node === id ? view : { kind: "graph" },
  }));
  useRevealed.setState({ id });
}

/** Shows what is inside a subgraph's node or a state machine. */
export async function stepInto(id: string): Promise<void> {
  const node = own((await freshCheck()).description.nodes, id);
  if (node?.machine) show({ kind: "states", node: id });
  else if (node?.file) await go([...workspace().trail, { path: node.file, node: id }]);
}

/** Goes back to the graph at that depth of the trail. */
export async function stepOut(depth: number): Promise<void> {
  const { trail } = workspace();
  show({ kind: "graph" });
  if (depth < 0 || depth >= trail.length - 1) return;
  await go(trail.slice(0, depth + 1));
  reveal(trail[depth + 1]?.node ?? "");
}

/** What precedes the id of a node of the open file in its path from the top of the trail. */
export const pathPrefix = (state = workspace()) =>
  state.trail
    .slice(1)
    .map(({ node }) => `${node}/`)
    .join("");

/** Leads to a node by its path, such as `flash/wait`, from the graph at the end of `start`. */
export async function goToNode(start: Workspace["trail"], nodePath: string): Promise<void> {
  const ids = nodePath.split("/");
  await go(start);
  while (ids.length > 1 && own((await freshCheck()).description.nodes, ids[0] as string)?.file)
    await stepInto(ids.shift() as string);
  reveal(ids[0] as string);
}
