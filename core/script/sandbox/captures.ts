import { type AnyNode, type Pattern, parseExpressionAt } from "acorn";

const FUNCTION = /^(Function|ArrowFunction|Class)(Declaration|Expression)$/;
const BLOCK = /^(Block|For|ForIn|ForOf|Switch)Statement$|^CatchClause$/;

export function namesIn(pattern: Pattern | null | undefined): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((each) => namesIn(each.type === "Property" ? each.value : each));
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "RestElement":
      return namesIn(pattern.argument);
    case "AssignmentPattern":
      return namesIn(pattern.left);
    default:
      return [];
  }
}

/**
 * The functions that their source alone cannot bring back, since they use a local variable around them or a task's
 * input: for each source, one such name.
 */
export function capturesIn(root: AnyNode, code: string): Map<string, string> {
  const captures = new Map<string, string>();
  type Frame = { declared: Set<string>; used: Map<string, Set<string>>; isFunction: boolean };
  const frames: Frame[] = [];
  const newFrame = (isFunction: boolean): Frame => ({ declared: new Set(), used: new Map(), isFunction });
  const use = (frame: Frame, name: string, sources: Iterable<string> = []): void => {
    frame.used.set(name, new Set([...(frame.used.get(name) ?? []), ...sources]));
  };
  const visit = (node: AnyNode, parent?: AnyNode): void => {
    const outer = frames.at(-1) as Frame;
    if (node.type === "Identifier") use(outer, node.name);
    if (node.type === "VariableDeclaration") {
      const home = node.kind === "var" ? (frames.findLast(({ isFunction }) => isFunction) ?? frames[0]) : outer;
      for (const name of node.declarations.flatMap(({ id }) => namesIn(id))) home?.declared.add(name);
    }
    const isFunction = FUNCTION.test(node.type);
    const frame = isFunction || BLOCK.test(node.type) ? newFrame(isFunction) : undefined;
    if (frame) {
      const { id, params = [], param } = node as { id?: Pattern; params?: Pattern[]; param?: Pattern };
      for (const name of [id, param, ...params].flatMap(namesIn)) frame.declared.add(name);
      if (node.type.endsWith("Declaration")) for (const name of namesIn(id)) outer.declared.add(name);
      frames.push(frame);
    }
    for (const [key, value] of Object.entries(node)) {
      if ((key === "property" || key === "key") && !(node as { computed?: boolean }).computed) continue;
      for (const child of [value].flat()) if (typeof child?.type === "string") visit(child, node);
    }
    if (!frame) return;
    frames.pop();
    const { start, end } = parent?.type === "Property" && parent.method ? parent : node;
    for (const [name, sources] of frame.used) {
      if (frame.declared.has(name)) for (const source of sources) captures.set(source, name);
      else use(outer, name, isFunction ? [...sources, code.slice(start, end)] : sources);
    }
  };
  const top = newFrame(true);
  frames.push(top);
  visit(root);
  for (const source of top.used.get("input") ?? []) captures.set(source, "input");
  return captures;
}

/** The same, within one saved function, which may be a method. */
export function capturesOf(source: string): Map<string, string> {
  const within = (code: string): Map<string, string> =>
    capturesIn(parseExpressionAt(code, 0, { ecmaVersion: "latest" }), code);
  try {
    return within(`(${source}\n)`);
  } catch {
    return within(`({${source}\n})`);
  }
}
