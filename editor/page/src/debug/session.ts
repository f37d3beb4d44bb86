// The session that is being watched: a game that has attached, or a graph that the server plays.
import { create } from "zustand";
import { api, refused } from "../server/api";
import type { Breakpoint, Entities, LogLine, Look, Place, Session } from "../server/protocol";
import type { Json } from "../text/json";
import { attempt, messageOf, tell } from "../ui/notices";
import { goToNode, pathPrefix } from "../workspace/navigation";
import { currentCheck, draft, useWorkspace, workspace } from "../workspace/store";

const LOOK_MS = 100;
const SESSIONS_MS = 1000;
const MOST_LOG_LINES = 500;

export interface Debug {
  sessions: Session[];
  session?: Session;
  look?: Look;
  /** The behaviour whose nodes `look` has. */
  lookedAt?: string;
  /** The behaviour at the top of the trail, and what precedes the ids of the open file's nodes in it. */
  behaviour?: string;
  prefix: string;
  entity?: number;
  /** The designer picked the entity, while this behaviour was open. */
  pickedFor?: string;
  log: LogLine[];
  breakpoints: Breakpoint[];
  /** Why the session does not answer, or does not have the latest edit. */
  trouble?: string;
}

export const useDebug = create<Debug>(() => ({
  sessions: [],
  prefix: "",
  log: [],
  breakpoints: JSON.parse(sessionStorage.getItem("breakpoints") ?? "[]") as Breakpoint[],
}));
const debug = useDebug.getState;

/** The graph that a play session was started with, and the texts that it has. */
let played: { id: number; path: string; files?: unknown } | undefined;

export function askSession<T>(command: { do: string; [name: string]: Json | Breakpoint[] | undefined }): Promise<T> {
  const { session } = debug();
  return session ? api.command<T>(session.id, command) : Promise.reject(new Error("Nothing is running"));
}

export const tellSession = askSession<unknown>;

export const pick = (entity: number, behaviour = debug().behaviour) =>
  useDebug.setState({ entity, pickedFor: behaviour });

export function watch(session: Session | undefined): void {
  useDebug.setState({ session, look: undefined, entity: undefined, pickedFor: undefined, log: [], trouble: undefined });
  followTrail();
  if (session) attempt(() => tellSession({ do: "breakpoints", breakpoints: applicable(debug().breakpoints) }));
}

/** A session refuses breakpoints in behaviours that it does not have. */
export function applicable(breakpoints: Breakpoint[]): Breakpoint[] {
  return breakpoints.filter(
    (one) => !("node" in one) || debug().session?.graphs.some(({ behaviour }) => behaviour === one.behaviour),
  );
}

const names = new Map<string, string>();

function followTrail(): void {
  const [root, checked] = [workspace().trail[0]?.path ?? "", currentCheck()];
  if (checked) names.set(checked.path, checked.description.name);
  const behaviour = debug().session?.graphs.find(({ path }) => path === root)?.behaviour ?? names.get(root);
  if (behaviour !== debug().behaviour || pathPrefix() !== debug().prefix)
    useDebug.setState({ behaviour, prefix: pathPrefix() });
}

export async function goToPlace({
  behaviour,
  node,
  entity,
}: Omit<Place, "entity"> & { entity?: number }): Promise<void> {
  const path =
    debug().session?.graphs.find((graph) => graph.behaviour === behaviour)?.path ??
    [...names].find(([, name]) => name === behaviour)?.[0];
  if (entity !== undefined) pick(entity, behaviour);
  if (!path) throw new Error(`The behaviour "${behaviour}" is no graph in this folder`);
  await goToNode([{ path }], node);
}

async function refreshSessions(): Promise<void> {
  const { sessions } = await api.sessions();
  const { sessions: known, session } = debug();
  if (JSON.stringify(sessions) === JSON.stringify(known)) return;
  useDebug.setState({ sessions, session: sessions.find(({ id }) => id === session?.id) });
  const arrived = sessions.findLast(({ id }) => !known.some((one) => one.id === id));
  if (session && !debug().session) tell(`${session.name} has ended`);
  if (!debug().session) watch(arrived);
  followTrail();
}

