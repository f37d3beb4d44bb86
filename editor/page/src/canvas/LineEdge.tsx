// Draws a link, a wire, or the faint line to an output that an expression reads.
import { BaseEdge, EdgeLabelRenderer, type Edge, type EdgeProps } from "@xyflow/react";
import { memo, useState } from "react";
import { reorder } from "../actions/selection";
import { activityOf } from "../debug/activity";
import { useDebug } from "../debug/session";
import type { Line } from "../graph/board";
import { HANDLE } from "../graph/cards";
import type { Point } from "../graph/nodes";
import { pathAlong, plainRoute } from "../graph/routing";
import { own } from "../server/protocol";
import { colourOf } from "../ui/colours";

export type LineEdgeType = Edge<{ line: Line }>;

/** From a handle's outer edge, where React Flow ends a line, to its middle. */
const INSET = HANDLE / 2;

/** The line's own route, or a plain one while one of its cards is being dragged. */
function cornersOf({ sourceX, sourceY, targetX, targetY }: EdgeProps<LineEdgeType>, { route }: Line): Point[] {
  const [start, end] = [
    { x: sourceX - INSET, y: sourceY },
    { x: targetX + INSET, y: targetY },
  ];
  const near = (a: Point | undefined, b: Point) => a && Math.hypot(a.x - b.x, a.y - b.y) < 2;
  return route && near(route[0], start) && near(route.at(-1), end) ? route : plainRoute(start, end);
}

/** Just before the in event, or if other links arrive there too, before the last turn. */
function labelPoint(corners: Point[], joins: number | undefined): Point {
  const [before, turn, end] = corners.slice(-3) as [Point, Point, Point];
  const rise = before.y - turn.y;
  return joins !== undefined && Math.abs(rise) > 16
    ? { x: turn.x, y: turn.y + Math.sign(rise) * Math.min(Math.abs(rise), 22 + 18 * joins) }
    : { x: end.x - 18, y: end.y };
}

/** Shows each rise of the count as a flash along the path. */
function Pulse({ path, count }: { path: string; count: number }) {
  const [first] = useState(count);
  return count > 0 && count !== first && <path key={count} className="pulse" d={path} />;
}

export const LineEdge = memo(function LineEdge(props: EdgeProps<LineEdgeType>) {
  const line = props.data?.line as Line;
  const { kind, order, siblings } = line;
  const count = useDebug((state) =>
    kind === "link" && state.look ? (own(activityOf(state, line.from.id)?.outs, line.fromPin.name) ?? 0) : undefined,
  );
  const corners = cornersOf(props, line);
  const [path, { x, y }] = [pathAlong(corners, 12), labelPoint(corners, line.joins)];
  const title = `Fires ${order + 1} of ${siblings}. Click to fire it earlier, or with Shift later.`;
  return (
    <>
      <BaseEdge
        path={path}
        className={`${kind} ${count ? "taken" : ""}`}
        interactionWidth={kind === "read" ? 0 : 14}
        style={kind === "link" ? undefined : { stroke: colourOf(line.fromPin.type) }}
      />
      {count !== undefined && <Pulse path={path} count={count} />}
      {(siblings > 1 || Boolean(count)) && (
        <EdgeLabelRenderer>
          <div
            className="line-label nodrag nopan"
            style={{ transform: `translate(${x}px, ${y}px) translate(-50%, -50%)` }}
          >
            {siblings > 1 && (
              <button
                className="order"
                tabIndex={-1}
                title={title}
                onClick={(event) => {
                  event.stopPropagation();
                  reorder(line, event.shiftKey ? 1 : -1);
                }}
              >
                {order + 1}
              </button>
            )}
            {count ? <output>{count.toLocaleString("en", { notation: "compact" })}×</output> : null}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
});
