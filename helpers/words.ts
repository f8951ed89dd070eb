/** `count(2, "file")` is "2 files". */
export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly string[], most = 8): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** One line of at most `width` characters. */
export function shorten(text: string, width: number): string {
  const line = [
    ...text
      .trim()
      .slice(0, width * 8)
      .replace(/\s+/g, " "),
  ];
  return line.length > width ? `${line.slice(0, Math.max(0, width - 1)).join("")}…` : line.join("");
}

/** A word as the user's shell must be given it. */
export function shellQuote(word: string): string {
  if (/^[\w./:@=+-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
}

/** What a message says before it goes on to give advice. */
export function firstSentence(text: string): string {
  return text.split(/(?<=\.) /)[0] ?? "";
}

/** Makes control characters in foreign text show as symbols, so that the text cannot drive a terminal or reorder a page. */
export function visible(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 32 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}
