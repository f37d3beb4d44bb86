import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createScanner, findNodeAtLocation } from "jsonc-parser";
import { Document } from "../src/text/document";
import { decode, encode } from "../src/text/encoding";
import { isRecord, parse, Raw, syntaxTree, type Json, type Key } from "../src/text/json";
import { graphsIn } from "./repository";

function edited(text: string, edit: (document: Document) => void): string {
  const document = Document.read(text) as Document;
  edit(document);
  return document.toString();
}

const lines = (...all: string[]) => all.join("\n");

test("a new member follows its siblings' indentation, padding, commas and line ends", () => {
  assert.equal(
    edited('{\r\n\t"a":    {}, // first\r\n}', (d) => d.set(["bc"], { x: [1, new Raw("2.0")] })),
    '{\r\n\t"a":    {}, // first\r\n\t"bc":   { "x": [1, 2.0] },\r\n}',
  );
  assert.equal(
    edited('{\n  "a": 1 // one\n}', (d) => d.set(["b"], 2)),
    '{\n  "a": 1, // one\n  "b": 2\n}',
  );
  assert.equal(
    edited('{\n  "flow": 1\n}\n', (d) => d.set(["nodes", "n", "args", "x"], 1)),
    lines("{", '  "flow": 1,', '  "nodes": {', '    "n": { "args": { "x": 1 } }', "  }", "}", ""),
  );
});

test("a full line is continued under its first member", () => {
  const long = `{\n  "n": { "note": "${"x".repeat(95)}" }\n}`;
  assert.equal(
    edited(long, (d) => d.set(["n", "at"], [10, 20])),
    long.replace('" }', '",\n         "at": [10, 20] }'),
  );
});

test("removing keeps the comments around", () => {
  const text = lines("{", '  "a": [1, 2, 3], // numbers', "", "  // the rest", '  "b": 2, // two', '  "c": 3', "}");
  const without = (...key: Key) => edited(text, (d) => d.remove(key));
  assert.equal(without("b"), text.replace('  "b": 2, // two\n', ""));
  assert.equal(without("c"), text.replace(', // two\n  "c": 3', " // two"));
  assert.deepEqual(
    [0, 1, 2].map((index) => without("a", index)),
    ["[2, 3]", "[1, 3]", "[1, 2]"].map((list) => text.replace("[1, 2, 3]", list)),
  );
});

test("each encoding comes back byte for byte, and damaged text is refused", () => {
  const text = '{ "note": "café 🚪" }\r\n';
  const little = Buffer.from("\uFEFF" + text, "utf16le");
  const big = Buffer.from(little).swap16();
  for (const bytes of [
    Buffer.from(text),
    Buffer.from("\uFEFF" + text),
    little,
    big,
    little.subarray(2),
    big.subarray(2),
  ]) {
    const read = decode(bytes);
    assert.equal(read.text, text);
    assert.deepEqual(Buffer.from(encode(read.text, read.encoding)), bytes);
  }
  assert.throws(() => decode(Buffer.from('{ "note": "café" }', "latin1")));
});

class Random {
  constructor(private state: number) {}

