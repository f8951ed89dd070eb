// Runs one of the TypeScript programs under bench/: node bench/run.mjs speed/scale [ARGUMENTS]
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const [name = ""] = process.argv.splice(2, 1);
const here = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));
const outfile = here(`../node_modules/.cache/bench/${name}.mjs`);
await build({
  entryPoints: [here(`${name}.ts`)],
  outfile,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});
await import(pathToFileURL(outfile).href);
