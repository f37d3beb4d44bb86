// A node's inputs and text settings, edited in place on its card or in the inspector.
import { pinKey, setInput } from "../graph/connections";
import { literalsOf, readInput, type Shown } from "../graph/values";
import { api } from "../server/api";
import type { Diagnostic, Field, Input } from "../server/protocol";
import { edit } from "../workspace/history";
import { currentCheck, draft, workspace } from "../workspace/store";
import { CodeField, Coloured } from "./CodeField";

interface InputProps {
  id: string;
  input: Input;
  shown: Shown;
  diagnostics: Diagnostic[];
  onCard?: boolean;
}

export function InputField({ id, input, shown, diagnostics, onCard }: InputProps) {
  const fault = diagnostics.find(
    ({ node, pin, severity }) => node === id && pin === input.name && severity === "fault",
  );
  const faultAt = shown.form === "expression" ? fault?.offset : undefined;
  const commit = (text: string) => {
    const description = currentCheck()?.description;
    if (!description) return;
    const value = readInput(text, literalsOf(input.type, workspace().catalog, description), description);
    edit(`set ${id}.${input.name}`, (document) => setInput(document, pinKey(id, input), value));
  };
  return (
    <CodeField
      label={`${id}.${input.name}`}
      text={shown.text}
      isExpression
      faultAt={faultAt}
      onCard={onCard}
      className={`${shown.form} ${fault ? "faulty" : ""}`}
      complete={(before) => api.complete(draft(), id, { before })}
      onCommit={commit}
    >
      {shown.form === "unset" ? (!fault && input.fallback) || "…" : <Coloured text={shown.text} faultAt={faultAt} />}
    </CodeField>
  );
}

export function TextSetting({ id, field, text, onCard }: { id: string; field: Field; text: string; onCard?: boolean }) {
  return (
    <CodeField
      label={`${id}.${field.key}`}
      text={text}
      className={text ? "setting" : "unset"}
      onCard={onCard}
      complete={() => api.complete(draft(), id, { setting: field.key })}
      onCommit={(typed) =>
        edit(`set ${id}.${field.key}`, (document) => document.set(["nodes", id, field.key], typed || undefined))
      }
    >
      {text || "…"}
    </CodeField>
  );
}
