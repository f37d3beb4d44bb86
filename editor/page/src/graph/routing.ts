// Routes lines around cards, in horizontal and vertical runs. Lines from one pin share a run; others keep apart.
import type { Point } from "./nodes";

export interface Obstacle extends Point {
  width: number;
  height: number;
}

interface Run {
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** The pins of the line that it belongs to. */
  start?: Point;
  end?: Point;
}

const TRACK = 7;
const CLEARANCE = 7;
/** The last run leaves room for a link's number. */
const [LEAD_OUT, LEAD_IN] = [16, 34];

const runOf = (a: Point, b: Point): Run => ({
  left: Math.min(a.x, b.x),
  right: Math.max(a.x, b.x),
  top: Math.min(a.y, b.y),
  bottom: Math.max(a.y, b.y),
});
const same = (a: Point | undefined, b: Point) => a?.x === b.x && a.y === b.y;
const steps = (first: number, step: number, count: number) =>
  Array.from({ length: Math.max(count, 0) }, (_, i) => first + i * step);

/** The corners of a route that heeds no card. */
export function plainRoute(start: Point, end: Point): Point[] {
  if (end.x - start.x >= 2 * LEAD_OUT) return through(start, Math.max(end.x - LEAD_IN, start.x + LEAD_OUT), end);
  return around(start, start.x + LEAD_OUT, (start.y + end.y) / 2, end.x - LEAD_OUT, end);
}

const through = (start: Point, x: number, end: Point) => [start, { x, y: start.y }, { x, y: end.y }, end];
const around = (start: Point, exit: number, lane: number, entry: number, end: Point) => [
  start,
  { x: exit, y: start.y },
  { x: exit, y: lane },
  { x: entry, y: lane },
  { x: entry, y: end.y },
  end,
];

export class Router {
  private readonly laid: Run[] = [];

  constructor(private readonly cards: Obstacle[]) {}

  /** A route that touches no card, and if possible lies on no other line. */
  route(start: Point, end: Point): Point[] {
    const corners = this.search(start, end, true) ?? this.search(start, end, false) ?? plainRoute(start, end);
    corners.slice(1).forEach((corner, i) => this.laid.push({ ...runOf(corners[i] as Point, corner), start, end }));
    return corners;
  }

  private search(start: Point, end: Point, apart: boolean): Point[] | undefined {
    const [left, right] = [Math.min(start.x, end.x) - 250, Math.max(start.x, end.x) + 250];
    const cards = this.cards.filter((card) => card.x < right && card.x + card.width > left);
    const others = apart
      ? this.laid.filter(
          (run) => run.left < right && run.right > left && !same(run.start, start) && !same(run.end, end),
        )
      : [];
    const isFree = (a: Point, b: Point) => {
      const run = runOf(a, b);
      const [across, down] = a.y === b.y ? [0, CLEARANCE] : [CLEARANCE + 4, 0];
      const hits = (card: Obstacle) =>
        run.left < card.x + card.width + across &&
        card.x - across < run.right &&
        run.top < card.y + card.height + down &&
        card.y - down < run.bottom;
      const covers = (other: Run) =>
        a.y === b.y
          ? other.top === other.bottom &&
            Math.abs(other.top - a.y) < TRACK - 2 &&
            other.left < run.right &&
            run.left < other.right
          : other.left === other.right &&
            Math.abs(other.left - a.x) < TRACK - 1 &&
            other.top < run.bottom + 4 &&
            run.top < other.bottom + 4;
      return !cards.some(hits) && !others.some(covers);
    };
    const fits = (...corners: Point[]) => corners.slice(1).every((corner, i) => isFree(corners[i] as Point, corner));

    const entries = [...steps(end.x - LEAD_IN, -TRACK, 40), ...steps(end.x - LEAD_IN + TRACK, TRACK, 2)];
    const exits = steps(start.x + LEAD_OUT, TRACK, 32);
    const shared = this.laid.filter((run) => same(run.start, start) && run.left === run.right).map((run) => run.left);
    const turn = [...shared, ...entries, ...exits].find(
      (x) => x >= start.x + LEAD_OUT - 4 && x <= end.x - LEAD_OUT && fits(...through(start, x, end)),
    );
    if (turn !== undefined) return through(start, turn, end);

    const detour = (lane: number) => Math.abs(lane - start.y) + Math.abs(lane - end.y);
    const lanes = cards.flatMap((card) => [
      ...steps(card.y - CLEARANCE - 2, -TRACK, 3),
      ...steps(card.y + card.height + CLEARANCE + 2, TRACK, 3),
    ]);
    for (const lane of lanes.sort((a, b) => detour(a) - detour(b)).slice(0, 80)) {
      const exit = [...shared, ...exits].find((x) => x > start.x && fits(start, { x, y: start.y }, { x, y: lane }));
      const entry = exit === undefined ? undefined : entries.find((x) => fits({ x, y: lane }, { x, y: end.y }, end));
      if (exit !== undefined && entry !== undefined && isFree({ x: exit, y: lane }, { x: entry, y: lane }))
        return around(start, exit, lane, entry, end);
    }
    return undefined;
  }
}

/** An SVG path along the corners, which are rounded. */
export function pathAlong(corners: Point[], radius: number): string {
  const towards = (from: Point, to: Point) => {
    const share = Math.min(radius / (Math.hypot(to.x - from.x, to.y - from.y) || 1), 0.5);
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  const pieces = corners.map((corner, i) => {
    const [before, after] = [corners[i - 1], corners[i + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${corner.x} ${corner.y}`;
    return `L${towards(corner, before)}Q${corner.x} ${corner.y} ${towards(corner, after)}`;
  });
  return pieces.join("");
}
