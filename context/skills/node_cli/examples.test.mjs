// Runs each example in test_examples.json as a test. Add your own there.
import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { inspect, isDeepStrictEqual } from "node:util";

/** What command-line.cjs exits with after a fault in the program. */
const FAULT = 70;
const TYPING = Array.from({ length: 100 }, (_, index) => `${index + 1}\n`).join("");
const here = import.meta.dirname;
const { program, examples } = JSON.parse(readFileSync(join(here, "test_examples.json"), "utf8").trim());

// The commands run in order on one copy, so each sees what the last saved, and the project stays clean.
const copy = realpathSync(mkdtempSync(join(tmpdir(), "examples-")));
cpSync(here, copy, { recursive: true, filter: (path) => path === here || !basename(path).startsWith(".") });
after(() => rmSync(copy, { recursive: true }));

/** Its words, marks and numbers, so that spacing does not count and 212.0 is 212. */
function words(text) {
  const found = text.match(/(?<![\w.])-?\d+(?:\.\d+)?|\p{L}+|\d+|\S/gu) ?? [];
  return found.map((word) => word.replace(/(?<=\d)\.0+$|(\.\d*[1-9])0+$/, "$1"));
}

/** A quantity may stand in a sentence with no other number. Any other answer may only follow a label, as in "Result: ". */
function isAnswer(output, command, gives) {
  const [printed, wanted] = [words(output), words(gives)];
  const known = [...words(command), ...wanted];
  if (printed.some((word) => /\d$/.test(word) && !known.includes(word))) return false;
  const isQuantity = wanted.every((word, index) => /\d$/.test(word) === (index === 0));
  const [text, answer] = [` ${printed.join(" ")} `, ` ${wanted.join(" ")} `];
  const at = text.lastIndexOf(answer);
  return at >= 0 && (isQuantity || (/^$|[:=]$/.test(text.slice(0, at)) && /^(\. )?$/.test(text.slice(at + answer.length))));
}

function shell(command, input = "", timeout = 10_000) {
  const line = process.platform === "win32" || /[|;&]/.test(command) ? command : `exec ${command}`;
  return spawnSync(line, { shell: true, cwd: copy, input, encoding: "utf8", timeout });
}

function failure(command, { stdout, stderr }) {
  const lines = (stderr || stdout).replaceAll("file://", "").replaceAll(`${copy}/`, "").split("\n");
  const said = lines.filter((line) => /\w/.test(line) && !/^\s+at |^Node\.js|^node:/.test(line)).slice(0, 4);
  return new Error(`\`${command}\` failed:\n${said.join("\n")}`);
}

function runCommand({ command, gives }) {
  const ran = shell(command);
  if (ran.status !== 0) throw failure(command, ran);
  const isPrinted = isAnswer(ran.stdout, command, gives);
  const problem = `\`${command}\` printed ${inspect(ran.stdout.trim())}, but must print only ${inspect(gives)}`;
  const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  if (!isPrinted && letters(ran.stdout) === letters(gives)) throw new Error(`${problem}. Only spacing, case or punctuation differs.`);
  assert(isPrinted, problem);
}

/** With no exact output to expect, a program may not crash. Only the first command may not be turned down. */
function tryCommand(example, context) {
  const { command } = example;
  const bare = command.split(" ").slice(0, 2).join(" ");
  const ran = command === bare ? shell(command, TYPING, 2000) : shell(command);
  const isRunning = ran.error?.code === "ETIMEDOUT";
  if (isRunning && command === bare) return context.skip("It was still running, as a server is.");
  if (isRunning || ran.status === FAULT || /^\s+at /m.test(ran.stderr)) throw failure(command, ran);
  assert(ran.status === 0 || example !== examples[0], failure(command, ran).message);
  const said = ran.stdout + ran.stderr;
  const slip = /\b(undefined|NaN)\b|\[object \w+\]/.exec(said)?.[0];
  if (slip) throw new Error(`\`${command}\` printed ${slip}`);
  const plain = example === examples[0] && command !== bare && shell(bare);
  if (said && plain && said === plain.stdout + plain.stderr) {
    throw new Error(`\`${command}\` ignored its arguments, and printed ${inspect(said.trim())}`);
  }
  context.skip('It ran. Add "gives" to say what it must print.');
}

async function runCall({ call, gives }) {
  const { default: whole, ...named } = await import(`./${program}`);
  const exported = { ...whole, [whole?.name]: whole, ...named };
  const evaluate = (code) => new Function("exported", `with (exported) return (${code})`)(exported);
  const name = call.split("(")[0];
  if (!(name in exported)) throw new Error(`${program} must export ${name}`);
  const result = await evaluate(call);
  if (String(result) === gives) return;
  const wanted = /^[\p{L} ]+$/u.test(gives) ? gives : evaluate(gives);
  assert(isDeepStrictEqual(result, wanted), `${call} returned ${inspect(result)}, but must return ${inspect(wanted)}`);
}

for (const [index, example] of examples.entries()) {
  const skip = example.dropped && "A made-up example that the program's drafts agreed against.";
  const run = "gives" in example ? (example.call ? runCall : runCommand) : tryCommand;
  test(`example_${index + 1}`, { skip }, (context) => run(example, context));
}
