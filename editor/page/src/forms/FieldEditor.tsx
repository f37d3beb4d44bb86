// A form for any field that libflow describes.
import { isScalar } from "../graph/cards";
import { addColumn, removeColumn, renameColumn } from "../graph/tables";
import type { Field } from "../server/protocol";
import type { Document } from "../text/document";
import { Raw, type Key, type Written } from "../text/json";
import { IconButton } from "../ui/Icon";
import { renamePart } from "../workspace/following";
import { edit } from "../workspace/history";
import { currentCheck } from "../workspace/store";
import { Grid } from "./Grid";
import { choicesFor, labelOf, literalsFor, Scalar, type FieldProps } from "./Scalars";
import { Adder, TextBox } from "./TextBox";

/** The least that a field must hold. */
export function blank(field: Field, name = ""): Written {
  const type = currentCheck()?.description.types.find((one) => literalsFor(one).zero === 0) ?? "";
  switch (field.kind) {
    case "record":
      return Object.fromEntries(
        (field.fields ?? [])
          .filter((one) => one.required || ["name", "type"].includes(one.key))
          .map((one) => [one.key, blank(one, name)]),
      );
    case "names":
    case "records":
    case "rows":
      return [];
    case "type":
      return type;
    case "choice":
      return field.choices?.[0] ?? "";
    case "text":
      return name;
    default:
      return 0;
  }
}

/** The fields that a record's form shows. A list's `of` is part of its type. */
export function fieldsOf({ fields = [] }: Field): Field[] {
  const typed = fields.some((field) => field.key === "type");
  const shown = fields.filter((field) => !(typed && field.key === "of"));
  const turn = ({ key }: Field) => (key === "name" ? -2 : key === "type" ? -1 : key === "note" ? 1 : 0);
  return shown.sort((a, b) => turn(a) - turn(b));
}

function Names({ document, at, field }: FieldProps) {
  const single = document.string(at);
  const keys = single === undefined ? document.indices(at).map((index) => [...at, index]) : [at];
  const change = (key: Key, name: string) =>
    name && !field.names
      ? renamePart(document.string(key) ?? "", name, (d) => d.set(key, name))
      : edit(`change ${labelOf(at)}`, (d) => d.set(key, name || undefined));
  const add = (name: string) =>
    edit(`add ${name}`, (d) => (single === undefined ? d.append(at, name) : d.set(at, [single, name])));
  return (
    <div className="names">
      {keys.map((key, index) => (
        <span key={index} className="chip">
          <TextBox
            label={labelOf(key)}
            value={document.string(key) ?? ""}
            choices={choicesFor(field)}
            onCommit={(name) => change(key, name.trim())}
          />
          <IconButton shape="remove" label={`Remove ${document.string(key)}`} onClick={() => change(key, "")} />
        </span>
      ))}
      <Adder noun={`to ${labelOf(field.key ? [field.key] : at)}`} choices={choicesFor(field)} onAdd={add} />
    </div>
  );
}

/** The names of a node's own inputs or out events. What they hold is edited with its pins. */
function PinNames({ document, at, field }: FieldProps) {
  const add = (name: string) =>
    edit(`add ${name}`, (d) => d.has([...at, name]) || d.set([...at, name], field.kind === "links" ? [] : 0));
  return (
    <div className="names">
      {document.names(at).map((name) => (
        <span key={name} className="chip">
          <TextBox
            label={labelOf([...at, name])}
            value={name}
            onCommit={(to) => renamePart(name, to.trim(), (d) => d.rename([...at, name], to.trim()))}
          />
          <IconButton
            shape="remove"
            label={`Remove ${name}`}
            onClick={() => edit(`remove ${name}`, (d) => d.remove([...at, name]))}
          />
        </span>
      ))}
      <Adder noun={`to ${field.key}`} onAdd={add} />
    </div>
  );
}

