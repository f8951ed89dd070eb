const CREDENTIAL = /(?<name>pass(?:word|wd|phrase)|(?<=[_.-])pass|secret|token|(?:api|access|secret|private)[_-]?key)/;
/** Quoted, or all that is left of the line or of a shell's `${…}`. */
const VALUE =
  /(?:"(?<double>[^\s"\\]{6,200})"|'(?<single>[^\s'\\]{6,200})'|(?<bare>[^\s"'`\\,;()[\]{}<>]{6,200})(?=[ \t]*(?:$|["'],?$| #)|\}(?<=:-\S{7,201})))/;
const OR_ELSE = /["'\])]{0,2}\s{0,20}(?:\|\||\?\?|\?:|\bor\b|\.\w{0,9}or\w{0,5}\()\s{0,20}(?=["'])/;
const NEXT_ARGUMENT = /["'](?<comma>,)\s{0,20}(?:default\w{0,6} ?[=:] ?)?(?=["'])/;

const inTurn = (...parts: RegExp[]): RegExp => new RegExp(parts.map(({ source }) => source).join(""), "gim");

/** The ways from a credential's name to its value. */
const SETTINGS = [
  // password: …    ${DB_PASSWORD:-…}
  inTurn(CREDENTIAL, /["']?[ \t]{0,9}(?<sign>=>|:=|:-|[=:])(?<space>[ \t]{0,9})/),
  // env.DB_PASSWORD || "…"
  inTurn(CREDENTIAL, OR_ELSE),
  // getenv("DB_PASSWORD", "…")
  inTurn(CREDENTIAL, /(?<=\w\(\s{0,20}["'][\w.-]{1,80})/, NEXT_ARGUMENT),
  // password = env.PW || "…"    password = getenv("PW", "…")
  inTurn(CREDENTIAL, /["']? ?[=:] ?[\w.[("']{1,80}/, new RegExp(`(?:${OR_ELSE.source}|${NEXT_ARGUMENT.source})`)),
  // name: DB_PASSWORD, and then value: …
  inTurn(
    CREDENTIAL,
    /(?<=(?:name|key)["']? {0,9}[=:] {0,9}["']?[\w.-]{1,80})["']?,?(?:\r?\n(?:\S{1,80}[ \t])?)?[ \t+]{0,40}/,
    /["']?value["']? {0,9}(?<sign>[=:])(?<space> {0,9})/,
  ),
  // auth=("bob", "…")
  inTurn(/(?:auth|login|credentials?)["']? ?[=:]? ?\(\s{0,20}[^\s,()]{1,80},\s{0,20}(?=["'])/),
].map((way) => inTurn(way, VALUE));
/** Each of those ways has one of these words in it. Most texts have none, and this tells so in one quick pass. */
const MAY_HOLD_SETTING = /pass|secret|token|key|auth|login|credential/i;
const LOGIN = /:\/\/[^\s/:@"']{0,100}:([^\s/"']{4,200})@[\w[]/g;
/** A variable, a path, a mask, a version or a value that says what it stands for. */
const PLACEHOLDER = /^[$%*/.~!<{[]|[{<]|^(.)\1*$|^[a-z_-]*pass(word|wd)?$|^\^?\d+\.\d+\.|^(your|example|change)/i;
/** As code writes a member, a constant, a type or a variable. */
const NAME = /^[a-z_$][\w$]*(\.[a-z_$][\w$]*)+$|^[a-z_]*_[a-z_]*$/i;
const TYPE = /^(string|number|boolean|object|unknown|undefined|required|optional|u?int\d+)$/i;

/** The passwords that a text's settings and URLs hold. They have no shape, so they are known by where they stand. */
export function passwordsIn(text: string): string[] {
  const logins = [...text.matchAll(LOGIN)].map(([, password = ""]) => password);
  const matches = MAY_HOLD_SETTING.test(text) ? SETTINGS.flatMap((setting) => [...text.matchAll(setting)]) : [];
  const settings = matches.flatMap(({ groups = {} }) => {
    const { name = "password", comma, sign, space, double, single, bare } = groups;
    const value = double ?? single ?? bare?.replace(/&\w+=.*/, "") ?? "";
    const isMixed = /\d/.test(value) && /\p{L}/u.test(value);
    // Parsers and models have tokens too, and a call's next argument may be anything.
    const isSure = /^[A-Z_]+$/.test(name) ? name !== "TOKEN" : /^pass/i.test(name) && !comma;
    if (!isSure && !(isMixed && value.length >= (/^pass/i.test(name) ? 0 : 8))) return [];
    if (!bare) return NAME.test(value) && /pass|secret|key/i.test(value) && !isMixed ? [] : value;
    // A word with no quotes is a variable, unless it stands as YAML or a shell would have it.
    const isSetting = sign === ":" ? /^[\p{Ll}\d]+$/u.test(value) : !space;
    const isCode =
      NAME.test(value) || TYPE.test(value) || (/^(pass|secret|token)\w*\d?$/i.test(value) && !/\d\d/.test(value));
    return !isCode && (isMixed || isSetting) ? value : [];
  });
  return [...logins, ...settings].filter((value) => !PLACEHOLDER.test(value));
}

/** Less those that the text also uses as ordinary words, such as `postgres`: to mask these would hide the rest. */
export function secretPasswordsIn(text: string): string[] {
  const counts = new Map<string, number>();
  for (const password of passwordsIn(text)) counts.set(password, (counts.get(password) ?? 0) + 1);
  const isPlain = (password: string): boolean => /^(\p{L}+|\d+)$/u.test(password);
  if (![...counts.keys()].some(isPlain)) return [...counts.keys()];
  for (const [word] of text.matchAll(/[\p{L}\d]+/gu))
    if (counts.has(word) && isPlain(word)) counts.set(word, (counts.get(word) ?? 0) - 1);
  return [...counts].flatMap(([password, spare]) => (spare >= 0 ? password : []));
}
