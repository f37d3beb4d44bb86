// What a look says about a node of the open file.
import { own, type Activity, type Look, type Value } from "../server/protocol";
import { workspace } from "../workspace/store";
import type { Debug } from "./session";

const totals = new WeakMap<Look, Map<string, Activity>>();

/** A subgraph's node is gone when the graph runs, so its time is that of the nodes inside it. */
function subgraphTotals(look: Look): Map<string, Activity> {
  const sums = totals.get(look) ?? new Map<string, Activity>();
  if (totals.has(look)) return sums;
  for (const [path, { seconds }] of Object.entries(look.nodes)) {
    for (const { index } of path.matchAll(/\//g)) {
      const outer = path.slice(0, index);
      sums.set(outer, {
        count: 0,
        seconds: seconds + (sums.get(outer)?.seconds ?? 0),
        outs: {},
        inputs: {},
        outputs: {},
      });
    }
  }
  totals.set(look, sums);
  return sums;
}

export function activityOf({ look, lookedAt, behaviour, prefix }: Debug, id: string): Activity | undefined {
  if (!look || lookedAt !== behaviour) return undefined;
  return own(look.nodes, prefix + id) ?? subgraphTotals(look).get(prefix + id);
}

/** The stop, if it is at this node or inside it. */
export function stopAt({ look, behaviour, prefix }: Debug, id: string): Look["stop"] {
  const stop = look?.stop;
  return stop && stop.behaviour === behaviour && `${stop.node}/`.startsWith(`${prefix}${id}/`) ? stop : undefined;
}

/** The states that the shown entity is in, for the machine with this id. */
export function activeStates({ look, behaviour, prefix }: Debug, id: string): string[] {
  const active = look?.entity?.active.filter((one) => one.behaviour === behaviour && one.node === prefix + id);
  return active?.map(({ state }) => state) ?? [];
}

/** How many instances are in a state. */
export function censusOf({ look, lookedAt, behaviour, prefix }: Debug, id: string, name: string): number {
  const counts = lookedAt === behaviour ? (look?.census ?? []) : [];
  return counts.reduce(
    (sum, { node, state, count }) => (node === prefix + id && state === name ? sum + count : sum),
    0,
  );
}

/** What the node keeps for the shown entity, and its pending timers, in a line. */
export function keptBy({ look, behaviour, prefix }: Debug, id: string): string {
  if (!look?.entity) return "";
  const start = `${prefix}${id}.`;
  const isOwn = (one: { behaviour?: string; name: string }) =>
    one.behaviour === behaviour && one.name.startsWith(start);
  const fields = look.entity.fields.filter((field) => field.kind === "state" && isOwn(field));
  const timers = look.entity.timers.filter(isOwn);
  const parts = [
    ...timers.map(({ name, left }) => `${name.slice(start.length)} ${timeLeft(left)}`),
    ...fields.map(({ name, value }) => `${name.slice(start.length)}: ${briefly(value)}`),
  ];
  return parts.slice(0, 4).join(" · ");
}

/** JSON has no infinity, so a timer that never ends has no time. */
export const timeLeft = (left: number | null) => (left === null ? "never" : `in ${left.toFixed(2)} s`);

/** A value with its long fractions rounded. */
export function briefly({ type, text }: Value): string {
  const rounded = (digits: string) => String(Number(Number(digits).toPrecision(Math.max(digits.indexOf(".") + 1, 4))));
  const literal = workspace().catalog.types.find(({ name }) => name === type.split(" ").at(-1))?.zero;
  return typeof literal === "string" ? text : text.replace(/\b\d{1,15}\.\d{4,}(e[-+]?\d+)?/g, rounded);
}

export function duration(seconds: number): string {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return seconds < 1e-7 ? "" : `${Number((seconds * scale).toPrecision(2))} ${unit}`;
}
