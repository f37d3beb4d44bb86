// The board is all that the canvas shows of a graph: its cards, their places, and the lines between their pins.
import { own, type Description, type Diagnostic, type Path, type Side, type Source } from "../server/protocol";
import type { Document } from "../text/document";
import { cardOf, type Card, type Pin } from "./cards";
import { pinKey, splitTarget, targetsAt } from "./connections";
import { freePlace, layOut, type Places } from "./layout";
import { pointAt, type Point } from "./nodes";
import { Router } from "./routing";

export interface Line {
  id: string;
  /** A read is an output that an expression names. */
  kind: "link" | "wire" | "read";
  from: Card;
  to: Card;
  fromPin: Pin;
  toPin: Pin;
  /** A link's place among those of its out event, and how many they are. */
  order: number;
  siblings: number;
  /** If other links lead to the same in event, its place among those that have a number. */
  joins?: number;
  /** Its corners, from pin to pin. A graph too large to route has none. */
  route?: Point[];
}

export interface Board {
  cards: Map<string, Card>;
  places: Places;
  lines: Line[];
}

const MOST_ROUTED = 300;

function usedPins(description: Description): Map<string, Set<string>> {
  const used = new Map(Object.keys(description.nodes).map((id) => [id, new Set<string>()]));
  for (const [id, node] of Object.entries(description.nodes)) {
    for (const link of node.outs.flatMap((out) => out.links)) used.get(link.node)?.add(`ins ${link.in}`);
    for (const source of node.inputs.flatMap((input) => input.from ?? input.reads ?? []))
      if (source.node !== id) used.get(source.node)?.add(`outputs ${source.pin}`);
  }
  return used;
}

/** The node of the open file that a diagnostic belongs on. For one inside a subgraph, that is the subgraph's node. */
export function nodeOf(diagnostic: Diagnostic, path: Path): string | undefined {
  const [first, inner] = diagnostic.node?.split("/") ?? [];
  return diagnostic.file === path || inner !== undefined ? first : undefined;
}

function linesOf(document: Document, cards: Map<string, Card>): Line[] {
  const lines = new Map<string, Line>();
  const find = (side: Side, { node, pin }: Source) => {
    const card = cards.get(node);
    const found = card?.pins.find((one) => one.side === side && one.name === pin);
    return card && found && ([card, found] as const);
  };
  const add = (
    kind: Line["kind"],
    [from, fromPin]: readonly [Card, Pin],
    [to, toPin]: readonly [Card, Pin],
    order = 0,
    siblings = 1,
  ) => {
    const id = `${kind} ${from.id}.${fromPin.name} ${order} ${to.id}.${toPin.name}`;
    lines.set(id, { id, kind, from, fromPin, to, toPin, order, siblings });
  };
  for (const card of cards.values()) {
    for (const pin of card.pins) {
      const out = pin.side === "outs" && card.node.outs[pin.index];
      (out ? targetsAt(document, pinKey(card.id, out)) : []).forEach((text, order, all) => {
        const { node, in: event } = splitTarget(text);
        const end = find("ins", { node, pin: event });
        if (end) add("link", [card, pin], end, order, all.length);
      });
      const input = pin.side === "inputs" ? card.node.inputs[pin.index] : undefined;
      for (const source of input?.from ? [input.from] : (input?.reads ?? [])) {
        const start = find("outputs", source);
        if (start && (input?.from || source.node !== card.id)) add(input?.from ? "wire" : "read", start, [card, pin]);
      }
    }
  }
  const arriving = new Map<Pin, Line[]>();
  for (const line of lines.values()) {
    if (!arriving.has(line.toPin)) arriving.set(line.toPin, []);
    arriving.get(line.toPin)?.push(line);
  }
  for (const all of arriving.values()) {
    let numbered = 0;
    if (all.length > 1) for (const line of all) line.joins = line.siblings > 1 ? numbered++ : 0;
  }
  return [...lines.values()];
}

