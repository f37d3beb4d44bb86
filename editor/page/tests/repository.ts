// Where the tests find the project's files. They run from the root of the repository.
import { readdirSync } from "node:fs";
import { join } from "node:path";

/** The graphs in and below a folder, as paths relative to it. */
export function graphsIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) return graphsIn(join(folder, entry.name)).map((path) => `${entry.name}/${path}`);
    return entry.name.endsWith(".flow") ? [entry.name] : [];
  });
}
