// A node's inputs and out events as lists, where the keyboard reaches all that the mouse does on the canvas.
import { askForPartner } from "../actions/connecting";
import { blank } from "../forms/FieldEditor";
import { InputField } from "../forms/NodeFields";
import { labelOf, Scalar } from "../forms/Scalars";
import { pinKey, splitTarget, targetsAt, unlink } from "../graph/connections";
import type { Card } from "../graph/cards";
import { showInput } from "../graph/values";
import type { Diagnostic, Field, Input, Out } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";
import { colourOf } from "../ui/colours";
import { IconButton } from "../ui/Icon";
import { edit } from "../workspace/history";
import { reveal } from "../workspace/navigation";

interface Props {
  document: Document;
  id: string;
  title?: string;
}

/** The node's pin that is written at a key. */
export function pinAt<T extends { key: Key }>(pins: T[], key: Key): T | undefined {
  return pins.find((pin) => pin.key.join("/") === key.join("/"));
}

/** An input that is described only once it has been given. */
export function OptionalInput({
  document,
  card,
  at,
  fallback,
}: {
  document: Document;
  card: Card;
  at: Key;
  fallback: string;
}) {
  const title = String(at.at(-1));
  const input = pinAt(card.node.inputs, at) ?? { name: title, key: at, type: "", accepts: [], fallback };
  return <InputRow document={document} id={card.id} title={title} input={input} diagnostics={card.diagnostics} />;
}

/** A setting whose entries hold inputs, as a request's steps do. */
export function Entries({ document, card, field }: { document: Document; card: Card; field: Field }) {
  const at = ["nodes", card.id, field.key];
  const add = () => edit(`add to ${field.key}`, (edited) => edited.append(at, blank({ ...field, kind: "record" })));
  return (
    <div className="stack">
      {document.indices(at).map((index) => (
        <dl key={index} className="entry">
          {field.fields?.map((one) =>
            one.kind === "input" ? (
              <OptionalInput
                key={one.key}
                document={document}
                card={card}
                at={[field.key, index, one.key]}
                fallback=""
              />
            ) : (
              <div key={one.key}>
                <dt>{one.key}</dt>
                <dd className="row">
                  <Scalar document={document} at={[...at, index, one.key]} field={one} />
                  <IconButton
                    shape="remove"
                    label={`Remove ${labelOf([...at, index])}`}
                    onClick={() => edit(`remove from ${field.key}`, (edited) => edited.remove([...at, index]))}
                  />
                </dd>
              </div>
            ),
          )}
        </dl>
      ))}
      <button onClick={add}>Add to {field.key}</button>
    </div>
  );
}

export function InputRow({
  document,
  id,
  input,
  title,
  diagnostics,
}: Props & { input: Input; diagnostics: Diagnostic[] }) {
  return (
    <div>
      <dt>
        {title ?? input.name} <small style={{ color: colourOf(input.type) }}>{input.type}</small>
      </dt>
      <dd className="row">
        <InputField id={id} input={input} shown={showInput(document, pinKey(id, input))} diagnostics={diagnostics} />
        <IconButton
          shape="wire"
          label={`Wire ${input.name}`}
          onClick={() => askForPartner({ ...input, node: id, side: "inputs" })}
        />
      </dd>
    </div>
  );
}

export function OutRow({ document, id, out, title }: Props & { out: Out }) {
  const key = pinKey(id, out);
  const targets = targetsAt(document, key);
  const swap = (a: number, b: number) => edit("reorder links", (edited) => edited.swap(key, a, b));
  return (
    <div>
      <dt className="row">
        <span>{title ?? out.name}</span>
        <IconButton
          shape="add"
          label={`Link ${out.name}`}
          onClick={() => askForPartner({ ...out, node: id, side: "outs" })}
        />
      </dt>
      <dd>
        <ol className="links">
          {targets.map((target, index) => (
            <li key={`${target} ${targets.slice(0, index).filter((one) => one === target).length}`} className="row">
              <span className="order">{index + 1}</span>
              <button className="link" onClick={() => reveal(splitTarget(target).node)}>
                {target}
              </button>
              {targets.length > 1 && (
                <>
                  <IconButton
                    shape="up"
                    label={`Fire ${target} earlier`}
                    disabled={index === 0}
                    onClick={() => swap(index, index - 1)}
                  />
                  <IconButton
                    shape="down"
                    label={`Fire ${target} later`}
                    disabled={index === targets.length - 1}
                    onClick={() => swap(index, index + 1)}
                  />
                </>
              )}
              <IconButton
                shape="remove"
                label={`Unlink ${target}`}
                onClick={() => edit("unlink", (edited) => unlink(edited, key, [index]))}
              />
            </li>
          ))}
        </ol>
      </dd>
    </div>
  );
}
