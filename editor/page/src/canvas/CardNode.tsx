// Draws a card.
import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import { memo, type CSSProperties } from "react";
import { create } from "zustand";
import { canJoin, endsOf, type End } from "../actions/connecting";
import { toggleExpanded } from "../actions/selection";
import { hasBreakpoint, toggleBreakpoint } from "../debug/breakpoints";
import { activeStates, activityOf, briefly, duration, keptBy, stopAt } from "../debug/activity";
import { useDebug } from "../debug/session";
import { DeclareButton } from "../forms/declaring";
import { InputField, TextSetting } from "../forms/NodeFields";
import { Choice } from "../forms/Scalars";
import { canBreak, handleOf, isEvent, onLeft, type Card, type Pin, type Row } from "../graph/cards";
import { own, type Activity, type Value } from "../server/protocol";
import { colourOf } from "../ui/colours";
import { Icon } from "../ui/Icon";
import { attempt } from "../ui/notices";
import { currentCheck } from "../workspace/store";

export type CardNodeType = Node<{ card: Card }>;

/** The pin that a line is being drawn from. */
export const useDraggedPin = create<{ end?: End }>(() => ({}));

function PinHandle({ card, pin, fired }: { card: Card; pin: Pin; fired: boolean }) {
  const unfit = useDraggedPin(({ end }) => {
    const self = end && endsOf(currentCheck()?.description, card.id, pin.side)[pin.index];
    return self !== undefined && end !== undefined && !canJoin(end, self);
  });
  const looks = [
    isEvent(pin.side) ? "event" : "value",
    pin.type.includes(" ") && "many",
    pin.joined && "joined",
    unfit && "unfit",
    fired && "fired",
  ];
  return (
    <Handle
      id={handleOf(pin.side, pin.index)}
      type={onLeft(pin.side) ? "target" : "source"}
      position={onLeft(pin.side) ? Position.Left : Position.Right}
      className={looks.filter(Boolean).join(" ")}
      style={{ top: pin.y, "--colour": isEvent(pin.side) ? undefined : colourOf(pin.type) } as CSSProperties}
      title={pin.type ? `${pin.name}: ${pin.type}` : pin.name}
      data-pin={`${pin.side} ${pin.name}`}
    />
  );
}

const LastValue = ({ value }: { value?: Value }) => value && <output title={value.text}>{briefly(value)}</output>;

function StateNames({ id, names, height }: { id: string; names: string[]; height: number }) {
  const active = useDebug((state) => activeStates(state, id).join("\n")).split("\n");
  return (
    <p className="state-names" style={{ height }} title="Double-click to see the states">
      {names.map((name, index) => (
        <span key={index} className={active.includes(name) ? "fired" : undefined}>
          {name}
        </span>
      ))}
    </p>
  );
}

function CardRow({ card, row, activity }: { card: Card; row: Row; activity?: Partial<Activity> }) {
  const { id, node, diagnostics } = card;
  const style = { height: row.height };
  if (row.kind === "states") return <StateNames id={id} names={row.names} height={row.height} />;
  if (row.kind === "heading")
    return (
      <div className="card-row heading" style={style}>
        {row.text}
      </div>
    );
  if (row.kind === "pins") {
    const { left, right } = row;
    return (
      <div className="card-row" style={style}>
        <span>{left?.name}</span>
        <span className={right?.side === "outs" && right.name === activity?.fired ? "fired" : undefined}>
          {right?.label ?? right?.name}
        </span>
        {right?.side === "outputs" && <LastValue value={own(activity?.outputs, right.name)} />}
      </div>
    );
  }
  if (row.kind === "setting") {
    const { field, text } = row;
    return (
      <div className="card-row" style={style}>
        <span className="muted">{field.key}</span>
        {field.kind === "text" ? (
          <TextSetting id={id} field={field} text={text} onCard />
        ) : (
          <Choice at={["nodes", id, field.key]} field={field} value={text} />
        )}
      </div>
    );
  }
  const input = node.inputs[row.pin.index];
  return (
    input && (
      <div className={row.below ? "card-row below" : "card-row"} style={style}>
        <span>{row.label}</span>
        <InputField id={id} input={input} shown={row.shown} diagnostics={diagnostics} onCard />
        {row.shown.form !== "literal" && row.shown.form !== "unset" && (
          <LastValue value={own(activity?.inputs, input.name)} />
        )}
      </div>
    )
  );
}

