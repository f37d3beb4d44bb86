// The graph's text, for comments and for mending a syntax error.
import { standardKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
} from "@codemirror/view";
import { useEffect, useRef } from "react";
import { lineEndOf } from "../text/trivia";
import { commit, redo, undo } from "../workspace/history";
import { currentCheck, currentText, useWorkspace } from "../workspace/store";

const tokens = new MatchDecorator({
  regexp: /("(?:\\.|[^"\\])*")(?=(\s*:)?)|(\/\/.*|\/\*.*?\*\/)|-?\d[\w.+-]*|true|false|null/g,
  decoration: ([, string, colon, comment]) =>
    Decoration.mark({ class: `token-${colon ? "word" : string ? "string" : comment ? "comment" : "number"}` }),
});

const colouring = ViewPlugin.define(
  (view) => ({
    marks: tokens.createDeco(view),
    update(update) {
      this.marks = tokens.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

/** Replaces only what differs, so that the cursor and the scroll stay. */
function bringUpTo(view: EditorView, text: string): void {
  const [now, wanted] = [view.state.doc.toString(), view.state.toText(text)];
  const next = wanted.toString();
  let [from, kept] = [0, 0];
  while (from < now.length && now[from] === next[from]) from++;
  while (from + kept < Math.min(now.length, next.length) && now.at(-1 - kept) === next.at(-1 - kept)) kept++;
  view.dispatch({ changes: { from, to: now.length - kept, insert: wanted.slice(from, next.length - kept) } });
}

export function TextView({ path, line }: { path: string; line?: number }) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const text = useWorkspace(currentText) ?? "";
  const checked = useWorkspace(currentCheck);
  const lineEnd = lineEndOf(text);

  useEffect(() => {
    const run = (action: () => void) => () => (action(), true);
    const view = new EditorView({
      parent: parent.current as HTMLElement,
      doc: currentText(),
      extensions: [
        EditorState.lineSeparator.of(lineEnd),
        EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n|\n|\r/g, lineEnd)),
        [lineNumbers(), highlightActiveLine(), colouring],
        keymap.of([
          { key: "Mod-z", run: run(undo) },
          { key: "Mod-Shift-z", run: run(redo) },
          { key: "Mod-y", run: run(redo) },
          ...standardKeymap,
        ]),
        EditorView.contentAttributes.of({ "aria-label": "Text of the graph" }),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && commit("type", { [path]: state.sliceDoc() }, true),
        ),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [path, lineEnd]);

  useEffect(() => {
    const view = editor.current;
    if (view && text === currentText() && view.state.sliceDoc() !== text) bringUpTo(view, text);
  }, [text]);

  useEffect(() => {
    const view = editor.current;
    if (!view || checked?.text !== view.state.sliceDoc()) return;
    const { doc } = view.state;
    const marks = checked.description.diagnostics
      .filter(({ file }) => file === path)
      .map(({ line, column, message, severity }) => {
        const { from, to } = doc.line(Math.max(Math.min(line, doc.lines), 1));
        return {
          from: Math.min(from + Math.max(column - 1, 0), to),
          to,
          message,
          severity: severity === "fault" ? ("error" as const) : ("warning" as const),
        };
      });
    view.dispatch(setDiagnostics(view.state, marks));
  }, [checked, path]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !line) return;
    view.dispatch({
      selection: { anchor: view.state.doc.line(Math.min(line, view.state.doc.lines)).from },
      scrollIntoView: true,
    });
    view.focus();
  }, [line]);

  return <div ref={parent} className="text-view" />;
}
