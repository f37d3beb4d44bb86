// Forms for a machine, one of its states, or a transition.
import { Select, setAt } from "../forms/Scalars";
import { TextBox } from "../forms/TextBox";
import type { Card } from "../graph/cards";
import { Callouts, Note } from "../panels/Inspector";
import { OptionalInput, OutRow, pinAt } from "../panels/Pins";
import type { Machine } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";
import { IconButton } from "../ui/Icon";
import { freshCheck } from "../workspace/checking";
import { edit } from "../workspace/history";
import { currentCheck, useWorkspace } from "../workspace/store";
import { askForState, askForTransition, choose, removeChosen, useChosen } from "./actions";
import { ANY, EVENTS } from "./layout";
import { renameState, stateKey, type MachineAt } from "./machine";

interface Props {
  document: Document;
  card: Card;
  at: MachineAt;
}

function Fires({ document, card, pin }: Omit<Props, "at"> & { pin: Key }) {
  const title = String(pin.at(-1));
  return (
    <OutRow
      document={document}
      id={card.id}
      title={title}
      out={pinAt(card.node.outs, pin) ?? { name: title, key: pin, links: [] }}
    />
  );
}

function Contents({ document, at, name }: Omit<Props, "card"> & { name?: string }) {
  const states = at.machine.states.filter((state) => state.parent === name);
  const transitions = at.machine.transitions.filter(({ from }) => from === (name ?? ANY));
  const key = stateKey(at, name);
  return (
    <>
      <section>
        <h3 className="row">
          <span>{name === undefined ? "From any state" : "Transitions, by priority"}</span>
          <IconButton shape="add" label="Add a transition" onClick={() => askForTransition(at, name)} />
        </h3>
        {transitions.map((transition, index) => (
          <p key={index} className="row">
            <span className="order">{index + 1}</span>
            <button className="link" onClick={() => choose({ transition: transition.key.join("/") })}>
              {transition.label} → {transition.to || "stays"}
            </button>
            <IconButton
              shape="up"
              label={`Try ${transition.label} earlier`}
              disabled={index === 0}
              onClick={() =>
                edit("reorder transitions", (edited) => edited.swap([...key, "transitions"], index, index - 1))
              }
            />
          </p>
        ))}
      </section>
      <section>
        <h3 className="row">
          <span>{name === undefined ? "States" : "States inside"}</span>
          <IconButton
            shape="add"
            label={name === undefined ? "New state" : "Add a state inside"}
            onClick={() => askForState(at, name)}
          />
        </h3>
        {states.map((state) => (
          <p key={state.name} className="row">
            <button className="link" onClick={() => choose({ state: state.name })}>
              {state.name}
            </button>
            <label className="check">
              <input
                type="radio"
                aria-label={`Begin in ${state.name}`}
                checked={state.initial}
                onChange={() => setAt([...key, "initial"], state.name)}
              />{" "}
              initial
            </label>
          </p>
        ))}
      </section>
      <Note document={document} at={key} />
    </>
  );
}

function StateForm({ document, card, at, state }: Props & { state: Machine["states"][number] }) {
  const rename = async (to: string) => {
    const { description } = await freshCheck();
    edit(`rename ${state.name} to ${to}`, (edited) => {
      renameState(edited, description, at, state.name, to);
      choose({ state: to });
    });
  };
  return (
    <>
      <header className="row">
        <TextBox className="name" label="Name of the state" value={state.name} onCommit={(to) => rename(to.trim())} />
        <IconButton shape="up" label="Show what holds it" onClick={() => choose({ state: state.parent })} />
        <IconButton shape="remove" label="Remove the state" onClick={() => removeChosen(at)} />
      </header>
      <section>
        <h3>Links, in firing order</h3>
        <dl>
          {EVENTS.map((event) => (
            <Fires key={event} document={document} card={card} pin={[...state.key, event]} />
          ))}
        </dl>
      </section>
      <Contents document={document} at={at} name={state.name} />
    </>
  );
}

function TransitionForm({ document, card, at, transition }: Props & { transition: Machine["transitions"][number] }) {
  const declarations = useWorkspace((state) => currentCheck(state)?.description.declarations) ?? [];
  const key = ["nodes", at.id, ...transition.key];
  const select = (member: string, choices: string[], none?: string) => (
    <div>
      <dt>{member}</dt>
      <dd>
        <Select
          label={member}
          value={document.string([...key, member]) ?? ""}
          choices={choices}
          none={none}
          onPick={(value) => setAt([...key, member], value || undefined)}
        />
      </dd>
    </div>
  );
  const input = (member: string) => (
    <OptionalInput document={document} card={card} at={[...transition.key, member]} fallback="always" />
  );
  const trigger = ["when", "after"].find((member) => document.has([...key, member]));
  return (
    <>
      <header className="row">
        <h2>From {transition.from || "any state"}</h2>
        <IconButton shape="up" label="Show what holds it" onClick={() => choose({ state: transition.from })} />
        <IconButton shape="remove" label="Remove the transition" onClick={() => removeChosen(at)} />
      </header>
      <section>
        <dl>
          {trigger
            ? input(trigger)
            : select(
                "on",
                declarations.filter(({ section }) => section === "events").map(({ name }) => name),
              )}
          {input("if")}
          {select(
            "to",
            at.machine.states.map(({ name }) => name),
            "stay",
          )}
          <Fires document={document} card={card} pin={[...transition.key, "out"]} />
        </dl>
      </section>
      <Note document={document} at={key} />
    </>
  );
}

export function StateInspector({ document, card, machine }: Omit<Props, "at"> & { machine: Machine }) {
  const chosen = useChosen();
  const props = { document, card, at: { id: card.id, machine } };
  const state = machine.states.find(({ name }) => name === chosen.state);
  const transition = machine.transitions.find(({ key }) => key.join("/") === chosen.transition);
  return (
    <>
      {state ? (
        <StateForm key={state.name} {...props} state={state} />
      ) : transition ? (
        <TransitionForm key={chosen.transition} {...props} transition={transition} />
      ) : (
        <>
          <header>
            <h2>{card.id}</h2>
          </header>
          <p className="about">To make a transition, point at a state and drag from its arrow to another.</p>
          <Contents {...props} />
        </>
      )}
      <Callouts card={card} />
    </>
  );
}
