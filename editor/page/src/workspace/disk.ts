// Reads and writes files, and notices when others do. The server writes only over the version that was read here.
import { api, refused } from "../server/api";
import type { Path } from "../server/protocol";
import { decode, encode } from "../text/encoding";
import { tell } from "../ui/notices";
import { commit, forget } from "./history";
import { isUnsaved, setFile, useWorkspace, workspace, type OpenFile } from "./store";

let queue: Promise<unknown> = Promise.resolve();

/** Runs jobs one after another, so that a look at the disk never mistakes a save for somebody else's change. */
export function inTurn<T>(job: () => Promise<T>): Promise<T> {
  const result = queue.then(job);
  queue = result.catch(() => undefined);
  return result;
}

async function read(path: Path): Promise<Required<Omit<OpenFile, "conflict">>> {
  const { bytes, version } = await api.read(path);
  try {
    const { text, encoding } = decode(bytes);
    return { text, encoding, saved: { text, version } };
  } catch {
    throw new Error(`${path} is neither UTF-8 nor UTF-16 text. Save it as UTF-8 in a text editor.`);
  }
}

function update(path: Path, change: Partial<OpenFile>): void {
  const file = workspace().files[path];
  if (file) setFile(path, { ...file, ...change });
}

export async function load(path: Path): Promise<OpenFile> {
  const file = workspace().files[path] ?? (await read(path));
  if (!workspace().files[path]) setFile(path, file);
  return workspace().files[path] ?? file;
}

/** Writes a file over `version`, or creates it. False if the disk has something else. */
export async function write(path: Path, version: string | undefined): Promise<boolean> {
  const { text, encoding } = await load(path);
  try {
    const written = await api.write(path, encode(text, encoding), version);
    update(path, { saved: { text, version: written.version }, conflict: undefined });
    useWorkspace.setState(({ disk }) => ({ disk: { ...disk, [path]: written.version } }));
    return true;
  } catch (error) {
    if (!refused(error, 412)) throw error;
    update(path, { conflict: "changed" });
    return false;
  }
}

export function saveAll(): Promise<void> {
  return inTurn(async () => {
    // Newly made subgraphs go first, so that a running game never reloads a graph whose parts are missing.
    const unsaved = Object.entries(workspace().files).filter(([, file]) => isUnsaved(file));
    unsaved.sort(([, a], [, b]) => Number(a.saved !== undefined) - Number(b.saved !== undefined));
    const kept: Path[] = [];
    for (const [path, file] of unsaved) if (!(await write(path, file.saved?.version))) kept.push(path);
    if (kept.length > 0) throw new Error(`Not saved, since it has changed on the disk: ${kept.join(", ")}`);
    tell(unsaved.length === 0 ? "Nothing to save" : `Saved ${unsaved.map(([path]) => path).join(", ")}`);
  });
}

export function overwrite(path: Path): Promise<boolean> {
  return inTurn(() => write(path, workspace().disk[path]));
}

/** Gives up the edits to a file. Where it still exists, an undo brings them back. */
export function takeFromDisk(path: Path): Promise<void> {
  return inTurn(async () => {
    if (!(path in workspace().disk)) return close(path);
    const { text, ...rest } = await read(path);
    update(path, { ...rest, conflict: undefined });
    commit("take the disk's version", { [path]: text });
  });
}

function close(path: Path): void {
  forget(path);
  setFile(path, undefined);
  useWorkspace.setState(({ trail }) => ({ trail: trail.some((step) => step.path === path) ? [] : trail }));
}

async function follow(path: Path, version: string | undefined): Promise<void> {
  const fresh = version === undefined ? undefined : await read(path).catch(() => undefined);
  const file = workspace().files[path];
  if (!file) return;
  if (fresh && (fresh.text === file.text || fresh.text === file.saved?.text)) {
    setFile(path, { ...fresh, text: file.text });
  } else if (isUnsaved(file)) {
    update(path, { conflict: version === undefined ? "deleted" : "changed" });
  } else if (fresh) {
    forget(path);
    setFile(path, fresh);
  } else {
    close(path);
  }
}

/** Follows changes on the disk, except in files with unsaved edits, where the designer must choose. */
export function lookAtDisk(): Promise<void> {
  return inTurn(async () => {
    const { folder, files } = await api.files();
    const disk = Object.fromEntries(files.map(({ path, version }) => [path, version]));
    const known = workspace().disk;
    if (!workspace().folder || JSON.stringify(disk) !== JSON.stringify(known)) useWorkspace.setState({ folder, disk });
    for (const [path, file] of Object.entries(workspace().files)) {
      const settled = file.conflict && known[path] === disk[path] && (file.conflict === "deleted") === !(path in disk);
      if (file.saved?.version !== disk[path] && !(settled && isUnsaved(file))) await follow(path, disk[path]);
    }
  });
}
