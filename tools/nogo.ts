import { globMatcher } from "../helpers/paths.js";

/** Something the model must not do. It is told `text`; the program enforces `forbid`. */
export interface NogoRule {
  name: string;
  text: string;
  forbid: { paths: string[]; content: string[]; commands: string[] };
}

export class Nogo {
  private readonly rules;

  constructor(rules: readonly NogoRule[]) {
    const compile = (patterns: string[]): RegExp[] => patterns.map((pattern) => new RegExp(pattern, "gim"));
    this.rules = rules.map(({ name, text, forbid }) => ({
      label: `rule ${name}${text && ` (${text.split("\n")[0]})`}`,
      matchesPath: globMatcher(forbid.paths),
      content: compile(forbid.content),
      commands: compile(forbid.commands),
    }));
  }

  /** The rule that a change to a file breaks, judging only what it adds. `before` is undefined for a new file. */
  brokenByFile(path: string, before: string | undefined, after: string): string | undefined {
    const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
    return this.rules.find(
      ({ matchesPath, content }) =>
        (before === undefined && matchesPath(path)) ||
        content.some((pattern) => count(after, pattern) > count(before ?? "", pattern)),
    )?.label;
  }

  brokenByCommand(command: string): string | undefined {
    return this.rules.find(({ commands }) => commands.some((pattern) => command.search(pattern) >= 0))?.label;
  }
}
