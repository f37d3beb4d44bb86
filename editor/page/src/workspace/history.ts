// Every change of text goes through here, so that it can be undone. There is one history for all files, since a rename
// changes several.
import type { Path } from "../server/protocol";
import { Document } from "../text/document";
import { UTF8 } from "../text/encoding";
import { attempt, tell } from "../ui/notices";
import { currentPath, currentText, useWorkspace, workspace, type OpenFile, type Step } from "./store";

const MOST_STEPS = 200;
const BURST_MS = 800;

function withTexts(texts: [Path, string | undefined][]): Record<Path, OpenFile> {
  const files = { ...workspace().files };
  for (const [path, text] of texts) {
    if (text !== undefined) files[path] = { encoding: UTF8, ...files[path], text };
    else if (!files[path]?.saved) delete files[path];
  }
  return files;
}

/** With `burst`, changes of one kind that follow each other quickly are undone together. */
export function commit(label: string, texts: Record<Path, string>, burst = false): void {
  const { files, past } = workspace();
  const changes = Object.entries(texts)
    .map(([path, after]) => ({ path, before: files[path]?.text, after }))
    .filter(({ before, after }) => before !== after);
  if (changes.length === 0) return;
  const step: Step = { label, path: currentPath(), changes, time: Date.now() };
  const last = past.at(-1);
  const joins = burst && last?.label === label && last.path === step.path && step.time - last.time < BURST_MS;
  if (joins) step.changes = changes.map((change) => ({ ...change, before: last.changes[0]?.before }));
  useWorkspace.setState({
    files: withTexts(Object.entries(texts)),
    past: [...past.slice(-MOST_STEPS, joins ? -1 : undefined), step],
    future: [],
  });
}

/** Adds to the last step if it has this label, and otherwise makes a new one. */
export function amend(label: string, texts: Record<Path, string>): void {
  const last = workspace().past.at(-1);
  commit(label, texts);
  const { past } = workspace();
  const added = past.at(-1);
  if (last?.label !== label || !added || added === last) return;
  // A file's later change comes later, so that a redo ends with it and an undo with the first.
  const changes = [...last.changes, ...added.changes].map((change, _, all) => ({
    ...change,
    before: all.find(({ path }) => path === change.path)?.before,
  }));
  useWorkspace.setState({ past: [...past.slice(0, -2), { ...last, changes }] });
}

export function readForEdit(text: string | undefined, path = currentPath()): Document {
  const document = Document.read(text ?? "");
  if (!document) throw new Error(`${path} has a syntax error. Mend it in the Text view first.`);
  return document;
}

/** Edits the open graph. If `change` throws, the designer is told why and nothing has changed. */
export function edit(label: string, change: (document: Document) => void, burst = false): void {
  attempt(() => {
    const document = readForEdit(currentText());
    change(document);
    commit(label, { [currentPath()]: document.toString() }, burst);
  });
}

function travel(step: Step, side: "before" | "after", past: Step[], future: Step[]): void {
  const files = withTexts(step.changes.map((change) => [change.path, change[side]]));
  const here = currentPath() in files && step.changes.some(({ path }) => path === currentPath());
  useWorkspace.setState({ files, past, future, ...(here ? {} : { trail: [{ path: step.path }], selection: [] }) });
  tell(`${side === "before" ? "Undid" : "Redid"}: ${step.label}`);
}

export function undo(): void {
  const { past, future } = workspace();
  const step = past.at(-1);
  if (step) travel(step, "before", past.slice(0, -1), [...future, step]);
}

export function redo(): void {
  const { past, future } = workspace();
  const step = future.at(-1);
  if (step) travel(step, "after", [...past, step], future.slice(0, -1));
}

/** Drops the steps that would bring back a file's text from before it was replaced or moved, and all behind them. */
export function forget(path: Path): void {
  const since = (steps: Step[]) =>
    steps.slice(
      steps.findLastIndex((step) => step.path === path || step.changes.some((change) => change.path === path)) + 1,
    );
  useWorkspace.setState(({ past, future }) => ({ past: since(past), future: since(future) }));
}
