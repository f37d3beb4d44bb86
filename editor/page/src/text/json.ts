// JSON values, and how the editor writes new ones.
import { getNodeValue, parseTree, type Node, type ParseError } from "jsonc-parser";

export type Json = null | boolean | number | string | Json[] | { [name: string]: Json };
export type Key = (string | number)[];

/** JSON that is written as it stands. In a graph `5.0` is not `5`, and a JavaScript number cannot tell them apart. */
export class Raw {
  constructor(readonly text: string) {}
}

/** What can be written. Members that are undefined are left out. */
export type Written = null | boolean | number | string | Raw | Written[] | { [name: string]: Written | undefined };

/** The syntax tree of JSON with comments and trailing commas, or nothing after a syntax error. */
export function syntaxTree(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  return errors.length === 0 ? tree : undefined;
}

export function parse(text: string): Json | undefined {
  const tree = syntaxTree(text);
  return tree && (getNodeValue(tree) as Json);
}

export function isRecord(value: Json | undefined): value is { [name: string]: Json } {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A value on one line, spaced as in the manual. */
export function format(value: Written): string {
  if (value instanceof Raw) return value.text;
  if (Array.isArray(value)) return `[${value.map(format).join(", ")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value).flatMap(([name, member]) =>
    member === undefined ? [] : [`${JSON.stringify(name)}: ${format(member)}`],
  );
  return members.length === 0 ? "{}" : `{ ${members.join(", ")} }`;
}
