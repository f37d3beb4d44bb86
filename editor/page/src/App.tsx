// The page's frame.
import { useEffect, useState } from "react";
import { Canvas } from "./canvas/Canvas";
import { EntityPanel } from "./debug/EntityPanel";
import { useDebug } from "./debug/session";
import { Transport } from "./debug/Transport";
import { Banners } from "./panels/Banners";
import { Declarations } from "./panels/Declarations";
import { Drawer } from "./panels/Drawer";
import { Files } from "./panels/Files";
import { Inspector } from "./panels/Inspector";
import { TextView } from "./panels/TextView";
import { TopBar } from "./panels/TopBar";
import { StateCanvas } from "./states/StateCanvas";
import { StateInspector } from "./states/StateInspector";
import { DialogHost } from "./ui/DialogHost";
import { useNotice } from "./ui/notices";
import { Tabs } from "./ui/Tabs";
import { newGraph } from "./workspace/renaming";
import { currentCheck, currentDocument, currentPath, show, useWorkspace } from "./workspace/store";

function Main() {
  const path = useWorkspace(currentPath);
  const view = useWorkspace((state) => state.view);
  const ready = useWorkspace((state) => state.folder !== "");
  const document = useWorkspace(currentDocument);
  const checked = useWorkspace(currentCheck);
  if (!path)
    return (
      ready && (
        <div className="blank">
          <p>Open a graph, or make one.</p>
          <button className="primary" onClick={newGraph}>
            New graph
          </button>
        </div>
      )
    );
  if (view.kind === "text") return <TextView path={path} line={view.line} />;
  if (!document) {
    const fault = checked?.description.diagnostics[0];
    return (
      <div className="blank">
        <p>
          {path} has a syntax error{fault && ` in line ${fault.line}: ${fault.message}`}
        </p>
        <button className="primary" onClick={() => show({ kind: "text", line: fault?.line })}>
          Show the text
        </button>
      </div>
    );
  }
  if (view.kind === "declarations") return <Declarations key={path} document={document} />;
  const card = view.kind === "states" ? checked?.board?.cards.get(view.node) : undefined;
  if (card?.node.machine)
    return <StateCanvas key={card.id} document={document} id={card.id} machine={card.node.machine} />;
  return checked?.board && <Canvas key={path} path={path} board={checked.board} />;
}

function Side() {
  const document = useWorkspace(currentDocument);
  const view = useWorkspace((state) => state.view);
  const machine = useWorkspace((state) =>
    view.kind === "states" ? currentCheck(state)?.board?.cards.get(view.node) : undefined,
  );
  const session = useDebug((state) => state.session?.id);
  const [tab, setTab] = useState<"node" | "entity">("node");
  useEffect(() => setTab(session === undefined ? "node" : "entity"), [session]);
  const editing = document && (view.kind === "graph" || view.kind === "states");
  if (!editing && session === undefined) return null;
  return (
    <aside className="inspector" aria-label="Inspector">
      {editing && session !== undefined && (
        <Tabs
          label="Inspector"
          tabs={[
            { key: "entity", title: "Entity" },
            { key: "node", title: "Node" },
          ]}
          active={tab}
          onPick={setTab}
        />
      )}
      {!editing || tab === "entity" ? (
        <EntityPanel />
      ) : machine?.node.machine ? (
        <StateInspector document={document} card={machine} machine={machine.node.machine} />
      ) : (
        <Inspector document={document} />
      )}
    </aside>
  );
}

function Notice() {
  const { notice } = useNotice();
  return (
    <div role="status">{notice && <p className={notice.problem ? "notice problem" : "notice"}>{notice.text}</p>}</div>
  );
}

export function App() {
  const path = useWorkspace(currentPath);
  useEffect(() => void (document.title = path ? `${path} – Flow` : "Flow"), [path]);
  return (
    <>
      <TopBar />
      <Files />
      <main>
        <Banners />
        <Transport />
        <div className="stage">
          <Main />
        </div>
        <Drawer />
      </main>
      <Side />
      <DialogHost />
      <Notice />
    </>
  );
}
