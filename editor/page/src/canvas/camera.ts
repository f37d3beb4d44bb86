// What part of the board is in view, and where on it the pointer is.
import type { ReactFlowInstance, Viewport } from "@xyflow/react";
import { boundsOf, type Board } from "../graph/board";
import type { Point } from "../graph/nodes";

export const LEAST_ZOOM = 0.03;
/** Below this, cards are plain boxes. */
export const DETAIL_ZOOM = 0.4;
const LEGIBLE_ZOOM = 0.75;
const MARGIN = 40;

type Lens = Pick<ReactFlowInstance, "getViewport" | "setViewport" | "screenToFlowPosition" | "zoomIn" | "zoomOut">;

export const camera: { lens?: Lens; element?: HTMLElement | null; pointer?: Point } = {};

export function extentOf(board: Board, ids: Iterable<string>) {
  const boxes = boundsOf(board, ids);
  const least = (values: number[]) => values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  const [x, y] = [least(boxes.map((box) => box.x)), least(boxes.map((box) => box.y))];
  return {
    x,
    y,
    width: -least(boxes.map((box) => x - box.x - box.width)),
    height: -least(boxes.map((box) => y - box.y - box.height)),
  };
}

/** Shows all of these cards, or their top left corner if that would take a zoom below `leastZoom`. */
export function framing(
  board: Board,
  ids: Iterable<string>,
  size: { width: number; height: number },
  leastZoom = LEGIBLE_ZOOM,
): Viewport {
  const { x, y, width, height } = extentOf(board, ids);
  const zoom = Math.max(
    Math.min((size.width - 2 * MARGIN) / (width || 1), (size.height - 3 * MARGIN) / (height || 1), 1),
    leastZoom,
  );
  return {
    x: Math.round(Math.max((size.width - width * zoom) / 2, MARGIN) - x * zoom),
    y: Math.round(Math.max((size.height - height * zoom) / 2, 2 * MARGIN) - y * zoom),
    zoom,
  };
}

export function fit(board: Board, ids: string[]): void {
  const size = camera.element?.getBoundingClientRect();
  if (size) void camera.lens?.setViewport(framing(board, ids.length > 0 ? ids : board.cards.keys(), size, LEAST_ZOOM));
}

/** Moves the view to a card, unless it can be read where it is. */
export function bringIntoView(board: Board, id: string): void {
  const [box] = boundsOf(board, [id]);
  const [size, view] = [camera.element?.getBoundingClientRect(), camera.lens?.getViewport()];
  if (!box || !size || !view) return;
  const [left, top] = [box.x * view.zoom + view.x, box.y * view.zoom + view.y];
  const inside =
    left > 0 &&
    top > MARGIN &&
    left + box.width * view.zoom < size.width - MARGIN &&
    top + box.height * view.zoom < size.height;
  if (inside && view.zoom >= DETAIL_ZOOM) return;
  const zoom = Math.max(view.zoom, LEGIBLE_ZOOM);
  void camera.lens?.setViewport({
    x: size.width / 2 - (box.x + box.width / 2) * zoom,
    y: size.height / 2 - (box.y + box.height / 2) * zoom,
    zoom,
  });
}

/** Where something new goes: under the pointer, or else near the middle of the view. */
export function dropPoint(): Point {
  const size = camera.element?.getBoundingClientRect();
  const screen = camera.pointer ?? (size && { x: size.x + size.width / 3, y: size.y + size.height / 3 });
  return (screen && camera.lens?.screenToFlowPosition(screen)) ?? { x: 0, y: 0 };
}