const worstOf = ({ diagnostics }: Card) => diagnostics.find(({ severity }) => severity === "fault") ?? diagnostics[0];

export const CardNode = memo(function CardNode({ data: { card } }: NodeProps<CardNodeType>) {
  const { id, node, subject, diagnostics } = card;
  const activity = useDebug((state) => activityOf(state, id));
  const stop = useDebug((state) => stopAt(state, id));
  const breaks = useDebug((state) => hasBreakpoint(state, id));
  const kept = useDebug((state) => keptBy(state, id));
  const shown = stop ? { ...activity, inputs: { ...activity?.inputs, ...stop.pins } } : activity;
  const worst = worstOf(card);
  return (
    <div className={`card ${card.role} ${worst ? `has-${worst.severity}` : ""} ${stop ? "stopped" : ""}`}>
      {card.caption && (
        <p className="caption" title={card.caption} style={{ maxHeight: card.captionHeight - 4 }}>
          {card.caption}
        </p>
      )}
      <header>
        <div className="title">
          <b>{node.type}</b>
          {subject ? (
            <TextSetting id={id} field={subject} text={node.subject ?? ""} onCard />
          ) : (
            <span>{node.subject}</span>
          )}
        </div>
        <small>
          <span>{id}</span>
          {activity && (
            <span className="activity" title="How often it has acted, and the time that took">
              {activity.count > 0 && `${activity.count.toLocaleString("en")}× `}
              {duration(activity.seconds)}
            </span>
          )}
        </small>
      </header>
      {card.rows.map((row, index) => (
        <CardRow key={index} card={card} row={row} activity={shown} />
      ))}
      {card.note && (
        <p className="note" title={card.note} style={{ height: card.noteHeight }}>
          {card.note}
        </p>
      )}
      {card.pins.map((pin) => (
        <PinHandle
          key={handleOf(pin.side, pin.index)}
          card={card}
          pin={pin}
          fired={pin.side === "outs" && pin.name === activity?.fired}
        />
      ))}
      {canBreak(node) && (
        <button
          className="breakpoint nodrag"
          tabIndex={-1}
          title="Breakpoint (F9)"
          aria-label={`Breakpoint on ${id}`}
          aria-pressed={breaks}
          onClick={() => attempt(() => toggleBreakpoint(id))}
        />
      )}
      {card.spare.length > 0 && (
        <button
          className="expander nodrag"
          tabIndex={-1}
          title={`${card.expanded ? "Hide" : "Show"} ${card.spare.join(", ")} (E)`}
          aria-label={`What is optional on ${id}`}
          aria-expanded={card.expanded}
          onClick={() => toggleExpanded(id)}
        >
          <Icon shape={card.expanded ? "up" : "down"} />
        </button>
      )}
      {(kept || worst) && (
        <footer>
          {kept && (
            <output className="kept" title="In the entity that is shown at the right">
              {kept}
            </output>
          )}
          {worst && (
            <p className={`callout ${worst.severity}`} title={diagnostics.map(({ message }) => message).join("\n")}>
              {worst.message}
              {diagnostics.length > 1 && ` (and ${diagnostics.length - 1} more)`} <DeclareButton diagnostic={worst} />
            </p>
          )}
        </footer>
      )}
    </div>
  );
});

/** A card from far away. */
export const BoxNode = memo(function BoxNode({ data: { card } }: NodeProps<CardNodeType>) {
  const worst = worstOf(card);
  return <div className={`card box ${card.role} ${worst ? `has-${worst.severity}` : ""}`}>{card.id}</div>;
});
