// Shows the open dialog.
import { useEffect, useLayoutEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { closeDialog, useDialog, type Choice, type Naming, type Picking } from "./dialogs";
import { attempt, messageOf } from "./notices";

const MOST_SHOWN = 250;

function Modal({ title, children }: { title: string; children: ReactNode }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-label={title}
      onCancel={closeDialog}
      onMouseDown={(event) => event.target === ref.current && closeDialog()}
    >
      {children}
    </dialog>
  );
}

/** Those that have every word, the closest first. */
function matching(choices: Choice[], query: string): Choice[] {
  const plain = (text = "") => text.toLowerCase().replaceAll("_", " ");
  const wanted = plain(query).trim();
  const words = wanted.split(/\s+/);
  const rank = ({ label, detail, about }: Choice) => {
    const name = plain(label);
    const has = (text: string) => words.every((word) => text.includes(word));
    return [
      name === wanted,
      name.startsWith(wanted),
      has(name),
      has(`${name} ${plain(detail)}`),
      has(`${name} ${plain(about)}`),
    ].indexOf(true);
  };
  const ranked = choices.map((choice) => ({ choice, rank: rank(choice) })).filter((one) => one.rank >= 0);
  return ranked.sort((a, b) => a.rank - b.rank).map((one) => one.choice);
}

function Picker({ title, choices }: Picking) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const [entered, setEntered] = useState(false);
  const found = useMemo(() => matching(choices ?? [], query).slice(0, MOST_SHOWN), [choices, query]);
  const chosen = found[active];
  const pick = (choice: Choice) => {
    closeDialog();
    attempt(choice.pick);
  };
  // Enter may come before the choices do.
  useEffect(() => {
    if (!entered || !choices) return;
    setEntered(false);
    if (chosen) pick(chosen);
  }, [entered, choices, chosen]);
  useEffect(() => void document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);

  const onKeyDown = (event: KeyboardEvent) => {
    const move = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (move) setActive(Math.max(Math.min(active + move, found.length - 1), 0));
    else if (event.key === "Enter") setEntered(true);
    else return;
    event.preventDefault();
  };
  return (
    <div className="picker">
      <input
        role="combobox"
        aria-label={title}
        aria-expanded
        aria-controls="choices"
        aria-activedescendant={`choice-${active}`}
        placeholder={title}
        spellCheck={false}
        value={query}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setQuery(event.target.value);
          setActive(0);
        }}
      />
      <ul id="choices" role="listbox" aria-label={title}>
        {found.map((choice, index) => (
          <li
            key={index}
            id={`choice-${index}`}
            role="option"
            aria-selected={index === active}
            onMouseMove={() => setActive(index)}
            onClick={() => pick(choice)}
          >
            <span>{choice.label}</span>
            <small>{choice.detail}</small>
          </li>
        ))}
      </ul>
      <p className="about">{choices && found.length === 0 ? "Nothing matches." : chosen?.about?.replaceAll("`", "")}</p>
    </div>
  );
}

function NameForm({ title, verb, initial, accept }: Naming) {
  const [name, setName] = useState(initial);
  const [problem, setProblem] = useState("");
  const submit = async () => {
    const asked = useDialog.getState().dialog;
    await accept(name.trim());
    if (useDialog.getState().dialog === asked) closeDialog();
  };
  return (
    <form
      className="name-form"
      onSubmit={(event) => {
        event.preventDefault();
        submit().catch((error: unknown) => setProblem(messageOf(error)));
      }}
    >
      <label>
        <h2>{title}</h2>
        <input
          value={name}
          spellCheck={false}
          onChange={(event) => setName(event.target.value)}
          onFocus={(event) => event.target.setSelectionRange(name.lastIndexOf("/") + 1, name.length)}
        />
      </label>
      {problem && (
        <p role="alert" className="fault">
          {problem}
        </p>
      )}
      <footer>
        <button type="button" onClick={closeDialog}>
          Cancel
        </button>
        <button className="primary" disabled={/(^|\/)\s*$/.test(name)}>
          {verb}
        </button>
      </footer>
    </form>
  );
}

export function DialogHost() {
  const { dialog, serial } = useDialog();
  return (
    dialog && (
      <Modal key={serial} title={dialog.title}>
        {dialog.kind === "pick" ? <Picker {...dialog} /> : <NameForm {...dialog} />}
      </Modal>
    )
  );
}
