// The steps of docs/tutorial.md, which must give the graph that it prints. SCREENSHOTS=docs/images renews its picture.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { eventually, scenario, withEditor, type Editor } from "./editor";

async function addAndJoin(e: Editor, node: string, id: string, y: number): Promise<void> {
  await e.page.mouse.click(240, y, { button: "right" });
  await e.answer(node);
  await e.drag(e.pin(id, "outs", "out"), [480, y + 20]);
  await e.answer("set fuel");
}

async function draw(e: Editor): Promise<void> {
  await e.page.getByRole("main").getByRole("button", { name: "New graph" }).click();
  await e.answer("fire");
  await e.tab("Declarations");
  await e.fill("Add property", "fuel");
  await e.field("fuel type").selectOption("number");
  await e.fill("Add event", "stoke");
  await e.fill("Add to stoke", "wood");
  await e.field("stoke 1 type").selectOption("number");
  await e.tab("Graph");
  await addAndJoin(e, "on stoke", "on_stoke", 140);
  await e.card("set_fuel").locator(".callout.fault").waitFor();
  assert.equal(await e.card("set_fuel").getByText("optional").count(), 0, "a missing input is called optional");
  await e.type("set_fuel", "value", "self.fuel + on_stoke.wood");
  await addAndJoin(e, "tick", "tick", 330);
  await e.type("set_fuel_2", "value", "max(self.fuel - tick.dt, 0)");
  await e.press("F2");
  await e.answer("burn");
  await e.card("burn").waitFor();
  await e.save();
}

export function testTutorial(browser: Browser): void {
  scenario("the tutorial draws and plays its graph", () =>
    withEditor(browser, {}, async (e) => {
      await draw(e);
      const printed = /```json file=fire\.flow\n([^`]*)/.exec(readFileSync("docs/tutorial.md", "utf8"))?.[1];
      assert.deepEqual(e.graph("fire.flow"), JSON.parse(printed ?? ""));

      const hasFuel = (amount: number) =>
        eventually(async () =>
          assert.ok(Math.abs(Number(await e.field("Value of fuel").inputValue()) - amount) < 1e-6),
        );
      await e.button("Play").click();
      await e.page.getByRole("textbox", { name: "wood" }).fill("5");
      await e.button("Send").click();
      await hasFuel(5);
      await e.button("+1 s").click();
      await hasFuel(4);
      const folder = process.env.SCREENSHOTS;
      if (!folder) return;
      await e.page.setViewportSize({ width: 1200, height: 760 });
      await e.card("burn").getByText("60×").waitFor();
      await e.page.screenshot({ path: join(folder, "tutorial.png") });
    }),
  );
}
