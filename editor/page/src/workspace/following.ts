// Renames a part of a declaration or node: an event's value, an enum's member, a column or a pin. The faults that this
// causes, in any graph, are the places that must follow.
import { mend } from "../graph/mending";
import { api } from "../server/api";
import type { Diagnostic, Path } from "../server/protocol";
import type { Document } from "../text/document";
import { keysOf } from "../text/places";
import { tell } from "../ui/notices";
import { load } from "./disk";
import { amend, commit, readForEdit } from "./history";
import { allPaths, currentPath, currentText, draft, workspace } from "./store";

/** An expression reports one fault at a time. */
const MOST_ROUNDS = 50;

interface Renaming {
  name: string;
  to: string;
  /** The file that was edited, and its text before. */
  path: Path;
  before: string;
}

const identity = ({ file, node, message }: Diagnostic) => `${file} ${node} ${message}`;

/** Mends one graph, in `texts`. */
async function follow(root: Path, { name, to, path, before }: Renaming, texts: Record<Path, string>): Promise<void> {
  const old = await api.check(draft(root, { [path]: before }));
  if (!old.files.includes(path)) return;
  const known = new Set(old.diagnostics.map(identity));
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const description = await api.check(draft(root, texts));
    const caused = description.diagnostics.filter(
      (one) => one.file === root && one.message.includes(name) && !known.has(identity(one)),
    );
    if (caused.length === 0) return;
    const text = texts[root] ?? (await load(root)).text;
    const document = readForEdit(text, root);
    keysOf(text, caused).forEach((key, index) =>
      mend(document, key, caused[index] as Diagnostic, description, name, to),
    );
    if (document.toString() === text) return;
    texts[root] = document.toString();
  }
}

/** `change` renames it where it is declared, at once. The rest follows in the same step of the history. */
export async function renamePart(name: string, to: string, change: (document: Document) => void): Promise<void> {
  if (to === "") throw new Error("A name cannot be empty");
  const renaming = { name, to, path: currentPath(), before: currentText() ?? "" };
  const [label, document] = [`rename ${name} to ${to}`, readForEdit(renaming.before)];
  change(document);
  commit(label, { [renaming.path]: document.toString() });
  for (let edits; name !== "" && edits !== workspace().past;) {
    edits = workspace().past;
    const texts: Record<Path, string> = {};
    for (const root of new Set([renaming.path, ...allPaths(workspace())])) await follow(root, renaming, texts);
    // If the designer has edited meanwhile, it is worked out again.
    if (edits !== workspace().past) continue;
    const others = Object.keys(texts).filter((path) => path !== renaming.path);
    if (others.length > 0) tell(`Renamed in ${others.join(", ")} too`);
    return amend(label, texts);
  }
}
