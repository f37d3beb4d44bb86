// Inputs and literals as the designer reads and types them.
import type { Catalog, Description, Type } from "../server/protocol";
import { own } from "../server/protocol";
import type { Document } from "../text/document";
import { isRecord, parse, Raw, type Json, type Key, type Written } from "../text/json";

export interface Shown {
  form: "unset" | "literal" | "wire" | "expression";
  text: string;
}

/** What is known of a type's literals. */
export interface Literals {
  zero?: Json;
  choices?: string[];
}

export function literalsOf(type: Type, catalog: Catalog, description: Description | undefined): Literals {
  const choices = description?.declarations.find((one) => one.name === type && one.choices)?.choices;
  return { zero: choices ? choices[0] : catalog.types.find((one) => one.name === type)?.zero, choices };
}

const oneLine = (source: string) => source.replace(/\s*[\r\n]\s*/g, " ");

/** A literal in a form's field, where text needs no quotes. */
export function showLiteral(document: Document, key: Key): string {
  const source = document.source(key) ?? "";
  return document.string(key) ?? (source === "null" ? "nil" : oneLine(source));
}

function asJson(text: string): Raw | undefined {
  return parse(text) === undefined || /\/[/*]/.test(text.replace(/"(\\.|[^"\\])*"/g, "")) ? undefined : new Raw(text);
}

const withZero = (number: string) => number.replace(/^(-?)\./, "$10.");

/** JSON for a vector or a list as people type it, or as the debugger prints it: `1, 2, 3`, `(1, 2, 3)`, `[oak, door#7]`. */
function asList(text: string, isOpen: boolean): string {
  const json = text.replace(/"(?:\\.|[^"\\])*"|'([^']*)'|[()]|[^\s,()[\]][^,()[\]]*/g, (token, quoted?: string) => {
    if (token === "(" || token === ")") return token === "(" ? "[" : "]";
    const word = withZero(token.trim())
      .replace(/^nil$/, "null")
      .replace(/^\w+#(?=\d+$)/, "");
    return quoted === undefined && asJson(word) ? word : JSON.stringify(quoted ?? word);
  });
  return (isOpen ? text : json).startsWith("[") ? json : `[${json}]`;
}

/** What is no JSON is kept as text, so that the compiler says what is wrong with it and nothing typed is lost. */
export function readLiteral(typed: string, { zero }: Literals): Written | undefined {
  const text = typed.trim();
  if (text === "") return undefined;
  if (typeof zero === "string") return typed;
  if (text === "nil") return null;
  return asJson(Array.isArray(zero) ? asList(text, zero.length === 0) : withZero(text)) ?? text;
}

/** An input, written as in an expression whichever form it has. */
export function showInput(document: Document, key: Key): Shown {
  const [expression, wire] = [document.string([...key, "expr"]), document.string([...key, "from"])];
  if (expression !== undefined) return { form: "expression", text: expression };
  if (wire !== undefined) return { form: "wire", text: wire };
  if (!document.has(key)) return { form: "unset", text: "" };
  const name = document.string(key);
  if (name === undefined) return { form: "literal", text: showLiteral(document, key) };
  return { form: "literal", text: /['\\\r\n]/.test(name) ? JSON.stringify(name) : `'${name}'` };
}

/** The plainest form that means what was typed: a literal, a wire, or else an expression. */
export function readInput(typed: string, { zero }: Literals, description: Description): Written | undefined {
  const text = typed.trim();
  if (text === "") return undefined;
  if (text === "nil") return null;
  const name = /^'([^'\\]*)'$/.exec(text)?.[1];
  if (name !== undefined) return name;
  const literal = asJson(text);
  if (literal && !isRecord(parse(text))) return literal;
  const [, node = "", pin] = /^([^.]+)\.([^.]+)$/.exec(text) ?? [];
  if (own(description.nodes, node)?.outputs.some((output) => output.name === pin)) return { from: text };
  const bareWord = /^\w+$/.test(text) && !description.declarations.some((one) => one.name === text && one.type);
  return bareWord && typeof zero === "string" ? text : { expr: text };
}
