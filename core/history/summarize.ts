import { clip, estimateTokens, fitTokens } from "../../helpers/tokens.js";
import { type ChatMessage, OverflowError, type Reply } from "../model/model.js";

const MOST_PIECES = 8;
const INSTRUCTIONS =
  "Summarise this work log for the agent that continues the task: what is finished, facts learnt, what failed. Keep names exact. No code.";

export interface SummaryJob {
  brief: string;
  /** The summary of what came before `text`. */
  earlier: string;
  text: string;
  /** For the summary, and for each request as a whole. Both in estimated tokens. */
  maxTokens: number;
  window: number;
  ask(messages: ChatMessage[]): Promise<Reply>;
}

/** Has the model summarise a text, in pieces if one request cannot hold it. */
export async function summarize(job: SummaryJob): Promise<{ summary: string } | { problem: string }> {
  const { maxTokens, window } = job;
  const task = `Task: ${clip(job.brief, window / 16)}`;
  const system = `${INSTRUCTIONS} At most ${Math.round(maxTokens / 2)} words.`;
  let summary = job.earlier;
  let rest = job.text;
  for (let pieces = 0; pieces < MOST_PIECES; pieces++) {
    const opening = `${task}\n\nLog:\n${summary && `${summary}\n`}`;
    const piece = fitTokens(rest, (window - maxTokens) * 0.8 - estimateTokens(system + opening) - 40);
    rest = rest.slice(piece.length);
    try {
      const reply = await job.ask([
        { role: "system", content: system },
        { role: "user", content: `${opening}${piece}\n\nWrite the summary.` },
      ]);
      summary = reply.content.trim();
      if (!summary) return { problem: "was empty" };
      if (reply.finish === "length") return { problem: "was cut off" };
      if (estimateTokens(summary) > maxTokens * 1.15) return { problem: "was too long" };
    } catch (error) {
      if (error instanceof OverflowError) return { problem: "did not fit the window" };
      throw error;
    }
    if (!rest) return { summary };
  }
  return { problem: "needed too many requests" };
}
