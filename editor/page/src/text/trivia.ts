// Trivia is what stands between JSON's tokens: white space and comments.

const TOKEN = /\/\/[^\r\n]*|\/\*[^]*?\*\/|\r\n|[^]/g;

const isBreak = (token: string) => token[0] === "\r" || token[0] === "\n";

export const tokens = (trivia: string): string[] => trivia.match(TOKEN) ?? [];
export const hasComment = (trivia: string) => trivia.includes("/");
export const beginsLine = isBreak;

/** Two stretches of trivia as one, with a line break if a line comment would otherwise swallow what comes next. */
export function joined(before: string, after: string, lineEnd: string): string {
  const open = hasComment(before) && (tokens(before).at(-1) ?? "").startsWith("//");
  return before + (open && !isBreak(after) ? lineEnd : "") + after;
}

function cut(all: string[], at: number): [string, string] {
  return [all.slice(0, at).join(""), all.slice(at).join("")];
}

/** What finishes the present line, and the rest. With no line break, all of it is the rest. */
export function atFirstBreak(trivia: string): [string, string] {
  const all = tokens(trivia);
  return cut(all, Math.max(all.findIndex(isBreak), 0));
}

/** The whole lines, and the last break with what follows it. */
export function atLastBreak(trivia: string): [string, string] {
  const all = tokens(trivia);
  return cut(all, Math.max(all.findLastIndex(isBreak), 0));
}

/** What stands before and after the comma between two items, if there is one. */
export function atComma(between: string): [string, string] | undefined {
  const all = tokens(between);
  const comma = all.indexOf(",");
  if (comma < 0) return undefined;
  const [before, after] = cut(all, comma);
  return [before, after.slice(1)];
}

/** The words of the comments, without their markers. */
export function prose(trivia: string): string {
  if (!hasComment(trivia)) return "";
  return tokens(trivia)
    .filter(hasComment)
    .map((comment) => comment.replace(/^\/[/*]+|\*\/$/g, ""))
    .join(" ")
    .replace(/\s+/g, " ")
    .trim();
}

export const lineEndOf = (text: string) => /\r\n|\n|\r/.exec(text)?.[0] ?? "\n";
