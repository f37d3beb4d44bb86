// The faults of declarations, by the fields that they are about.
import type { Key } from "../text/json";
import { keysOf } from "../text/places";
import { currentCheck, useWorkspace, type Checked } from "../workspace/store";

const known = new WeakMap<Checked, Map<string, string>>();

function faultsOf(checked: Checked): Map<string, string> {
  let faults = known.get(checked);
  if (faults) return faults;
  const own = checked.description.diagnostics.filter(
    ({ file, severity }) => file === checked.path && severity === "fault",
  );
  const keys = own.length > 0 ? keysOf(checked.text, own) : [];
  faults = new Map(own.map(({ message }, index) => [JSON.stringify(keys[index]), message]));
  known.set(checked, faults);
  return faults;
}

/** Gives the fault of the item at a key, if it has one. */
export function useFaults(): (key: Key) => string | undefined {
  const checked = useWorkspace(currentCheck);
  return (key) => checked && faultsOf(checked).get(JSON.stringify(key));
}
