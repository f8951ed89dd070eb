export interface Renderer {
  /** As much of the value as fits: all of it, or its shape and a sample. The work is bounded as the text is. */
  render(value: unknown, maxCharacters: number): string;
  /** Such as `async (path, text)`. It shows no default values, since they are part of the source. */
  signature(callable: object): string;
  signatureIn(source: string): string;
  /** For functions whose text does not tell. */
  signatures: WeakMap<object, string>;
}

/** The sandbox runs this function's own text, so it must use nothing from outside itself. */
export function createRenderer(): Renderer {
  const LEVELS = [
    [1000, 8, 10_000],
    [100, 5, 1000],
    [30, 4, 300],
    [12, 3, 160],
    [8, 3, 100],
    [5, 3, 60],
    [3, 3, 40],
    [2, 2, 24],
    [1, 2, 16],
    [1, 1, 12],
    [0, 0, 8],
  ] as const;
  const signatures = new WeakMap<object, string>();

  function signature(callable: object): string {
    return signatures.get(callable) ?? signatureIn(Function.prototype.toString.call(callable));
  }

  function signatureIn(text: string): string {
    const source = text.slice(0, 600);
    if (/^class\b/.test(source)) return "(…) class";
    const prefix = /^async\b/.test(source) ? "async " : "";
    const lone = /^(?:async\s+)?([\w$]+)\s*=>/.exec(source);
    if (lone || source.includes("[native code]")) return `${prefix}(${lone?.[1] ?? "…"})`;
    const bare = source.replace(/(["'`])(?:\\.|(?!\1).)*\1|\/\*.*?\*\//gs, "");
    let [names, depth, defaultAt] = ["", 0, 0];
    for (const character of bare.slice(bare.indexOf("("))) {
      if (")]}".includes(character) && --depth < defaultAt) defaultAt = 0;
      if (character === "," && depth === defaultAt) defaultAt = 0;
      if (character === "=" && !defaultAt) [defaultAt, names] = [depth, `${names.trimEnd()}?`];
      if (!defaultAt) names += character;
      if ("([{".includes(character)) depth++;
      if (depth === 0) break;
    }
    return (
      prefix +
      names
        .replace(/\s+/g, " ")
        .replace(/\( /, "(")
        .replace(/,? \)$/, ")")
    );
  }

  function membersOf(value: object): string[] {
    const names = Object.keys(value);
    for (let type = Object.getPrototypeOf(value); type && Object.getPrototypeOf(type); ) {
      names.push(...Object.getOwnPropertyNames(type).filter((name) => name !== "constructor"));
      type = Object.getPrototypeOf(type);
    }
    return names;
  }

  function attempt(root: unknown, room: number, [items, maxDepth, letters]: (typeof LEVELS)[number]): string {
    let left = room;
    const path: unknown[] = [];
    const list = <Item>(all: Iterable<Item>, size: number, most: number, show: (item: Item) => string): string => {
      const shown: string[] = [];
      for (const item of all) {
        if (shown.length >= most || left < 0) break;
        shown.push(show(item));
        left -= 2;
      }
      if (shown.length < size) shown.push(shown.length > 0 ? `… ${size - shown.length} more` : "…");
      return shown.join(", ");
    };
    const field = (holder: object, key: string): string => {
      const name = /^[A-Za-z_$][\w$]*$/.test(key) && key.length < 60 ? key : JSON.stringify(key.slice(0, 60));
      left -= name.length;
      try {
        const item = (holder as Record<string, unknown>)[key];
        return typeof item === "function" ? show(item).replace("function", () => name) : `${name}: ${show(item)}`;
      } catch {
        return `${name}: [unreadable]`;
      }
    };
    const composite = (value: object): string => {
      const isOpen = path.length <= maxDepth;
      const most = isOpen ? items : 0;
      if (value instanceof Map) {
        const entries = list(value, value.size, most, ([key, item]) => `${show(key)} => ${show(item)}`);
        return `Map(${value.size}) {${entries}}`;
      }
      if (value instanceof Set) return `Set(${value.size}) {${list(value, value.size, most, show)}}`;
      const type = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
      if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
        const { length } = value as unknown[];
        const label = type === "Array" && length <= most ? "" : `${type}(${length}) `;
        return `${label}[${list(value as unknown[], length, most, show)}]`;
      }
      const names = membersOf(value);
      const fields = list(names, names.length, isOpen ? items * 2 + 8 : 0, (key) => field(value, key));
      return `${type === "Object" ? "" : `${type} `}{${fields}}`;
    };
    const simple = (value: unknown): string | undefined => {
      if (typeof value === "string") {
        const most = path.length === 0 ? Math.min(letters * 20, room - (value.length + 2 > room ? 24 : 0)) : letters;
        if (value.length <= most) return JSON.stringify(value);
        return `${JSON.stringify(value.slice(0, Math.max(0, most)))}… (${value.length} chars)`;
      }
      if (typeof value === "function") return signature(value).replace("(", "function(");
      if (typeof value === "bigint") return `${value}n`;
      if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
      if (value instanceof Date) return `Date(${value.toJSON()})`;
      if (value instanceof Error || value instanceof RegExp) return String(value).slice(0, letters * 4);
      if (value instanceof Promise) return "Promise (await it)";
      return path.includes(value) ? "[circular]" : undefined;
    };
    const show = (value: unknown): string => {
      const text = simple(value);
      left -= text?.length ?? 2;
      if (text !== undefined) return text;
      path.push(value);
      try {
        return composite(value as object);
      } finally {
        path.pop();
      }
    };
    return show(root);
  }

  function render(value: unknown, maxCharacters: number): string {
    let text = "";
    for (const level of LEVELS) {
      text = attempt(value, maxCharacters, level);
      if (text.length <= maxCharacters) return text;
    }
    return maxCharacters < 1 ? "" : `${text.slice(0, maxCharacters - 1)}…`;
  }

  return { render, signature, signatureIn, signatures };
}
