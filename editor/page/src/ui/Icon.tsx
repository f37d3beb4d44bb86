// Small line drawings, and buttons that show one.
import { attempt } from "./notices";

const SHAPES = {
  add: "M8 3v10M3 8h10",
  remove: "M4 4l8 8M12 4l-8 8",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H7",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 000 7H9",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.5 10.5l3 3",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  frame: "M4 3l6 5-6 5zM12.5 3v10",
  back: "M12 3L6 8l6 5zM3.5 3v10",
  stop: "M4 4h8v8H4z",
  dot: "M8 4a4 4 0 100 8 4 4 0 000-8",
  question: "M5.5 6a2.5 2.5 0 115 0C10.5 8 8 8 8 10M8 12.8v.1",
  edit: "M3 13l1-3.5L10.5 3 13 5.5 6.5 12z",
  tidy: "M2 6h4v4H2zM10 2h4v4h-4zM10 10h4v4h-4zM6 8h2M10 4H8v8h2",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  enter: "M3 8h9M8.5 4.5L12 8l-3.5 3.5",
  wire: "M2 12c6 0 6-8 12-8",
};

export type Shape = keyof typeof SHAPES;

export function Icon({ shape }: { shape: Shape }) {
  return (
    <svg className={`icon ${shape}-shape`} viewBox="0 0 16 16" aria-hidden>
      <path d={SHAPES[shape]} />
    </svg>
  );
}

interface Props {
  shape: Shape;
  label: string;
  onClick: () => unknown;
  disabled?: boolean;
  pressed?: boolean;
}

export function IconButton({ shape, label, onClick, disabled, pressed }: Props) {
  return (
    <button
      type="button"
      className="quiet"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={() => attempt(onClick)}
    >
      <Icon shape={shape} />
    </button>
  );
}
