// The one dialog that is open: a list to pick from, or a name to type.
import { create } from "zustand";

export interface Choice {
  label: string;
  /** Shown at the right, and searched after the label. */
  detail?: string;
  about?: string;
  pick: () => unknown;
}

export interface Picking {
  kind: "pick";
  title: string;
  /** Undefined while they are on their way. */
  choices?: Choice[];
}

export interface Naming {
  kind: "name";
  title: string;
  verb: string;
  initial: string;
  /** If it throws, the dialog stays open and shows why. */
  accept: (name: string) => unknown;
}

export const useDialog = create<{ dialog?: Picking | Naming; serial: number }>(() => ({ serial: 0 }));

const present = (dialog: Picking | Naming) => useDialog.setState(({ serial }) => ({ dialog, serial: serial + 1 }));

export const closeDialog = () => useDialog.setState({ dialog: undefined });

/** Opens at once, so that nothing typed is lost while the choices load. */
export async function askChoice(title: string, loading: Choice[] | Promise<Choice[]>): Promise<void> {
  const dialog: Picking = { kind: "pick", title };
  present(dialog);
  let loaded: Picking | undefined;
  try {
    loaded = { ...dialog, choices: await loading };
  } finally {
    if (useDialog.getState().dialog === dialog) useDialog.setState({ dialog: loaded });
  }
}

export function askName(title: string, verb: string, initial: string, accept: Naming["accept"]): void {
  present({ kind: "name", title, verb, initial, accept });
}
