// Times the page on a graph of 2,000 nodes, and the debugger on a scene of 10,000 entities.
import assert from "node:assert/strict";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import type { Look } from "../src/server/protocol";
import { format, type Json } from "../src/text/json";
import { centreOf, eventually, launchBrowser, withEditor, type Editor } from "./editor";

const NODES = 2000;
const ENTITIES = 10000;
const RUNS = Number(process.env.RUNS ?? 3);
const MOVES = 40;

/** One connected graph with no places, so that all of it must be laid out: a tree of branches, with wires to its root. */
function largeGraph(): string {
  const id = (index: number) => (index < NODES ? `n${index}` : undefined);
  const nodes = Array.from({ length: NODES }, (_, i): Record<string, Json | undefined> => {
    if (i === 0) return { type: "on", event: "hit", out: "n1" };
    if (2 * i < NODES)
      return { type: "branch", condition: { expr: `self.health > ${i}` }, yes: id(2 * i), no: id(2 * i + 1) };
    return {
      type: "set",
      property: "health",
      value: i % 10 === 0 ? { from: "n0.damage" } : { expr: `self.health - n0.damage * ${i}` },
    };
  });
  return `{
  "flow": 1,
  "properties": { "health": { "type": "number" } },
  "events": { "hit": [{ "name": "damage", "type": "number" }] },
  "nodes": {\n${nodes.map((node, i) => `    "n${i}": ${format(node)}`).join(",\n")}\n  }\n}\n`;
}

/** Each entity has a machine with a timer, and in every frame moves, tests a wall and counts. */
const WALKER = `{
  "flow": 1,
  "properties": { "position": { "type": "vec3" }, "velocity": { "type": "vec3" }, "steps": { "type": "int" } },
  "nodes": {
    "ai": { "type": "state_machine", "initial": "walk", "states": {
      "walk": { "enter": "aim", "tick": "move", "transitions": [{ "after": { "expr": "1 + random()" }, "to": "walk" }] } } },
    "aim":   { "type": "set", "property": "velocity", "value": { "expr": "vec3(random() - 0.5, random() - 0.5, 0)" } },
    "move":  { "type": "set", "property": "position", "value": { "expr": "self.position + self.velocity * ai.dt" }, "out": "wall" },
    "wall":  { "type": "branch", "condition": { "expr": "length(self.position) > 1" }, "yes": "turn", "no": "count" },
    "turn":  { "type": "set", "property": "velocity", "value": { "expr": "-self.position" } },
    "count": { "type": "set", "property": "steps", "value": { "expr": "self.steps + 1" } }
  }
}`;

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1] ?? NaN;
const painted = (page: Page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

async function timed(page: Page, action: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await action();
  await painted(page);
  return performance.now() - started;
}

/** The time between frames while the mouse moves once in each. */
async function dragging(page: Page, node: Locator): Promise<number> {
  const [x, y] = await centreOf(node);
  await page.mouse.move(x, y);
  await page.mouse.down();
  const times = [];
  for (let move = 1; move <= MOVES; move++) {
    const started = performance.now();
    await page.mouse.move(x + move * 2, y + move);
    times.push(performance.now() - started);
  }
  await page.mouse.up();
  return median(times);
}

const figures: Record<string, number[]> = {};
const record = (name: string, figure: number) => (figures[name] ??= []).push(figure);

async function editLargeGraph(e: Editor): Promise<void> {
  const { page } = e;
  await e.open("empty.flow");
  record(
    "open, until it is drawn (ms)",
    await timed(page, () => e.open("large.flow").then(() => e.card("n1").waitFor())),
  );
  const edit = () => e.type("n1", "condition", "not true").then(() => e.card("n1").getByText("not").waitFor());
  record("an edit, until it is drawn (ms)", await timed(page, edit));
  record("a frame of dragging a node (ms)", await dragging(page, e.card("n1").locator("small")));
  await e.press("Escape");
  const fit = () => e.press("f").then(() => page.locator(".far-lines").waitFor({ state: "attached" }));
  record("zoom out to all of it (ms)", await timed(page, fit));
  await e.select("n3");
  for (let step = 0; step < 9; step++) await e.press("-");
  record("a frame of dragging, zoomed out (ms)", await dragging(page, e.card("n3")));
}

/** The page watches the session, until the saves are timed. */
async function playLargeScene(e: Editor): Promise<void> {
  const { origin, hash } = new URL(e.address);
  const headers = { Authorization: `Bearer ${hash.split("=")[1]}` };
  const ask = async (command: object) =>
    (await e.page.request.post(`${origin}/api/session?id=1`, { headers, data: command })).json() as Promise<Look>;
  const look = () => ask({ do: "look" });
  await e.card("ai").waitFor();
  await e.button("Play").click();
  await e.field("How many").fill(String(ENTITIES - 1));
  await e.button("Spawn").click();
  await e.sees("10,000 entities");

  let started = performance.now();
  await ask({ do: "run", on: true });
  await sleep(2000);
  await ask({ do: "run", on: false });
  const seconds = (performance.now() - started) / 1000;
  const { frame } = await look();
  record("frames a second, of 60", frame / seconds);

  started = performance.now();
  await ask({ do: "advance", frames: 120 });
  await eventually(async () => assert.equal((await look()).frame, frame + 120));
  record("a frame at full speed (ms)", (performance.now() - started) / 120);
  started = performance.now();
  await ask({ do: "seek", frame: 67 });
  await eventually(async () => assert.equal((await look()).frame, 67));
  record("a rewind, with 7 frames replayed (ms)", performance.now() - started);

  // On two cores, the browser would be timed along with the save.
  await e.page.goto("about:blank");
  await ask({ do: "seek", frame: frame + 120 });
  for (let sample = 0; sample < 9; sample++) {
    await ask({ do: "advance", frames: 15 });
    record("a save for rewind (ms)", ((await look()).play?.saving ?? NaN) * 1000);
  }
}

const browser = await launchBrowser();
for (let run = 0; run < RUNS; run++) {
  if (process.env.ONLY !== "scene")
    await withEditor(browser, { "empty.flow": '{ "flow": 1 }', "large.flow": largeGraph() }, editLargeGraph);
  await withEditor(browser, { "walker.flow": WALKER }, playLargeScene);
}
console.log(`${NODES} nodes and ${ENTITIES} entities, median of ${RUNS} runs.`);
console.log(`Chromium ${browser.version()} without a GPU, on ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, values] of Object.entries(figures))
  console.log(`${name.padEnd(40)}${median(values).toFixed(1).padStart(8)}`);
await browser.close();
