// A value that turns into a small editor with completion when it is clicked.
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  moveCompletionSelection,
  selectedCompletion,
  startCompletion,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { history, historyKeymap, standardKeymap } from "@codemirror/commands";
import { Prec } from "@codemirror/state";
import { Decoration, EditorView, keymap, tooltips } from "@codemirror/view";
import { useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { camera } from "../canvas/camera";
import { tokenise } from "../graph/expression";
import type { Completions } from "../server/protocol";

interface Editing {
  label: string;
  text: string;
  /** An expression is coloured, and completed word by word. Anything else is completed as a whole. */
  isExpression?: boolean;
  /** Where in the text a fault begins. */
  faultAt?: number;
  complete: (before: string) => Promise<Completions>;
  onCommit: (text: string) => void;
}

function marked(text: string, faultAt: number | undefined) {
  const tokens = tokenise(text);
  const faulty = faultAt === undefined ? undefined : tokens.findLast((token) => token.from <= faultAt);
  return tokens.map((token) => ({
    ...token,
    className: `token-${token.kind}${token === faulty ? " token-fault" : ""}`,
  }));
}

export function Coloured({ text, faultAt }: { text: string; faultAt?: number }) {
  return marked(text, faultAt).map((token) => (
    <span key={token.from} className={token.className}>
      {token.text}
    </span>
  ));
}

function colouring({ text: original, faultAt }: Editing) {
  return EditorView.decorations.compute(["doc"], ({ doc }) => {
    const text = doc.toString();
    const tokens = marked(text, text === original ? faultAt : undefined);
    return Decoration.set(
      tokens.map(({ from, text, className }) => Decoration.mark({ class: className }).range(from, from + text.length)),
    );
  });
}

function completion({ complete, isExpression }: Editing) {
  const source = async ({ state, pos, explicit }: CompletionContext) => {
    const before = state.sliceDoc(0, pos);
    if (isExpression && !explicit && (!/[\w.']$/.test(before) || tokenise(before).at(-1)?.kind === "number"))
      return null;
    const { length, options } = await complete(before);
    const typed = options.map(({ label, kind, detail }) => ({ label, detail: detail || kind }));
    return isExpression
      ? { from: pos - length, options: typed, validFor: /^\w*$/ }
      : { from: 0, to: explicit ? state.doc.length : undefined, options: typed, filter: !explicit };
  };
  return autocompletion({ override: [source], icons: false, selectOnOpen: false, interactionDelay: 0 });
}

function Editor(props: Editing & { onClose: (byKey: boolean) => void }) {
  const parent = useRef<HTMLDivElement>(null);
  const first = useRef(props);
  useLayoutEffect(() => {
    const editing = first.current;
    let open = true;
    const close = (keep: boolean, byKey: boolean) => {
      if (!open) return true;
      open = false;
      const text = view.state.doc.toString();
      if (keep && text !== editing.text) editing.onCommit(text);
      editing.onClose(byKey);
      return true;
    };
    const enter = () =>
      (selectedCompletion(view.state) && acceptCompletion(view) && editing.isExpression) || close(true, true);
    const view: EditorView = new EditorView({
      parent: parent.current as HTMLElement,
      doc: editing.text,
      selection: {
        anchor: editing.isExpression && editing.text.length > 12 ? editing.text.length : 0,
        head: editing.text.length,
      },
      extensions: [
        Prec.highest(
          keymap.of([
            { key: "Enter", run: enter },
            { key: "Tab", run: completeFirst },
          ]),
        ),
        completion(editing),
        keymap.of([{ key: "Escape", run: () => close(false, true) }, ...standardKeymap, ...historyKeymap]),
        history(),
        editing.isExpression ? [colouring(editing), closeBrackets()] : [],
        tooltips({ parent: document.body }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": editing.label }),
        EditorView.domEventHandlers({ blur: () => void (document.hasFocus() && close(true, false)) }),
      ],
    });
    view.focus();
    if (!editing.isExpression) startCompletion(view);
    return () => {
      open = false;
      view.destroy();
    };
  }, []);
  return <div ref={parent} className="code-editor nodrag nowheel nokey" />;
}

/** Takes the chosen completion, or else the first. */
function completeFirst(view: EditorView): boolean {
  return (selectedCompletion(view.state) !== null || moveCompletionSelection(true)(view)) && acceptCompletion(view);
}

export function CodeField({
  children,
  className,
  onCard,
  ...editing
}: Editing & { children: ReactNode; className?: string; onCard?: boolean }) {
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const onClose = (byKey: boolean) => {
    setOpen(false);
    if (byKey) (onCard ? camera.element : button.current)?.focus();
  };
  return (
    <div className={`code-field ${className ?? ""}`}>
      <button
        ref={button}
        type="button"
        className="code"
        tabIndex={onCard || open ? -1 : 0}
        aria-label={editing.label}
        onClick={() => setOpen(true)}
      >
        {children}
      </button>
      {open && <Editor {...editing} onClose={onClose} />}
    </div>
  );
}
