// The folder's graphs.
import { useEffect, useRef } from "react";
import { folderOf, stemOf } from "../graph/paths";
import { IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { open } from "../workspace/navigation";
import { newGraph } from "../workspace/renaming";
import { allPaths, currentPath, isUnsaved, useWorkspace } from "../workspace/store";

export function Files() {
  const disk = useWorkspace((state) => state.disk);
  const files = useWorkspace((state) => state.files);
  const folder = useWorkspace((state) => state.folder);
  const current = useWorkspace(currentPath);
  const list = useRef<HTMLElement>(null);
  useEffect(
    () => void list.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
    [current],
  );
  const paths = allPaths({ disk, files });
  return (
    <nav ref={list} className="files" aria-label="Graphs">
      <header className="row">
        <h3 title={folder}>{folder.split("/").findLast(Boolean)}</h3>
        <IconButton shape="add" label="New graph" onClick={newGraph} />
      </header>
      {[...new Set(paths.map(folderOf))].sort().map((group) => (
        <div key={group}>
          {group && <h4 title={group}>{group.slice(0, -1)}</h4>}
          {paths
            .filter((path) => folderOf(path) === group)
            .map((path) => (
              <button key={path} title={path} aria-current={path === current} onClick={() => attempt(() => open(path))}>
                <span>{stemOf(path)}</span>
                {isUnsaved(files[path]) && (
                  <i className={files[path]?.conflict ? "dot fault" : "dot"} role="img" aria-label="unsaved" />
                )}
              </button>
            ))}
        </div>
      ))}
    </nav>
  );
}
