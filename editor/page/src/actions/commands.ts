// Every command, with its keys. The command list shows this table, and keyboard.ts runs it.
import { camera, fit } from "../canvas/camera";
import { toggleBreakpoint } from "../debug/breakpoints";
import { advance, playOrContinue, stop, tellSession, toggleClock, useDebug } from "../debug/session";
import { canBreak } from "../graph/cards";
import { askForState } from "../states/actions";
import { askChoice } from "../ui/dialogs";
import { tell } from "../ui/notices";
import { saveAll } from "../workspace/disk";
import { redo, undo } from "../workspace/history";
import { open, stepInto, stepOut } from "../workspace/navigation";
import { newGraph, renameGraph } from "../workspace/renaming";
import { allPaths, currentCheck, currentPath, select, show, workspace } from "../workspace/store";
import { duplicate } from "./clipboard";
import { askForNode, askForPin } from "./connecting";
import { askToFind, askToFindEverywhere } from "./finding";
import { askToFold, askToRename, nudge, removeSelection, selectTowards, tidy, toggleExpanded } from "./selection";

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

function askAmong(title: string, commands: Command[]): Promise<void> {
  const usable = commands.filter((command) => command.when?.() ?? true);
  return askChoice(
    title,
    usable.map(({ label, keys, run }) => ({ label, detail: keys?.[0], pick: run })),
  );
}

export const askForCommand = () => askAmong("Run a command", COMMANDS);
export const askForNodeCommand = () => askAmong(workspace().selection.join(", "), NODE_COMMANDS);

export async function copyAddress(): Promise<void> {
  await navigator.clipboard.writeText(`FLOW_EDITOR='${location.href}'`);
  tell("Copied. Put it before the command that starts your game.");
}

function openMachine() {
  const { view } = workspace();
  const machine = view.kind === "states" && board()?.cards.get(view.node)?.node.machine;
  return machine ? { id: view.node, machine } : undefined;
}

const NODE_COMMANDS: Command[] = [
  { label: "Join a pin", keys: ["J"], when: hasOne, run: () => askForPin(selected()) },
  { label: "Edit the node", keys: ["Enter"], when: hasOne, run: focusInspector },
  { label: "Show or hide what is optional", keys: ["E"], when: hasOne, run: () => toggleExpanded(selected()) },
  { label: "Rename the node", keys: ["F2"], when: hasOne, run: () => askToRename(selected()) },
  {
    label: "Set or clear a breakpoint",
    keys: ["F9", "B"],
    when: () => hasOne() && canBreak(board()?.cards.get(selected())?.node),
    run: () => toggleBreakpoint(selected()),
  },
  {
    label: "Step into the subgraph or state machine",
    keys: ["I"],
    when: () => hasOne() && board()?.cards.get(selected())?.role === "group",
    run: () => stepInto(selected()),
  },
  { label: "Duplicate", keys: ["Ctrl+D"], when: hasSelection, run: duplicate },
  { label: "Fold into a subgraph", keys: ["Ctrl+G"], when: hasSelection, run: askToFold },
  { label: "Delete", keys: ["Delete", "Backspace"], when: onCanvas, run: removeSelection },
];

export const COMMANDS: Command[] = [
  { label: "Add a node", keys: ["A"], when: onCanvas, run: () => askForNode() },
  { label: "Add a state", keys: ["A"], when: () => Boolean(openMachine()), run: () => askForState(openMachine()!) },
  ...NODE_COMMANDS,
  {
    label: "Step out",
    keys: ["U"],
    when: hasFile,
    run: () => stepOut(workspace().view.kind === "states" ? -1 : workspace().trail.length - 2),
  },
  { label: "Tidy the layout", keys: ["T"], when: onCanvas, run: tidy },
  { label: "Find a node", keys: ["Ctrl+F", "/"], when: onCanvas, inFields: true, run: askToFind },
  { label: "Find in all graphs", keys: ["Ctrl+Shift+F"], inFields: true, run: askToFindEverywhere },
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
  { label: "Copy the address for a game to attach to", run: copyAddress },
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
