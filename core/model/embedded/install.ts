import { exec, execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf } from "../../../helpers/errors.js";
import type { ModelIO } from "../model.js";
import { failAs, unusable } from "./failure.js";
import { abandoned, partialPath } from "./partial.js";

export const VERSION = "3.21.1";
const ENTRY = join("node_modules", "node-llama-cpp", "dist", "index.js");
const NPM_ARGUMENTS = [
  ...["install", "--prefix=.", "--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund"],
  // npm's own retries take over two minutes to find that there is no network.
  ...["--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=2000"],
];
const NPM_TIMEOUT_MS = 20 * 60_000;

/** The engine's prebuilt binaries for one kind of machine. The last one is the fastest. */
export interface Build {
  binaries: string[];
  gpu: boolean;
  /** On disk, with the engine's JavaScript. */
  megabytes: number;
}

const CPU_BUILDS: Record<string, string> = {
  "linux-x64": "linux-x64",
  "linux-arm64": "linux-arm64",
  "linux-arm": "linux-armv7l",
  "linux-riscv64": "linux-riscv64",
  "darwin-x64": "mac-x64",
  "win32-x64": "win-x64",
  "win32-arm64": "win-arm64",
};

export function chooseBuild(machine = `${process.platform}-${process.arch}`, vulkan = hasVulkanCard()): Build {
  if (machine === "darwin-arm64") return { binaries: ["mac-arm64-metal"], gpu: true, megabytes: 70 };
  const cpu = CPU_BUILDS[machine];
  if (!cpu) throw unusable("The embedded engine cannot run here", `it has no build for ${machine}`, "");
  return vulkan && (cpu === "linux-x64" || cpu === "win-x64")
    ? { binaries: [cpu, `${cpu}-vulkan`], gpu: true, megabytes: 170 }
    : { binaries: [cpu], gpu: false, megabytes: 85 };
}

/** Looks for the drivers of NVIDIA and AMD. Vulkan serves both, at a sixth of the size of the CUDA build. */
function hasVulkanCard(): boolean {
  if (process.platform !== "win32") return existsSync("/dev/nvidia0") || existsSync("/dev/kfd");
  const system = join(process.env.SystemRoot ?? "C:\\Windows", "System32");
  return ["nvcuda.dll", "atiadlxx.dll"].some((driver) => existsSync(join(system, driver)));
}

/** Installs the engine unless it is there, and returns the path of its entry module. */
export async function ensureEngine(home: string, build: Build, { signal, emit }: ModelIO): Promise<string> {
  const folder = join(home, "engine", `${VERSION}-${build.binaries.at(-1)}`);
  const entry = join(folder, ENTRY);
  if (existsSync(entry)) return entry;
  emit({
    type: "notice",
    kind: "setup",
    message: `Installing the engine, node-llama-cpp ${VERSION} (about ${build.megabytes} MB), in ${folder}. This happens once.`,
  });
  emit({ type: "progress", label: "Installing the engine" });
  const remedy = `With no registry at hand, copy ${folder} from a machine that has one.`;
  await install(folder, build, signal).catch(failAs("The embedded engine could not be installed", signal, remedy));
  return entry;
}

async function install(folder: string, build: Build, signal: AbortSignal): Promise<void> {
  const staging = partialPath(folder);
  const packages = ["node-llama-cpp", ...build.binaries.map((binary) => `@node-llama-cpp/${binary}`)];
  const dependencies = Object.fromEntries(packages.map((name) => [name, VERSION]));
  await mkdir(staging, { recursive: true });
  try {
    await Promise.allSettled((await abandoned(folder)).map(remove));
    await writeFile(join(staging, "package.json"), JSON.stringify({ private: true, dependencies }));
    await npmInstall(staging, signal);
    if (existsSync(folder) && !existsSync(join(folder, ENTRY))) await remove(folder);
    await rename(staging, folder).catch((error: unknown) => {
      // Another process finished first, and its copy is as good.
      if (!existsSync(join(folder, ENTRY))) throw error;
    });
  } finally {
    await Promise.allSettled([remove(staging)]);
  }
}

async function npmInstall(cwd: string, signal: AbortSignal): Promise<void> {
  const options = { cwd, signal, timeout: NPM_TIMEOUT_MS, windowsHide: true };
  try {
    // On Windows npm is a batch file, which only a shell can start.
    if (process.platform === "win32") await promisify(exec)(`npm ${NPM_ARGUMENTS.join(" ")}`, options);
    else await promisify(execFile)("npm", NPM_ARGUMENTS, options);
  } catch (error) {
    if (codeOf(error) === "ENOENT") throw new Error("npm is not on the PATH");
    const complaints = messageOf(error).match(/^npm (error|ERR!) .+/gm);
    throw new Error(complaints?.slice(0, 4).join("\n") ?? messageOf(error));
  }
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}
