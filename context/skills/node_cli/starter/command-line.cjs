// Makes a command of a function, or a set of commands of a class's methods.
const fs = require("node:fs");
const { basename, join } = require("node:path");
const { readCsv, readText } = require("./files.cjs");

module.exports = { run, runCommands, prompt };

const NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/;
/** The exit code for a fault in the program, as opposed to one in its input. */
const FAULT = 70;
const program = require.main.filename;

/**
 * Calls the function with the arguments, and prints a number to so many `places`, or a list with `between` its items.
 * If it `reads` "text" or "rows", the first argument names the file that it is given. For "texts", the first two do.
 * If it `takes` "numbers", a fault or a NaN on any other word is blamed on that word.
 */
async function run(act, { reads, places, between, takes } = {}) {
  const words = process.argv.slice(2);
  const names = parameters(act);
  const files = reads === "texts" ? 2 : Number(Boolean(reads));
  if (!fits(names, words)) refuse(words, [[...Array(files).fill("FILE"), ...names.slice(files)].join(" ")]);
  const first = await guarded(() => words.slice(0, files).map((path) => read(path, reads)));
  const odd = words.find((word) => takes === "numbers" && !NUMBER.test(word));
  const blame = odd !== undefined && `"${odd}" is not a number like 12 or 0.5. Give ${names.join(" ")}.`;
  const result = await guarded(async () => {
    const given = await call((values) => act(...first, ...values), names.slice(first.length), words.slice(first.length));
    if (blame && written(given).includes("NaN")) throw new Error(blame);
    return given;
  }, blame);
  if (between && isList(result)) show([...result].map(written).join(between));
  else show(places && typeof result === "number" ? result.toFixed(places) : result);
}

/** Calls the method that the first argument names or begins. The object's properties are saved for the next run. */
async function runCommands(Kind, path = join(__dirname, "data.json")) {
  const names = Object.getOwnPropertyNames(Kind.prototype).filter((name) => !/^(constructor$|_)/.test(name));
  const usage = (name) => [name.replace(/_|(?=[A-Z])/g, "-").toLowerCase(), ...parameters(Kind.prototype[name])].join(" ");
  const [command = "", ...words] = process.argv.slice(2);
  const bare = (name) => name.replace(/[-_]/g, "").toLowerCase();
  const begun = names.filter((each) => command && bare(each).startsWith(bare(command)));
  const name = begun.length === 1 ? begun[0] : (begun.find((each) => bare(each) === bare(command)) ?? refuse([command], names.map(usage)));
  if (!fits(parameters(Kind.prototype[name]), words)) refuse(words, [usage(name)]);
  let kept;
  let before;
  const method = (given) => {
    kept = Object.assign(new Kind(), fs.existsSync(path) && JSON.parse(readText(path), revived));
    before = JSON.stringify(kept, plain, 2);
    return kept[name](...given);
  };
  const result = await guarded(() => call(method, parameters(Kind.prototype[name]), words));
  const after = JSON.stringify(kept, plain, 2);
  fs.writeFileSync(`${path}.new`, after);
  fs.renameSync(`${path}.new`, path);
  show(result ?? (words.length > 0 && after === before ? "Nothing changed." : "Done."));
}

/** Asks, and waits for a line. The program ends when there is no more to read. */
function prompt(question = "") {
  process.stdout.write(/\S$/.test(question) ? `${question} ` : question);
  const [bytes, byte] = [[], Buffer.alloc(1)];
  while (byte[0] !== 10) {
    if (fs.readSync(0, byte) === 1) bytes.push(byte[0]);
    else if (bytes.length > 0) break;
    else process.exit();
  }
  return Buffer.from(bytes).toString().trim();
}

