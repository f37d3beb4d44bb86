// A text field that hands over what was typed on Enter, or when it loses the focus.
import { useId, useState, type ClipboardEvent, type KeyboardEvent } from "react";
import { attempt } from "../ui/notices";

interface Props {
  label: string;
  value: string;
  onCommit: (text: string) => unknown;
  placeholder?: string;
  choices?: string[];
  multiline?: boolean;
  className?: string;
  fault?: string;
  onPaste?: (event: ClipboardEvent) => void;
}

export function TextBox({ label, value, onCommit, choices, multiline, fault, ...rest }: Props) {
  const [typed, setTyped] = useState<string>();
  const list = useId();
  const commit = () => {
    setTyped(undefined);
    if (typed !== undefined && typed !== value) attempt(() => onCommit(typed));
  };
  const common = {
    ...rest,
    "aria-label": label,
    "aria-invalid": fault !== undefined,
    title: fault ?? (value.length > 16 && !multiline ? value : undefined),
    value: typed ?? value,
    spellCheck: multiline ?? false,
    onChange: (event: { target: { value: string } }) => setTyped(event.target.value),
    onBlur: commit,
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key === "Enter" && !multiline) commit();
      if (event.key !== "Escape" || typed === undefined) return;
      setTyped(undefined);
      event.preventDefault();
    },
  };
  if (multiline) return <textarea {...common} />;
  return (
    <>
      <input {...common} list={choices && list} />
      {choices && (
        <datalist id={list}>
          {choices.map((choice) => (
            <option key={choice} value={choice} />
          ))}
        </datalist>
      )}
    </>
  );
}

/** A field that makes something of the name typed into it, and is then empty again. */
export function Adder({
  noun,
  onAdd,
  choices,
}: {
  noun: string;
  onAdd: (name: string) => unknown;
  choices?: string[];
}) {
  return (
    <TextBox
      className="adder"
      label={`Add ${noun}`}
      placeholder={noun.startsWith("to ") ? "+ name" : `+ ${noun}`}
      choices={choices}
      value=""
      onCommit={(name) => name.trim() && onAdd(name.trim())}
    />
  );
}
