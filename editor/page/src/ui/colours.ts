// Each type has a colour, by its place in the catalog. A list has that of its items, and all enums share the last.
import type { Type } from "../server/protocol";
import { workspace } from "../workspace/store";

const COLOURS = 9;

export function colourOf(type: Type): string {
  if (type === "") return "var(--muted)";
  const plain = workspace().catalog.types.filter(({ name }) => !name.includes(" "));
  const index = plain.findIndex(({ name }) => name === type.split(" ").at(-1));
  return `var(--type-${index < 0 ? COLOURS - 1 : index % (COLOURS - 1)})`;
}
