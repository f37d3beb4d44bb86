// Puts items into objects and arrays and takes them out, in the manner of the text around them.
import { syntaxTree } from "./json";
import { linePrefix, print, type Container, type Item, type Value } from "./tree";
import { atLastBreak, beginsLine, hasComment, joined } from "./trivia";

const LINE_WIDTH = 120;

export interface Style {
  lineEnd: string;
  indent: string;
}

const blank = (text: string) => text.replace(/[^\t]/g, " ");
const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? "";
const lastLine = (text: string) => text.slice(Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1);

export function valueOf(source: string, prefix: string): Value {
  const node = syntaxTree(source);
  if (!node) throw new Error(`${source} is not a JSON value`);
  // Only the first line's indentation and width matter, so a mark stands in for whatever followed the indentation.
  const indent = indentOf(prefix);
  return { source, node, margin: indent + "_".repeat(prefix.length - indent.length) };
}

/** The trivia before a new item: a space, or a new line where its siblings have their own or this one is full. */
function leadFor(parent: Value, container: Container, width: number, nested: boolean, style: Style): string {
  const { items } = container;
  const starter = items.findLast((item) => beginsLine(item.lead));
  const newLine = () =>
    style.lineEnd +
    (starter ? indentOf(lastLine(starter.lead)) : blank(`${linePrefix(parent)}{${items[0]?.lead ?? ""}`));
  const ownLines = starter && items.slice(1).every((item) => beginsLine(item.lead));
  if (ownLines && (nested || beginsLine(items[0]?.lead ?? ""))) return newLine();
  const line = lastLine(linePrefix(parent) + print(parent, style.lineEnd));
  return line.length + width + 2 > LINE_WIDTH || items.at(-1)?.trail.includes("/") ? newLine() : " ";
}

/** Lines a value up with its sibling's, if that was padded. */
function colonFor(label: string, sibling: Item | undefined): string {
  if (!sibling || !/^: {2,}$/.test(sibling.colon)) return ": ";
  return ": ".padEnd(sibling.label.length + sibling.colon.length - label.length);
}

/** Adds a member, or an element at an index. With `block`, an empty container gives it a line of its own. */
export function insertItem(parent: Value, step: string | number, source: string, block: boolean, style: Style) {
  const container = parent.container as Container;
  const { items } = container;
  const index = typeof step === "number" ? Math.min(step, items.length) : items.length;
  const [previous, next] = [items[index - 1], items[index]];
  const name = typeof step === "string" ? step : "";
  const label = container.isObject ? JSON.stringify(name) : "";
  const nested = /^[[{]/.test(source);

  let lead: string;
  if (next && beginsLine(next.lead)) {
    lead = style.lineEnd + indentOf(lastLine(next.lead));
  } else if (next) {
    lead = previous ? " " : indentOf(next.lead);
    next.lead = " " + next.lead.trimStart();
  } else if (previous) {
    lead = leadFor(parent, container, label.length + 2 + source.length, nested, style);
  } else if (block || beginsLine(container.tail)) {
    const outer = indentOf(linePrefix(parent));
    const [comments, closing] = beginsLine(container.tail) ? atLastBreak(container.tail) : [container.tail.trim(), ""];
    lead = comments + style.lineEnd + outer + style.indent;
    container.tail = closing || style.lineEnd + outer;
  } else {
    lead = container.isObject ? " " : "";
    container.tail ||= lead;
  }

  const colon = container.isObject ? colonFor(label, beginsLine(lead) ? previous : undefined) : "";
  const prefix = (/[\r\n]/.test(lead) ? lastLine(lead) : `${linePrefix(parent)}{${lead}`) + label + colon;
  const comma = next !== undefined || (previous?.comma ?? false);
  const item = { lead, name, label, colon, value: valueOf(source, prefix), gap: "", comma, trail: "" };
  if (previous) previous.comma = true;
  items.splice(index, 0, item);
  container.byName?.set(name, item);
}

/** Takes an item out. Comments stay, but for those inside it and at the end of a line that it had to itself. */
export function removeItem(container: Container, item: Item, style: Style) {
  const { items } = container;
  const index = items.indexOf(item);
  const [previous, next] = [items[index - 1], items[index + 1]];
  const kept = (trivia: string) => (hasComment(trivia) ? trivia : "");
  let following = next?.lead ?? container.tail;

  if (beginsLine(item.lead) && (beginsLine(following) || !next)) {
    const [above, own] = atLastBreak(item.lead);
    const parted = !next || atLastBreak(following)[0] !== "";
    following = joined((parted ? kept(above) : above) + kept(own), following, style.lineEnd);
  } else if (next && !beginsLine(following) && (beginsLine(item.lead) || !previous)) {
    following = item.lead + following.trimStart();
  } else if (next && !previous && !hasComment(item.lead + item.trail + following)) {
    following = item.lead;
  } else {
    following = joined(kept(item.lead) + kept(item.trail), following, style.lineEnd);
  }
  following = kept(item.gap) + following;

  if (next) next.lead = following;
  else container.tail = following;
  if (previous && !next && !item.comma) {
    previous.trail = kept(previous.gap) + previous.trail;
    previous.gap = "";
    previous.comma = false;
  }
  items.splice(index, 1);
  container.byName = undefined;
  if (items.length === 0 && !hasComment(container.head + container.tail)) container.head = container.tail = "";
}
