/** What opens a comment or a docstring after an indent. */
export const COMMENT_MARKS = [" #", " ##", ' """', " //", " /*"] as const;

export type CommentMark = (typeof COMMENT_MARKS)[number];
export type CommentTokens = Partial<Record<CommentMark, number>>;

/** The token of each mark that is one token. To forbid a part of a mark would forbid ordinary code too. */
export async function commentTokens(
  tokenize: (text: string) => number[] | Promise<number[] | undefined>,
): Promise<CommentTokens> {
  // Some tokenizers put a space before a text, so each mark follows a word.
  const [word = [], ...marked] = await Promise.all(["", ...COMMENT_MARKS].map((mark) => tokenize(`x${mark}`)));
  const pairs = COMMENT_MARKS.map((mark, index) => [mark, marked[index]?.slice(word.length) ?? []] as const);
  return Object.fromEntries(pairs.flatMap(([mark, tokens]) => (tokens.length === 1 ? [[mark, tokens[0]]] : [])));
}
