import type { Node } from "web-tree-sitter";
import { childrenOf, isComment, type Kind, type Shape, textOf } from "./languages/language.js";
import type { Source } from "./parser.js";

export interface Span {
  start: number;
  end: number;
}

const DECORATORS = ["decorator", "attribute_item"];
const BLOCKS = ["block", "statement_block"];
const DEFINITIONS: Kind[] = ["function", "method", "class", "type", "module", "value"];
const NAMES = [
  "identifier",
  "type_identifier",
  "field_identifier",
  "package_identifier",
  "property_identifier",
  "private_property_identifier",
  "shorthand_property_identifier",
];

/** A statement of a file, or a member of a class or a list, with the comment and decorators that lead into it. */
export class Statement implements Span {
  readonly shape: Shape;
  readonly kind: Kind;
  /** Empty if it has none. */
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** Where the comment that follows it on its last line ends, or else `end`. */
  lineEnd: number;
  private knownMembers: Statement[] | undefined;
  private knownUses: Set<string> | undefined;

  constructor(
    readonly source: Source,
    readonly node: Node,
    readonly parent: Statement | undefined,
    /** Comments and decorators that are its siblings in the tree. */
    private readonly leaders: Node[],
  ) {
    this.shape = source.language.shapeOf(node);
    const isEntry = parent?.shape.separator !== undefined;
    this.name = this.shape.name ?? (isEntry ? node.text.replace(/\s+/g, " ").replaceAll("'", '"') : "");
    this.kind = this.shape.kind === "function" && (isEntry || parent?.kind === "class") ? "method" : this.shape.kind;
    this.start = (leaders.find((leader) => !isComment(leader)) ?? node).startIndex;
    const end = spanOf(source, node).end;
    // The grammars leave the mark that ends a field outside its node.
    const marks = parent?.shape.separator === "" ? ";," : ";";
    this.end = source.language.grammar !== "python" && marks.includes(source.text[end] ?? " ") ? end + 1 : end;
    this.lineEnd = this.end;
  }

  get isDefinition(): boolean {
    return DEFINITIONS.includes(this.kind);
  }

  /** `Cart.add` for a member. */
  get fullName(): string {
    return this.parent ? `${this.parent.fullName}.${this.name}` : this.name;
  }

  /** Every name that it declares. */
  get names(): string[] {
    const { declarators = [] } = this.shape;
    return declarators.length > 1 ? declarators.map((part) => textOf(part, "name")) : [this.name];
  }

  get text(): string {
    return this.source.text.slice(this.start, this.end);
  }

  get comment(): Span | undefined {
    const comments = this.leaders.filter(({ startIndex }) => startIndex < this.start);
    const [first, last] = [comments[0], comments.at(-1)];
    return first && last && { start: first.startIndex, end: spanOf(this.source, last).end };
  }

  /** Where it starts, counting its comment. */
  get leadStart(): number {
    return this.leaders[0]?.startIndex ?? this.start;
  }

  get decorators(): Span[] {
    const all = [...this.leaders, ...this.node.namedChildren.filter(({ endIndex }) => endIndex <= this.coreStart)];
    return all.filter(({ type }) => DECORATORS.includes(type)).map((node) => spanOf(this.source, node));
  }

  /** Where it starts, not counting its decorators. */
  get coreStart(): number {
    let child = this.node.firstChild;
    while (child && (DECORATORS.includes(child.type) || isComment(child))) child = child.nextSibling;
    return (child ?? this.node).startIndex;
  }

  /** Just after the brace or colon that opens its body. */
  get bodyStart(): number | undefined {
    const { body, holder, separator } = this.shape;
    const block =
      body && BLOCKS.includes(body.type) ? body : (separator === undefined || this.kind === "type") && holder;
    if (!block) return undefined;
    const opener = this.source.language.grammar === "python" ? block.parent?.children : block.children;
    return opener?.find(({ type }) => type === ":" || type === "{")?.endIndex;
  }

  /** The statements of its body. */
  get steps(): Node[] {
    const { body, holder } = this.shape;
    if (body && !BLOCKS.includes(body.type)) return [body];
    return childrenOf(body ?? holder).flatMap((child) => (child.type === "statement_list" ? childrenOf(child) : child));
  }

  get docstring(): Span | undefined {
    const [first] = this.shape.separator === undefined ? this.steps : [];
    return first && this.source.language.shapeOf(first).name === "docstring" ? spanOf(this.source, first) : undefined;
  }

  get members(): Statement[] {
    const { holder } = this.shape;
    this.knownMembers ??= holder ? statementsIn(this.source, holder, this) : [];
    return this.knownMembers;
  }

  /** The functions in it that are more than its own helpers: those of a script's wrapper, and those that it returns. */
  get innerFunctions(): string[] {
    if (this.shape.holder) return [];
    const names = this.node
      .descendantsOfType(["function_declaration", "function_definition"])
      .map((each) => textOf(each, "name"));
    if (!this.isDefinition) return names;
    const last = this.steps.at(-1);
    const returned = last?.type === "return_statement" ? last.descendantsOfType("shorthand_property_identifier") : [];
    return names.filter((name) => returned.some(({ text }) => text === name));
  }

  get uses(): Set<string> {
    const nodes = [...this.leaders, this.node];
    this.knownUses ??= new Set(nodes.flatMap((node) => node.descendantsOfType(NAMES)).map(({ text }) => text));
    return this.knownUses;
  }
}

export function statementsIn(source: Source, holder = source.root, parent?: Statement): Statement[] {
  const nodes = [...holder.namedChildren];
  // Python's grammar leaves the comments that open a block outside it.
  for (let before = holder.previousSibling; before && isComment(before); before = before.previousSibling)
    nodes.unshift(before);
  const statements: Statement[] = [];
  let leaders: Node[] = [];
  for (const node of nodes) {
    const [last, leader] = [statements.at(-1), leaders.at(-1)];
    const gap = leader ? source.text.slice(spanOf(source, leader).end, node.startIndex) : "";
    // A documentation comment may stand off from its code. One that opens the file is about the file.
    const isDoc = leader?.text.startsWith("/**") && leader.previousSibling !== null && !isComment(node);
    if (/\n\s*\n/.test(gap) && leaders.every(isComment) && !isDoc) leaders = [];
    if (DECORATORS.includes(node.type)) leaders.push(node);
    else if (!isComment(node)) {
      statements.push(new Statement(source, node, parent, leaders));
      leaders = [];
    } else if (startsLine(source.text, node.startIndex)) {
      if (!/^(#|\/\/|\/\*)!/.test(node.text)) leaders.push(node);
    } else if (last && !leader) last.lineEnd = spanOf(source, node).end;
  }
  return statements;
}

/** Each statement, and after it those that it holds. */
export function withMembers(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((statement) => [
    statement,
    ...(statement.shape.isOrdered ? [] : withMembers(statement.members)),
  ]);
}

/** Without the line break that some grammars count into a comment. */
export function spanOf({ text }: Source, node: Node): Span {
  const start = node.startIndex;
  let end = node.endIndex;
  while (end > start && /\s/.test(text[end - 1] ?? "")) end--;
  return { start, end };
}

export function startsLine(text: string, index: number): boolean {
  let before = index - 1;
  while (text[before] === " " || text[before] === "\t") before--;
  return before < 0 || text[before] === "\n";
}
