// What is selected in a state machine, and the edits that ask a question first.
import { create } from "zustand";
import { askChoice, askName } from "../ui/dialogs";
import { freshCheck } from "../workspace/checking";
import { commit, edit, readForEdit } from "../workspace/history";
import { currentCheck, currentPath, currentText } from "../workspace/store";
import type { Written } from "../text/json";
import { addState, removeState, removeTransition, stateKey, type MachineAt } from "./machine";

/** A state by its name, or a transition by its key joined with slashes. */
export const useChosen = create<{ state?: string; transition?: string }>(() => ({}));
export const choose = (chosen: { state?: string; transition?: string }) => useChosen.setState(chosen, true);

export function askForState(at: MachineAt, parent?: string): void {
  askName(parent === undefined ? "New state" : `New state inside ${parent}`, "Add", "", (name) => {
    const document = readForEdit(currentText());
    addState(document, at, parent, name);
    commit(`add ${name}`, { [currentPath()]: document.toString() });
    choose({ state: name });
  });
}

export function askForTrigger(at: MachineAt, from: string | undefined, to: string | undefined): Promise<void> {
  const add = (trigger: Record<string, Written>) => () =>
    edit("add a transition", (document) => {
      const list = [...stateKey(at, from), "transitions"];
      document.append(list, { ...trigger, to });
      choose({ transition: [...list.slice(2), document.indices(list).length - 1].join("/") });
    });
  const events = currentCheck()?.description.declarations.filter(({ section }) => section === "events") ?? [];
  return askChoice(`When does it go from ${from || "any state"} to ${to ?? "nowhere"}?`, [
    ...events.map(({ name }) => ({ label: `on ${name}`, detail: "event", pick: add({ on: name }) })),
    { label: "when a condition holds", detail: "condition", pick: add({ when: false }) },
    { label: "after a while", detail: "time", pick: add({ after: 1 }) },
  ]);
}

export function askForTransition(at: MachineAt, from: string | undefined): Promise<void> {
  const targets = [...at.machine.states.map(({ name }) => name), undefined];
  return askChoice(
    `Go from ${from || "any state"} to`,
    targets.map((to) => ({ label: to ?? "nowhere: stay, and only fire", pick: () => askForTrigger(at, from, to) })),
  );
}

export async function removeChosen(at: MachineAt): Promise<void> {
  const { state, transition } = useChosen.getState();
  const { description } = await freshCheck();
  const key = at.machine.transitions.find((one) => one.key.join("/") === transition)?.key;
  if (key) edit("remove a transition", (document) => removeTransition(document, ["nodes", at.id, ...key]));
  else if (state) edit(`remove ${state}`, (document) => removeState(document, description, at, state));
  choose({});
}
