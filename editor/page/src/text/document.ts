// A graph's text, read and edited by key. An edit changes its own characters and leaves all others as they were.
import { format, parse, syntaxTree, type Json, type Key, type Written } from "./json";
import { insertItem, removeItem, valueOf, type Style } from "./splice";
import { itemOf, linePrefix, open, print, type Container, type Item, type Value } from "./tree";
import { lineEndOf, prose } from "./trivia";

export class Document {
  private constructor(
    private readonly root: Value,
    private readonly style: Style,
  ) {}

  /** Nothing, if the text has a syntax error. */
  static read(source: string): Document | undefined {
    const node = syntaxTree(source);
    const style = { lineEnd: lineEndOf(source), indent: /^[ \t]+(?=")/m.exec(source)?.[0] ?? "  " };
    return node && new Document({ source, node, margin: "" }, style);
  }

  toString(): string {
    const { source, node } = this.root;
    return (
      source.slice(0, node.offset) + print(this.root, this.style.lineEnd) + source.slice(node.offset + node.length)
    );
  }

  has(key: Key): boolean {
    return this.value(key) !== undefined;
  }

  get(key: Key): Json | undefined {
    const source = this.source(key);
    return source === undefined ? undefined : parse(source);
  }

  string(key: Key): string | undefined {
    const node = this.value(key)?.node;
    return node?.type === "string" ? (node.value as string) : undefined;
  }

  /** The value as it is spelt. */
  source(key: Key): string | undefined {
    const value = this.value(key);
    return value && print(value, this.style.lineEnd);
  }

  /** An object's names, in the order of the text. */
  names(key: Key): string[] {
    const container = this.container(key);
    return container?.isObject ? [...new Set(container.items.map((item) => item.name))] : [];
  }

  indices(key: Key): number[] {
    const container = this.container(key);
    return container && !container.isObject ? [...container.items.keys()] : [];
  }

  /** The comments above an item and at the end of its line; for the empty key, those that open the file. */
  comment(key: Key): string {
    if (key.length === 0) return prose(this.root.source.slice(0, this.root.node.offset));
    const item = this.item(key);
    return item ? prose(item.lead + item.trail) : "";
  }

  /** Replaces a value, or adds it with whatever objects and arrays lead to it. Setting undefined removes it. */
  set(key: Key, value: Written | undefined): void {
    if (value === undefined) return this.remove(key);
    const item = this.item(key);
    if (!item) return this.insert(key, value);
    item.value = valueOf(this.spell(value), linePrefix(item.value));
  }

  /** Adds a member at the end of its object, or an element before the one that has its index now. */
  insert(key: Key, value: Written): void {
    const [parentKey, step] = [key.slice(0, -1), key.at(-1) as string | number];
    const isObject = typeof step === "string";
    if (this.container(parentKey)?.isObject !== isObject) {
      if (parentKey.length === 0) throw new Error("A graph must be a JSON object");
      this.set(parentKey, isObject ? {} : []);
      this.container(parentKey);
    }
    const source = this.spell(value);
    const block = /^[[{]/.test(source) && (parentKey.length <= 1 || (!isObject && source.startsWith("[")));
    insertItem(this.value(parentKey) as Value, step, source, block, this.style);
  }

  append(key: Key, value: Written): void {
    this.insert([...key, this.indices(key).length], value);
  }

  remove(key: Key): void {
    const item = this.item(key);
    if (item) removeItem(this.container(key.slice(0, -1)) as Container, item, this.style);
  }

  /** Renames a member. Padding after its colon gives way, so that values stay in line. */
  rename(key: Key, name: string): void {
    const item = this.item(key);
    if (!item || item.name === name) return;
    if (this.has([...key.slice(0, -1), name])) throw new Error(`The name "${name}" is taken`);
    const label = JSON.stringify(name);
    if (/^: {2,}$/.test(item.colon)) item.colon = ": ".padEnd(item.label.length + item.colon.length - label.length);
    Object.assign(item, { name, label });
    (this.container(key.slice(0, -1)) as Container).byName = undefined;
  }

  /** Exchanges two elements of an array, each with the comment at the end of its line. */
  swap(key: Key, first: number, second: number): void {
    const [a, b] = [this.item([...key, first]), this.item([...key, second])];
    if (!a || !b) return;
    [a.value, b.value] = [b.value, a.value];
    [a.trail, b.trail] = [b.trail, a.trail];
  }

  private spell(value: Written): string {
    return format(value).replace(/\r\n|\n|\r/g, this.style.lineEnd);
  }

  private item(key: Key): Item | undefined {
    const step = key.at(-1);
    if (step === undefined) return undefined;
    const container = this.container(key.slice(0, -1));
    return container && itemOf(container, step);
  }

  private value(key: Key): Value | undefined {
    return key.length === 0 ? this.root : this.item(key)?.value;
  }

  private container(key: Key): Container | undefined {
    const value = this.value(key);
    return value && open(value);
  }
}
