import type { Definition, DefinitionKind, Import } from "./definition.js";
import { moved, withoutBom } from "./layout.js";
import { parsedLanguageOf, withParser } from "./parser.js";
import { type Statement, statementsIn, withMembers } from "./statement.js";

export function canParse(path: string): boolean {
  return parsedLanguageOf(path) !== undefined;
}

/** A file's definitions in order, each class followed by its members. Nothing, for a language that is not parsed. */
export function outline(path: string, text: string): Promise<Definition[]> {
  // The entries of a list are parts of one definition, unless they are functions.
  const isListed = ({ isDefinition, parent, shape }: Statement): boolean =>
    isDefinition && (parent?.shape.separator === undefined || Boolean(shape.body)) && parent?.kind !== "statement";
  return fromStatements(path, text, (statements) => withMembers(statements).filter(isListed).map(definitionOf));
}

/** A statement that imports several modules is given once for each. */
export function importsOf(path: string, text: string): Promise<Import[]> {
  return fromStatements(path, text, (statements) =>
    statements.flatMap((statement) => {
      const bindings = statement.kind === "import" ? statement.source.language.bindingsOf(statement.node) : [];
      return [...new Set(bindings.map(({ module }) => module))].map((module) => ({ text: moved(statement), module }));
    }),
  );
}

export async function fromStatements<T>(
  path: string,
  text: string,
  read: (statements: Statement[]) => T[],
): Promise<T[]> {
  const language = parsedLanguageOf(path);
  return language ? withParser(language, (parse) => read(statementsIn(parse(withoutBom(text))))) : [];
}

function definitionOf(statement: Statement): Definition {
  const { start, bodyStart, node, source } = statement;
  const doc = statement.docstring ?? statement.comment;
  const text = moved(statement);
  const lineAt = (index: number): number =>
    node.startPosition.row + 2 - source.text.slice(index, node.startIndex).split("\n").length;
  const line = lineAt(start);
  const ownName = statement.name.split(".").at(-1);
  return {
    name: statement.fullName,
    kind: statement.kind as DefinitionKind,
    line,
    endLine: line + text.split("\n").length - 1,
    commentLine: lineAt(statement.leadStart),
    text,
    signature: bodyStart === undefined ? "" : `${moved(statement, { start, end: bodyStart })}\n`,
    doc: doc ? moved(statement, doc) : "",
    uses: [...statement.uses].filter((name) => name !== ownName),
  };
}
