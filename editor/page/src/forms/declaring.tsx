// Adds declarations, from their forms or from a fault that names one.
import type { Diagnostic, Section, Type } from "../server/protocol";
import { askChoice } from "../ui/dialogs";
import { attempt } from "../ui/notices";
import { edit } from "../workspace/history";
import { currentCheck, workspace } from "../workspace/store";
import { blank } from "./FieldEditor";
import { writeType } from "./Scalars";

export function declare({ key, noun, entry }: Section, name: string, type?: Type): void {
  edit(`declare ${name}`, (document) => {
    if (document.has([key, name])) throw new Error(`The ${noun} "${name}" exists already`);
    document.set([key, name], blank(entry));
    if (type) writeType(document, [key, name], type);
  });
}

async function askToDeclare(section: Section, name: string): Promise<void> {
  if (!section.entry.fields?.some(({ kind }) => kind === "type") || section.entry.kind !== "record")
    return declare(section, name);
  const types = currentCheck()?.description.types ?? [];
  await askChoice(
    `Type of the ${section.noun} ${name}`,
    types.map((type) => ({ label: type, pick: () => declare(section, name, type) })),
  );
}

export function DeclareButton({ diagnostic: { undeclared } }: { diagnostic: Diagnostic }) {
  const section = workspace().catalog.sections.find(({ key }) => key === undeclared?.section);
  return (
    section &&
    undeclared && (
      <button className="link nodrag" onClick={() => attempt(() => askToDeclare(section, undeclared.name))}>
        Declare {undeclared.name}
      </button>
    )
  );
}
