// The whole board in small. React Flow's own has an element for each node, and looks at all of them in every frame of a drag.
import { Panel, useReactFlow, useStore } from "@xyflow/react";
import { memo, useMemo, type PointerEvent } from "react";
import { boundsOf, type Board } from "../graph/board";
import { extentOf } from "./camera";

function ViewFrame() {
  const [x, y, zoom] = useStore((state) => state.transform);
  const [width, height] = [useStore((state) => state.width), useStore((state) => state.height)];
  return <rect x={-x / zoom} y={-y / zoom} width={width / zoom} height={height / zoom} />;
}

function shapesByRole(board: Board): [string, string][] {
  const shapes = new Map<string, string>();
  for (const { id, x, y, width, height } of boundsOf(board, board.cards.keys())) {
    const role = board.cards.get(id)?.role ?? "";
    shapes.set(role, `${shapes.get(role) ?? ""}M${x} ${y}h${width}v${height}h${-width}z`);
  }
  return [...shapes];
}

export const Minimap = memo(function Minimap({ board }: { board: Board }) {
  const lens = useReactFlow();
  const [{ x, y, width, height }, shapes] = useMemo(
    () => [extentOf(board, board.cards.keys()), shapesByRole(board)] as const,
    [board],
  );
  const goThere = ({ buttons, clientX, clientY, currentTarget, pointerId }: PointerEvent<SVGSVGElement>) => {
    if (buttons !== 1 || !currentTarget.hasPointerCapture(pointerId)) return;
    const point = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM()?.inverse());
    void lens.setCenter(point.x, point.y, { zoom: lens.getZoom() });
  };
  const grab = (event: PointerEvent<SVGSVGElement>) => {
    event.currentTarget.setPointerCapture(event.pointerId);
    goThere(event);
  };
  return (
    <Panel position="bottom-right" className="minimap">
      <svg
        role="img"
        aria-label="Minimap"
        viewBox={`${x} ${y} ${width} ${height}`}
        onPointerDown={grab}
        onPointerMove={goThere}
      >
        {shapes.map(([role, d]) => (
          <path key={role} d={d} style={{ fill: `var(--${role})` }} />
        ))}
        <ViewFrame />
      </svg>
    </Panel>
  );
});
