// Starts flowedit on a folder of its own, and opens its page in Chromium.
import assert from "node:assert/strict";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";
import { parse, type Json } from "../src/text/json";

export const BUILD = process.env.BUILD ?? "build";
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60000);

export function launchBrowser(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = process.env.CHROMIUM ?? folders.map((folder) => join(folder, "chromium")).find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH, and CHROMIUM is not set");
  const offline = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  // Chromium's sandbox does not start as root.
  return chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", ...offline],
  });
}

/** Declares a test, unless ONLY is set to something that its name does not have. */
export function scenario(name: string, run: () => Promise<void>): void {
  if (name.includes(process.env.ONLY ?? "")) test(name, run);
}

/** Repeats a check until it holds. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function centreOf(locator: Locator): Promise<[number, number]> {
  await locator.waitFor();
  const box = await locator.boundingBox();
  assert.ok(box);
  return [box.x + box.width / 2, box.y + box.height / 2];
}

export async function end(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

/** The page, with the gestures that the tests share. */
export class Editor {
  constructor(
    readonly page: Page,
    readonly folder: string,
    readonly address: string,
  ) {}

  card = (id: string) => this.page.locator(`.react-flow__node[data-id="${id}"]`);
  pin = (id: string, side: string, name: string) => this.card(id).locator(`[data-pin="${side} ${name}"]`);
  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  field = (name: string) => this.page.getByLabel(name, { exact: true });
  tab = (name: string) => this.page.getByRole("tab", { name }).click();
  sees = (text: string | RegExp) => this.page.getByText(text).first().waitFor();
  press = (keys: string) => this.page.keyboard.press(keys);
  text = (path: string) => readFileSync(join(this.folder, path), "utf8");
  write = (path: string, content: string | Buffer) => writeFileSync(join(this.folder, path), content);

  /** A file's value, without the places of its nodes. */
  graph(path: string): Record<string, Record<string, Json>> {
    const text = JSON.stringify(parse(this.text(path)), (name, value: Json) =>
      name === "at" && Array.isArray(value) ? undefined : value,
    );
    return JSON.parse(text) as Record<string, Record<string, Json>>;
  }

  /** Types into the dialog that is open, and accepts. */
  async answer(text: string): Promise<void> {
    const input = await this.page.locator("dialog input").elementHandle();
    await input?.fill(text);
    await this.press("Enter");
    await input?.waitForElementState("hidden");
  }

  async open(path: string): Promise<void> {
    await this.page.getByTitle(path, { exact: true }).first().click();
    await this.field(`Graph ${path}`).waitFor();
  }

  async select(id: string): Promise<void> {
    await this.page.locator(".card").first().waitFor();
    await this.press("Control+f");
    await this.answer(id);
    await this.card(id).and(this.page.locator(".selected")).waitFor();
  }

  async fill(name: string, text: string): Promise<void> {
    await this.field(name).fill(text);
    await this.press("Enter");
  }

  /** Replaces a value in place, on its card or else where `within` says. */
  async type(id: string, pin: string, text: string, within = this.card(id)): Promise<void> {
    await within.getByRole("button", { name: `${id}.${pin}`, exact: true }).click();
    await this.press("Control+a");
    await this.page.keyboard.insertText(text);
    await this.press("Enter");
  }

  async drag(from: Locator, to: Locator | [number, number]): Promise<void> {
    await this.page.mouse.move(...(await centreOf(from)));
    await this.page.mouse.down();
    await this.page.mouse.move(...(Array.isArray(to) ? to : await centreOf(to)), { steps: 4 });
    await this.page.mouse.up();
  }

  async save(): Promise<void> {
    await this.page.getByRole("button", { name: /^Save( \d+ graphs)?$/ }).click();
    await this.button("Saved").waitFor();
  }
}

/** Runs `run` on a copy of a folder, or on a folder of these files. An error in the page fails it. */
export async function withEditor(
  browser: Browser,
  content: string | Record<string, string | Buffer>,
  run: (editor: Editor) => Promise<void>,
) {
  const folder = mkdtempSync(join(tmpdir(), "flowedit-"));
  if (typeof content === "string") cpSync(content, folder, { recursive: true });
  else for (const [path, text] of Object.entries(content)) writeFileSync(join(folder, path), text);
  const server = spawn(join(BUILD, "flowedit"), ["--no-open", folder], { stdio: ["ignore", "pipe", "inherit"] });
  const context = await browser.newContext({
    viewport: { width: 1440, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  try {
    const [address] = (await once(createInterface(server.stdout), "line", {
      signal: AbortSignal.timeout(PATIENCE_MS),
    })) as [string];
    const page = await context.newPage();
    const errors: string[] = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("dialog", (dialog) => void dialog.accept());
    await page.goto(address);
    await run(new Editor(page, folder, address)).catch(async (error: unknown) => {
      await page.screenshot({ path: join(BUILD, "editor/failure.png") });
      throw errors.length > 0 ? new Error(errors.join("\n"), { cause: error }) : error;
    });
    assert.deepEqual(errors, []);
    assert.equal(server.signalCode, null, "flowedit crashed");
  } finally {
    await context.close();
    await end(server);
    rmSync(folder, { recursive: true });
  }
}
