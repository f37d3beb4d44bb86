// A node's inputs and out events as lists, where the keyboard reaches all that the mouse does on the canvas.
import { askForPartner } from "../actions/connecting";
import { InputField } from "../forms/NodeFields";
import { pinKey, splitTarget, targetsAt, unlink } from "../graph/connections";
import { showInput } from "../graph/values";
import type { Diagnostic, Input, Out } from "../server/protocol";
import type { Document } from "../text/document";
import { colourOf } from "../ui/colours";
import { IconButton } from "../ui/Icon";
import { edit } from "../workspace/history";
import { reveal } from "../workspace/navigation";

interface Props {
  document: Document;
  id: string;
  title?: string;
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
