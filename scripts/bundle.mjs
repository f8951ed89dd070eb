// Bundles the commands into dist/bin/. Most of their start-up time is loading code, so this loads as little as it can.
import { writeFileSync } from "node:fs";
import { build } from "esbuild";

const ENTRIES = { briefsmith: "ui/cli/briefsmith.ts", agent: "agent.ts" };

/** A server on loopback needs two parts of undici. Any other gets the whole of it, from node_modules. */
const UNDICI_PARTS = `
  const request = require("undici/lib/api/api-request.js");
  exports.Agent = require("undici/lib/dispatcher/agent.js");
  exports.EnvHttpProxyAgent = function (options) {
    return new (require("undici").EnvHttpProxyAgent)(options);
  };
  exports.request = (url, { dispatcher, ...options }) => {
    const { origin, pathname, search } = new URL(url);
    return (dispatcher.request ?? request).call(dispatcher, { ...options, origin, path: pathname + search });
  };`;

/** Modules that a pinned dependency loads, and of which it uses this much on our paths.
 * @type {[dependency: string, module: RegExp, standIn: string][]} */
const STAND_INS = [
  ["pino", /^(sonic-boom|\.\/(lib\/)?transport)$/, "class {}"],
  ["pino", /^worker_threads$/, "{ isMainThread: true }"],
  ["undici", /^node:http$/, "{ maxHeaderSize: 16384, IncomingMessage: class {} }"],
  ["undici", /^node:assert$/, '(isTrue, message) => { if (!isTrue) require("assert")(false, message); }'],
];

const LAZY_HTTP2 = 'module.exports = (...args) => require("undici/lib/dispatcher/client-h2.js")(...args);';

/** One of Node's modules, in a form from which the bundler drops what is not used. @param {string} name */
function namedExportsOf(name) {
  const exports = Object.keys(process.getBuiltinModule(name) ?? {}).map(
    (key, index) => `const _${index} = /* @__PURE__ */ get("${key}"); export { _${index} as ${key} };`,
  );
  return [`const get = (key) => process.getBuiltinModule("${name}")[key];`, ...exports].join("\n");
}

/** @type {import("esbuild").Plugin} */
const loadLess = {
  name: "load-less",
  setup({ onResolve, onLoad }) {
    // Importing one of Node's modules evaluates every lazy export that it has. Requiring it does not.
    onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "required" } : undefined,
    );
    onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({ contents: namedExportsOf(path) }));
    for (const [dependency, filter, value] of STAND_INS) {
      onResolve({ filter }, ({ importer }) =>
        importer.split(/[\\/]/).includes(dependency) ? { path: value, namespace: "value" } : undefined,
      );
    }
    onLoad({ filter: /./, namespace: "value" }, ({ path }) => ({ contents: `module.exports = ${path};` }));
    // What undici needs only for HTTP/2 and forms stays in node_modules, until something asks for it.
    onResolve({ filter: /\/(client-h2|fetch\/body)\.js$/ }, ({ path, namespace }) => {
      const file = path.replace(/^\.\.\//, "undici/lib/").replace(/^\.\//, "undici/lib/dispatcher/");
      return namespace === "file" && path.includes("h2") ? { path, namespace: "lazy" } : { path: file, external: true };
    });
    onLoad({ filter: /./, namespace: "lazy" }, () => ({ contents: LAZY_HTTP2, resolveDir: "." }));
    onResolve({ filter: /^undici$/ }, ({ path, importer, kind }) => {
      if (kind === "require-call") return { path, external: true };
      return { path, namespace: importer.endsWith("transport.ts") ? "parts" : "whole" };
    });
    onLoad({ filter: /./, namespace: "whole" }, () => ({ contents: 'module.exports = require("undici");' }));
    onLoad({ filter: /./, namespace: "parts" }, () => ({ contents: UNDICI_PARTS, resolveDir: "." }));
  },
};

export async function bundleCommands() {
  await build({
    entryPoints: ENTRIES,
    outdir: "dist/bin/parts",
    bundle: true,
    minify: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    external: ["@vscode/ripgrep", "sucrase"],
    plugins: [loadLess],
    banner: { js: 'const require=process.getBuiltinModule("module").createRequire(import.meta.url);' },
    logLevel: "warning",
  });
  for (const name of Object.keys(ENTRIES)) {
    const launcher = `#!/usr/bin/env node
process.getBuiltinModule("module").enableCompileCache?.();
await import("./parts/${name}.js");
`;
    writeFileSync(`dist/bin/${name}.js`, launcher, { mode: 0o755 });
  }
}
