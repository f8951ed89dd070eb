import { namesIn } from "../../helpers/code/index.js";
import { codeBlocks } from "../../helpers/markdown.js";
import { isTest } from "../check/test-files.js";
import { pathsIn } from "../project/attachment.js";
import { signatureIn } from "./examples.js";
import { isCode, languageOf } from "./languages.js";

/** It ends on a function with no body, but for a docstring. */
const UNFINISHED = /^(def .*:|def .*:\n\s+("""|''')((?!\2)[\s\S])*\2|(export )?(async )?function .*\{)\s*(?![\s\S])/m;

/** The start of a file, where the brief gives one to be completed. */
export function stubOf(path: string, brief: string): string | undefined {
  const [block, other] = codeBlocks(brief);
  const isOfFile = block && !other && ["", ...(languageOf(path)?.fences ?? [])].includes(block.language);
  const others = pathsIn(brief.replace(block?.code ?? "", "")).filter(
    (each) => each !== path && isCode(each) && !isTest(each),
  );
  return isOfFile && !isTest(path) && others.length === 0 && UNFINISHED.test(block.code)
    ? `${block.code.trimEnd()}\n`
    : undefined;
}

/** It is the one module that the brief names, and the brief says what it is to export. */
function isModuleOfFunctions(path: string, brief: string): boolean {
  const modules = pathsIn(brief).filter((each) => each.endsWith(".mjs") && !isTest(each));
  return modules.join() === path && /\bexport/.test(brief) && signatureIn(brief) !== undefined;
}

/** A file's code as far as the body of a function, where the brief settles that much. */
export function openingOf(path: string, brief: string): string | undefined {
  return (
    stubOf(path, brief) ?? (isModuleOfFunctions(path, brief) ? `export function ${signatureIn(brief)} {\n` : undefined)
  );
}

/** Where what the model has `written` after a stub goes on to a definition that nothing uses, such as tests of its own. */
export function afterwordIn(written: string): number | undefined {
  const definitions = [...written.matchAll(/\n(?:def|class|function) (\w+)\W/g)];
  return definitions.find(({ index, 1: name = "" }) => !namesIn(written.slice(0, index)).has(name))?.index;
}
