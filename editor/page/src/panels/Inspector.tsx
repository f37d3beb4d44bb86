// All about the selected node, or about the graph when none is.
import { duplicate } from "../actions/clipboard";
import { copyAddress } from "../actions/commands";
import { askToFold, removeSelection, tidy } from "../actions/selection";
import { hasBreakpoint, toggleBreakpoint } from "../debug/breakpoints";
import { useDebug } from "../debug/session";
import { DeclareButton } from "../forms/declaring";
import { FieldEditor } from "../forms/FieldEditor";
import { TextSetting } from "../forms/NodeFields";
import { setAt } from "../forms/Scalars";
import { TextBox } from "../forms/TextBox";
import { canBreak, recordsOf, type Card } from "../graph/cards";
import { pinKey } from "../graph/connections";
import { stemOf } from "../graph/paths";
import type { Field } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";
import { colourOf } from "../ui/colours";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { edit } from "../workspace/history";
import { stepInto } from "../workspace/navigation";
import { rename, renameGraph } from "../workspace/renaming";
import { currentCheck, currentPath, useWorkspace } from "../workspace/store";
import { Entries, InputRow, OutRow } from "./Pins";

const SHORTCUTS = {
  A: "add a node",
  J: "join a pin",
  "Ctrl+F": "find a node",
  "Ctrl+Shift+F": "find in all graphs",
  "Ctrl+P": "open a graph",
  F8: "play",
  "Ctrl+K": "all commands",
};

export function Note({ document, at }: { document: Document; at: Key }) {
  const key = [...at, "note"];
  return (
    <section>
      <h3>Note</h3>
      <TextBox
        multiline
        label="Note"
        value={document.string(key) ?? ""}
        onCommit={(text) => setAt(key, text || undefined)}
      />
    </section>
  );
}

/** Text from libflow, in which backquotes mark names. */
function About({ text }: { text: string }) {
  return (
    <p className="about">
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </p>
  );
}

export function Callouts({ card }: { card: Card }) {
  return card.diagnostics.map((diagnostic, index) => (
    <p key={index} className={`callout ${diagnostic.severity}`}>
      {diagnostic.message} <DeclareButton diagnostic={diagnostic} />
    </p>
  ));
}

function Settings({ document, card }: { document: Document; card: Card }) {
  const { id, node } = card;
  const pins = new Set([...node.inputs, ...node.outs].map((pin) => pinKey(id, pin).join("\n")));
  const isPin = (key: Key) => pins.has(key.join("\n"));
  const editor = (field: Field) => {
    const at = ["nodes", id, field.key];
    if (field.kind === "text") return <TextSetting id={id} field={field} text={document.string(at) ?? ""} />;
    if (field.kind === "records") return <Entries document={document} card={card} field={field} />;
    if (node.grows?.[0] !== field.key) return <FieldEditor document={document} at={at} field={field} />;
    const last = [...at, document.indices(at).length - 1];
    return (
      <span className="row">
        <IconButton
          shape="add"
          label={`Add to ${field.key}`}
          onClick={() => edit("add an out event", (edited) => edited.append(at, []))}
        />
        <IconButton
          shape="remove"
          label={`Remove the last of ${field.key}`}
          disabled={!document.has(last)}
          onClick={() => setAt(last, undefined)}
        />
      </span>
    );
  };
  const fields = node.settings.filter(
    (field) => !isPin(["nodes", id, field.key]) && !(node.machine && field.kind !== "text"),
  );
  return (
    fields.length > 0 && (
      <section>
        <h3>Settings</h3>
        <dl>
          {fields.map((field) => (
            <div key={field.key}>
              <dt>{field.key}</dt>
              <dd>{editor(field)}</dd>
            </div>
          ))}
        </dl>
      </section>
    )
  );
}

