// What a look says about a node of the open file.
import { own, type Activity, type Look } from "../server/protocol";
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

export function duration(seconds: number): string {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(2))} ${unit}`;
}
