export type DefinitionKind = "function" | "method" | "class" | "type" | "module" | "value";

export interface Definition {
  /** `add`, or `Cart.add` for a member. */
  name: string;
  kind: DefinitionKind;
  /** Counted from 1, decorators included. */
  line: number;
  endLine: number;
  /** Where its leading comment starts, or else `line`. */
  commentLine: number;
  /** Its whole source from its first decorator, dedented, with LF line endings and none at the end. */
  text: string;
  /** The start of `text` as far as the opening of its body, and a line break. Empty if it has no body. */
  signature: string;
  /** Its docstring or leading comment, as written but dedented. */
  doc: string;
  /** The names that it calls or mentions. */
  uses: string[];
}

/** The comment that leads into a definition, and is no part of its `text`. A docstring is not one. */
export function commentOf({ doc }: Definition): string {
  return /^(#|\/[/*])/.test(doc) ? doc : "";
}

export interface Import {
  text: string;
  module: string;
}
