import { statSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { listOf, parseGiven } from "../core/settings.js";
import { messageOf, UsageError, unknownName } from "../helpers/errors.js";
import { readUserText } from "../helpers/files.js";

const text = z.string().trim().min(1);
const taskSchema = z.object({
  id: z.union([text, z.number().transform(String)], { error: "expected a text" }),
  prompt: text,
  test: text.regex(/\.(mjs|py|sh)$/, "expected a checker that ends in .mjs, .py or .sh"),
  language: text.optional(),
  files: z.record(z.string(), z.string()).optional(),
  check: text.optional(),
  protect: listOf(text).optional(),
});

const KEYS = Object.keys(taskSchema.shape);

/** `test` is the absolute path of the hidden checker. */
export type BenchTask = z.output<typeof taskSchema>;

/** Reads a task file whole, so that a bad line is named before anything runs. */
export function loadTasks(file: string): BenchTask[] {
  const ids = new Set<string>();
  const tasks = jsonLines(file).map(({ value, where }) => {
    // Task sets carry notes of their own, such as a source or a difficulty.
    const ours = Object.entries(value).filter(([key]) => KEYS.includes(key.toLowerCase()));
    const misspelt = Object.keys(value).find((key) =>
      KEYS.some((known) => known.length > 2 && distance(known, key.toLowerCase()) === 1),
    );
    if (misspelt) throw new UsageError(where + unknownName("key", misspelt, KEYS));
    const { id, prompt, test, ...rest } = parseGiven(taskSchema, Object.fromEntries(ours), () => where);
    if (!id || !prompt || !test) throw new UsageError(`${where}a task needs an id, a prompt and a test.`);
    if (ids.has(id)) throw new UsageError(`${where}the id "${id}" is used twice.`);
    ids.add(id);
    const checker = resolve(dirname(file), test);
    if (!statSync(checker, { throwIfNoEntry: false })?.isFile())
      throw new UsageError(`${where}there is no checker ${checker}.`);
    const outside = Object.keys(rest.files ?? {}).find(
      (path) => isAbsolute(path) || /(^|[\\/])\.\.([\\/]|$)|(^|[\\/])$/.test(path),
    );
    if (outside !== undefined) throw new UsageError(`${where}"${outside}" is not a file inside the workspace.`);
    return { id, prompt, test: checker, ...rest };
  });
  if (tasks.length === 0) throw new UsageError(`${file} holds no task.`);
  return tasks;
}

/** One object a line, with blank lines skipped. `where` starts a message about the line. */
export function jsonLines(file: string): { value: object; where: string }[] {
  return readUserText(file)
    .split("\n")
    .flatMap((line, index) => {
      if (!line.trim()) return [];
      const where = `${file}, line ${index + 1}: `;
      try {
        return { value: z.looseObject({}).parse(JSON.parse(line)), where };
      } catch (error) {
        throw new UsageError(
          `${where}expected one JSON object${error instanceof SyntaxError ? ` (${messageOf(error)})` : ""}.`,
        );
      }
    });
}
