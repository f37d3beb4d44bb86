// What is open, and how. A file's text is the one truth: all that is shown is derived from it.
import { create } from "zustand";
import type { Board } from "../graph/board";
import type { Catalog, Description, Draft, Path } from "../server/protocol";
import { Document } from "../text/document";
import type { Encoding } from "../text/encoding";

export interface OpenFile {
  text: string;
  encoding: Encoding;
  /** What was last read from the disk or written to it. A new file has none. */
  saved?: { text: string; version: string };
  /** The disk has something else than `saved`, and there are edits here too. */
  conflict?: "changed" | "deleted";
}

/** An edit that can be undone: the texts before and after it. A text is undefined where there is no file. */
export interface Step {
  label: string;
  path: Path;
  changes: { path: Path; before: string | undefined; after: string }[];
  time: number;
}

export interface Checked {
  path: Path;
  text: string;
  description: Description;
  /** None after a syntax error. */
  board?: Board;
}

export type View =
  { kind: "graph" | "declarations" } | { kind: "text"; line?: number } | { kind: "states"; node: string };

export interface Workspace {
  folder: string;
  catalog: Catalog;
  /** The version of each file on the disk. */
  disk: Record<Path, string>;
  files: Record<Path, OpenFile>;
  past: Step[];
  future: Step[];
  /** The graph that was opened, and each subgraph that was stepped into, with the node that uses it. */
  trail: { path: Path; node?: string }[];
  view: View;
  checked?: Checked;
  selection: string[];
  selectedLines: string[];
  /** The nodes whose cards show their optional settings and inputs. */
  expanded: string[];
  /** Why the server cannot be reached. */
  offline?: string;
}

export const useWorkspace = create<Workspace>(() => ({
  folder: "",
  catalog: { types: [], sections: [], graph: [], nodes: [] },
  disk: {},
  files: {},
  past: [],
  future: [],
  trail: [],
  view: { kind: "graph" },
  selection: [],
  selectedLines: [],
  expanded: [],
}));

export const workspace = useWorkspace.getState;

export const isUnsaved = (file: OpenFile | undefined) => file !== undefined && file.text !== file.saved?.text;
export const currentPath = (state = workspace()) => state.trail.at(-1)?.path ?? "";
export const currentText = (state = workspace()) => state.files[currentPath(state)]?.text;
export const allPaths = ({ disk, files }: Pick<Workspace, "disk" | "files">) =>
  Object.keys({ ...disk, ...files }).sort();

/** The last check of the open file. It may be an edit behind. */
export const currentCheck = (state = workspace()) =>
  state.checked?.path === currentPath(state) ? state.checked : undefined;

let parsed: { text?: string; document?: Document } = {};

/** For reading only: it is shared. */
export function documentOf(text: string | undefined): Document | undefined {
  if (text !== parsed.text) parsed = { text, document: text === undefined ? undefined : Document.read(text) };
  return parsed.document;
}

export const currentDocument = (state = workspace()) => documentOf(currentText(state));

export function draft(path = currentPath(), replaced: Record<Path, string> = {}): Draft {
  const open = Object.entries(workspace().files).filter(([name, file]) => name === path || isUnsaved(file));
  return { path, texts: { ...Object.fromEntries(open.map(([name, file]) => [name, file.text])), ...replaced } };
}

export function setFile(path: Path, file: OpenFile | undefined): void {
  const files = { ...workspace().files };
  if (file) files[path] = file;
  else delete files[path];
  useWorkspace.setState({ files });
}

export const select = (selection: string[]) => useWorkspace.setState({ selection, selectedLines: [] });
export const show = (view: View) => useWorkspace.setState({ view });
