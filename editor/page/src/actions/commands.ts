// Every command, with its keys. The command list shows this table, and keyboard.ts runs it.
import { camera, fit } from "../canvas/camera";
import { toggleBreakpoint } from "../debug/breakpoints";
import { advance, playOrContinue, stop, tellSession, toggleClock, useDebug } from "../debug/session";
import { askChoice } from "../ui/dialogs";
import { saveAll } from "../workspace/disk";
import { redo, undo } from "../workspace/history";
import { open, stepInto, stepOut } from "../workspace/navigation";
import { newGraph, renameGraph } from "../workspace/renaming";
import { allPaths, currentCheck, currentPath, select, show, workspace } from "../workspace/store";
import { duplicate } from "./clipboard";
import { askForNode, askForPin } from "./connecting";
import { askToFind, askToFold, askToRename, nudge, removeSelection, selectTowards, tidy } from "./selection";

export interface Command {
  label: string;
  /** As in "Ctrl+Shift+Z". On a Mac, Ctrl is the command key. */
  keys?: string[];
  when?: () => boolean;
  /** Its keys also work while a text field has the focus. */
  inFields?: true;
  run: () => unknown;
}

const board = () => currentCheck()?.board;
const hasFile = () => currentPath() !== "";
const onCanvas = () => workspace().view.kind === "graph" && board() !== undefined;
const hasSelection = () => onCanvas() && workspace().selection.length > 0;
const hasOne = () => onCanvas() && workspace().selection.length === 1;
const selected = () => workspace().selection[0] as string;
const inSession = () => useDebug.getState().look !== undefined;
const inPlay = () => useDebug.getState().look?.play !== undefined;

const DIRECTIONS = { Left: { x: -1, y: 0 }, Right: { x: 1, y: 0 }, Up: { x: 0, y: -1 }, Down: { x: 0, y: 1 } };

const askForGraph = () =>
  askChoice(
    "Open a graph",
    allPaths(workspace()).map((path) => ({ label: path, pick: () => open(path) })),
  );
const focusInspector = () =>
  document.querySelector<HTMLElement>(".inspector section :is(button, input, select, textarea)")?.focus();

export function askForCommand(): Promise<void> {
  const usable = COMMANDS.filter((command) => command.when?.() ?? true);
  return askChoice(
    "Run a command",
    usable.map(({ label, keys, run }) => ({ label, detail: keys?.[0], pick: run })),
  );
}

export const COMMANDS: Command[] = [
  { label: "Add a node", keys: ["A"], when: onCanvas, run: () => askForNode() },
  { label: "Join a pin", keys: ["J"], when: hasOne, run: () => askForPin(selected()) },
  { label: "Edit the node", keys: ["Enter"], when: hasOne, run: focusInspector },
  { label: "Rename the node", keys: ["F2"], when: hasOne, run: () => askToRename(selected()) },
  { label: "Delete", keys: ["Delete", "Backspace"], when: onCanvas, run: removeSelection },
  { label: "Duplicate", keys: ["Ctrl+D"], when: hasSelection, run: duplicate },
  { label: "Fold into a subgraph", keys: ["Ctrl+G"], when: hasSelection, run: askToFold },
  { label: "Step into the subgraph or state machine", keys: ["I"], when: hasOne, run: () => stepInto(selected()) },
  {
    label: "Step out",
    keys: ["U"],
    when: hasFile,
    run: () => stepOut(workspace().view.kind === "states" ? -1 : workspace().trail.length - 2),
  },
  { label: "Tidy the layout", keys: ["T"], when: onCanvas, run: tidy },
  { label: "Find a node", keys: ["Ctrl+F", "/"], when: onCanvas, inFields: true, run: askToFind },
  { label: "Select all", keys: ["Ctrl+A"], when: onCanvas, run: () => select([...(board()?.cards.keys() ?? [])]) },
  { label: "Select nothing", keys: ["Escape"], when: onCanvas, run: () => select([]) },
  { label: "Fit in the view", keys: ["F"], when: onCanvas, run: () => fit(board()!, workspace().selection) },
  { label: "Zoom in", keys: ["+", "="], when: onCanvas, run: () => camera.lens?.zoomIn() },
  { label: "Zoom out", keys: ["-"], when: onCanvas, run: () => camera.lens?.zoomOut() },

  { label: "Save", keys: ["Ctrl+S"], inFields: true, run: saveAll },
  { label: "Undo", keys: ["Ctrl+Z"], run: undo },
  { label: "Redo", keys: ["Ctrl+Shift+Z", "Ctrl+Y"], run: redo },
  { label: "Open a graph", keys: ["Ctrl+P"], inFields: true, run: askForGraph },
  { label: "New graph", keys: ["N"], run: newGraph },
  { label: "Rename the graph", when: hasFile, run: renameGraph },
  { label: "Show the graph", keys: ["1"], run: () => show({ kind: "graph" }) },
  { label: "Show the declarations", keys: ["2"], run: () => show({ kind: "declarations" }) },
  { label: "Show the text", keys: ["3"], run: () => show({ kind: "text" }) },
  { label: "List the commands", keys: ["Ctrl+K", "?"], inFields: true, run: askForCommand },

  { label: "Play, or continue", keys: ["F8"], when: hasFile, inFields: true, run: playOrContinue },
  { label: "Stop playing, or detach", keys: ["Shift+F8"], when: inSession, inFields: true, run: stop },
  {
    label: "Step to the next node",
    keys: ["F10"],
    when: inSession,
    inFields: true,
    run: () => tellSession({ do: "step" }),
  },
  { label: "Set or clear a breakpoint", keys: ["F9", "B"], when: hasOne, run: () => toggleBreakpoint(selected()) },
  { label: "Run or hold the clock", keys: ["R"], when: inPlay, run: toggleClock },
  { label: "One frame forward", keys: ["."], when: inPlay, run: () => advance(1) },
  { label: "One frame back", keys: [","], when: inPlay, run: () => advance(-1) },

  ...Object.entries(DIRECTIONS).flatMap(([name, { x, y }]): Command[] => [
    {
      label: `Select the next node ${name.toLowerCase()}`,
      keys: [name],
      when: onCanvas,
      run: () => selectTowards({ x, y }, false),
    },
    {
      label: `Extend the selection ${name.toLowerCase()}`,
      keys: [`Shift+${name}`],
      when: onCanvas,
      run: () => selectTowards({ x, y }, true),
    },
    {
      label: `Move ${name.toLowerCase()}`,
      keys: [`Alt+${name}`],
      when: hasSelection,
      run: () => nudge({ x: x * 20, y: y * 20 }),
    },
  ]),
];
