// The words of an expression, for colouring it and for finding the outputs that it reads.
import type { Source } from "../server/protocol";

export interface Token {
  kind: "string" | "number" | "call" | "member" | "word" | "other";
  text: string;
  from: number;
}

const TOKEN = /('(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|(\d[\w.]*)|([\p{L}_][\p{L}\d_]*)(?=(\s*\()?)|\.\.|\s+|[^]/gu;

export function tokenise(expression: string): Token[] {
  let previous = "";
  return [...expression.matchAll(TOKEN)].map(({ 0: text, 1: string, 2: number, 3: word, 4: call, index }) => {
    const name = previous === "." ? "member" : call && !/^(and|or|not)$/.test(text) ? "call" : "word";
    if (text.trim()) previous = text;
    return { kind: string ? "string" : number ? "number" : word ? name : "other", text, from: index };
  });
}

/** The expression with each `node.pin` replaced by what `replace` gives for it, if anything. */
export function rewriteReads(expression: string, replace: (source: Source) => string | undefined): string {
  const tokens = tokenise(expression).filter((token) => token.text.trim());
  let [result, done] = ["", 0];
  tokens.forEach((token, index) => {
    const pin = tokens[index + 2];
    if (token.kind !== "word" || tokens[index + 1]?.text !== "." || pin?.kind !== "member") return;
    const replacement = replace({ node: token.text, pin: pin.text });
    if (replacement === undefined) return;
    result += expression.slice(done, token.from) + replacement;
    done = pin.from + pin.text.length;
  });
  return result + expression.slice(done);
}
