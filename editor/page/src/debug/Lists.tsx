// A session's log, its unhandled events, and the breakpoints.
import { useEffect, useRef } from "react";
import { Adder, TextBox } from "../forms/TextBox";
import type { Breakpoint } from "../server/protocol";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { setBreakpoints, toggleWriteBreakpoint } from "./breakpoints";
import { goToPlace, pick, useDebug } from "./session";

export function EntityLink({ entity }: { entity: number }) {
  return (
    <button className="link" onClick={() => pick(entity)}>
      entity {entity}
    </button>
  );
}

export function Log() {
  const log = useDebug((state) => state.log);
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!end.current?.parentElement?.matches(":hover")) end.current?.scrollIntoView({ block: "nearest" });
  }, [log]);
  return (
    <>
      {log.length === 0 && <p className="empty">Logs, calls of the game's functions and errors will appear here.</p>}
      {log.map(({ number, frame, kind, text, entity }) => (
        <p key={number} className="line">
          <span className={`kind ${kind === "error" ? "fault" : ""}`}>{kind}</span>
          <code className="text">{text}</code>
          {entity !== undefined && <EntityLink entity={entity} />}
          <small>frame {frame}</small>
        </p>
      ))}
      <div ref={end} />
    </>
  );
}

export function Unhandled() {
  const unhandled = useDebug((state) => state.look?.unhandled) ?? [];
  if (unhandled.length === 0) return <p className="empty">Every event so far has had a handler.</p>;
  return unhandled.map(({ event, prefab, count, entity }) => (
    <p key={`${event} ${prefab}`} className="line">
      <code>{event}</code>
      <span className="text">
        reached {prefab} {count === 1 ? "once" : `${count.toLocaleString("en")} times`}, and nothing handled it
      </span>
      <EntityLink entity={entity} />
    </p>
  ));
}

function entityFrom(text: string): number | undefined {
  if (!/^\s*\d*\s*$/.test(text)) throw new Error("Give an entity's number, or nothing for any entity");
  return text.trim() ? Number(text) : undefined;
}

export function BreakpointList() {
  const breakpoints = useDebug((state) => state.breakpoints);
  const change = (index: number, changed: Partial<Breakpoint>) =>
    setBreakpoints(breakpoints.map((one, i) => (i === index ? { ...one, ...changed } : one)));
  return (
    <>
      {breakpoints.map((one, index) => {
        const name = "node" in one ? one.node : one.property;
        return (
          <div key={index} className="line breakpoint-line">
            <i className="dot fault" />
            <span>
              {"node" in one ? (
                <>
                  <button className="link" onClick={() => attempt(() => goToPlace(one))}>
                    {name}
                  </button>{" "}
                  of {one.behaviour}
                </>
              ) : (
                <>
                  a write to <code>{name}</code>
                </>
              )}
            </span>
            <TextBox
              className="text literal"
              label={`Condition for ${name}`}
              placeholder="always, or a condition such as self.health < 10"
              value={one.condition ?? ""}
              onCommit={(text) => change(index, { condition: text.trim() || undefined })}
            />
            <TextBox
              label={`Entity for ${name}`}
              placeholder="any entity"
              value={String(one.entity ?? "")}
              onCommit={(text) => change(index, { entity: entityFrom(text) })}
            />
            <IconButton
              shape="remove"
              label={`Remove the breakpoint on ${name}`}
              onClick={() => setBreakpoints(breakpoints.filter((other) => other !== one))}
            />
          </div>
        );
      })}
      <div className="line">
        <Adder noun="breakpoint on a write to…" onAdd={toggleWriteBreakpoint} />
        <small>Or select a node, and press F9.</small>
      </div>
    </>
  );
}
