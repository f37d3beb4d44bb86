// Nodes travel as the text of a small graph, so they can be pasted into another window, a chat or a text editor.
import { dropPoint, extentOf } from "../canvas/camera";
import { excerpt, paste, place, type Point } from "../graph/nodes";
import { api } from "../server/api";
import { Document } from "../text/document";
import { Raw } from "../text/json";
import { freshCheck } from "../workspace/checking";
import { edit, readForEdit } from "../workspace/history";
import { currentCheck, currentPath, currentText, draft, select, workspace } from "../workspace/store";

export function selectionAsText(): string {
  const { selection } = workspace();
  const clip = excerpt(readForEdit(currentText()), selection);
  for (const id of selection) place(clip, id, currentCheck()?.board?.places.get(id) ?? { x: 0, y: 0 });
  return clip.toString();
}

export async function pasteText(text: string, corner: Point = dropPoint()): Promise<void> {
  const clip = Document.read(text);
  if (!clip || clip.names(["nodes"]).length === 0) throw new Error("The clipboard holds no nodes");
  // With this graph's declarations, libflow can say where the nodes' pins are.
  const [path, trial] = [currentPath(), readForEdit(currentText())];
  trial.set(["nodes"], new Raw(clip.source(["nodes"]) as string));
  const description = await api.check(draft(path, { [path]: trial.toString() }));
  if (path !== currentPath()) return;
  let ids: string[] = [];
  edit("paste", (document) => (ids = paste(document, clip, description, corner)));
  select(ids);
}

export async function duplicate(): Promise<void> {
  const { board } = await freshCheck();
  if (!board) return;
  const { x, y, height } = extentOf(board, workspace().selection);
  await pasteText(selectionAsText(), { x: x + 20, y: y + height + 30 });
}
