// A lossless syntax tree: printing it gives back every character that was read. An object or array is taken apart only
// when something inside it is asked for.
import type { Node } from "jsonc-parser";
import { atComma, atFirstBreak, beginsLine, joined } from "./trivia";

/** In the text, an item is: lead, label, colon, value, gap, comma, trail. */
export interface Item {
  /** Begins with a line break if the item begins a line. */
  lead: string;
  name: string;
  /** The name as it is spelt, and the colon with its trivia. Both are empty in an array. */
  label: string;
  colon: string;
  value: Value;
  gap: string;
  comma: boolean;
  /** The rest of the line, if the item ends one. */
  trail: string;
}

/** In the text: a bracket, head, the items, tail, a bracket. */
export interface Container {
  isObject: boolean;
  head: string;
  items: Item[];
  tail: string;
  byName?: Map<string, Item>;
}

export interface Value {
  source: string;
  node: Node;
  /** White space as wide as what precedes `source` on its line. */
  margin: string;
  container?: Container;
}

const end = (node: Node) => node.offset + node.length;

export function open(value: Value): Container | undefined {
  const { source, node, margin } = value;
  if (value.container || (node.type !== "object" && node.type !== "array")) return value.container;
  const children = node.children ?? [];
  const upTo = (index: number) => children[index]?.offset ?? end(node) - 1;
  const [head, first] = atFirstBreak(source.slice(node.offset + 1, upTo(0)));
  let lead = first;
  const items = children.map((child, index): Item => {
    const [label, inner = child] = child.type === "property" ? (child.children ?? []) : [];
    const between = source.slice(end(child), upTo(index + 1));
    const parts = atComma(between);
    const [trail, next] = atFirstBreak(parts?.[1] ?? between);
    const item = {
      lead,
      name: label ? (label.value as string) : "",
      label: label ? source.slice(label.offset, end(label)) : "",
      colon: label ? source.slice(end(label), inner.offset) : "",
      value: { source, node: inner, margin },
      gap: parts?.[0] ?? "",
      comma: parts !== undefined,
      trail,
    };
    lead = next;
    return item;
  });
  return (value.container = { isObject: node.type === "object", head, items, tail: lead });
}

export function itemOf(container: Container, step: string | number): Item | undefined {
  if (container.isObject !== (typeof step === "string")) return undefined;
  if (typeof step === "number") return container.items[step];
  container.byName ??= new Map(container.items.map((item) => [item.name, item]));
  return container.byName.get(step);
}

/** What preceded the value on its line when it was read. */
export function linePrefix({ source, node, margin }: Value): string {
  let start = node.offset;
  while (start > 0 && !beginsLine(source.charAt(start - 1))) start--;
  return (start === 0 ? margin : "") + source.slice(start, node.offset);
}

export function print(value: Value, lineEnd: string): string {
  const { container } = value;
  if (!container) return value.source.slice(value.node.offset, end(value.node));
  let text = container.isObject ? "{" : "[";
  let trail = container.head;
  for (const item of container.items) {
    text += joined(trail, item.lead, lineEnd) + item.label + item.colon + print(item.value, lineEnd);
    text += item.gap + (item.comma ? "," : "");
    trail = item.trail;
  }
  return text + joined(trail, container.tail, lineEnd) + (container.isObject ? "}" : "]");
}
