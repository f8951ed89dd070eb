// What the set-up scripts need from the operating system.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline/promises";

/** @type {Record<string, string[][]>} */
const INSTALLERS = {
  "apt-get": [
    ["update", "-qq"],
    ["install", "-y", "-qq", "--no-install-recommends"],
  ],
  dnf: [["install", "-y"]],
  pacman: [["-S", "--needed", "--noconfirm"]],
  zypper: [["--non-interactive", "install"]],
  apk: [["add"]],
};

/** Set-up talks on stderr, which leaves stdout to the program. @param {string} message */
export function say(message) {
  console.error(`setup: ${message}`);
}

/** @param {string} name @returns {string | undefined} */
export function findProgram(name) {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  return paths.flatMap((path) => [path, `${path}.exe`]).find((path) => existsSync(path));
}

/** Chromium or a browser built on it. @returns {string | undefined} */
export function findBrowser() {
  const places = [
    process.env.CHROME_PATH,
    ...["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"].map(findProgram),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    `${process.env.ProgramFiles}/Google/Chrome/Application/chrome.exe`,
    `${process.env["ProgramFiles(x86)"]}/Microsoft/Edge/Application/msedge.exe`,
  ];
  return places.find((path) => path && existsSync(path));
}

/** @param {string} program @param {string[]} args @returns {boolean} */
export function run(program, args) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === "win32" && program === "npm";
  const { status, error } = spawnSync(program, args, { stdio: ["inherit", 2, 2], shell });
  if (error) say(`${program} could not be started (${error.message}). Check that it is installed and on the PATH.`);
  return status === 0;
}

/** @param {string} message @returns {never} */
export function fail(message) {
  say(message);
  process.exit(2);
}

/**
 * Installs a system package: directly as root, and otherwise with sudo, once the person at the terminal agrees.
 * @param {string} name @param {string} purpose @returns {Promise<boolean>}
 */
export async function installSystemPackage(name, purpose) {
  const manager = Object.keys(INSTALLERS).find(findProgram);
  const steps = INSTALLERS[manager ?? ""]?.map((args, index, all) =>
    index === all.length - 1 ? [...args, name] : args,
  );
  if (!manager || !steps) {
    say(`${name} (${purpose}) is missing. Install it with your package manager.`);
    return false;
  }
  const isRoot = process.getuid?.() === 0;
  const sudo = !isRoot && findProgram("sudo") ? "sudo " : "";
  const command = steps.map((args) => `${sudo}${manager} ${args.join(" ")}`).join(" && ");
  if (!isRoot && !(sudo && (await agrees(`${name} (${purpose}) is missing. Run "${command}"?`)))) {
    say(
      `${name} (${purpose}) is missing. ${sudo ? "To install it" : "There is no sudo, so have root run"}: ${command}`,
    );
    return false;
  }
  say(`installing ${name} (${purpose}) with ${manager}`);
  // Only the last step counts: one unreachable package source fails the update, but seldom the install.
  if (steps.map((args) => (isRoot ? run(manager, args) : run("sudo", [manager, ...args]))).at(-1)) return true;
  say(`${name} could not be installed; see above. To try again: ${command}`);
  return false;
}

/** @param {string} question @returns {Promise<boolean>} */
async function agrees(question) {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await lines.question(`${question} [y/N] `).catch(() => "");
  lines.close();
  return /^y/i.test(answer.trim());
}
