// After a part of a declaration was renamed, mends a place where a fault says that the old name still stands.
import { own, type Description, type Diagnostic } from "../server/protocol";
import type { Document } from "../text/document";
import type { Key } from "../text/json";
import { splitTarget, target } from "./connections";
import { rewriteReads, tokenise } from "./expression";

function mendedExpression(
  expression: string,
  offset: number | undefined,
  description: Description,
  name: string,
  to: string,
): string | undefined {
  if (offset === undefined)
    return rewriteReads(expression, ({ node, pin }) => mendedText(`${node}.${pin}`, description, name, to));
  const isOld = (text: string) => [name, `'${name}'`, `"${name}"`].includes(text);
  const token = tokenise(expression).find(({ from, text }) => from >= offset && isOld(text));
  return token && expression.slice(0, token.from) + expression.slice(token.from).replace(name, () => to);
}

/** A literal that is the name, or a wire or link to a pin that has the new name in place of it. */
function mendedText(text: string, { nodes }: Description, name: string, to: string): string | undefined {
  const { node, in: pin } = splitTarget(text);
  const { ins = [], outputs = [] } = own(nodes, node) ?? {};
  const moved = (pins: string[]) => pin === name && pins.includes(to) && !pins.includes(name);
  if (moved(outputs.map((output) => output.name))) return `${node}.${to}`;
  return moved(ins) ? target(node, to) : text === name ? to : undefined;
}

export function mend(
  document: Document,
  key: Key,
  { offset }: Diagnostic,
  description: Description,
  name: string,
  to: string,
): void {
  if (key.length < 3) return;
  const inner = ["expr", "from", ...document.indices(key)].map((step) => [...key, step]);
  for (const place of [key, ...inner]) {
    const text = document.string(place);
    if (text === undefined) continue;
    const mended =
      place.at(-1) === "expr"
        ? mendedExpression(text, offset, description, name, to)
        : mendedText(text, description, name, to);
    if (mended !== undefined && mended !== text) return document.set(place, mended);
  }
  if (key.at(-1) === name && !document.has([...key.slice(0, -1), to])) document.rename(key, to);
}
