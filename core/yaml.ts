import { isMap, isScalar, LineCounter, parseDocument } from "yaml";
import { messageOf, UsageError } from "../helpers/errors.js";

export interface YamlMapping {
  values: object;
  /** The file and line of a key, as the start of a message. */
  where(key: string): string;
}

/** Parses `key: value` lines, which start at `firstLine` of the file. */
export function parseMapping(text: string, file: string, firstLine = 1): YamlMapping {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: "silent" });
  const at = (offset = 0): string => `${file}, line ${lineCounter.linePos(offset).line + firstLine - 1}: `;
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw new UsageError(`${at(problem.pos[0])}broken YAML. ${problem.message}.`);
  const { contents } = document;
  if (contents === null || (isScalar(contents) && contents.value === null)) return { values: {}, where: () => at() };
  if (!isMap(contents)) throw new UsageError(`${at(contents.range[0])}expected lines of the form "key: value".`);
  const where = (name: string): string => at(contents.items.find(({ key }) => String(key) === name)?.key.range[0]);
  try {
    return { values: document.toJS() as object, where };
  } catch (error) {
    throw new UsageError(
      `${at(text.search(/[\s[]\*/) + 1)}${messageOf(error)}. Put quotes around a value that starts with *.`,
    );
  }
}