/** A play session follows the edits, once they have no fault and it is not at a stop. */
async function sendEdits(session: Session): Promise<void> {
  if (played?.id !== session.id) played = { id: session.id, path: session.graphs[0]?.path ?? "", files: undefined };
  const { path, texts } = draft(played.path);
  const files = JSON.stringify([texts, workspace().disk]);
  const changed = played.files !== undefined && played.files !== files;
  if (changed && debug().look?.stop) return;
  played.files = files;
  if (!changed) return;
  const trouble = await api.reload(session.id, { path, texts }).then(
    () => undefined,
    (error: unknown) => `It plays on without your last edit: ${messageOf(error)}`,
  );
  useDebug.setState({ trouble });
}

/** Until the designer picks one, a living entity with the open graph is shown. */
async function findEntity(behaviour: string, look: Look): Promise<void> {
  const settled = () => debug().pickedFor === behaviour;
  if (settled() || look.entity?.behaviours.some(({ name }) => name === behaviour)) return;
  const [first] = (await askSession<Entities>({ do: "entities", behaviour })).entities;
  if (first && !settled()) useDebug.setState({ entity: first.entity });
}

async function lookOnce(session: Session): Promise<void> {
  if (session.kind === "play") await sendEdits(session);
  const { behaviour: wanted, entity, log, look: before } = debug();
  const behaviour = session.graphs.some((graph) => graph.behaviour === wanted) ? wanted : undefined;
  const look = await askSession<Look>({ do: "look", behaviour, entity, since: log.at(-1)?.number });
  if (debug().session?.id !== session.id) return;
  useDebug.setState({
    look,
    lookedAt: behaviour,
    log: look.log.length > 0 ? [...log, ...look.log].slice(-MOST_LOG_LINES) : log,
  });
  if (session.kind === "game") useDebug.setState({ trouble: undefined });
  const { stop } = look;
  if (stop && JSON.stringify(stop) !== JSON.stringify(before?.stop))
    attempt(() => (stop.node ? goToPlace(stop) : pick(stop.entity)));
  if (behaviour && !stop) await findEntity(behaviour, look);
}

async function keepLooking(): Promise<void> {
  const { session } = debug();
  try {
    if (session && !document.hidden) await lookOnce(session);
  } catch (error) {
    if (!refused(error, 404) && !refused(error, 0) && debug().session === session)
      useDebug.setState({ trouble: messageOf(error) });
  }
  setTimeout(() => void keepLooking(), LOOK_MS);
}

export function watchSessions(): void {
  useWorkspace.subscribe(followTrail);
  // The watch on the disk reports a server that does not answer.
  const poll = () =>
    void refreshSessions()
      .catch(() => undefined)
      .finally(() => setTimeout(poll, SESSIONS_MS));
  poll();
  void keepLooking();
}

export async function stop(): Promise<void> {
  const { session } = debug();
  watch(undefined);
  if (session) await api.end(session.id);
  await refreshSessions();
}

/** Plays the graph at the top of the trail from its start, in place of whatever was being played. */
export async function play(): Promise<void> {
  const path = workspace().trail[0]?.path ?? "";
  const { id } = await api.play(draft(path));
  played = { id, path };
  for (const old of debug().sessions.filter((one) => one.kind === "play" && one.id !== id)) await api.end(old.id);
  watch(undefined);
  await refreshSessions();
  watch(debug().sessions.find((session) => session.id === id));
}

export const playOrContinue = () =>
  debug().look?.stop
    ? tellSession({ do: "continue" })
    : debug().look?.play
      ? toggleClock()
      : debug().session
        ? undefined
        : play();
export const toggleClock = () => tellSession({ do: "run", on: !debug().look?.play?.running });

export async function seek(frame: number): Promise<void> {
  if (debug().look?.play?.running) await tellSession({ do: "run", on: false });
  await tellSession({ do: "seek", frame });
}

export function advance(frames: number): Promise<unknown> {
  const { frame = 0, play } = debug().look ?? {};
  return frames > 0 ? tellSession({ do: "advance", frames }) : seek(Math.max(frame + frames, play?.first ?? 0));
}
