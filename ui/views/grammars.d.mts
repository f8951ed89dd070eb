/** Gives escaped HTML whose only tags are spans. */
export type Highlighter = (text: string, language: string) => string;

export function createHighlighter(): Highlighter;
