// A state machine as states and transitions.
import {
  Background,
  BaseEdge,
  EdgeLabelRenderer,
  Handle,
  MarkerType,
  Panel,
  Position,
  ReactFlow,
  useInternalNode,
  type Edge,
  type EdgeProps,
  type InternalNode,
  type Node,
  type NodeChange,
  type NodeProps,
  type OnConnectEnd,
} from "@xyflow/react";
import { useEffect, useMemo, useState, type KeyboardEvent } from "react";
import { activeStates, censusOf } from "../debug/activity";
import { useDebug } from "../debug/session";
import { coordinates, type Point } from "../graph/nodes";
import type { Document } from "../text/document";
import { Icon } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { edit } from "../workspace/history";
import { askForState, askForTrigger, choose, removeChosen, useChosen } from "./actions";
import { ANY, layOutStates, shortened, type StateBox } from "./layout";
import { stateKey, type MachineAt } from "./machine";

type StateNodeType = Node<{ box: StateBox; machine: string }>;
type TransitionEdgeType = Edge<{ label: string; bend: number; via?: Point & { anchor: string } }>;

const idOf = (name: string) => `state ${name}`;
const nameOf = (id: string) => id.slice("state ".length);

function StateNode({ data: { box, machine } }: NodeProps<StateNodeType>) {
  const active = useDebug((state) => activeStates(state, machine).includes(box.name));
  const census = useDebug((state) => censusOf(state, machine, box.name));
  return (
    <div className={`state ${box.name === ANY ? "any" : ""} ${active ? "active" : ""}`}>
      <header>
        {box.initial && <i className="dot" title="The initial state" />}
        {box.name || "any state"}
        {census > 0 && <output title="How many entities are in this state">{census.toLocaleString("en")}</output>}
      </header>
      {box.lines.map((line, index) => (
        <p key={index}>{line}</p>
      ))}
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle
        type="source"
        position={Position.Right}
        className="event joined"
        title="Drag to a state for a transition"
      />
    </div>
  );
}

function rectangleOf(node: InternalNode) {
  const [width = 0, height = 0] = [node.width, node.height];
  return {
    x: node.internals.positionAbsolute.x + width / 2,
    y: node.internals.positionAbsolute.y + height / 2,
    width,
    height,
  };
}

/** Where the line from a rectangle's centre to a point leaves it. */
function rim(box: ReturnType<typeof rectangleOf>, towards: Point): Point {
  const [dx, dy] = [towards.x - box.x, towards.y - box.y];
  const share = Math.min(box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy), 1e6);
  return { x: box.x + dx * share, y: box.y + dy * share };
}

/** An arc between two boxes. `bend` parts those that join the same two. */
function arc(from: InternalNode, to: InternalNode, bend: number): [Point, Point, Point] {
  const [a, b] = [rectangleOf(from), rectangleOf(to)];
  const nested =
    Math.abs(a.x - b.x) * 2 < Math.abs(a.width - b.width) + 1 &&
    Math.abs(a.y - b.y) * 2 < Math.abs(a.height - b.height) + 1;
  if (nested) {
    const [right, y] = [(box: typeof a) => box.x + box.width / 2, a.height < b.height ? a.y : b.y];
    return [
      { x: right(a), y: y - 8 },
      { x: Math.max(right(a), right(b)) + 110, y: y + bend * 44 },
      { x: right(b), y: y + 8 },
    ];
  }
  const [start, end] = [rim(a, b), rim(b, a)];
  const length = Math.hypot(end.x - start.x, end.y - start.y) || 1;
  const [across, down] = [(end.y - start.y) / length, (start.x - end.x) / length];
  const middle = { x: (start.x + end.x) / 2 + across * bend * 260, y: (start.y + end.y) / 2 + down * bend * 110 };
  return [rim(a, middle), middle, rim(b, middle)];
}

/** An arc between two boxes whose middle is at a point. */
function arcThrough(from: InternalNode, to: InternalNode, middle: Point): [Point, Point, Point] {
  const [a, c] = [rim(rectangleOf(from), middle), rim(rectangleOf(to), middle)];
  return [a, { x: 2 * middle.x - (a.x + c.x) / 2, y: 2 * middle.y - (a.y + c.y) / 2 }, c];
}

