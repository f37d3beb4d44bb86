// The controls of a session: which one, its clock, and its stops.
import { useRef, useState } from "react";
import { MAIN_IN } from "../graph/connections";
import type { Look, Play } from "../server/protocol";
import { Icon, IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { currentPath, useWorkspace } from "../workspace/store";
import { advance, goToPlace, play, seek, stop, tellSession, toggleClock, useDebug, watch } from "./session";

export function SessionPicker() {
  const sessions = useDebug((state) => state.sessions);
  const session = useDebug((state) => state.session);
  const hasGraph = useWorkspace((state) => currentPath(state) !== "");
  return (
    <>
      {sessions.some((one) => one.id !== session?.id) && (
        <select
          aria-label="Session"
          value={session?.id ?? ""}
          onChange={(event) => watch(sessions.find(({ id }) => id === Number(event.target.value)))}
        >
          {!session && <option value="">Watch…</option>}
          {sessions.map(({ id, kind, name }) => (
            <option key={id} value={id}>
              {kind}: {name}
            </option>
          ))}
        </select>
      )}
      <button title="Play this graph without a game (F8)" disabled={!hasGraph} onClick={() => attempt(play)}>
        <Icon shape="play" /> {session?.kind === "play" ? "Play anew" : "Play"}
      </button>
    </>
  );
}

/** While the handle is dragged, only the latest frame is sought. */
function Timeline({ frame, play: { first, last, inputs } }: { frame: number; play: Play }) {
  const [held, setHeld] = useState<number>();
  const wanted = useRef<number>(undefined);
  const scrub = async (to: number) => {
    const busy = wanted.current !== undefined;
    setHeld((wanted.current = to));
    if (busy) return;
    try {
      for (let sought; sought !== wanted.current;) await seek((sought = wanted.current));
    } finally {
      wanted.current = undefined;
    }
  };
  if (held === frame) setHeld(undefined);
  const marks = new Map(inputs.filter((input) => input.frame >= first).map((input) => [input.frame, input.text]));
  return (
    <div className="timeline">
      <input
        type="range"
        aria-label="Frame"
        min={first}
        max={last}
        value={held ?? frame}
        onChange={(event) => attempt(() => scrub(Number(event.target.value)))}
        onBlur={() => setHeld(undefined)}
      />
      {[...marks].map(([at, text]) => (
        <i
          key={at}
          title={`Frame ${at}: ${text}`}
          style={{ left: `${(100 * (at - first)) / Math.max(last - first, 1)}%` }}
        />
      ))}
    </div>
  );
}

function Stopped({ stop: at }: { stop: NonNullable<Look["stop"]> }) {
  return (
    <div className="stopped-bar row" role="alert">
      <span>
        {at.node ? (
          <>
            Stopped at{" "}
            <button className="link" onClick={() => attempt(() => goToPlace(at))}>
              {at.node}
            </button>
            {at.event && at.event !== MAIN_IN && ` (${at.event})`} of {at.behaviour}, on entity {at.entity}
          </>
        ) : (
          "Stopped after the game"
        )}
        {at.write && (
          <>
            , which set <code>{at.write.name}</code> of entity {at.write.entity} to <code>{at.write.value.text}</code>
          </>
        )}
      </span>
      <button title="F10" onClick={() => attempt(() => tellSession({ do: "step" }))}>
        Step
      </button>
      <button title="F8" className="primary" onClick={() => attempt(() => tellSession({ do: "continue" }))}>
        Continue
      </button>
    </div>
  );
}

export function Transport() {
  const { session, look, trouble, lookedAt } = useDebug();
  if (!session) return null;
  const clock = look?.play;
  return (
    <section aria-label="Session">
      <div className="transport row">
        <strong>
          <i className="dot" /> {session.name}
        </strong>
        {clock && (
          <>
            <IconButton
              shape="back"
              label="One frame back (,)"
              disabled={look.frame <= clock.first}
              onClick={() => advance(-1)}
            />
            <IconButton
              shape={clock.running ? "pause" : "play"}
              label={clock.running ? "Hold the clock (R)" : "Run the clock (R)"}
              onClick={toggleClock}
            />
            <IconButton
              shape="frame"
              label="One frame forward (.)"
              disabled={look.stop !== undefined}
              onClick={() => advance(1)}
            />
            <button
              className="quiet"
              title="Sixty frames forward"
              disabled={look.stop !== undefined}
              onClick={() => attempt(() => advance(60))}
            >
              +1 s
            </button>
            <Timeline frame={look.frame} play={clock} />
          </>
        )}
        {look && (
          <span className="clock">
            {lookedAt === undefined && "This graph is not one of its behaviours · "}
            {look.time.toFixed(2)} s · frame {look.frame} · {look.entities.toLocaleString("en")}{" "}
            {look.entities === 1 ? "entity" : "entities"}
          </span>
        )}
        <button
          className="quiet"
          title="Stop before the next node acts"
          disabled={look?.stop !== undefined}
          onClick={() => attempt(() => tellSession({ do: "pause" }))}
        >
          Break
        </button>
        <IconButton shape="stop" label={clock ? "Stop playing" : "Detach the game"} onClick={stop} />
      </div>
      {look?.stop && <Stopped stop={look.stop} />}
      {trouble && (
        <p className="banner">
          <span>{trouble}</span>
        </p>
      )}
    </section>
  );
}
