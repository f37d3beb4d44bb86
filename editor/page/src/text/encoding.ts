// A file's bytes as text and back again. Graphs are UTF-8 or UTF-16, told apart as libflow does.

export interface Encoding {
  name: "utf-8" | "utf-16le" | "utf-16be";
  /** The byte order marks that the file begins with. */
  marks: string;
}

export const UTF8: Encoding = { name: "utf-8", marks: "" };

/** Throws if the bytes are not text, since saving a guess would damage the file. */
export function decode(bytes: Uint8Array): { text: string; encoding: Encoding } {
  const [first, second] = bytes;
  const little = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const big = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const name = little ? "utf-16le" : big ? "utf-16be" : "utf-8";
  const whole = new TextDecoder(name, { fatal: true, ignoreBOM: true }).decode(bytes);
  const text = whole.replace(/^\uFEFF+/, "");
  return { text, encoding: { name, marks: whole.slice(0, whole.length - text.length) } };
}

export function encode(text: string, { name, marks }: Encoding): Uint8Array<ArrayBuffer> {
  const whole = marks + text;
  if (name === "utf-8") return new TextEncoder().encode(whole);
  const view = new DataView(new ArrayBuffer(whole.length * 2));
  for (let i = 0; i < whole.length; i++) view.setUint16(i * 2, whole.charCodeAt(i), name === "utf-16le");
  return new Uint8Array(view.buffer);
}
