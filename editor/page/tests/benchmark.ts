// Times the page on a graph of 2,000 nodes: opening it, dragging a node, and an edit.
import { cpus } from "node:os";
import type { Locator, Page } from "playwright-core";
import { format, type Json } from "../src/text/json";
import { centreOf, launchBrowser, withEditor } from "./editor";

const NODES = 2000;
const RUNS = 5;
const MOVES = 60;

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

const browser = await launchBrowser();
const figures: Record<string, number[]> = {};
const record = (name: string, milliseconds: number) => (figures[name] ??= []).push(milliseconds);
for (let run = 0; run < RUNS; run++) {
  await withEditor(browser, { "empty.flow": '{ "flow": 1 }', "large.flow": largeGraph() }, async (e) => {
    const { page } = e;
    await e.open("empty.flow");
    record("open, until it is drawn", await timed(page, () => e.open("large.flow").then(() => e.card("n1").waitFor())));
    record(
      "an edit, until it is drawn",
      await timed(page, () =>
        e.type("n1", "condition", "not true").then(() => e.card("n1").getByText("not").waitFor()),
      ),
    );
    record("a frame of dragging a node", await dragging(page, e.card("n1").locator("small")));
    await e.press("Escape");
    record(
      "zoom out to all of it",
      await timed(page, () => e.press("f").then(() => page.locator(".far-lines").waitFor({ state: "attached" }))),
    );
    await e.select("n3");
    for (let step = 0; step < 9; step++) await e.press("-");
    record("a frame of dragging, zoomed out", await dragging(page, e.card("n3")));
  });
}
console.log(
  `${NODES} nodes, median of ${RUNS} runs. Chromium ${browser.version()} without a GPU, on ${cpus().length} × ${cpus()[0]?.model}`,
);
for (const [name, values] of Object.entries(figures))
  console.log(`${name.padEnd(34)}${median(values).toFixed(0).padStart(6)} ms`);
await browser.close();