function NodeInspector({ document, card }: { document: Document; card: Card }) {
  const { id, node, diagnostics } = card;
  const about = useWorkspace((state) => state.catalog.nodes.find(({ type }) => type === node.type)?.about);
  const breaks = useDebug((state) => hasBreakpoint(state, id));
  const inputs = node.machine ? [] : node.inputs.filter((input) => !recordsOf(node, input));
  const outs = node.machine ? [] : node.outs;
  return (
    <>
      <header className="row">
        <TextBox
          className="name"
          label="Name of the node"
          value={id}
          onCommit={(to) => rename("node", id, to.trim())}
        />
        {canBreak(node) && (
          <IconButton shape="dot" label="Breakpoint (F9)" pressed={breaks} onClick={() => toggleBreakpoint(id)} />
        )}
      </header>
      <About text={`\`${node.type}\`: ${about ?? "one of the game's own nodes."}`} />
      <Callouts card={card} />
      {card.role === "group" && (
        <section>
          <button onClick={() => attempt(() => stepInto(id))}>
            {node.machine ? "Show the states" : "Step into the subgraph"}
          </button>
        </section>
      )}
      <Settings document={document} card={card} />
      {inputs.length > 0 && (
        <section>
          <h3>Inputs</h3>
          <dl>
            {inputs.map((input) => (
              <InputRow key={input.key.join()} document={document} id={id} input={input} diagnostics={diagnostics} />
            ))}
          </dl>
        </section>
      )}
      {outs.length > 0 && (
        <section>
          <h3>Links, in firing order</h3>
          <dl>
            {outs.map((out) => (
              <OutRow key={out.key.join()} document={document} id={id} out={out} />
            ))}
          </dl>
        </section>
      )}
      {node.outputs.length > 0 && (
        <section>
          <h3>Outputs</h3>
          {node.outputs.map(({ name, type }) => (
            <p key={name}>
              <code>
                {id}.{name}
              </code>{" "}
              <small style={{ color: colourOf(type) }}>{type}</small>
            </p>
          ))}
        </section>
      )}
      <Note document={document} at={["nodes", id]} />
    </>
  );
}

function SelectionInspector({ count }: { count: number }) {
  const actions = {
    "Tidy the layout": tidy,
    "Fold into a subgraph": askToFold,
    Duplicate: duplicate,
    Delete: removeSelection,
  };
  return (
    <>
      <header>
        <h2>{count} nodes</h2>
      </header>
      <section className="stack">
        {Object.entries(actions).map(([label, run]) => (
          <button key={label} onClick={() => attempt(run)}>
            {label}
          </button>
        ))}
      </section>
    </>
  );
}

function GraphInspector({ document }: { document: Document }) {
  const path = useWorkspace(currentPath);
  return (
    <>
      <header className="row">
        <h2>{stemOf(path)}</h2>
        <IconButton shape="edit" label="Rename the graph" onClick={renameGraph} />
      </header>
      <About text={document.comment([])} />
      <Note document={document} at={[]} />
      <section>
        <h3>Keys</h3>
        {Object.entries(SHORTCUTS).map(([key, does]) => (
          <p key={key} className="row">
            <span>{does}</span>
            <kbd>{key}</kbd>
          </p>
        ))}
        <p className="about">
          Drag from a pin to join it. Drag with the right button, or with Space, to move the view.
        </p>
      </section>
      <section>
        <h3>Debug your game</h3>
        <p className="about">
          A game that calls <code>flow_attach</code> appears here when it is started with this editor's address.
        </p>
        <button onClick={() => attempt(copyAddress)}>Copy the address</button>
      </section>
    </>
  );
}

export function Inspector({ document }: { document: Document }) {
  const selection = useWorkspace((state) => state.selection);
  const card = useWorkspace((state) => currentCheck(state)?.board?.cards.get(selection[0] ?? ""));
  if (selection.length > 1) return <SelectionInspector count={selection.length} />;
  return card ? (
    <NodeInspector key={card.id} document={document} card={card} />
  ) : (
    <GraphInspector document={document} />
  );
}
