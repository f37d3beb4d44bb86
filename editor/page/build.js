// Bundles the page into the folder that OUT names.
import { build } from "esbuild";

await build({
  entryPoints: ["src/index.html", "src/icon.svg", "src/main.tsx"],
  outdir: process.env.OUT ?? "../../build/editor/page",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});
