import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { foldersAbove } from "../helpers/paths.js";

/** The folder of this package, whether it runs from source, from `dist` or from the bundle. */
export function packageRoot(): string {
  const root = foldersAbove(fileURLToPath(import.meta.url)).find((folder) =>
    existsSync(join(folder, "context/skills")),
  );
  if (!root) throw new Error("Briefsmith's context folder is missing. Install it again.");
  return root;
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(join(packageRoot(), "package.json"), "utf8")) as { version: string }).version;
}

/** The published package holds no source. */
export function isCheckout(): boolean {
  return existsSync(join(packageRoot(), "agent.ts"));
}

/** Where settings, logs, checkpoints and models live. */
export function briefsmithHome(): string {
  const { BRIEFSMITH_HOME, LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  if (BRIEFSMITH_HOME) return resolve(BRIEFSMITH_HOME);
  if (isCheckout()) return packageRoot();
  if (process.platform === "win32") return join(LOCALAPPDATA || join(homedir(), "AppData/Local"), "briefsmith");
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support/briefsmith");
  return join(XDG_DATA_HOME || join(homedir(), ".local/share"), "briefsmith");
}
