// One entity of a session: its state, and who wrote it.
import { useEffect, useState } from "react";
import { TextBox } from "../forms/TextBox";
import type { Entities, Entity, EntityField } from "../server/protocol";
import { askChoice, askName, type Choice } from "../ui/dialogs";
import { Icon, IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { briefly, timeLeft } from "./activity";
import { breaksOnWrite, toggleWriteBreakpoint } from "./breakpoints";
import { literalFrom, PlayForms, SendForm } from "./Inputs";
import { EntityLink } from "./Lists";
import { askSession, goToPlace, pick, tellSession, useDebug } from "./session";

const TITLES = { property: "Properties", variable: "Variables", state: "Gates, counters and the like" };

async function entityChoices(behaviour: string | undefined, after?: number): Promise<Choice[]> {
  const { entities, total } = await askSession<Entities>({ do: "entities", behaviour, after });
  const choices: Choice[] = entities.map(({ entity, prefab }) => ({
    label: `${prefab} ${entity}`,
    pick: () => pick(entity),
  }));
  const next = (...page: Parameters<typeof entityChoices>) => askChoice("Pick an entity", entityChoices(...page));
  if (entities.length > 0 && entities.length < total) {
    choices.push({
      label: "The next ones",
      detail: `${total} in all`,
      pick: () => next(behaviour, entities.at(-1)?.entity),
    });
    choices.push({
      label: "By number",
      pick: () => askName("Entity's number", "Show", "", (text) => pick(Number.parseInt(text) || 0)),
    });
  }
  if (behaviour) choices.push({ label: "Entities of all behaviours", pick: () => next(undefined) });
  return choices;
}

function Writer({ writer, self }: { writer: EntityField["writer"]; self: number }) {
  if (!writer) return <p className="writer">Not written since the debugger began to watch.</p>;
  const { behaviour = "", node, entity, frame } = writer;
  return (
    <p className="writer">
      Written in frame {frame} by{" "}
      {node === undefined ? (
        "the game"
      ) : (
        <>
          <button className="link" onClick={() => attempt(() => goToPlace({ behaviour, node }))}>
            {node}
          </button>{" "}
          of {behaviour}
        </>
      )}
      {entity !== undefined && entity !== self && (
        <>
          , on <EntityLink entity={entity} />
        </>
      )}
    </p>
  );
}

function FieldRow({ entity, field: { kind, behaviour, name, value, writer } }: { entity: number; field: EntityField }) {
  const [asked, setAsked] = useState(false);
  const fullName = kind === "variable" ? `${behaviour}.${name}` : name;
  const breaks = useDebug((state) => breaksOnWrite(state, fullName));
  if (kind === "state")
    return (
      <p className="pair">
        <span title={`${name}, in ${behaviour ?? "the scene"}`}>{name}</span>
        <output aria-label={name}>{briefly(value)}</output>
      </p>
    );
  const set = (text: string) =>
    tellSession({ do: "set", entity, name: fullName, value: literalFrom(text, value.type) });
  return (
    <div>
      <div className="pair">
        <span title={`${fullName}: ${value.type}`}>{name}</span>
        <TextBox className="literal" label={`Value of ${name}`} value={briefly(value)} onCommit={set} />
        {value.entity !== undefined && (
          <IconButton
            shape="enter"
            label={`Show entity ${value.entity}`}
            onClick={() => pick(value.entity as number)}
          />
        )}
        <IconButton shape="question" label={`Who wrote ${name}?`} pressed={asked} onClick={() => setAsked(!asked)} />
        <IconButton
          shape="dot"
          label={`Break on a write to ${name}`}
          pressed={breaks}
          onClick={() => toggleWriteBreakpoint(fullName, entity)}
        />
      </div>
      {asked && <Writer writer={writer} self={entity} />}
    </div>
  );
}

function State({ entity: { entity, behaviours, fields, active, timers } }: { entity: Entity }) {
  return (
    <>
      <p className="about">
        Behaviours: {behaviours.map(({ name, on }) => (on ? name : `${name} (off)`)).join(", ") || "none"}
      </p>
      {active.length > 0 && (
        <section>
          <h3>States</h3>
          {[...new Set(active.map(({ node }) => node))].map((machine) => (
            <p key={machine} className="pair">
              <span>{machine}</span>
              <output aria-label={`State of ${machine}`}>
                {active.flatMap(({ node, state }) => (node === machine ? state : [])).join(", ")}
              </output>
            </p>
          ))}
        </section>
      )}
      {Object.entries(TITLES).map(([kind, title]) => {
        const some = fields.filter((field) => field.kind === kind);
        return (
          some.length > 0 && (
            <section key={kind}>
              <h3>{title}</h3>
              {some.map((field) => (
                <FieldRow key={`${field.behaviour} ${field.name}`} entity={entity} field={field} />
              ))}
            </section>
          )
        );
      })}
      {timers.length > 0 && (
        <section>
          <h3>Pending timers</h3>
          {timers.map(({ behaviour, name, left, period }, index) => (
            <p key={index} className="pair">
              <span title={`${name}, in ${behaviour ?? "the scene"}`}>{name}</span>
              <output aria-label={`Timer ${name}`}>
                {timeLeft(left)}
                {period ? `, every ${Number(period.toFixed(3))} s` : ""}
              </output>
            </p>
          ))}
        </section>
      )}
    </>
  );
}

export function EntityPanel() {
  const { look, entity, lookedAt } = useDebug();
  const focused = look?.focus !== undefined;
  useEffect(() => {
    if (focused && entity !== undefined && entity !== useDebug.getState().look?.focus)
      attempt(() => tellSession({ do: "focus", entity }));
  }, [focused, entity]);
  if (!look) return null;
  const shown = look.entity;
  return (
    <>
      <header className="row">
        <button
          className="entity"
          aria-label="Pick an entity"
          onClick={() => attempt(() => askChoice("Pick an entity", entityChoices(lookedAt)))}
        >
          <span>{entity === undefined ? "Pick an entity" : `${shown?.prefab ?? "entity"} ${entity}`}</span>{" "}
          <Icon shape="down" />
        </button>
        {look.play && shown && (
          <IconButton
            shape="remove"
            label="Destroy this entity"
            onClick={() => tellSession({ do: "destroy", entity })}
          />
        )}
      </header>
      {entity !== undefined && (
        <label className="check" title="Counts, times and values on the canvas are of this entity, instead of all">
          <input
            type="checkbox"
            checked={focused}
            onChange={() => attempt(() => tellSession({ do: "focus", entity: focused ? null : entity }))}
          />{" "}
          Show only this entity on the canvas
        </label>
      )}
      {shown ? <State entity={shown} /> : entity !== undefined && <p className="about">This entity is not alive.</p>}
      <SendForm events={look.events} entity={entity} />
      {look.play && <PlayForms play={look.play} />}
    </>
  );
}
