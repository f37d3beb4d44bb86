// The graph's canvas: turns the mouse's gestures into edits.
import {
  Background,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  SelectionMode,
  useReactFlow,
  useStore,
  type Connection,
  type EdgeChange,
  type NodeChange,
  type OnConnectEnd,
  type Viewport,
} from "@xyflow/react";
import { useCallback, useEffect, useLayoutEffect, useRef, useState, type MouseEvent, type PointerEvent } from "react";
import { askForNodeCommand } from "../actions/commands";
import { askForJoinedNode, askForNode, canJoin, connect, endsOf, partnersOf, type End } from "../actions/connecting";
import { askToFind } from "../actions/finding";
import { askToRename, move, tidy } from "../actions/selection";
import type { Board } from "../graph/board";
import type { Places } from "../graph/layout";
import type { Path, Side } from "../server/protocol";
import { askChoice } from "../ui/dialogs";
import { Icon, IconButton } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { stepInto, useRevealed } from "../workspace/navigation";
import { currentCheck, select, show, useWorkspace, workspace } from "../workspace/store";
import { bringIntoView, camera, DETAIL_ZOOM, fit, framing, LEAST_ZOOM } from "./camera";
import { BoxNode, CardNode, useDraggedPin, type CardNodeType } from "./CardNode";
import { useEdges, useNodes } from "./elements";
import { FarLines } from "./FarLines";
import { LineEdge } from "./LineEdge";
import { Minimap } from "./Minimap";

const NODE_TYPES = { card: CardNode, box: BoxNode };
const EDGE_TYPES = { line: LineEdge };
const PAN_BUTTONS = [1, 2];
const MULTI_SELECT = ["Shift", "Control", "Meta"];
const NOWHERE: Places = new Map();

/** Where each graph was last looked at. */
const viewports = new Map<Path, Viewport>();

function endOf(node: string | null, handle: string | null | undefined): End | undefined {
  const [side, index] = handle?.split("-") ?? [];
  return node === null || !side ? undefined : endsOf(currentCheck()?.description, node, side as Side)[Number(index)];
}

function pairOf({ source, sourceHandle, target, targetHandle }: Partial<Connection>): [End, End] | undefined {
  const [from, to] = [endOf(source ?? null, sourceHandle), endOf(target ?? null, targetHandle)];
  return from && to && canJoin(from, to) ? [from, to] : undefined;
}

const isValidConnection = (connection: Partial<Connection>) => pairOf(connection) !== undefined;

function onConnect(connection: Connection): void {
  const pair = pairOf(connection);
  if (pair) connect(...pair);
}

/** A line dropped on a card joins the pin that fits, and one dropped on the canvas asks for a new node. */
const onConnectEnd: OnConnectEnd = (event, { isValid }) => {
  const { end } = useDraggedPin.getState();
  useDraggedPin.setState({ end: undefined });
  const { clientX: x, clientY: y } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
  const under = document.elementFromPoint(x, y);
  if (isValid || !end || !camera.lens || !camera.element?.contains(under)) return;
  const node = under?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
  const at = camera.lens.screenToFlowPosition({ x, y });
  attempt(() => {
    if (node === undefined) return askForJoinedNode(end, at);
    if (node === end.node) return;
    const partners = under?.closest(".react-flow__handle") ? [] : partnersOf(end, [node]);
    if (partners.length === 0) throw new Error(`${end.node}.${end.name} does not fit there`);
    return partners.length === 1 ? partners[0]?.pick() : askChoice(`Join ${end.node}.${end.name} to`, partners);
  });
};

function withSelections(ids: string[], changes: (NodeChange | EdgeChange)[]): string[] {
  const selections = changes.filter((change) => change.type === "select");
  const result = new Set(ids);
  for (const { id, selected } of selections) result[selected ? "add" : "delete"](id);
  return selections.length > 0 ? [...result] : ids;
}

const onEdgesChange = (changes: EdgeChange[]) =>
  useWorkspace.setState({ selectedLines: withSelections(workspace().selectedLines, changes) });
const onConnectStart = (_: unknown, pin: { nodeId: string | null; handleId: string | null }) =>
  useDraggedPin.setState({ end: endOf(pin.nodeId, pin.handleId) });

function onNodeDoubleClick(event: MouseEvent, { id, data }: CardNodeType): void {
  if ((event.target as HTMLElement).closest(".code-field, select, button")) return;
  attempt(() => (data.card.role === "group" ? stepInto(id) : askToRename(id)));
}

function onPaneContextMenu(event: { preventDefault: () => void }): void {
  event.preventDefault();
  attempt(askForNode);
}

function onNodeContextMenu(event: MouseEvent, { id }: CardNodeType): void {
  if ((event.target as HTMLElement).closest(".code-editor")) return;
  event.preventDefault();
  if (!workspace().selection.includes(id)) select([id]);
  attempt(askForNodeCommand);
}