function parameters(act) {
  const [, list = ""] = /^[^(]*?\(([^]*?)\)\s*(?:=>|\{)/.exec(String(act)) ?? /^(?:async )?(\w+)/.exec(String(act));
  const each = list.replace(/"[^"]*"|'[^']*'|\[[^\]]*\]|\{[^}]*\}/g, "value").matchAll(/(\.\.\.)?(\w+)\s*(=[^,]*)?/g);
  return [...each].map(([, isRest, name, isOptional]) => {
    const label = name.replace(/(?<=.)(?=[A-Z])/g, "_").toUpperCase();
    return isRest ? `${label}...` : isOptional ? `[${label}]` : label;
  });
}

function fits(names, words) {
  const least = names.filter((name) => /\w$/.test(name)).length || Number(names.some((name) => name.endsWith(".")));
  return words.length >= least && !["-h", "--help"].includes(words[0]) && (names.length > 0 || words.length === 0);
}

function refuse([first], usages) {
  const isAsked = ["-h", "--help"].includes(first);
  console[isAsked ? "log" : "error"](usages.map((usage) => `Usage: node ${basename(program)} ${usage}`.trim()).join("\n"));
  process.exit(isAsked ? 0 : 2);
}

/** Words beyond the last parameter join it, unless a closing number leaves that unclear. One that looks like a number is given as one, unless text is needed. */
async function call(act, names, given) {
  const last = names.length - 1;
  const isOver = given.length > names.length && !names[last]?.endsWith(".");
  if (isOver && last > 0 && /^-?\d+(\.\d+)?$/.test(given.at(-1))) {
    throw new Error(`too many words for ${names.join(" ")}. Put quotes round a value with a space in it.`);
  }
  const words = isOver ? [...given.slice(0, last), given.slice(last).join(" ")] : given;
  try {
    return await act(words.map(value));
  } catch (error) {
    if (!(error instanceof TypeError) || !words.some((word) => NUMBER.test(word))) throw error;
    return (async () => act(words))().catch(() => Promise.reject(error));
  }
}

function value(word) {
  return NUMBER.test(word) ? Number(word) : word;
}

function read(path, reads) {
  if (reads !== "rows") return readText(path).replace(/\n+$/, "");
  return readCsv(path).map((row) => Object.assign(row, ...Object.entries(row).map(([name, cell]) => ({ [name]: value(cell) }))));
}

/** An error is one line. One that the program did not throw on purpose also says where it happened. */
async function guarded(act, blame) {
  try {
    return await act();
  } catch (error) {
    const [, line] = /:(\d+):/.exec(String(error?.stack).split(program)[1] ?? "") ?? [];
    const source = line && fs.readFileSync(program, "utf8").split("\n")[line - 1].trim();
    const isFault = source && error.name !== "Error" && !/\bthrow\b/.test(source);
    const reason = isFault ? blame : (error?.message ?? String(error));
    console.error(isFault && !blame ? `${error}\nat ${basename(program)}:${line}: ${source}` : `Error: ${reason}`);
    process.exit(isFault && !blame ? FAULT : 1);
  }
}

function show(result) {
  const pairs = result instanceof Map ? [...result] : result?.constructor === Object && Object.entries(result);
  const lines = pairs ? pairs.flatMap(linesOf) : isList(result) ? [...result] : [result];
  for (const line of lines) if (line !== undefined) console.log(written(line));
}

/** A part that has parts of its own gets a line for each. */
function linesOf([key, item]) {
  const parts = isList(item) ? [...item] : item?.constructor === Object ? Object.entries(item).map(([name, each]) => ({ [name]: each })) : [];
  return parts.some((part) => typeof part === "object") ? [`${key}:`, ...parts.map((part) => `  ${written(part)}`)] : `${key}: ${written(item)}`;
}

function written(item) {
  if (typeof item === "number") return String(Number.isInteger(item) ? item : Number(item.toPrecision(12)));
  if (isList(item)) return [...item].map(written).join(", ");
  if (item?.constructor !== Object) return String(item);
  return Object.entries(item).map(([key, each]) => `${key}: ${written(each)}`).join(", ");
}

function isList(item) {
  return Array.isArray(item) || item instanceof Set;
}

/** What JSON has no form for is saved with the name of its class. */
function plain(key, item) {
  const kind = [Map, Set, Date].find((each) => this[key] instanceof each);
  return kind ? { $class: kind.name, holds: kind === Date ? item : [...item] } : item;
}

function revived(_, item) {
  const Kind = { Map, Set, Date }[item?.$class];
  return Kind ? new Kind(item.holds) : item;
}