/** A tidy arrangement of some of the cards, from 0, 0. */
export function arrange(cards: Card[], lines: Line[]): Places {
  const boxes = cards.map(({ id, width, height, captionHeight }) => ({ id, width, height: height + captionHeight }));
  const arrows = lines
    .filter((line) => line.kind === "link" || line.from.node.query)
    .map(({ kind, from, to, fromPin, toPin }) => ({
      from: from.id,
      to: to.id,
      fromY: from.captionHeight + fromPin.y,
      toY: to.captionHeight + toPin.y,
      weight: kind === "link" ? 4 : 1,
    }));
  const places = layOut(boxes, arrows);
  for (const card of cards) (places.get(card.id) as Point).y += card.captionHeight;
  return places;
}

export function boundsOf(board: Pick<Board, "cards" | "places">, ids: Iterable<string>) {
  return [...ids].flatMap((id) => {
    const [card, point] = [board.cards.get(id), board.places.get(id)];
    return card && point ? [{ id, ...point, width: card.width, height: card.height }] : [];
  });
}

/** Nodes without an `at` are arranged, clear of those with one. `remembered` keeps them still from then on. */
function placesOf(document: Document, cards: Map<string, Card>, lines: Line[], remembered: Places): Places {
  const places: Places = new Map();
  const loose: Card[] = [];
  for (const card of cards.values()) {
    const point = pointAt(document, ["nodes", card.id]);
    if (point) places.set(card.id, point);
    else loose.push(card);
  }
  if (loose.some((card) => !remembered.has(card.id))) {
    const arranged = arrange([...cards.values()], lines);
    const taken = boundsOf({ cards, places }, places.keys());
    for (const card of loose) {
      const wanted = arranged.get(card.id) as Point;
      const point = places.size > 0 ? freePlace(wanted, card, taken) : wanted;
      remembered.set(card.id, point);
      taken.push({ id: card.id, ...point, width: card.width, height: card.height });
    }
  }
  for (const card of loose) places.set(card.id, remembered.get(card.id) as Point);
  return places;
}

export function endsOfLine({ from, fromPin, toPin }: Line, fromAt: Point, toAt: Point): [Point, Point] {
  return [
    { x: fromAt.x + from.width, y: fromAt.y + fromPin.y },
    { x: toAt.x, y: toAt.y + toPin.y },
  ];
}

/** Links choose their ways first, and of each kind the shortest. */
function route({ cards, places, lines }: Board): void {
  const at = (card: Card) => places.get(card.id) as Point;
  const router = new Router(
    [...cards.values()].map((card) => ({
      x: at(card).x,
      y: at(card).y - card.captionHeight,
      width: card.width,
      height: card.height + card.captionHeight,
    })),
  );
  const turn = (line: Line) =>
    ["link", "wire", "read"].indexOf(line.kind) * 1e7 + Math.abs(at(line.to).x - at(line.from).x);
  for (const line of lines.toSorted((a, b) => turn(a) - turn(b)))
    line.route = router.route(...endsOfLine(line, at(line.from), at(line.to)));
}

/** A card that is as it was on the `previous` board is the same object, and so is not drawn again. */
export function boardOf(
  path: Path,
  document: Document,
  description: Description,
  remembered: Places,
  expanded: string[],
  previous?: Board,
): Board {
  const used = usedPins(description);
  const diagnostics = new Map<string | undefined, Diagnostic[]>();
  for (const one of description.diagnostics) {
    const id = nodeOf(one, path);
    diagnostics.set(id, [...(diagnostics.get(id) ?? []), one]);
  }
  const cards = new Map<string, Card>();
  for (const id of document.names(["nodes"])) {
    const type = document.string(["nodes", id, "type"]) ?? "";
    const node = own(description.nodes, id) ?? {
      type,
      query: false,
      settings: [],
      ins: [],
      outs: [],
      inputs: [],
      outputs: [],
    };
    const card = cardOf(document, id, node, {
      used: used.get(id) ?? new Set(),
      diagnostics: diagnostics.get(id) ?? [],
      expanded: expanded.includes(id),
    });
    const old = previous?.cards.get(id);
    cards.set(id, old && JSON.stringify(old) === JSON.stringify(card) ? old : card);
  }
  const lines = linesOf(document, cards);
  const board = { cards, lines, places: placesOf(document, cards, lines, remembered) };
  if (cards.size <= MOST_ROUTED) route(board);
  return board;
}
