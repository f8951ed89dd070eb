import { codeBlocks, fenced } from "../../../helpers/markdown.js";
import { estimateTokens } from "../../../helpers/tokens.js";
import type { Thread } from "../../history/thread.js";
import type { Assignment, Frame } from "../assignment.js";
import { chooseLike } from "../choose.js";
import { ASK_FOR_SECTION } from "../request.js";
import { EMAIL } from "./page.js";

/** A site is a page that is there to be read. It has to say what its brief says. */

const PRICE = /(?<=[$€£¥₹] ?)\d+([.,]\d+)*|\d+([.,]\d+)*(?= ?[€£¥₹])/;
const TELEPHONE = /\b\d{2,5}([ -]\d{3,6}){2,}\b/;
/** A site that lacks one of these fails its check. */
const FACT = new RegExp([EMAIL, PRICE, TELEPHONE].map(({ source }) => source).join("|"), "g");
/** Capitalised words inside a sentence, and figures. They may not be meant for the page, so a missing one is no failure. */
const DETAIL = /(?<=[\p{L},] |\()\p{Lu}\p{Ll}{2,}( \p{Lu}\p{Ll}+)*(?!\.?\p{L})|(?<![\w.:-])\d+(?![\d-])/gu;
const CLAUSE_END = /[,;.:!?]\s|[()\n]/;
/** A frame speaks to the model in comments, which do not belong in the site. */
const COMMENT = /^<!--.*-->\n/gm;
const PAGES_AS_SECTIONS =
  "<!-- Each page is a section. The first is Home, which welcomes the visitor and says what is on offer. -->\n";
const MOST_ADDITIONS = 2;
const SECTION_TOKENS = 300;

export const factsIn = (brief: string): string[] => [...new Set(brief.match(FACT))];

/** The names and figures in a brief that a text does not hold. */
export function detailsMissing(brief: string, text: string): string[] {
  return [...new Set(brief.replace(FACT, "").match(DETAIL))].filter((detail) => !holds(text, detail));
}

/**
 * The model writes one page, and is then asked for what it left out. The page gets a menu, and is split if the brief
 * asks for several.
 */
export async function asSite(frame: Frame, home: string, task: Assignment, thread: Thread): Promise<Frame> {
  const { brief } = task;
  const isSplit = await hasSeveralPages(brief, thread);
  const head = isSplit ? frame.head.replace(COMMENT, (comment) => comment + PAGES_AS_SECTIONS) : frame.head;
  const complete: Frame["complete"] = async (code) => {
    const { mergePage, splitPage, textOfPage, withMenu } = await import("../../../helpers/code/page.js");
    let { code: page } = await frame.complete(
      code.replace(COMMENT, (comment) => (head.includes(comment) ? "" : comment)),
    );
    const asked = new Set<string>();
    while (asked.size < MOST_ADDITIONS) {
      const clause = clausesMissing(brief, textOfPage(page)).find((each) => !asked.has(each));
      if (!clause || !page.includes("</section>")) break;
      asked.add(clause);
      const added = mergePage(page, await sectionFor(clause, page, thread));
      const lacks = (html: string): number => clausesMissing(brief, textOfPage(html)).length;
      if (added && lacks(added) < lacks(page)) page = (await frame.complete(added)).code;
    }
    page = withMenu(page);
    const { [home]: first = page, ...others } = isSplit ? splitPage(page, home) : {};
    return { code: first, others };
  };
  return { ...frame, head, complete };
}

function clausesMissing(brief: string, text: string): string[] {
  const missing = [...factsIn(brief).filter((fact) => !text.includes(fact)), ...detailsMissing(brief, text)];
  return brief.split(CLAUSE_END).filter((clause) => missing.some((detail) => holds(clause, detail)));
}

/** A figure counts only by itself, and not as a part of a longer one. */
function holds(text: string, detail: string): boolean {
  if (/^\d+$/.test(detail)) return new RegExp(`(?<!\\d)0?${detail}(?!\\d)`).test(text);
  return text.toLowerCase().includes(detail.toLowerCase());
}

async function sectionFor(clause: string, page: string, thread: Thread): Promise<string> {
  const body = fenced(page.slice(page.search(/<(header|section)\b/)), "html");
  const content = `${body}\n\nAdd this, which the page leaves out: ${clause.trim()}\n\n${ASK_FOR_SECTION}`;
  if (estimateTokens(content) + SECTION_TOKENS > thread.run.client.window * 0.8) return "";
  const reply = await thread.query(
    [
      { role: "system", content: "You are a programmer." },
      { role: "user", content },
    ],
    { begin: "```html\n", stop: ["\n```"], maxTokens: SECTION_TOKENS, temperature: 0.2 },
  );
  return codeBlocks(reply)[0]?.code ?? "";
}

async function hasSeveralPages(brief: string, thread: Thread): Promise<boolean> {
  const label = await chooseLike(
    brief,
    thread,
    "Say whether a request names several pages. Sections are parts of one page.",
    [
      ["A site for our garage with an about section, a prices section and a map.", "one page"],
      ["A site for a school, with a news page and a page for parents.", "several pages"],
      ["A site for a florist, with what we sell, our hours and how to order.", "one page"],
    ],
  );
  return label === "several pages";
}
