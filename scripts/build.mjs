// Builds dist/: the library as plain modules with types, and the commands as bundles, which start sooner.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
await build({
  entryPoints: ["ui/views/grammars.mjs"],
  outfile: "dist/ui/views/grammars.mjs",
  bundle: true,
  minify: true,
  format: "esm",
  banner: { js: `/*! highlight.js\n${readFileSync("node_modules/highlight.js/LICENSE", "utf8")}*/` },
  logLevel: "warning",
});
await build({
  entryPoints: { briefsmith: "ui/cli/briefsmith.ts", agent: "agent.ts" },
  outdir: "dist/bin",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: ["@vscode/ripgrep", "sucrase"],
  banner: { js: 'import{createRequire as __require}from"node:module";const require=__require(import.meta.url);' },
  logLevel: "warning",
});
chmodSync("dist/bin/briefsmith.js", 0o755);
