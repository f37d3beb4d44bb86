// Keeps unsaved texts and the open graph in the tab's storage, so that they survive a reload of the page.
import { warn } from "../ui/notices";
import { isUnsaved, useWorkspace, workspace, type Workspace } from "./store";

type Kept = Pick<Workspace, "files" | "trail">;

const storageKey = () => `unsaved ${workspace().folder}`;

function keep({ files, trail }: Kept): void {
  const unsaved = Object.fromEntries(Object.entries(files).filter(([, file]) => isUnsaved(file)));
  try {
    sessionStorage.setItem(storageKey(), JSON.stringify({ files: unsaved, trail }));
  } catch {
    sessionStorage.removeItem(storageKey());
    warn("The unsaved work is too large for the browser to keep. Save it before you reload the page.");
  }
}

/** Brings back the unsaved texts, and gives the trail that was open. */
export function recover(): Kept["trail"] {
  const { files = {}, trail = [] } = JSON.parse(sessionStorage.getItem(storageKey()) ?? "{}") as Partial<Kept>;
  useWorkspace.setState({ files });
  useWorkspace.subscribe((now, before) => {
    if (now.files !== before.files || now.trail !== before.trail) keep(now);
  });
  addEventListener("beforeunload", (event) => {
    if (Object.values(workspace().files).some(isUnsaved)) event.preventDefault();
  });
  return trail;
}
