const TOKEN = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|-?\d+(?:\.\d+)?(?:e-?\d+)?|\w+|\S/g;
const PLAIN = /^(["'].+|-?\d[\d.e-]*|True|False|None|true|false|null)$/;
/** What stands between a call and its result. Any other wording is left for the model to read. */
const BETWEEN = /^`?[ \t]*(?:(?:[-=]+>|[#=:→➞⇒]|\/\/|(?:should |must )?(?:returns?|gives?|be|is)\b)[ \t]*){1,4}`?/;
/** After a result comes the end of a line or of a clause, and no more of a sum or a phrase. */
const AFTER = /^`?[ \t]*($|\n|[.,;](\s|$)|#|\/\/|(and|but|since|because)\b)/;
const MOST_CHARACTERS = 600;
const IN_PYTHON = ["True", "False", "None"];
const IN_JAVASCRIPT = ["true", "false", "null"];

/** The calls of these functions that a text writes out with their results, as in `pad("ab", 4) => "..ab"`. */
export function callsWrittenIn(text: string, names: readonly string[]): { call: string; gives: string }[] {
  return [...text.matchAll(/(?<![\w.])(\w+)(?=\()/g)].flatMap(({ index, 1: name = "" }) => {
    const rest = text.slice(index + name.length, index + MOST_CHARACTERS);
    const values = names.includes(name) ? literalAt(rest) : undefined;
    const between = values && BETWEEN.exec(rest.slice(values.length))?.[0];
    if (!values || !between) return [];
    const tail = rest.slice(values.length + between.length);
    const gives = literalAt(tail);
    return gives && AFTER.test(tail.slice(gives.length)) ? { call: name + values, gives } : [];
  });
}

/** The value that a text starts with: a plain one, or brackets that hold only values and keys. */
export function literalAt(text: string): string | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const end = index + token.length;
    if ("([{".includes(token)) depth++;
    else if (")]}".includes(token)) depth--;
    else if (!PLAIN.test(token) && !(depth > 0 && (",:=".includes(token) || /^\s*[:=]/.test(text.slice(end)))))
      return undefined;
    if (depth <= 0) return depth === 0 ? text.slice(0, end) : undefined;
  }
  return undefined;
}

/** A brief may write `true` for Python's `True`, or the other way round. This spells a call and its result for a file's language. */
export function spelledFor<T extends { call?: string; gives?: string }>(path: string, example: T): T {
  const [own, other] = path.endsWith(".py") ? [IN_PYTHON, IN_JAVASCRIPT] : [IN_JAVASCRIPT, IN_PYTHON];
  const spelled = (code: string): string => code.replace(TOKEN, (token) => own[other.indexOf(token)] ?? token);
  const { call, gives } = example;
  if (!call) return example;
  return { ...example, call: spelled(call), ...(gives && literalAt(gives) === gives && { gives: spelled(gives) }) };
}