function NoNodes({ path }: { path: Path }) {
  const declarations = useWorkspace((state) => currentCheck(state)?.description.declarations);
  const count = declarations?.filter(({ file }) => file === path).length ?? 0;
  return (
    <div className="blank">
      <p>No nodes here. Press A, or click with the right button, to add one.</p>
      {count > 0 && (
        <button className="primary" onClick={() => show({ kind: "declarations" })}>
          Show its {count === 1 ? "declaration" : `${count} declarations`}
        </button>
      )}
    </div>
  );
}

function Surface({ path, board, viewport }: { path: Path; board: Board; viewport: Viewport }) {
  const selection = useWorkspace((state) => state.selection);
  const selectedLines = useWorkspace((state) => state.selectedLines);
  const revealed = useRevealed((state) => state.id);
  const far = useStore((state) => state.transform[2] < DETAIL_ZOOM);
  const lens = useReactFlow();
  // Where dragged cards are, until the board that follows from the drop has come.
  const [dragged, setDragged] = useState(NOWHERE);
  const dragging = useRef(false);
  useLayoutEffect(() => void (dragging.current || setDragged(NOWHERE)), [board]);

  useEffect(() => {
    camera.lens = lens;
    if (revealed === undefined || !lens.viewportInitialized || !board.cards.has(revealed)) return;
    bringIntoView(board, revealed);
    useRevealed.setState({ id: undefined });
  }, [lens, board, revealed]);

  const onNodesChange = useCallback((changes: NodeChange[]) => {
    const selection = withSelections(workspace().selection, changes);
    if (selection !== workspace().selection) useWorkspace.setState({ selection });
    const moves = changes.filter((change) => change.type === "position");
    if (moves.length === 0) return;
    const places: Places = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
    dragging.current = moves.some((change) => change.dragging);
    setDragged((before) => new Map([...before, ...places]));
    if (!dragging.current) move(places);
  }, []);
  const onMoveEnd = useCallback((_: unknown, seen: Viewport) => void viewports.set(path, seen), [path]);

  return (
    <ReactFlow
      nodes={useNodes(board, dragged, selection, far)}
      edges={useEdges(board, selection, selectedLines, far)}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      {...{
        onNodesChange,
        onEdgesChange,
        onConnect,
        onConnectStart,
        onConnectEnd,
        isValidConnection,
        onNodeDoubleClick,
        onNodeContextMenu,
        onPaneContextMenu,
        onMoveEnd,
      }}
      defaultViewport={viewport}
      minZoom={LEAST_ZOOM}
      maxZoom={2}
      onlyRenderVisibleElements
      panOnDrag={PAN_BUTTONS}
      selectionOnDrag
      selectionMode={SelectionMode.Partial}
      selectionKeyCode={null}
      multiSelectionKeyCode={MULTI_SELECT}
      deleteKeyCode={null}
      disableKeyboardA11y
      nodesFocusable={false}
      edgesFocusable={false}
      zoomOnDoubleClick={false}
      connectOnClick={false}
      nodeDragThreshold={3}
      nodeClickDistance={3}
      attributionPosition="bottom-left"
    >
      {far ? <FarLines board={board} dragged={dragged} /> : <Background gap={20} />}
      {board.cards.size > 1 && <Minimap board={board} />}
      <Panel position="top-left" className="row toolbar">
        <button title="A" onClick={() => attempt(askForNode)}>
          <Icon shape="add" /> Add a node
        </button>
        <IconButton shape="search" label="Find a node (Ctrl+F)" onClick={askToFind} />
        <IconButton shape="tidy" label="Tidy the layout (T)" onClick={tidy} />
        <IconButton shape="fit" label="Fit in the view (F)" onClick={() => fit(board, selection)} />
      </Panel>
      {board.cards.size === 0 && <NoNodes path={path} />}
    </ReactFlow>
  );
}

function onPointerDownCapture({ target, currentTarget }: PointerEvent<HTMLElement>): void {
  if (!(target as HTMLElement).closest(".code-editor, select")) currentTarget.focus();
}

function onPointerMove({ target, clientX: x, clientY: y }: PointerEvent): void {
  camera.pointer = (target as HTMLElement).closest(".react-flow__panel") ? undefined : { x, y };
}

export function Canvas({ path, board }: { path: Path; board: Board }) {
  const element = useRef<HTMLDivElement>(null);
  const first = useRef(board);
  const [viewport, setViewport] = useState<Viewport>();
  useLayoutEffect(() => {
    const own = element.current as HTMLElement;
    camera.element = own;
    own.focus();
    setViewport(viewports.get(path) ?? framing(first.current, first.current.cards.keys(), own.getBoundingClientRect()));
    return () => void Object.assign(camera, { element: undefined, lens: undefined, pointer: undefined });
  }, [path]);
  return (
    <div
      ref={element}
      className="canvas"
      tabIndex={0}
      aria-label={`Graph ${path}`}
      role="group"
      {...{ onPointerDownCapture, onPointerMove }}
    >
      {viewport && (
        <ReactFlowProvider>
          <Surface path={path} board={board} viewport={viewport} />
        </ReactFlowProvider>
      )}
    </div>
  );
}
