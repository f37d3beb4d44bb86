// Runs commands from the keyboard, and serves the clipboard.
import { camera } from "../canvas/camera";
import { useDialog } from "../ui/dialogs";
import { attempt } from "../ui/notices";
import { workspace } from "../workspace/store";
import { pasteText, selectionAsText } from "./clipboard";
import { COMMANDS } from "./commands";
import { removeSelection } from "./selection";

const focused = () => document.activeElement as HTMLElement | null;
const inField = () =>
  focused()?.matches("input:not([type=checkbox], [type=range]), textarea, select, [contenteditable]") ?? false;
/** Keys that a focused control has a use for, or that would surprise by acting on the canvas. */
const CONTROL_KEYS = /^(Enter|Delete|Backspace|(Shift\+)?(Left|Right|Up|Down))$/;

function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  const isSymbol = key.length === 1 && !/[a-z]/i.test(key);
  const name = key.length === 1 ? key.toUpperCase() : key.replace("Arrow", "");
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${altKey ? "Alt+" : ""}${shiftKey && !isSymbol ? "Shift+" : ""}${name}`;
}

function onKeyDown(event: KeyboardEvent): void {
  if (event.defaultPrevented || useDialog.getState().dialog) return;
  const name = nameOf(event);
  const onControl = focused() !== document.body && focused() !== camera.element;
  if (name === "Escape" && onControl) return camera.element ? camera.element.focus() : focused()?.blur();
  const command = COMMANDS.find(({ keys, when }) => keys?.includes(name) && (when?.() ?? true));
  if (!command || (onControl && CONTROL_KEYS.test(name))) return;
  if (inField()) {
    if (!command.inFields || name.length === 1) return;
    // A field gives up what was typed when it loses the focus.
    const field = focused();
    field?.blur();
    field?.focus();
  }
  event.preventDefault();
  attempt(command.run);
}

function onClipboard(event: ClipboardEvent): void {
  const { view, selection } = workspace();
  if (view.kind !== "graph" || inField() || useDialog.getState().dialog) return;
  if (event.type !== "paste" && (selection.length === 0 || getSelection()?.toString())) return;
  event.preventDefault();
  attempt(() => {
    if (event.type === "paste") return pasteText(event.clipboardData?.getData("text/plain") ?? "");
    event.clipboardData?.setData("text/plain", selectionAsText());
    return event.type === "cut" && removeSelection();
  });
}

export function listenToKeyboard(): void {
  addEventListener("keydown", onKeyDown);
  for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, onClipboard);
}
