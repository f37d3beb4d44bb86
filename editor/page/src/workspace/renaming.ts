// Makes and renames graphs, and renames what is in them. libflow says what else must change.
import { NEW_GRAPH } from "../graph/nodes";
import { folderOf, withExtension } from "../graph/paths";
import { api, refused } from "../server/api";
import type { Edit, Path } from "../server/protocol";
import type { Document } from "../text/document";
import { encode, UTF8 } from "../text/encoding";
import { askName } from "../ui/dialogs";
import { tell } from "../ui/notices";
import { rememberedPlaces } from "./checking";
import { inTurn, load, lookAtDisk, write } from "./disk";
import { commit, forget, readForEdit } from "./history";
import { open } from "./navigation";
import { currentPath, draft, isUnsaved, select, show, useWorkspace, workspace } from "./store";

async function textsAfter(edits: Edit[]): Promise<Record<Path, string>> {
  const documents = new Map<Path, Document>();
  for (const edit of edits) {
    const document = documents.get(edit.file) ?? readForEdit((await load(edit.file)).text, edit.file);
    documents.set(edit.file, document);
    if ("name" in edit) document.rename(edit.key, edit.name);
    else document.set(edit.key, edit.value);
  }
  return Object.fromEntries([...documents].map(([path, document]) => [path, document.toString()]));
}

/** Renames a node, or a declaration of the section `kind`. */
export async function rename(kind: string, name: string, to: string): Promise<void> {
  if (name === to) return;
  const texts = await textsAfter((await api.rename(draft(), kind, name, to)).edits);
  const places = rememberedPlaces(currentPath());
  const point = places.get(name);
  if (kind === "node" && point) places.set(to, point);
  commit(`rename ${name} to ${to}`, texts);
  if (kind === "node" && workspace().selection.includes(name)) select([to]);
  const others = Object.keys(texts).filter((path) => path !== currentPath());
  if (others.length > 0) tell(`Renamed in ${others.join(", ")} too`);
}

export function newGraph(): void {
  askName("New graph", "Create", folderOf(currentPath()), async (name) => {
    const path = withExtension(name);
    await api.write(path, encode(NEW_GRAPH, UTF8), undefined).catch((error: unknown) => {
      throw refused(error, 412) ? new Error(`${path} exists already`) : error;
    });
    await lookAtDisk();
    await open(path);
    show({ kind: "graph" });
  });
}

/** Moves the file at once, so the paths that lead to it are saved at once too, except in files with other edits. */
async function moveGraph(from: Path, to: Path): Promise<void> {
  if (!workspace().files[from]?.saved) throw new Error("Save the graph before you rename it");
  const texts = await textsAfter((await api.rename(draft(), "file", from, to)).edits);
  const clean = Object.keys(texts).filter((path) => !isUnsaved(workspace().files[path]));
  await api.move(from, to).catch((error: unknown) => {
    throw refused(error, 412) ? new Error(`${to} exists already`) : error;
  });
  const moved = (path: Path) => (path === from ? to : path);
  useWorkspace.setState(({ files, trail }) => ({
    files: Object.fromEntries(
      Object.entries(files).map(([path, file]) => [moved(path), { ...file, text: texts[path] ?? file.text }]),
    ),
    trail: trail.map((step) => ({ ...step, path: moved(step.path) })),
  }));
  [from, ...Object.keys(texts)].forEach(forget);
  for (const path of clean.map(moved)) await write(path, workspace().files[path]?.saved?.version);
}

export function renameGraph(): void {
  const from = currentPath();
  askName("Rename graph", "Rename", from.replace(/\.flow$/, ""), async (name) => {
    if (withExtension(name) !== from) await inTurn(() => moveGraph(from, withExtension(name)));
    await lookAtDisk();
  });
}
