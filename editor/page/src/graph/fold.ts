// Folds nodes into a subgraph. Each link and wire that crossed the selection's edge becomes a pin of its interface.
import { own, type Description, type NodeDescription, type Path, type Source } from "../server/protocol";
import { Document } from "../text/document";
import { Raw, type Written } from "../text/json";
import { MAIN_IN, retarget, rewire, splitTarget, target } from "./connections";
import { claimName, coordinates, excerpt, NEW_GRAPH, type Point } from "./nodes";
import { stemOf } from "./paths";

/** The pins on one side of the interface, by the target or output that each stands for. */
class Crossings {
  readonly pins = new Map<string, string>();
  private readonly taken = new Set<string>();

  pinFor(crossing: string, wanted: string): string {
    if (!this.pins.has(crossing)) this.pins.set(crossing, claimName(wanted, this.taken));
    return this.pins.get(crossing) as string;
  }

  names(): string[] {
    return [...this.pins.values()];
  }

  /** Pin → what it stands for, or nothing if there are no pins. */
  map(value: (crossing: string) => Written): Written | undefined {
    if (this.pins.size === 0) return undefined;
    return Object.fromEntries([...this.pins].map(([crossing, pin]) => [pin, value(crossing)]));
  }
}

/** Every word in the settings and inputs of these nodes. A declaration that they need is named by one of them. */
function wordsIn(document: Document, description: Description, ids: string[]): Set<string> {
  const sources = ids.flatMap((id) => {
    const node = own(description.nodes, id);
    const keys = [
      ["type"],
      ...(node?.settings.map((field) => [field.key]) ?? []),
      ...(node?.inputs.map((input) => input.key) ?? []),
    ];
    return keys.map((key) => document.source(["nodes", id, ...key]) ?? "");
  });
  return wordsOf(sources.join(" "));
}

const wordsOf = (text: string) =>
  new Set([
    ...(text.match(/[\p{L}\d_]+/gu) ?? []),
    ...(text.match(/\w+\.\w+/g) ?? []),
    ...[...text.matchAll(/"([^"]*)"/g)].map((match) => match[1] as string),
  ]);

/** Gives the subgraph the declarations that its nodes name. Variables move, since each graph has its own. */
function shareDeclarations(outer: Document, inner: Document, description: Description, ids: string[], types: string[]) {
  const use = outer.source(["use"]);
  if (use) inner.set(["use"], new Raw(use));
  const needed = new Set([...wordsIn(outer, description, ids), ...wordsOf(types.join(" "))]);
  const outside = wordsIn(
    outer,
    description,
    outer.names(["nodes"]).filter((id) => !ids.includes(id)),
  );
  const local = description.declarations.filter(({ section, name }) => outer.has([section, name]));
  // A set's loop also visits what is added on the way: here, what a needed declaration names in turn.
  for (const word of needed) {
    for (const { section, name } of local.filter((one) => one.name === word)) {
      const source = outer.source([section, name]) as string;
      for (const match of source.matchAll(/"(?:type|of|property|at_most|at_least)"\s*:\s*"([^"]*)"/g))
        needed.add(match[1] as string);
    }
  }
  for (const { section, name } of local.filter((one) => needed.has(one.name))) {
    if (section === "variables" && outside.has(name)) {
      throw new Error(
        `The variable "${name}" is used inside and outside the selection, and a subgraph has its own variables. Select all that uses it, or make it a property.`,
      );
    }
    inner.set([section, name], new Raw(outer.source([section, name]) as string));
    if (section === "variables") outer.remove([section, name]);
  }
}

/** Replaces the nodes in `outer` by one that uses `file`, beside it. Gives that node's id and the file's text. */
export function fold(outer: Document, description: Description, ids: string[], file: Path, at: Point) {
  const inside = new Set(ids);
  const nodes = excerpt(outer, ids);
  const innerIds = new Set(ids);
  const [begin, end] = [claimName("begin", innerIds), claimName("end", innerIds)];
  const id = claimName(stemOf(file), new Set(outer.names(["nodes"]).filter((one) => !inside.has(one))));
  const [ins, outs, inputs, outputs] = [new Crossings(), new Crossings(), new Crossings(), new Crossings()];
  const types = new Map<string, string>();

  const cross = (crossings: Crossings, through: string, { node, pin }: Source) => {
    const output = own(description.nodes, node)?.outputs.find((one) => one.name === pin);
    if (!output) return undefined;
    types.set(`${node}.${pin}`, output.type);
    return `${through}.${crossings.pinFor(`${node}.${pin}`, pin === "value" ? node : pin)}`;
  };
  const declared = (crossings: Crossings) =>
    [...crossings.pins].map(([source, name]) => ({ name, type: types.get(source) }));
  const some = <T>(list: T[]) => (list.length > 0 ? list : undefined);

  const edited: [string, NodeDescription][] = Object.entries(description.nodes);
  const inner = Document.read(NEW_GRAPH) as Document;
  for (const [name, node] of edited.filter(([one]) => inside.has(one))) {
    retarget(nodes, name, node, (to) => (inside.has(splitTarget(to).node) ? to : `${end}.${outs.pinFor(to, to)}`));
    rewire(nodes, name, node, (source) => (inside.has(source.node) ? undefined : cross(inputs, begin, source)));
  }
  for (const [name, node] of edited.filter(([one]) => !inside.has(one))) {
    retarget(outer, name, node, (to) =>
      inside.has(splitTarget(to).node) ? target(id, ins.pinFor(to, ins.pins.size === 0 ? MAIN_IN : to)) : to,
    );
    rewire(outer, name, node, (source) => (inside.has(source.node) ? cross(outputs, id, source) : undefined));
  }

  inner.set(["interface", "in_events"], ins.names());
  inner.set(["interface", "inputs"], some(declared(inputs)));
  inner.set(["interface", "out_events"], some(outs.names()));
  inner.set(["interface", "outputs"], some(declared(outputs)));
  shareDeclarations(outer, inner, description, ids, [...types.values()]);
  if (ins.pins.size + inputs.pins.size > 0)
    inner.set(["nodes", begin], { type: "input", out_events: ins.map((to) => to) });
  for (const name of nodes.names(["nodes"])) {
    nodes.remove(["nodes", name, "at"]);
    inner.set(["nodes", name], new Raw(nodes.source(["nodes", name]) as string));
    outer.remove(["nodes", name]);
  }
  if (outs.pins.size + outputs.pins.size > 0)
    inner.set(["nodes", end], { type: "output", args: outputs.map((from) => ({ from })) });

  outer.set(["nodes", id], { type: "subgraph", file });
  outer.set(
    ["nodes", id, "args"],
    inputs.map((from) => ({ from })),
  );
  outer.set(
    ["nodes", id, "out_events"],
    outs.map((to) => to),
  );
  outer.set(["nodes", id, "at"], coordinates(at));
  return { id, text: inner.toString() };
}
