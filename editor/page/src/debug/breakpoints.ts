// The breakpoints belong to the page, and go to whichever session it watches.
import type { Breakpoint } from "../server/protocol";
import { applicable, tellSession, useDebug, type Debug } from "./session";

/** If the session refuses them, as for a faulty condition, they stay as they were. */
export async function setBreakpoints(breakpoints: Breakpoint[]): Promise<void> {
  if (useDebug.getState().session) await tellSession({ do: "breakpoints", breakpoints: applicable(breakpoints) });
  useDebug.setState({ breakpoints });
  sessionStorage.setItem("breakpoints", JSON.stringify(breakpoints));
}

const isOn =
  ({ behaviour, prefix }: Debug, id: string) =>
  (one: Breakpoint) =>
    "node" in one && one.behaviour === behaviour && one.node === prefix + id;
const isOnWrite = (property: string) => (one: Breakpoint) => "property" in one && one.property === property;

export const hasBreakpoint = (state: Debug, id: string) => state.breakpoints.some(isOn(state, id));
export const breaksOnWrite = (state: Debug, property: string) => state.breakpoints.some(isOnWrite(property));

function toggle(matches: (one: Breakpoint) => boolean, added: Breakpoint): Promise<void> {
  const { breakpoints } = useDebug.getState();
  return setBreakpoints(
    breakpoints.some(matches) ? breakpoints.filter((one) => !matches(one)) : [...breakpoints, added],
  );
}

export function toggleBreakpoint(id: string): Promise<void> {
  const state = useDebug.getState();
  return toggle(isOn(state, id), { behaviour: state.behaviour ?? "", node: state.prefix + id });
}

export const toggleWriteBreakpoint = (property: string, entity?: number) =>
  toggle(isOnWrite(property), { property, entity });
