// Browser tests of editing.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { BUILD, centreOf, eventually, scenario, withEditor, type Editor } from "./editor";

export const CHEST = `// Opens on the third knock.
{
  "flow": 1,
  "properties": { "gold": { "type": "int", "default": 50 }, "open": { "type": "bool" } },
  "events": { "knock": [{ "name": "force", "type": "int" }], "kick": [] },
  "functions": { "creak": {} },
  "nodes": {
    "knock": { "type": "on", "event": "knock", "out": "third" },
    "third": { "type": "counter", "limit": 3, "reached": ["lift", "pay"] }, // not two
    "lift":  { "type": "set", "property": "open", "value": true, "out": "wait" },
    "pay":   { "type": "set", "property": "gold", "value": { "expr": "self.gold - knock.force * third.count" } },
    "wait":  { "type": "delay", "seconds": 2.0, "done": "sound" },
    "sound": { "type": "call", "name": "creak", "note": "<img src=x onerror=alert(1)>" }
  }
}
`;

export function assertCompiles(editor: Editor, path: string): void {
  const { status, stderr } = spawnSync(join(BUILD, "flowc"), ["check", "--strict", join(editor.folder, path)], {
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
}

export function testEditing(browser: Browser): void {
  scenario("a graph is built from nothing", () =>
    withEditor(browser, {}, async (e) => {
      await e.page.getByRole("main").getByRole("button", { name: "New graph" }).click();
      await e.answer("chest");
      await e.tab("Declarations");
      await e.fill("Add property", "gold");
      await e.fill("gold default", "50");
      await e.fill("Add event", "knock");
      await e.fill("Add to knock", "who");
      await e.field("knock 1 type").selectOption("entity");

      await e.tab("Graph");
      await e.page.mouse.click(260, 300, { button: "right" });
      await e.answer("on knock");
      await e.drag(e.pin("on_knock", "outs", "out"), [500, 320]);
      await e.answer("counter");
      await e.type("counter", "limit", "3");
      await e.press("j");
      await e.answer("reached");
      await e.answer("set gold");
      await e.card("set_gold").getByText("value").first().waitFor();
      await e.card("set_gold").locator(".callout.fault").waitFor();

      await e.card("set_gold").getByRole("button", { name: "set_gold.value" }).click();
      await e.page.keyboard.type("counter.count + self.g");
      await e.page.getByRole("option", { name: /^gold/ }).click();
      await e.press("Enter");
      await e.drag(e.pin("on_knock", "outputs", "who"), e.pin("counter", "inputs", "limit"));
      await e.sees("on_knock.who does not fit there");
      await e.drag(e.pin("on_knock", "outputs", "who"), e.pin("set_gold", "inputs", "of"));
      await e.drag(e.pin("on_knock", "outputs", "who"), [420, 620]);
      await e.page.getByRole("option", { name: /^alive/ }).waitFor();
      assert.equal(await e.page.getByRole("option", { name: /^sqrt/ }).count(), 0);
      await e.press("Escape");

      await e.select("counter");
      await e.press("F2");
      await e.answer("third");
      await e.save();
      assert.deepEqual(e.graph("chest.flow"), {
        flow: 1,
        properties: { gold: { type: "int", default: 50 } },
        events: { knock: [{ name: "who", type: "entity" }] },
        nodes: {
          on_knock: { type: "on", event: "knock", out: "third" },
          third: { type: "counter", limit: 3, reached: "set_gold", was: "counter" },
          set_gold: {
            type: "set",
            property: "gold",
            value: { expr: "third.count + self.gold" },
            of: { from: "on_knock.who" },
          },
        },
      });
      assertCompiles(e, "chest.flow");
    }),
  );

  scenario("edits change their own lines, and can be undone", () =>
    withEditor(browser, { "chest.flow": CHEST }, async (e) => {
      await e.sees("<img src=x onerror=alert(1)>");
      assert.equal(await e.page.locator("img").count(), 0);
      await e.page.locator(".line-label .order").getByText("2").click();
      await e.type("wait", "seconds", "1.0");
      await e.select("sound");
      await e.press("Delete");
      await e.card("sound").waitFor({ state: "detached" });
      await e.save();
      const expected = CHEST.replace('["lift", "pay"]', '["pay", "lift"]').replace(/2\.0, "done".*\n.*/, "1.0 }");
      assert.equal(e.text("chest.flow"), expected);

      await e.select("third");
      await e
        .card("pay")
        .locator("small")
        .click({ modifiers: ["Shift"] });
      await e.press("Control+c");
      await e.page.mouse.move(400, 600);
      await e.press("Control+v");
      await e.card("pay_2").waitFor();
      const [x, y] = await centreOf(e.card("pay_2"));
      await e.drag(e.card("pay_2").locator("small"), [x, y + 60]);
      await e.press("t");
      await e.save();
      const { third_2, pay_2 } = e.graph("chest.flow").nodes ?? {};
      assert.deepEqual(third_2, { type: "counter", limit: 3, reached: ["pay_2"] });
      assert.deepEqual(pay_2, {
        type: "set",
        property: "gold",
        value: { expr: "self.gold - knock.force * third_2.count" },
      });

      for (let step = 0; step < 6; step++) await e.press("Control+z");
      await e.save();
      assert.equal(e.text("chest.flow"), CHEST);
    }),
  );

  scenario("a selection folds into a subgraph, and renames cross files", () =>
    withEditor(browser, { "chest.flow": CHEST }, async (e) => {
      await e.card("third").locator("small").click();
      await e
        .card("pay")
        .locator("small")
        .click({ modifiers: ["Shift"] });
      await e.press("Control+g");
      await e.answer("toll");
      await e.card("toll").locator("small").dblclick();
      await e.card("begin").waitFor();
      await e.save();
      assertCompiles(e, "chest.flow");
      const inner = e.graph("toll.flow");
      assert.deepEqual(inner.interface, {
        in_events: ["in"],
        inputs: [{ name: "force", type: "int" }],
        out_events: ["lift"],
      });
      assert.deepEqual(inner.nodes?.pay, {
        type: "set",
        property: "gold",
        value: { expr: "self.gold - begin.force * third.count" },
      });

      await e.button("Rename the graph").click();
      await e.answer("fee");
      assert.ok(!existsSync(join(e.folder, "toll.flow")));
      assert.deepEqual(e.graph("chest.flow").nodes?.toll, {
        type: "subgraph",
        file: "fee.flow",
        args: { force: { from: "knock.force" } },
        out_events: { lift: "lift" },
      });
      await e.tab("Declarations");
      await e.fill("Name of gold", "coins");
      await e.button("Save 2 graphs").waitFor();
      await e.save();
      assert.doesNotMatch(e.text("chest.flow") + e.text("fee.flow"), /gold/);
      assertCompiles(e, "chest.flow");
    }),
  );

  scenario(
    "renames of values, members and columns follow into other graphs, and a fault offers its declaration",
    () => {
      const shared = `{ "flow": 1, "enums": { "kind": ["oak", "iron"] }, "events": { "hit": [{ "name": "force", "type": "int" }] },
  "tables": { "woods": { "columns": [{ "name": "kind", "type": "kind" }, { "name": "cost", "type": "int" }],
                         "key": "kind", "rows": [["oak", 1], ["iron", 2]] } } }`;
      const door = `{ "flow": 1, "use": "shared.flow",
  "properties": { "made": { "type": "kind", "default": "oak" }, "force": { "type": "int" } },
  "nodes": {
    "hit":  { "type": "on", "event": "hit", "out": "pick" },
    "pick": { "type": "switch", "value": { "expr": "self.made" }, "cases": { "oak": "pass", "iron": "dent" } },
    "pass": { "type": "post", "event": "hit", "args": { "force": { "from": "hit.force" } } },
    "dent": { "type": "set", "property": "force", "value": { "expr": "self.force + hit.force * woods[kind.oak].cost" } } } }`;
      return withEditor(browser, { "shared.flow": shared, "door.flow": door }, async (e) => {
        await e.open("shared.flow");
        await e.tab("Declarations");
        for (const [field, name] of Object.entries({
          "hit 1 name": "power",
          "kind 1": "elm",
          "woods columns 2 name": "price",
        })) {
          await e.fill(field, name);
          await e.button("Save 2 graphs").waitFor();
          await e.save();
        }
        const renamed = (text: string) => text.replaceAll("oak", "elm").replaceAll("cost", "price");
        assert.equal(e.text("shared.flow"), renamed(shared).replace("force", "power"));
        assert.equal(
          e.text("door.flow"),
          renamed(door).replaceAll("hit.force", "hit.power").replace('{ "force": { "from', '{ "power": { "from'),
        );
        await e.press("Escape");
        await e.press("Control+z");
        await e.save();
        assert.doesNotMatch(e.text("door.flow") + e.text("shared.flow"), /price/);

        await e.press("Control+Shift+F");
        await e.answer("dent");
        await e.type("dent", "property", "wear");
        await e.card("dent").getByRole("button", { name: "Declare wear" }).click();
        await e.answer("number");
        await e.save();
        assert.deepEqual(e.graph("door.flow").properties?.wear, { type: "number" });
        assertCompiles(e, "door.flow");
      });
    },
  );

  scenario("unsaved work survives a reload, and a file that changed is not overwritten unasked", () =>
    withEditor(browser, { "chest.flow": CHEST }, async (e) => {
      await e.card("third").waitFor();
      e.write("chest.flow", CHEST.replace('"limit": 3', '"limit": 77'));
      await e.card("third").getByText("77").waitFor();
      await e.type("third", "limit", "4");
      await e.page.reload();
      await e.card("third").getByText("4").waitFor();

      const theirs = CHEST.replace("third knock", "last knock");
      e.write("chest.flow", theirs);
      await e.press("Control+s");
      await e.sees("Not saved");
      assert.equal(e.text("chest.flow"), theirs);
      await e.button("Take the disk's").click();
      await e.button("Saved").waitFor();
      await e.press("Control+z");
      await e.button("Save").waitFor();
      e.write("chest.flow", CHEST);
      await e.button("Overwrite it with mine").click();
      await eventually(() => assert.equal(e.text("chest.flow"), CHEST.replace('"limit": 3', '"limit": 4')));
    }),
  );

  scenario("a syntax error is mended as text, in the file's own encoding and line ends", () => {
    const utf16 = (text: string) => Buffer.from("\uFEFF" + text.replaceAll("\n", "\r\n"), "utf16le");
    return withEditor(browser, { "chest.flow": utf16(CHEST.replace('"flow": 1,', '"flow": 1')) }, async (e) => {
      await e.sees(/syntax error in line 4/);
      await e.button("Show the text").click();
      for (const key of ["ArrowLeft", ",", "Enter"]) await e.press(key);
      await e.page.keyboard.type("// é");
      await e.tab("Graph");
      await e.card("third").waitFor();
      await e.save();
      assert.deepEqual(
        readFileSync(join(e.folder, "chest.flow")),
        utf16(CHEST.replace('"flow": 1,', '"flow": 1,\n  // é')),
      );
    });
  });

  scenario("enums, constants, lists and tables are made in forms and a grid", () =>
    withEditor(browser, { "waves.flow": '{\n  "flow": 1\n}\n' }, async (e) => {
      await e.tab("Declarations");
      await e.fill("Add enum", "kind");
      await e.fill("Add to kind", "grunt");
      await e.fill("Add to kind", "runner");
      await e.fill("Add constant", "gravity");
      await e.field("gravity type").selectOption("number");
      await e.fill("gravity value", "9.0");
      await e.fill("Add variable", "route");
      await e.field("route type").selectOption("list of vec3");
      await e.fill("route default", "(1, 2, 3), (.5, 0, 0)");
      await e.fill("Add table", "waves");
      await e.fill("Add to waves columns", "who");
      await e.field("waves columns 1 type").selectOption("kind");
      await e.fill("Add to waves columns", "count");
      await e.button("Add a row").click();
      await e.field("waves 1 who").click();
      await e.page.evaluate(() => navigator.clipboard.writeText("runner\t3\r\ngrunt\t5\r\n"));
      await e.press("Control+v");
      await e.fill("waves 2 count", "many");
      await e.field("waves 2 count").and(e.page.locator("[aria-invalid=true]")).waitFor();
      await e.fill("waves 2 count", "8");
      await e.fill("Add to waves columns", "spare");
      await e.button("Remove waves columns 3").click();
      await e.save();
      const { enums, tables, variables } = e.graph("waves.flow");
      assert.deepEqual(variables?.route, {
        type: "list",
        of: "vec3",
        default: [
          [1, 2, 3],
          [0.5, 0, 0],
        ],
      });
      assert.deepEqual(enums, { kind: ["grunt", "runner"] });
      assert.deepEqual(tables?.waves, {
        columns: [
          { name: "who", type: "kind" },
          { name: "count", type: "int" },
        ],
        rows: [
          ["runner", 3],
          ["grunt", 8],
        ],
      });
      assert.match(e.text("waves.flow"), /"value": 9\.0/);
      assertCompiles(e, "waves.flow");
    }),
  );
}
