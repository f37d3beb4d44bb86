// Browser tests of playing and debugging.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Browser } from "playwright-core";
import { CHEST } from "./editing";
import { BUILD, eventually, scenario, withEditor, type Editor } from "./editor";

const hasValue = (e: Editor, name: string, text: string) =>
  eventually(async () => assert.equal(await e.field(`Value of ${name}`).inputValue(), text));

async function send(e: Editor, event: string, force?: string): Promise<void> {
  await e.field("Event").selectOption(event);
  if (force) await e.page.getByRole("textbox", { name: "force" }).fill(force);
  await Promise.all([
    e.page.waitForResponse((response) => response.request().postData()?.includes('"send"') ?? false),
    e.button("Send").click(),
  ]);
}

export function testDebugging(browser: Browser): void {
  scenario("a graph is debugged to a breakpoint, rewound, edited and replayed", () =>
    withEditor(browser, { "chest.flow": CHEST }, async (e) => {
      await e.select("third");
      await e.press("F9");
      await e.tab("Breakpoints");
      await e.fill("Condition for third", "count == 2 and knock.force > 3");
      await e.button("Play").click();
      await hasValue(e, "gold", "50");
      await e.button("One frame forward (.)").click();
      await e.sees("frame 1");
      await send(e, "kick");
      await send(e, "knock", "1");
      await send(e, "knock", "1");
      await e.card("third").getByText("2×").waitFor();
      await send(e, "knock", "4");
      await e.sees(/Stopped at third/);
      await e.card("third").locator(".stopped").waitFor();
      await e.press("F10");
      await e.sees(/Stopped at lift/);
      await hasValue(e, "open", "false");
      await e.press("F8");
      await hasValue(e, "gold", "38");
      await e.field("Timer wait.done").getByText("in 2.00 s").waitFor();
      await e.card("third").getByText("count: 3").waitFor();

      await e.button("Who wrote gold?").click();
      await e.page.locator(".writer").getByRole("button", { name: "pay" }).click();
      await e.card("pay").and(e.page.locator(".selected")).waitFor();
      await e.tab("Unhandled events");
      await e.sees("nothing handled it");
      await e.tab("Breakpoints");
      await e.button("Remove the breakpoint on third").click();
      await e.tab("Log");
      for (const frame of [61, 121]) {
        await e.button("+1 s").click();
        await e.sees(`frame ${frame}`);
      }
      await e.page.getByRole("tabpanel").getByText("creak").waitFor();

      await e.field("Frame").fill("0");
      await hasValue(e, "gold", "50");
      await e.type("pay", "value", "self.gold + knock.force");
      await e.page.getByRole("tabpanel").getByText("reload", { exact: true }).waitFor();
      await e.field("Frame").fill("30");
      await hasValue(e, "gold", "54");
    }),
  );

  scenario("a state machine is drawn from nothing, and shows who is in which state", () =>
    withEditor(browser, { "door.flow": '{ "flow": 1, "events": { "push": [] } }' }, async (e) => {
      await e.button("Add a node").click();
      await e.answer("state_machine");
      await e.card("state_machine").locator("small").dblclick();
      for (const name of ["shut", "open"]) {
        await e.button("Add a state").click();
        await e.answer(name);
        await e.card(`state ${name}`).waitFor();
      }
      await e.card("state shut").hover();
      await e.drag(e.card("state shut").locator(".source"), e.card("state open"));
      await e.answer("on push");
      await e.button("on push").waitFor();
      await e.card("state open").click();
      await e.button("Add a transition").click();
      await e.answer("shut");
      await e.answer("after");
      await e.button("after 1 s").waitFor();
      await e.card("state open").click();
      await e.fill("Name of the state", "ajar");
      await e.card("state ajar").waitFor();
      await e.save();
      assert.deepEqual(e.graph("door.flow").nodes?.state_machine, {
        type: "state_machine",
        initial: "shut",
        states: {
          shut: { transitions: [{ on: "push", to: "ajar" }] },
          ajar: { transitions: [{ after: 1, to: "shut" }], was: "open" },
        },
      });

      await e.button("Play").click();
      await e.field("How many").fill("9");
      await e.button("Spawn").click();
      await e.field("Pick an entity").getByText("door 2").waitFor();
      await e.card("state shut").getByText("10").waitFor();
      await send(e, "push");
      await e.card("state ajar").locator(".active").waitFor();
      await e.card("state shut").getByText("9").waitFor();
    }),
  );

  scenario("the running LÖVE example is watched, and changed by saving", () =>
    withEditor(browser, "scripts/examples/room", async (e) => {
      renameSync(join(e.folder, "main.lua"), join(e.folder, "game.lua"));
      copyFileSync("editor/page/tests/room.lua", join(e.folder, "main.lua"));
      const homes = { XDG_DATA_HOME: e.folder, XDG_CACHE_HOME: e.folder, XDG_RUNTIME_DIR: e.folder };
      const env = {
        ...process.env,
        ...homes,
        SDL_VIDEODRIVER: "x11",
        FLOW_EDITOR: e.address,
        LUA_CPATH: resolve(BUILD, "luajit/?.so"),
      };
      const screen = "--server-args=-screen 0 1024x768x24 -nolisten tcp";
      const game = spawn("xvfb-run", ["--auto-servernum", screen, "timeout", "90", "love", e.folder], {
        env,
        stdio: ["ignore", "pipe", "inherit"],
      });
      const ended = once(game, "exit");
      let said = "";
      game.stdout.on("data", (chunk: Buffer) => (said += chunk.toString()));
      try {
        await e.open("graphs/zombie.flow");
        await e.card("chase").locator(".activity").waitFor();
        await eventually(() => assert.match(said, /speed 1\.3/));
        await e.type("chase", "value", "vec3(0, 0.25, 0)");
        await e.save();
        await eventually(() => assert.match(said, /speed 0\.25/));
        await e.card("chase").locator("output").getByText("(0, 0.25, 0)").waitFor();

        await e.select("chase");
        await e.press("F9");
        await e.sees(/Stopped at chase of zombie/);
        await e.press("F9");
        await e.press("F8");
      } finally {
        await e.page
          .getByRole("button", { name: "Detach the game" })
          .click({ timeout: 1000 })
          .catch(() => undefined);
        e.write("quit", "");
        await ended;
      }
      assert.equal(game.exitCode, 0, said);
    }),
  );
}
