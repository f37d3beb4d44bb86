// Has libflow describe the open graph after every change. One request is under way at a time.
import { boardOf } from "../graph/board";
import type { Places } from "../graph/layout";
import { api } from "../server/api";
import type { Path } from "../server/protocol";
import { attempt } from "../ui/notices";
import {
  currentCheck,
  currentPath,
  currentText,
  documentOf,
  draft,
  useWorkspace,
  workspace,
  type Checked,
} from "./store";

const arranged = new Map<Path, Places>();
let stale = false;
let running: Promise<void> | undefined;

/** Where a file's nodes without an `at` have been shown. */
export function rememberedPlaces(path: Path): Places {
  if (!arranged.has(path)) arranged.set(path, new Map());
  return arranged.get(path) as Places;
}

async function check(): Promise<void> {
  const [path, text] = [currentPath(), currentText()];
  if (text === undefined) return;
  const description = await api.check(draft());
  if (path !== currentPath() || text !== currentText()) return;
  const document = documentOf(text);
  const board =
    document &&
    boardOf(path, document, description, rememberedPlaces(path), workspace().expanded, currentCheck()?.board);
  useWorkspace.setState(({ selection }) => {
    const kept = selection.filter((id) => board?.cards.has(id));
    return {
      checked: { path, text, description, board },
      selection: kept.length < selection.length ? kept : selection,
    };
  });
}

async function checkUntilFresh(): Promise<void> {
  try {
    while (stale) {
      stale = false;
      await check();
    }
  } finally {
    running = undefined;
  }
}

/** The check of the text as it is now. */
export async function freshCheck(): Promise<Checked> {
  await running;
  const checked = currentCheck();
  if (!checked) throw new Error("No graph is open");
  return checked;
}

export function keepChecking(): void {
  useWorkspace.subscribe((now, before) => {
    const same = (["files", "disk", "offline", "expanded"] as const).every((part) => now[part] === before[part]);
    if (now.offline || (same && currentPath(now) === currentPath(before))) return;
    stale = true;
    running ??= Promise.resolve().then(checkUntilFresh);
    attempt(() => running);
  });
}
