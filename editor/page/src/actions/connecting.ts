// Joins pins, to each other or to a new node.
import { dropPoint } from "../canvas/camera";
import { boundsOf } from "../graph/board";
import { isEvent, onLeft } from "../graph/cards";
import { fits, link, pinKey, target, targetsAt, wire } from "../graph/connections";
import { freePlace } from "../graph/layout";
import { claimName, place, type Point } from "../graph/nodes";
import { api } from "../server/api";
import { own, type Description, type Offer, type Side, type Type } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";
import { askChoice, type Choice } from "../ui/dialogs";
import { freshCheck } from "../workspace/checking";
import { edit } from "../workspace/history";
import { reveal } from "../workspace/navigation";
import { currentCheck, draft } from "../workspace/store";

/** A pin of a node. Out events and inputs, where links and wires are written, have a key. */
export interface End {
  node: string;
  side: Side;
  name: string;
  key?: Key;
  type?: Type;
  accepts?: Type[];
}

const OPPOSITE: Record<Side, Side> = { ins: "outs", outs: "ins", inputs: "outputs", outputs: "inputs" };
const SIDE_NAMES: Record<Side, string> = { ins: "in event", outs: "out event", inputs: "input", outputs: "output" };
/** Room for a card whose size is not yet known. */
const NEW_CARD = { width: 200, height: 100 };

export function endsOf(description: Description | undefined, node: string, side: Side): End[] {
  const pins = own(description?.nodes, node)?.[side] ?? [];
  return pins.map((pin) => ({ ...(typeof pin === "string" ? { name: pin } : pin), node, side }));
}

const inOrder = (a: End, b: End): [End, End] => (onLeft(a.side) ? [b, a] : [a, b]);

export function canJoin(a: End, b: End): boolean {
  const [from, to] = inOrder(a, b);
  return OPPOSITE[a.side] === b.side && (isEvent(a.side) || fits(from.type ?? "", to.accepts ?? []));
}

function join(document: Document, a: End, b: End): void {
  const [from, to] = inOrder(a, b);
  if (from.side === "outputs" && to.key)
    wire(document, pinKey(to.node, { key: to.key }), { node: from.node, pin: from.name });
  if (from.side !== "outs" || !from.key) return;
  const [key, written] = [pinKey(from.node, { key: from.key }), target(to.node, to.name)];
  if (!targetsAt(document, key).includes(written)) link(document, key, written);
}

export function connect(a: End, b: End): void {
  edit(isEvent(a.side) ? "link" : "wire", (document) => join(document, a, b));
}

const describe = (end: End) => [SIDE_NAMES[end.side], end.type].filter(Boolean).join(", ");

/** The pins of these nodes that fit `end`. */
export function partnersOf(end: End, nodes: string[]): Choice[] {
  const description = currentCheck()?.description;
  return nodes
    .flatMap((node) => endsOf(description, node, OPPOSITE[end.side]))
    .filter((other) => canJoin(end, other))
    .map((other) => ({
      label: `${other.node}.${other.name}`,
      detail: describe(other),
      pick: () => connect(end, other),
    }));
}

/** Beside the node that the new one is joined to. */
function placeBeside(end: End): Point | undefined {
  const board = currentCheck()?.board;
  const [box] = board ? boundsOf(board, [end.node]) : [];
  return box && { x: onLeft(end.side) ? box.x - NEW_CARD.width - 76 : box.x + box.width + 76, y: box.y };
}

async function add(offer: Offer, wanted: Point, end?: End): Promise<void> {
  const { board, description } = await freshCheck();
  const taken = new Set([...(board?.cards.keys() ?? []), ...description.declarations.map(({ name }) => name)]);
  const id = claimName(offer.label, taken);
  edit(`add ${id}`, (document) => {
    document.set(["nodes", id], offer.node);
    if (end && offer.pin) join(document, end, { node: id, side: OPPOSITE[end.side], ...offer.pin });
    place(document, id, freePlace(wanted, NEW_CARD, board ? boundsOf(board, board.cards.keys()) : []));
  });
  await freshCheck();
  reveal(id);
}

async function offers(at: Point, end?: End): Promise<Choice[]> {
  const answer = await api.offers(draft(), end && { node: end.node, side: end.side, name: end.name });
  // For browsing, each kind of node comes before the many that are about some declaration.
  const kindsFirst = answer.offers.toSorted((a, b) => Object.keys(a.node).length - Object.keys(b.node).length);
  return kindsFirst.map((offer) => ({
    label: offer.label,
    detail: offer.group,
    about: offer.about,
    pick: () => add(offer, at, end),
  }));
}

export const askForNode = (at = dropPoint()) => askChoice("Add a node", offers(at));

/** After a drag from a pin to an empty place. */
export function askForJoinedNode(end: End, at: Point): Promise<void> {
  const corner = { x: onLeft(end.side) ? at.x - NEW_CARD.width : at.x, y: at.y - 20 };
  return askChoice(`Add a node to ${end.node}.${end.name}`, offers(corner, end));
}

/** Offers the pins that fit, and then new nodes. */
export function askForPartner(end: End): Promise<void> {
  const nodes = Object.keys(currentCheck()?.description.nodes ?? {});
  const added = offers(placeBeside(end) ?? dropPoint(), end);
  const all = added.then((choices) => [
    ...partnersOf(end, nodes),
    ...choices.map((choice) => ({ ...choice, detail: `new node: ${choice.detail}` })),
  ]);
  return askChoice(`Join ${end.node}.${end.name} to`, all);
}

export function askForPin(node: string): Promise<void> {
  const ends = (["outs", "inputs", "outputs", "ins"] as const).flatMap((side) =>
    endsOf(currentCheck()?.description, node, side),
  );
  return askChoice(
    `Join which pin of ${node}?`,
    ends.map((end) => ({ label: end.name, detail: describe(end), pick: () => askForPartner(end) })),
  );
}
