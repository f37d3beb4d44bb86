// What the designer does in a game's place: sends events, spawns, and answers host functions.
import { useState, type FormEvent } from "react";
import { literalsFor, Select } from "../forms/Scalars";
import { readLiteral } from "../graph/values";
import type { Look, Parameter, Play, Type } from "../server/protocol";
import { format, parse, type Json } from "../text/json";
import { attempt, tell } from "../ui/notices";
import { askSession, pick, tellSession } from "./session";

/** An entity is given by its number, or as it is shown: `door#7`. */
export function literalFrom(text: string, type: Type): Json | undefined {
  const literal = readLiteral(literalsFor(type).zero === null ? text.replace(/^.*#/, "") : text, literalsFor(type));
  return literal === undefined ? undefined : parse(format(literal));
}

function submitted(parameters: Parameter[], send: (values: Record<string, Json>) => unknown) {
  return (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const values = parameters.map(
      ({ name, type }, index) => [name, literalFrom(form.get(`value${index}`) as string, type)] as const,
    );
    attempt(() => send(Object.fromEntries(values.filter(([, value]) => value !== undefined)) as Record<string, Json>));
  };
}

function Values({ parameters }: { parameters: Parameter[] }) {
  return parameters.map(({ name, type }, index) => (
    <label key={name} className="pair">
      <span>{name}</span>
      <input className="literal" name={`value${index}`} placeholder={type} autoComplete="off" />
    </label>
  ));
}

export function SendForm({ events, entity }: { events: Look["events"]; entity?: number }) {
  const [chosen, choose] = useState("");
  const [toAll, setToAll] = useState(false);
  const event = events.find(({ name }) => name === chosen) ?? events[0];
  const all = toAll || entity === undefined;
  return (
    event && (
      <section>
        <h3>Send an event</h3>
        <form
          className="stack"
          onSubmit={submitted(event.values, (args) =>
            tellSession({ do: "send", entity: all ? null : entity, event: event.name, args }),
          )}
        >
          <div className="row">
            <Select label="Event" value={event.name} choices={events.map(({ name }) => name)} onPick={choose} />
            <label className="check">
              <input type="checkbox" checked={all} onChange={() => setToAll(!toAll)} /> to all
            </label>
            <button>Send</button>
          </div>
          <Values key={event.name} parameters={event.values} />
        </form>
      </section>
    )
  );
}

function SpawnForm({ prefabs }: { prefabs: string[] }) {
  const [prefab, setPrefab] = useState(prefabs[0] ?? "");
  const [count, setCount] = useState("1");
  const spawn = async () =>
    pick((await askSession<{ entity: number }>({ do: "spawn", prefab, count: Number(count) })).entity);
  return (
    <section>
      <h3>Spawn</h3>
      <form className="row" onSubmit={submitted([], spawn)}>
        <Select label="Prefab" value={prefab} choices={prefabs} onPick={setPrefab} />
        <input
          type="number"
          min={1}
          required
          aria-label="How many"
          value={count}
          onChange={(event) => setCount(event.target.value)}
        />
        <button>Spawn</button>
      </form>
    </section>
  );
}

export function PlayForms({ play: { prefabs, functions, waiting } }: { play: Play }) {
  const answer = async (name: string, outputs: Record<string, Json>) => {
    await tellSession({ do: "answer", function: name, outputs });
    tell(`${name} gives that from now on`);
  };
  return (
    <>
      {waiting.length > 0 && (
        <section>
          <h3>Waiting for the game</h3>
          {waiting.map(({ entity, node, events }, index) => (
            <p key={index} className="row">
              <span>
                {node} of entity {entity}
              </span>
              {events.map((event) => (
                <button key={event} onClick={() => attempt(() => tellSession({ do: "fire", entity, node, event }))}>
                  {event}
                </button>
              ))}
            </p>
          ))}
        </section>
      )}
      {functions
        .filter(({ outputs }) => outputs.length > 0)
        .map(({ name, outputs }) => (
          <section key={name}>
            <h3>What {name} gives</h3>
            <form className="stack" onSubmit={submitted(outputs, (values) => answer(name, values))}>
              <Values parameters={outputs} />
              <button>Answer so</button>
            </form>
          </section>
        ))}
      <SpawnForm prefabs={prefabs} />
    </>
  );
}
