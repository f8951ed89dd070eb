import type { Node } from "web-tree-sitter";
import { parsedLanguageOf, withParser } from "./parser.js";

/** The smallest changes to a line of code: each undoes a slip that programmers often make. */

/** Either of a pair may have been meant as the other. */
const TWINS = `and/or &&/|| True/False true/false break/continue min/max any/all some/every floor/ceil keys/values
  push/unshift pop/shift append/extend upper/lower toUpperCase/toLowerCase lstrip/rstrip trimStart/trimEnd ljust/rjust
  padStart/padEnd startswith/endswith startsWith/endsWith find/rfind indexOf/lastIndexOf split/rsplit`.split(/\s+/);
/** What each operator or word may have been meant as, the likeliest first. */
const MEANT_AS: Record<string, string> = {
  "<": "<= >",
  "<=": "< >=",
  ">": ">= <",
  ">=": "> <=",
  "==": "!=",
  "!=": "==",
  "===": "!==",
  "!==": "===",
  "+": "- *",
  "-": "+",
  "*": "/ +",
  "/": "*",
  "//": "/ %",
  "%": "/",
  "+=": "-= =",
  "-=": "+=",
  "++": "--",
  "--": "++",
  ...Object.fromEntries(TWINS.flatMap((pair) => [pair.split("/"), pair.split("/").reverse()])),
};
const NEGATIONS: Record<string, string> = { is: "is not", "is not": "is", in: "not in", "not in": "in" };
const NEGATED = /^(not_operator|unary_)/;

/** How likely each kind of slip is, beside a wrong operator. */
const CHANCES = { operator: 1, negation: 0.7, number: 0.6, order: 0.4, missingOne: 0.3 };

export interface Slip {
  /** Counted from 1. */
  line: number;
  /** The line as it may have been meant, with no line ending. */
  text: string;
  chance: number;
}

type Change = [node: Node, text: string, chance: number];

/** The slips that some lines of a file may hold. Comments and strings hold none. */
export async function slipsIn(path: string, text: string, lines: Iterable<number>): Promise<Slip[]> {
  const language = parsedLanguageOf(path);
  if (!language) return [];
  const rows = new Set([...lines].map((line) => line - 1));
  const not = language.grammar === "python" ? "not " : "!";
  const sourceLines = text.split(/\r?\n/);
  return withParser(language, (parse) => {
    const slips = new Map<string, Slip>();
    const visit = (node: Node): void => {
      const [from, to] = [node.startPosition.row, node.endPosition.row];
      if (![...rows].some((row) => from <= row && row <= to)) return;
      for (const [{ startPosition: start, endPosition: end }, meant, chance] of changesTo(node, not)) {
        const old = start.row === end.row && rows.has(start.row) ? sourceLines[start.row] : undefined;
        const now = old && old.slice(0, start.column) + meant + old.slice(end.column);
        if (now && now !== old && !slips.has(`${start.row} ${now}`))
          slips.set(`${start.row} ${now}`, { line: start.row + 1, text: now, chance });
      }
      for (const child of node.children) visit(child);
    };
    visit(parse(text).root);
    return [...slips.values()];
  });
}

function* changesTo(node: Node, not: string): Generator<Change> {
  const { type, parent } = node;
  if (node.childCount === 0 && !/string|comment|regex/.test(type) && Object.hasOwn(MEANT_AS, node.text)) {
    // A star also unpacks, and a name is a function's only where it is called.
    const isOther = /splat|import|type_/.test(parent?.type ?? "") || (/identifier/.test(type) && !isCalled(node));
    for (const [index, meant] of isOther ? [] : (MEANT_AS[node.text] ?? "").split(" ").entries())
      yield [node, meant, CHANCES.operator / (index + 1)];
  }
  if (Object.hasOwn(NEGATIONS, type) && parent?.type === "comparison_operator")
    yield [node, NEGATIONS[type] ?? "", CHANCES.operator];
  if (/^(integer|number)$/.test(type) && /^\d{1,3}$/.test(node.text))
    for (const step of [-1, 1]) yield [node, String(Number(node.text) + step), CHANCES.number];
  const [first, second, third] = node.namedChildren;
  if (first && NEGATED.test(type) && /^(not|!|-)$/.test(node.firstChild?.type ?? ""))
    yield [node, first.text, CHANCES.negation];
  const condition = conditionOf(node);
  // A comparison of two is turned round by its operator.
  const isPair = condition?.namedChildCount === 2 && /^(binary|comparison)_/.test(condition.type);
  if (condition && !isPair && !NEGATED.test(condition.type)) {
    const operand = condition.type === "boolean_operator" ? `(${condition.text})` : condition.text;
    yield [condition, not + operand, CHANCES.negation];
  }
  if (!first || !second || third) return;
  const between = node.text.slice(first.endIndex - node.startIndex, second.startIndex - node.startIndex);
  if (/^\s*[+-]\s*$/.test(between) && second.text === "1") yield [node, first.text, CHANCES.number];
  if (/^argument(s|_list)$/.test(type) && !/keyword|splat|spread/.test(first.type + second.type))
    yield [node, `(${second.text}, ${first.text})`, CHANCES.order];
  else if (/^\s*[-/%]\s*$/.test(between)) yield [node, second.text + between + first.text, CHANCES.order];
  if (/^(subscript|slice)/.test(type) && /identifier|call|member|attribute/.test(second.type))
    for (const step of ["- 1", "+ 1"]) yield [second, `${second.text} ${step}`, CHANCES.missingOne];
}

function isCalled({ id, parent }: Node): boolean {
  const callee = parent?.lastNamedChild?.id === id && /member|attribute/.test(parent.type) ? parent : undefined;
  return (callee ?? { parent }).parent?.childForFieldName("function")?.id === (callee?.id ?? id);
}

function conditionOf(node: Node): Node | undefined {
  const condition = node.childForFieldName("condition");
  return (condition?.type === "parenthesized_expression" ? condition.firstNamedChild : condition) ?? undefined;
}
