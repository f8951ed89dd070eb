import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isInside } from "../paths.js";
import { searchPath } from "./environment.js";

const TOOLCHAINS = `.nvm .volta .fnm .bun/bin .deno/bin .pyenv .rustup .cargo/bin .asdf .sdkman .rbenv .tool-versions
  .local/lib .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx .local/share/mise
  .local/share/fnm .local/share/pnpm .cache/ms-playwright .cache/node/corepack`.split(/\s+/);
const DEPENDENCY_CACHES = [".cargo/registry", ".cargo/git", "go/pkg/mod", ".m2/repository", ".npm/_cacache"];
/** Prefixes that hold much besides a toolchain. */
const SHARED_PREFIXES = [".local", ".cargo", ".config"];

/**
 * What stays readable under folders that the sandbox hides. With the network on, package managers need to write
 * to their caches, so they get empty private ones in place of the user's.
 */
export function toolchainPaths(network: boolean): string[] {
  const home = homedir();
  const onPath = searchPath().flatMap((folder) => {
    const prefix = dirname(folder);
    const isInstallation =
      basename(folder) === "bin" &&
      !SHARED_PREFIXES.includes(basename(prefix)) &&
      !existsSync(join(prefix, ".git")) &&
      ["lib", "libexec", "pkg/tool"].some((name) => existsSync(join(prefix, name)));
    return (isInstallation || basename(prefix) === "node_modules") && !isInside(prefix, home) ? [prefix] : [folder];
  });
  const named = ["GOROOT", "RUSTUP_HOME", "JAVA_HOME", "PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "GOMODCACHE"];
  return [
    ...[...TOOLCHAINS, ...(network ? [] : DEPENDENCY_CACHES)].map((name) => join(home, name)),
    ...onPath,
    ...named.flatMap((name) => process.env[name] || []),
  ].filter((path) => !isInside(path, home) && existsSync(path));
}
