// Forms for all that a graph declares. libflow says what sections there are, and what each holds.
import { useState } from "react";
import { isScalar } from "../graph/cards";
import { declare } from "../forms/declaring";
import { FieldEditor, fieldsOf, isBare, spellOut } from "../forms/FieldEditor";
import { LiteralBox } from "../forms/Scalars";
import { Adder, TextBox } from "../forms/TextBox";
import type { Description, Section } from "../server/protocol";
import type { Document } from "../text/document";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { edit } from "../workspace/history";
import { open } from "../workspace/navigation";
import { rename } from "../workspace/renaming";
import { currentCheck, currentPath, useWorkspace } from "../workspace/store";

interface Props {
  document: Document;
  section: Section;
}

const titleOf = (key: string) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

function Name({ section, name }: { section: Section; name: string }) {
  return (
    <TextBox
      className="name"
      label={`Name of ${name}`}
      value={name}
      onCommit={(to) => rename(section.key, name, to.trim())}
    />
  );
}

function Remove({ section, name }: { section: Section; name: string }) {
  const remove = (document: Document) =>
    document.remove(
      document.names([section.key]).length > 1 || document.source([section.key])?.includes("/")
        ? [section.key, name]
        : [section.key],
    );
  return <IconButton shape="remove" label={`Remove ${name}`} onClick={() => edit(`remove ${name}`, remove)} />;
}

/** Declarations that are a few values each. */
function Lines({ document, section }: Props) {
  const fields = fieldsOf(section.entry);
  return (
    <table>
      <thead>
        <tr>
          <th>name</th>
          {fields.map((field) => (
            <th key={field.key}>{field.key.replaceAll("_", " ")}</th>
          ))}
          <td />
        </tr>
      </thead>
      <tbody>
        {document.names([section.key]).map((name) => {
          const at = [section.key, name];
          return (
            <tr key={name}>
              <td>
                <Name section={section} name={name} />
              </td>
              {fields.map((field) => (
                <td key={field.key}>
                  {!isBare(document, at) ? (
                    <FieldEditor document={document} at={[...at, field.key]} field={field} />
                  ) : field.kind === "literal" ? (
                    <LiteralBox document={document} at={at} type="" />
                  ) : (
                    field.kind === "type" && (
                      <button className="link" onClick={() => spellOut(at, section.entry)}>
                        Give it a type
                      </button>
                    )
                  )}
                </td>
              ))}
              <td className="tools">
                <Remove section={section} name={name} />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Blocks({ document, section }: Props) {
  return document.names([section.key]).map((name) => (
    <article key={name}>
      <Name section={section} name={name} />
      <FieldEditor document={document} at={[section.key, name]} field={section.entry} />
      <Remove section={section} name={name} />
    </article>
  ));
}

function Shared({ declarations }: { declarations: Description["declarations"] }) {
  return [...new Set(declarations.map(({ file }) => file))].map((file) => (
    <p key={file} className="shared">
      From{" "}
      <button className="link" onClick={() => attempt(() => open(file))}>
        {file}
      </button>
      :{" "}
      {declarations
        .filter((one) => one.file === file)
        .map(({ name }) => name)
        .join(", ")}
    </p>
  ));
}

export function Declarations({ document }: { document: Document }) {
  const catalog = useWorkspace((state) => state.catalog);
  const description = useWorkspace((state) => currentCheck(state)?.description);
  const path = useWorkspace(currentPath);
  // The sections in use come first, and then keep their places while one works.
  const [sections] = useState(() =>
    catalog.sections.toSorted((a, b) => Number(document.has([b.key])) - Number(document.has([a.key]))),
  );
  return (
    <div className="declarations">
      {sections.map((section) => {
        const simple =
          section.entry.kind === "record" &&
          fieldsOf(section.entry).every((field) => isScalar(field) || field.kind === "json");
        const List = simple ? Lines : Blocks;
        const shared = description?.declarations.filter(
          (one) => one.section === section.key && one.file !== path && !document.has([one.section, one.name]),
        );
        return (
          <section key={section.key} aria-label={titleOf(section.key)}>
            <header>
              <h2>{titleOf(section.key)}</h2>
              <Adder noun={section.noun} onAdd={(name) => declare(section, name)} />
              <p className="about">{section.about}</p>
            </header>
            {document.names([section.key]).length > 0 && <List document={document} section={section} />}
            <Shared declarations={shared ?? []} />
          </section>
        );
      })}
      <section aria-label="This graph">
        <header>
          <h2>This graph</h2>
        </header>
        <FieldEditor document={document} at={[]} field={{ key: "", kind: "record", fields: catalog.graph }} />
      </section>
    </div>
  );
}
