// What needs the designer's attention until it is settled.
import { attempt } from "../ui/notices";
import { overwrite, takeFromDisk } from "../workspace/disk";
import { useWorkspace } from "../workspace/store";

export function Banners() {
  const files = useWorkspace((state) => state.files);
  const offline = useWorkspace((state) => state.offline);
  return (
    <>
      {offline && (
        <p role="alert" className="banner">
          <span>{offline}.</span>
        </p>
      )}
      {Object.entries(files).map(
        ([path, { conflict }]) =>
          conflict && (
            <p key={path} role="alert" className="banner">
              <span>
                {path} was {conflict} on the disk, and you have unsaved edits to it.
              </span>
              <button onClick={() => attempt(() => takeFromDisk(path))}>
                {conflict === "changed" ? "Take the disk's" : "Discard mine"}
              </button>
              <button onClick={() => attempt(() => overwrite(path))}>
                {conflict === "changed" ? "Overwrite it with mine" : "Save mine"}
              </button>
            </p>
          ),
      )}
    </>
  );
}
