// From a line and column to the item that stands there.
import { findNodeAtOffset, getNodePath } from "jsonc-parser";
import { syntaxTree, type Key } from "./json";

/** Both count from 1, and a column counts characters. */
export function keysOf(text: string, places: { line: number; column: number }[]): Key[] {
  const tree = syntaxTree(text);
  const starts = [0, ...[...text.matchAll(/\r\n|\n|\r/g)].map((end) => end.index + end[0].length)];
  return places.map(({ line, column }) => {
    const start = starts[line - 1] ?? 0;
    const before = [...text.slice(start, starts[line])].slice(0, column - 1).join("");
    const node = tree && findNodeAtOffset(tree, start + before.length);
    return node ? getNodePath(node) : [];
  });
}