/** A list of records, a line for each. If they are the columns of `rows`, the rows are kept in step. */
function Records({ document, at, field, rows }: FieldProps & { rows?: Key }) {
  const indices = document.indices(at);
  const fields = fieldsOf(field);
  const named = fields.find((one) => one.key === "name");
  const add = (name: string) => {
    const record = blank({ ...field, kind: "record" }, name);
    edit(`add to ${labelOf(at)}`, (d) =>
      rows ? addColumn(d, { columns: at, rows }, record, 0) : d.append(at, record),
    );
  };
  const remove = (index: number) =>
    edit(`remove from ${labelOf(at)}`, (d) =>
      rows ? removeColumn(d, { columns: at, rows }, index) : d.remove([...at, index]),
    );
  const cell = (index: number, one: Field) => {
    const key = [...at, index, one.key];
    if (one !== named) return <FieldEditor document={document} at={key} field={one} />;
    const name = document.string(key) ?? "";
    const rename = (to: string) =>
      renamePart(name, to, (d) => (rows ? renameColumn(d, { columns: at, rows }, index, to) : d.set(key, to)));
    return <TextBox label={labelOf(key)} value={name} onCommit={(to) => rename(to.trim())} />;
  };
  return (
    <div className="records">
      {indices.length > 0 && (
        <table>
          <thead>
            <tr>
              {fields.map((one) => (
                <th key={one.key}>{one.key}</th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {indices.map((index) => (
              <tr key={index}>
                {fields.map((one) => (
                  <td key={one.key} data-field={one.key}>
                    {cell(index, one)}
                  </td>
                ))}
                <td className="tools">
                  {fields.length === 0 && `${field.key} ${index + 1}`}
                  {!rows && (
                    <IconButton
                      shape="up"
                      label={`Move ${labelOf([...at, index])} up`}
                      disabled={index === 0}
                      onClick={() => edit("reorder", (d) => d.swap(at, index, index - 1))}
                    />
                  )}
                  <IconButton
                    shape="remove"
                    label={`Remove ${labelOf([...at, index])}`}
                    onClick={() => remove(index)}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {named ? (
        <Adder noun={`to ${labelOf(at)}`} onAdd={add} />
      ) : (
        <IconButton shape="add" label={`Add to ${labelOf(at)}`} onClick={() => add("")} />
      )}
    </div>
  );
}

/** A record that is written as a bare value, as a constant may be. */
export const isBare = (document: Document, at: Key) => document.has(at) && !document.source(at)?.startsWith("{");

export function spellOut(at: Key, field: Field): void {
  const literal = field.fields?.find((one) => one.kind === "literal")?.key ?? "";
  edit(`give ${labelOf(at)} a type`, (d) =>
    d.set(at, { ...(blank(field) as object), [literal]: new Raw(d.source(at) as string) }),
  );
}

function RecordForm({ document, at, field }: FieldProps) {
  const rows = field.fields?.find((one) => one.kind === "rows");
  const columns = field.fields?.find((one) => one.kind === "records");
  const editor = (one: Field) => {
    const key = [...at, one.key];
    if (rows && columns && one === rows) return <Grid document={document} columns={[...at, columns.key]} rows={key} />;
    if (rows && one === columns) return <Records document={document} at={key} field={one} rows={[...at, rows.key]} />;
    return <FieldEditor document={document} at={key} field={one} />;
  };
  return (
    <dl className="form">
      {fieldsOf(field).map((one) => (
        <div key={one.key}>
          <dt>{one.key.replaceAll("_", " ")}</dt>
          <dd>{editor(one)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function FieldEditor(props: FieldProps) {
  const { kind } = props.field;
  if (isScalar(props.field) || kind === "json") return <Scalar {...props} />;
  if (kind === "names") return <Names {...props} />;
  if (kind === "inputs" || kind === "links") return <PinNames {...props} />;
  return kind === "record" ? <RecordForm {...props} /> : <Records {...props} />;
}
