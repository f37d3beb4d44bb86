// The board as React Flow's nodes and edges. One that has not changed is the same object, and so is not drawn again.
import { Position } from "@xyflow/react";
import { useMemo, useRef } from "react";
import type { Board } from "../graph/board";
import { HANDLE, handleOf, onLeft, type Card } from "../graph/cards";
import type { Places } from "../graph/layout";
import type { Point } from "../graph/nodes";
import type { CardNodeType } from "./CardNode";
import type { LineEdgeType } from "./LineEdge";

function nodeOf(card: Card, position: Point, selected: boolean, type: string): CardNodeType {
  const { id, width, height } = card;
  const handles = card.pins.map(({ side, index, y }) => ({
    id: handleOf(side, index),
    type: onLeft(side) ? ("target" as const) : ("source" as const),
    position: onLeft(side) ? Position.Left : Position.Right,
    x: (onLeft(side) ? 0 : width) - HANDLE / 2,
    y: y - HANDLE / 2,
    width: HANDLE,
    height: HANDLE,
  }));
  return { id, type, position, selected, width, height, measured: { width, height }, handles, data: { card } };
}

export function useNodes(board: Board, dragged: Places, selection: string[], far: boolean): CardNodeType[] {
  const cache = useRef(new WeakMap<Card, CardNodeType>());
  return useMemo(() => {
    const [selected, type] = [new Set(selection), far ? "box" : "card"];
    return [...board.cards.values()].map((card) => {
      const point = dragged.get(card.id) ?? (board.places.get(card.id) as Point);
      const old = cache.current.get(card);
      const same = old?.type === type && old.selected === selected.has(card.id);
      if (same && old.position.x === point.x && old.position.y === point.y) return old;
      const node = same ? { ...old, position: point } : nodeOf(card, point, selected.has(card.id), type);
      cache.current.set(card, node);
      return node;
    });
  }, [board, dragged, selection, far]);
}

/** An expression's reads are drawn when they come from a query, which nothing else joins, or touch the selection. */
export function useEdges(board: Board, selection: string[], selectedLines: string[], far: boolean): LineEdgeType[] {
  const all = useMemo(
    () =>
      board.lines.map((line): LineEdgeType => ({
        id: line.id,
        type: "line",
        source: line.from.id,
        target: line.to.id,
        sourceHandle: handleOf(line.fromPin.side, line.fromPin.index),
        targetHandle: handleOf(line.toPin.side, line.toPin.index),
        selectable: line.kind !== "read",
        data: { line },
      })),
    [board],
  );
  return useMemo(() => {
    const [nodes, lines] = [new Set(selection), new Set(selectedLines)];
    const isNear = ({ source, target }: LineEdgeType) => nodes.has(source) || nodes.has(target);
    const always = ({ data }: LineEdgeType) => data?.line.kind !== "read" || data.line.from.node.query;
    if (far) return [];
    // Those of the selection come last, and so lie on top where lines share a run.
    const near = all.filter(isNear).map((edge) => ({ ...edge, className: "near" }));
    return [...all.filter((edge) => !isNear(edge) && always(edge)), ...near].map((edge) =>
      lines.has(edge.id) ? { ...edge, selected: true } : edge,
    );
  }, [all, selection, selectedLines, far]);
}
