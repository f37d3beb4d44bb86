// Where one is, and the commands for the whole workspace.
import { askForCommand } from "../actions/commands";
import { SessionPicker } from "../debug/Transport";
import { stemOf } from "../graph/paths";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { Tabs } from "../ui/Tabs";
import { saveAll } from "../workspace/disk";
import { redo, undo } from "../workspace/history";
import { stepOut } from "../workspace/navigation";
import { isUnsaved, show, useWorkspace } from "../workspace/store";

const VIEWS = [
  { key: "graph", title: "Graph" },
  { key: "declarations", title: "Declarations" },
  { key: "text", title: "Text" },
] as const;

export function TopBar() {
  const trail = useWorkspace((state) => state.trail);
  const view = useWorkspace((state) => state.view);
  const last = useWorkspace((state) => state.past.at(-1)?.label);
  const next = useWorkspace((state) => state.future.at(-1)?.label);
  const unsaved = useWorkspace((state) => Object.values(state.files).filter(isUnsaved).length);
  return (
    <header className="top-bar">
      <strong className="brand">Flow</strong>
      <nav className="trail" aria-label="Trail">
        {trail.map(({ path, node }, depth) => (
          <button key={depth} className="quiet" title={path} onClick={() => attempt(() => stepOut(depth))}>
            {node ? `${node} (${stemOf(path)})` : stemOf(path)}
          </button>
        ))}
        {view.kind === "states" && <button className="quiet">{view.node}</button>}
      </nav>
      <Tabs
        label="View"
        tabs={[...VIEWS]}
        active={view.kind === "states" ? "graph" : view.kind}
        onPick={(kind) => show({ kind })}
      />
      <div className="row">
        <IconButton shape="search" label="Commands (Ctrl+K)" onClick={askForCommand} />
        <IconButton shape="undo" label={`Undo ${last ?? ""}`} disabled={!last} onClick={undo} />
        <IconButton shape="redo" label={`Redo ${next ?? ""}`} disabled={!next} onClick={redo} />
        <button className={unsaved ? "primary" : ""} title="Ctrl+S" onClick={() => attempt(saveAll)}>
          {unsaved === 0 ? "Saved" : unsaved === 1 ? "Save" : `Save ${unsaved} graphs`}
        </button>
        <SessionPicker />
      </div>
    </header>
  );
}
