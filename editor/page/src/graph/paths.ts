// Paths of graphs, which have forward slashes.
import type { Path } from "../server/protocol";

export const folderOf = (path: Path) => path.slice(0, path.lastIndexOf("/") + 1);
export const stemOf = (path: Path) => path.slice(path.lastIndexOf("/") + 1).replace(/\.flow$/, "");
export const withExtension = (name: string): Path => name.replaceAll("\\", "/").replace(/(\.flow)?$/, ".flow");

/** How the graph at `from` names the one at `to`. */
export function pathBetween(from: Path, to: Path): Path {
  let [folder, up] = [folderOf(from), ""];
  while (!to.startsWith(folder)) [folder, up] = [folderOf(folder.slice(0, -1)), `${up}../`];
  return up + to.slice(folder.length);
}
