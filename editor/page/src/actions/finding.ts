// Finds nodes in the open graph, and nodes and declarations in all of them.
import { Document } from "../text/document";
import { askChoice, type Choice } from "../ui/dialogs";
import { load } from "../workspace/disk";
import { goToNode, open, reveal } from "../workspace/navigation";
import { allPaths, currentCheck, currentDocument, show, workspace } from "../workspace/store";

export function askToFind(): Promise<void> {
  const cards = [...(currentCheck()?.board?.cards.values() ?? [])];
  const choices = cards.map(({ id, node, caption }) => ({
    label: id,
    detail: `${node.type} ${node.subject ?? ""}`,
    about: `${caption} ${currentDocument()?.source(["nodes", id])}`,
    pick: () => reveal(id),
  }));
  return askChoice("Find a node by its name, type, note or expressions", choices);
}

async function contentsOf(path: string): Promise<Choice[]> {
  const document = Document.read((await load(path).catch(() => undefined))?.text ?? "");
  if (!document) return [];
  const choices = (section: string, noun: string | undefined, pick: (name: string) => unknown) =>
    document
      .names([section])
      .map((name) => ({
        label: name,
        detail: `${noun ?? document.string([section, name, "type"])} in ${path}`,
        about: document.source([section, name]),
        pick: () => pick(name),
      }));
  const showDeclarations = () => open(path).then(() => show({ kind: "declarations" }));
  return [
    ...choices("nodes", undefined, (id) => goToNode([{ path }], id)),
    ...workspace().catalog.sections.flatMap(({ key, noun }) => choices(key, noun, showDeclarations)),
  ];
}

export function askToFindEverywhere(): Promise<void> {
  const all = Promise.all(allPaths(workspace()).map(contentsOf));
  return askChoice(
    "Find in all graphs, as in: send hit",
    all.then((lists) => lists.flat()),
  );
}
