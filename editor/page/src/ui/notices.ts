// Short messages at the foot of the page.
import { create } from "zustand";

export const useNotice = create<{ notice?: { text: string; problem: boolean } }>(() => ({}));

let timer: ReturnType<typeof setTimeout> | undefined;

function post(text: string, problem: boolean): void {
  useNotice.setState({ notice: { text, problem } });
  clearTimeout(timer);
  timer = setTimeout(() => useNotice.setState({ notice: undefined }), problem ? 10000 : 2500);
}

export const tell = (text: string) => post(text, false);
export const warn = (text: string) => post(text, true);
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Runs something that the designer asked for, and says why if it fails. */
export function attempt(action: () => unknown): void {
  const run = async () => void (await action());
  run().catch((error: unknown) => warn(messageOf(error)));
}