function TransitionEdge({ id, source, target, data, selected, markerEnd }: EdgeProps<TransitionEdgeType>) {
  const [from, to] = [useInternalNode(source), useInternalNode(target)];
  const corner = useInternalNode(data?.via?.anchor ?? source)?.internals.positionAbsolute;
  if (!from || !to || !data || !corner) return null;
  const [a, b, c] = data.via
    ? arcThrough(from, to, { x: corner.x + data.via.x, y: corner.y + data.via.y })
    : arc(from, to, data.bend);
  const [x, y] = [(a.x + 2 * b.x + c.x) / 4, (a.y + 2 * b.y + c.y) / 4];
  return (
    <>
      <BaseEdge className="transition" path={`M${a.x} ${a.y}Q${b.x} ${b.y} ${c.x} ${c.y}`} markerEnd={markerEnd} />
      <EdgeLabelRenderer>
        <button
          className="trigger nodrag nopan"
          aria-pressed={selected}
          title={data.label}
          style={{ transform: `translate(${x}px, ${y}px) translate(-50%, -50%)` }}
          onClick={() => choose({ transition: id })}
        >
          {shortened(data.label)}
        </button>
      </EdgeLabelRenderer>
    </>
  );
}

const NODE_TYPES = { state: StateNode };
const EDGE_TYPES = { transition: TransitionEdge };

function edgesOf({ machine }: MachineAt, boxes: StateBox[], chosen: string | undefined): TransitionEdgeType[] {
  const vias = new Map(
    boxes.flatMap(({ name, labels }) =>
      labels.map(({ transition, x, y }) => [machine.transitions[transition], { x, y, anchor: idOf(name) }]),
    ),
  );
  const drawn = machine.transitions.filter(({ to }) => to !== "");
  return drawn.map((transition) => {
    const { from, to, label, key } = transition;
    const alike = drawn.filter(
      (other) => (other.from === from && other.to === to) || (other.from === to && other.to === from),
    );
    const bend = (alike.indexOf(transition) - (alike.length - 1) / 2) * (from > to ? -1 : 1);
    const id = key.join("/");
    return {
      id,
      type: "transition",
      source: idOf(from),
      target: idOf(to),
      selected: id === chosen,
      zIndex: 50,
      markerEnd: { type: MarkerType.ArrowClosed, color: "var(--link)" },
      data: { label, bend, via: vias.get(transition) },
    };
  });
}

export function StateCanvas({ document, id, machine }: MachineAt & { document: Document }) {
  const at = useMemo(() => ({ id, machine }), [id, machine]);
  const chosen = useChosen();
  const [dragged, setDragged] = useState<{ id: string; position?: Point }>();
  useEffect(() => choose({}), []);
  const boxes = useMemo(() => layOutStates(document, at), [document, at]);
  const nodes = boxes.map((box): StateNodeType => {
    const { name, parent, x, y, width, height } = box;
    const position = (dragged?.id === idOf(name) && dragged.position) || { x, y };
    return {
      id: idOf(name),
      type: "state",
      parentId: parent && idOf(parent),
      position,
      width,
      height,
      measured: { width, height },
      draggable: name !== ANY,
      selected: name === chosen.state,
      data: { box, machine: id },
    };
  });

  const onNodesChange = (changes: NodeChange[]) => {
    for (const change of changes) {
      if (change.type === "select" && change.selected) choose({ state: nameOf(change.id) });
      if (change.type !== "position" || !change.position) continue;
      setDragged(change.dragging ? change : undefined);
      const nested = boxes.find((box) => idOf(box.name) === change.id)?.parent !== undefined;
      const point = nested
        ? { x: Math.max(change.position.x, 10), y: Math.max(change.position.y, 36) }
        : change.position;
      if (!change.dragging)
        edit("move", (edited) => edited.set([...stateKey(at, nameOf(change.id)), "at"], coordinates(point)));
    }
  };
  const onConnectEnd: OnConnectEnd = (event, { fromNode }) => {
    const { clientX, clientY } = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
    const target = window.document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>(".react-flow__node")
      ?.dataset.id;
    if (fromNode && target && nameOf(target) !== ANY)
      attempt(() => askForTrigger(at, nameOf(fromNode.id), nameOf(target)));
  };
  const onKeyDown = ({ key }: KeyboardEvent) =>
    (key === "Delete" || key === "Backspace") && attempt(() => removeChosen(at));

  return (
    <div className="canvas states" role="group" aria-label={`States of ${id}`} tabIndex={0} onKeyDown={onKeyDown}>
      <ReactFlow
        nodes={nodes}
        edges={edgesOf(at, boxes, chosen.transition)}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={onNodesChange}
        onConnectEnd={onConnectEnd}
        onEdgeClick={(_, edge) => choose({ transition: edge.id })}
        onPaneClick={() => choose({})}
        fitView
        fitViewOptions={{ maxZoom: 1.1, padding: 0.2 }}
        minZoom={0.2}
        panOnDrag={[0, 1, 2]}
        deleteKeyCode={null}
        elevateNodesOnSelect={false}
        connectOnClick={false}
        attributionPosition="bottom-left"
      >
        <Background gap={20} />
        <Panel position="top-left" className="row toolbar">
          <button onClick={() => askForState(at)}>
            <Icon shape="add" /> Add a state
          </button>
        </Panel>
      </ReactFlow>
    </div>
  );
}
