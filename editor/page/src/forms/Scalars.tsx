// The fields that hold one value each.
import { pathBetween, stemOf } from "../graph/paths";
import { literalsOf, readLiteral, showLiteral } from "../graph/values";
import type { Field, Type } from "../server/protocol";
import type { Document } from "../text/document";
import { format, Raw, type Key, type Written } from "../text/json";
import { colourOf } from "../ui/colours";
import { edit } from "../workspace/history";
import { allPaths, currentCheck, currentPath, useWorkspace, workspace } from "../workspace/store";
import { useFaults } from "./faults";
import { TextBox } from "./TextBox";

export interface FieldProps {
  document: Document;
  at: Key;
  field: Field;
}

/** A field's name for people, such as "gold default". */
export const labelOf = (at: Key) =>
  at
    .slice(at.length > 1 ? 1 : 0)
    .map((step) => (typeof step === "number" ? step + 1 : step))
    .join(" ");

export const setAt = (at: Key, value: Written | undefined) =>
  edit(`set ${labelOf(at)}`, (document) => document.set(at, value));
export const literalsFor = (type: Type) => literalsOf(type, workspace().catalog, currentCheck()?.description);

/** A list's type is written as two members, `"type": "list", "of": "vec3"`. */
export function typeIn(document: Document, record: Key): Type {
  return [document.string([...record, "type"]), document.string([...record, "of"])].filter(Boolean).join(" of ");
}

export function writeType(document: Document, record: Key, type: Type): void {
  const [outer, inner] = type.split(" of ");
  document.set([...record, "type"], outer);
  document.set([...record, "of"], inner);
}

/** What may be typed into a field that names something. */
export function choicesFor({ choices, names }: Field): string[] | undefined {
  if (names === undefined) return choices;
  const paths = allPaths(workspace());
  if (names === "behaviour") return [...new Set(paths.map(stemOf))];
  if (names === "file")
    return paths
      .filter((path) => path !== currentPath())
      .map((path) => pathBetween(currentPath(), path))
      .sort((a, b) => a.split("/").length - b.split("/").length);
  return currentCheck()?.description.declarations.flatMap(({ section, name }) => (section === names ? name : []));
}

interface SelectProps {
  label: string;
  value: string;
  choices: string[];
  /** The name of the empty choice, if there is one. */
  none?: string;
  onPick: (value: string) => void;
}

export function Select({ label, value, choices, none, onPick }: SelectProps) {
  const all = [...new Set([...(none === undefined ? [] : [""]), ...choices, value])];
  return (
    <select className="nodrag" aria-label={label} value={value} onChange={(event) => onPick(event.target.value)}>
      {all.map((choice) => (
        <option key={choice} value={choice}>
          {choice || none}
        </option>
      ))}
    </select>
  );
}

function TypeSelect({ document, at }: FieldProps) {
  const types = useWorkspace((state) => currentCheck(state)?.description.types);
  const type = typeIn(document, at.slice(0, -1));
  return (
    <span className="type">
      <i style={{ background: colourOf(type) }} />
      <Select
        label={labelOf(at)}
        value={type}
        choices={types ?? []}
        none={type ? undefined : "not given"}
        onPick={(picked) => edit(`set ${labelOf(at)}`, (edited) => writeType(edited, at.slice(0, -1), picked))}
      />
    </span>
  );
}

export function LiteralBox({ document, at, type }: { document: Document; at: Key; type: Type }) {
  const faultAt = useFaults();
  const literals = literalsFor(type);
  const zero =
    literals.zero === null
      ? "nil"
      : typeof literals.zero === "string"
        ? literals.zero
        : format(literals.zero ?? new Raw(""));
  const choices = typeof literals.zero === "boolean" ? ["true", "false"] : literals.choices;
  return (
    <TextBox
      className="literal"
      label={labelOf(at)}
      value={showLiteral(document, at)}
      placeholder={zero}
      fault={faultAt(at)}
      choices={choices}
      onCommit={(text) => setAt(at, readLiteral(text, literals))}
    />
  );
}

/** A flag that is not written has a default that only libflow knows, so it is a choice of three. */
export function Choice({ at, field, value }: { at: Key; field: Field; value: string }) {
  const isFlag = field.kind === "flag";
  const pick = (picked: string) => setAt(at, picked === "" ? undefined : isFlag ? picked === "true" : picked);
  return (
    <Select
      label={labelOf(at)}
      value={value}
      choices={isFlag ? ["true", "false"] : (field.choices ?? [])}
      none={field.required ? undefined : "default"}
      onPick={pick}
    />
  );
}

export function Scalar({ document, at, field }: FieldProps) {
  const faultAt = useFaults();
  switch (field.kind) {
    case "flag":
    case "choice":
      return <Choice at={at} field={field} value={showLiteral(document, at)} />;
    case "type":
      return <TypeSelect document={document} at={at} field={field} />;
    case "text":
      return (
        <TextBox
          label={labelOf(at)}
          value={showLiteral(document, at)}
          multiline={document.string(at)?.includes("\n")}
          choices={choicesFor(field)}
          fault={faultAt(at)}
          onCommit={(text) => setAt(at, text || undefined)}
        />
      );
    default:
      return (
        <LiteralBox
          document={document}
          at={at}
          type={field.kind === "literal" ? typeIn(document, at.slice(0, -1)) : ""}
        />
      );
  }
}
