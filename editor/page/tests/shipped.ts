// Every graph in scripts/ goes through the page.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { Document } from "../src/text/document";
import { eventually, scenario, withEditor } from "./editor";
import { graphsIn } from "./repository";

/** Runs in the page: what is wrong with the cards in view. */
function flawsInView(): string[] {
  const cards = [...document.querySelectorAll<HTMLElement>(".react-flow__node")].map((node) => ({
    node,
    box: node.getBoundingClientRect(),
  }));
  const isClipped = (code: Element) =>
    code.scrollHeight > code.clientHeight + 3 || (code.scrollWidth > code.clientWidth + 1 && !code.closest(".wire"));
  return cards.flatMap(({ node, box }, index) => {
    const covered = cards
      .slice(index + 1)
      .filter(
        ({ box: other }) =>
          other.left < box.right && box.left < other.right && other.top < box.bottom && box.top < other.bottom,
      );
    return [
      ...covered.map((other) => `overlaps ${other.node.dataset.id}`),
      ...(box.width / node.offsetWidth < 0.69 ? ["is too small to read"] : []),
      ...[...node.querySelectorAll(".card-row .code")].filter(isClipped).map((code) => `clips ${code.textContent}`),
      ...(node.querySelector(".has-fault") ? ["has a fault"] : []),
    ].map((flaw) => `${node.dataset.id} ${flaw}`);
  });
}

export function testShippedGraphs(browser: Browser): void {
  scenario("every shipped graph opens legibly, and saves byte for byte unchanged", () =>
    withEditor(browser, "scripts", async (e) => {
      const paths = graphsIn("scripts");
      const written = () => paths.map((path) => statSync(join(e.folder, path), { bigint: true }).mtimeNs);
      const assertUnchanged = () =>
        paths.forEach((path) =>
          assert.deepEqual(readFileSync(join(e.folder, path)), readFileSync(join("scripts", path)), path),
        );
      const before = written();

      // Saving what was not edited writes nothing, so each is edited and saved, and then all is undone and saved again.
      for (const path of paths) {
        await e.open(path);
        if (Document.read(e.text(path))?.names(["nodes"]).length) await e.page.locator(".card").first().waitFor();
        assert.deepEqual(await e.page.evaluate(flawsInView), [], path);
        await e.field("Note").fill("edited");
      }
      assert.deepEqual(written(), before);
      await e.press("Control+s");
      await e.button("Saved").waitFor();
      for (const path of paths) assert.equal(e.graph(path).note, "edited", path);
      await e.press("Escape");
      for (let step = 0; step < paths.length; step++) await e.press("Control+z");
      await e.press("Control+s");
      await eventually(assertUnchanged);
    }),
  );
}
