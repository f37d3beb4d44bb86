// The lists under the canvas: problems, and what a session reports.
import { useState } from "react";
import { BreakpointList, Log, Unhandled } from "../debug/Lists";
import { useDebug } from "../debug/session";
import { nodeOf } from "../graph/board";
import type { Diagnostic } from "../server/protocol";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { Tabs } from "../ui/Tabs";
import { goToNode, open } from "../workspace/navigation";
import { currentCheck, currentPath, show, useWorkspace, workspace } from "../workspace/store";

const MOST_PROBLEMS = 200;

async function goTo(diagnostic: Diagnostic): Promise<void> {
  const onNode = nodeOf(diagnostic, currentPath()) !== undefined && workspace().view.kind !== "text";
  if (onNode) return goToNode(workspace().trail, diagnostic.node as string);
  if (diagnostic.file !== currentPath()) await open(diagnostic.file);
  show({ kind: "text", line: diagnostic.line });
}

function Problems({ diagnostics }: { diagnostics: Diagnostic[] }) {
  if (diagnostics.length === 0) return <p className="empty">No problems.</p>;
  return diagnostics.slice(0, MOST_PROBLEMS).map((one, index) => (
    <button key={index} className="line" onClick={() => attempt(() => goTo(one))}>
      <span className={`kind ${one.severity}`}>{one.severity}</span>
      {one.node && <code>{one.node}</code>}
      <span className="text">{one.message}</span>
      <small>
        {one.file}:{one.line}
      </small>
    </button>
  ));
}

type Tab = "problems" | "log" | "unhandled" | "breakpoints";

export function Drawer() {
  const diagnostics = useWorkspace((state) => currentCheck(state)?.description.diagnostics) ?? [];
  const session = useDebug((state) => state.session?.id);
  const unhandled = useDebug((state) => state.look?.unhandled.length);
  const breakpoints = useDebug((state) => state.breakpoints.length);
  // A session opens the log, until another tab is chosen.
  const [chosen, choose] = useState<{ tab?: Tab; session?: number }>({});
  const tab = chosen.session === session ? chosen.tab : session === undefined ? undefined : "log";
  const tabs: { key: Tab; title: string; count?: number }[] = [
    { key: "problems", title: "Problems", count: diagnostics.length },
    { key: "breakpoints", title: "Breakpoints", count: breakpoints },
  ];
  if (session !== undefined)
    tabs.push({ key: "log", title: "Log" }, { key: "unhandled", title: "Unhandled events", count: unhandled });
  const worst = diagnostics.find(({ severity }) => severity === "fault") ?? diagnostics[0];
  return (
    <section className="drawer" aria-label="Reports">
      <header className="row">
        <Tabs
          label="Reports"
          tabs={tabs}
          active={tab}
          onPick={(key) => choose({ tab: key === tab ? undefined : key, session })}
        />
        {tab !== "problems" && worst && (
          <button className={`link worst ${worst.severity}`} onClick={() => attempt(() => goTo(worst))}>
            {worst.message}
          </button>
        )}
        <IconButton
          shape={tab ? "down" : "up"}
          label={tab ? "Hide the reports" : "Show the reports"}
          onClick={() => choose({ tab: tab ? undefined : "problems", session })}
        />
      </header>
      {tab && (
        <div className="list" role="tabpanel">
          {tab === "problems" && <Problems diagnostics={diagnostics} />}
          {tab === "breakpoints" && <BreakpointList />}
          {tab === "log" && <Log />}
          {tab === "unhandled" && <Unhandled />}
        </div>
      )}
    </section>
  );
}
