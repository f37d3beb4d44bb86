// The browser tests share one Chromium, and each has its own server and folder.
import { after } from "node:test";
import { testDebugging } from "./debugging";
import { testEditing } from "./editing";
import { launchBrowser } from "./editor";
import { testShippedGraphs } from "./shipped";
import { testTutorial } from "./tutorial";

const browser = await launchBrowser();
after(() => browser.close());

testEditing(browser);
testDebugging(browser);
testShippedGraphs(browser);
testTutorial(browser);
