// From far away, all links are one path and all wires another.
import { ViewportPortal } from "@xyflow/react";
import { useMemo } from "react";
import { endsOfLine, type Board, type Line } from "../graph/board";
import type { Places } from "../graph/layout";
import type { Point } from "../graph/nodes";

function segment(line: Line, placeOf: (id: string) => Point): string {
  const [start, end] = endsOfLine(line, placeOf(line.from.id), placeOf(line.to.id));
  return `M${start.x} ${start.y}L${end.x} ${end.y}`;
}

export function FarLines({ board, dragged }: { board: Board; dragged: Places }) {
  const paths = useMemo(() => {
    const placeOf = (id: string) => dragged.get(id) ?? (board.places.get(id) as Point);
    return ["link", "wire"].map((kind) => ({
      kind,
      d: board.lines.map((line) => (line.kind === kind ? segment(line, placeOf) : "")).join(""),
    }));
  }, [board, dragged]);
  return (
    <ViewportPortal>
      <svg className="far-lines">
        {paths.map(({ kind, d }) => (
          <path key={kind} className={kind} d={d} />
        ))}
      </svg>
    </ViewportPortal>
  );
}