  below(limit: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  pick<T>(items: T[]): T {
    return items[this.below(items.length)] as T;
  }
}

/** The text with white space and numbered comments strewn between its tokens. */
function roughened(text: string, random: Random): string {
  const scanner = createScanner(text, true);
  let rough = "";
  for (let n = 0; scanner.scan(), scanner.getTokenOffset() < text.length; n++) {
    rough += text.slice(scanner.getTokenOffset(), scanner.getPosition());
    rough += random.pick(["", "", " ", " ", "\n  ", "\n\n\t", ` /* ${n}, ] */`, ` // ${n}, "}\n`, `/* ${n}\n// */ `]);
  }
  return rough;
}

function keysOf(value: Json, key: Key = []): Key[] {
  const members = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return members.flatMap(([step, member]) => [[...key, step], ...keysOf(member, [...key, step])]);
}

function commentsOf(text: string): { text: string; offset: number }[] {
  return [...text.matchAll(/"(?:\\.|[^"\\])*"|\/\/[^\r\n]*|\/\*[^]*?\*\//g)]
    .filter((match) => match[0].startsWith("/"))
    .map((match) => ({ text: match[0].trimEnd(), offset: match.index }));
}

const VALUES: Json[] = [0, -1.5, true, null, 'a "b" // c', [], {}, [1, 2, 3], { expr: "a /* b" }, [{ a: [] }]];

/** Picks an edit, makes it on the plain value, and returns it for documents. */
function randomEdit(model: Json, key: Key, name: string, random: Random): (document: Document) => void {
  const [parentKey, step] = [key.slice(0, -1), key.at(-1) as string | number];
  const parent = parentKey.reduce((at, next) => (at as Record<string, Json>)[next] as Json, model);
  const members = parent as Record<string, Json>;
  const value = random.pick(VALUES);
  const kind = random.pick(["set", "remove", "add", "move"]);
  if (kind === "set") {
    members[step] = structuredClone(value);
    return (d) => d.set(key, value);
  }
  if (kind === "remove") {
    if (Array.isArray(parent)) parent.splice(step as number, 1);
    else delete members[step];
    return (d) => d.remove(key);
  }
  if (Array.isArray(parent)) {
    const index = random.below(parent.length + (kind === "add" ? 1 : 0));
    if (kind === "add") parent.splice(index, 0, structuredClone(value));
    else [members[step], members[index]] = [members[index] as Json, members[step] as Json];
    return (d) => (kind === "add" ? d.insert([...parentKey, index], value) : d.swap(parentKey, step as number, index));
  }
  if (kind === "add") {
    members[name] = structuredClone(value);
    return (d) => d.set([...parentKey, name], value);
  }
  const entries = Object.entries(members);
  for (const [old] of entries) delete members[old];
  for (const [old, member] of entries) members[old === step ? name : old] = member;
  return (d) => d.rename(key, name);
}

test("seeded random edits give the right value, and keep comments, order, line ends and all other text", () => {
  const graphs = graphsIn("scripts").map((path) => readFileSync(`scripts/${path}`, "utf8"));
  for (let seed = 1; seed <= Number(process.env.SEEDS ?? 60); seed++) {
    const random = new Random(seed);
    let text = graphs[seed % graphs.length] as string;
    if (seed % 2 === 0) text = roughened(text, random);
    if (seed % 3 === 0) text = text.replaceAll("\n", "\r\n");
    const model = parse(text) as Json;
    const batch = Document.read(text) as Document;
    keysOf(model).forEach((key) => batch.has(key));
    assert.equal(batch.toString(), text);

    for (let turn = 0; turn < 12 && keysOf(model).length > 0; turn++) {
      const key = random.pick(keysOf(model));
      const edit = randomEdit(model, key, `new${turn}`, random);
      const after = edited(text, edit);
      const where = `seed ${seed}, turn ${turn}, at ${key.join(".")}`;
      assert.equal(JSON.stringify(parse(after)), JSON.stringify(model), where);
      edit(batch);
      assert.equal(JSON.stringify(parse(batch.toString())), JSON.stringify(model), where);
      if (seed % 3 === 0) assert.doesNotMatch(after, /(?<!\r)\n|\r(?!\n)/, where);

      const target = findNodeAtLocation(syntaxTree(text)!, key)!;
      const item = target.parent?.type === "property" ? target.parent : target;
      const parent = item.parent!;
      assert.ok(after.startsWith(text.slice(0, parent.offset + 1)), where);
      assert.ok(after.endsWith(text.slice(parent.offset + parent.length - 1)), where);
      for (const sibling of parent.children ?? []) {
        assert.ok(
          sibling === item || after.includes(text.slice(sibling.offset, sibling.offset + sibling.length)),
          where,
        );
      }
      const rest = /^(?:\s|\/\/.*|\/\*[^]*?\*\/)*,|^/.exec(text.slice(item.offset + item.length))?.[0] ?? "";
      const afterItem = item.offset + item.length + rest.length;
      const lineEnd = afterItem + (/^(?:[ \t]|\/\/.*|\/\*[^]*?\*\/)*/.exec(text.slice(afterItem))?.[0].length ?? 0);
      const left = new Set(commentsOf(after).map((comment) => comment.text));
      for (const { text: comment, offset } of commentsOf(text)) {
        assert.ok((offset >= item.offset && offset < lineEnd) || left.has(comment), `${where}: lost ${comment}`);
      }
      text = after;
    }
  }
});
