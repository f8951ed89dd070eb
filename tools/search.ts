import * as z from "zod";
import { ToolError } from "../helpers/errors.js";
import { globMatcher } from "../helpers/paths.js";
import { ripgrep } from "../helpers/ripgrep.js";
import { fitLines } from "../helpers/tokens.js";
import { count, shorten } from "../helpers/words.js";
import { defineTool, type Tool, type ToolResult } from "./tool.js";
import type { Workbench } from "./workbench.js";

const MOST_HITS = 5000;
const NOTE_TOKENS = 45;
const FORMAT = [
  "--line-number",
  "--with-filename",
  "--null",
  "--smart-case",
  "--max-columns=300",
  "--max-columns-preview",
];
const DEFINITION = /^\s*(export |pub |async |default )*(function|class|def|fn|func|type|interface|struct|const|enum)\b/;

interface Hit {
  file: string;
  line: number;
  text: string;
  /** Lower is shown first: definitions, then each file's first hit, and so on. */
  rank: number;
}

export function searchInFiles({ workspace }: Workbench): Tool {
  return defineTool({
    name: "search_in_files",
    description: "Regex search",
    schema: z.object({ pattern: z.string().min(1), path: z.string().default("."), glob: z.string().optional() }),
    async run({ pattern, path, glob }, { signal, maxTokens }) {
      const { relative, stats } = workspace.stat(path);
      if (!stats.isDirectory()) workspace.file(path);
      const matchesGlob = globMatcher(glob?.startsWith("!") ? ["**", glob] : [glob || "**", `**/${glob}`]);
      const { policy } = workspace;
      const hits: Hit[] = [];
      let current = { file: "", isWanted: false, hits: 0 };
      const take = (row: string): boolean => {
        const [, file, line, text = ""] = /^([^\0]+)\0(\d+):(.*)/s.exec(row) ?? [];
        if (!file) return true;
        if (file !== current.file) {
          current = { file, isWanted: matchesGlob(file) && !policy.isHidden(file) && !policy.isSecret(file), hits: 0 };
        }
        if (current.isWanted)
          hits.push({ file, line: Number(line), text, rank: DEFINITION.test(text) ? 0 : ++current.hits });
        return hits.length < MOST_HITS;
      };
      const search = (mode: string): Promise<void> =>
        ripgrep(workspace.root, relative, [...FORMAT, mode, "--regexp", pattern], take, signal);
      const note = await search("--engine=auto").then(
        () => "",
        async (error: unknown) => {
          if (!(error instanceof ToolError)) throw error;
          await search("--fixed-strings");
          return "[Not a valid regex, so searched as plain text.]\n";
        },
      );
      const result = present(hits, maxTokens - NOTE_TOKENS);
      return { ...result, output: note + result.output };
    },
  });
}

function present(hits: Hit[], maxTokens: number): ToolResult {
  if (hits.length === 0) return { ok: true, output: "No matches. Try a shorter pattern." };
  const inOrder = (a: Hit, b: Hit): number => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1);
  const show = ({ file, line, text }: Hit): string => `${file}:${line}: ${shorten(text, 120)}`;
  const best = hits.sort((a, b) => a.rank - b.rank || inOrder(a, b)).slice(0, maxTokens);
  const shown = best
    .slice(0, Math.max(1, fitLines(best.map(show), maxTokens).length))
    .sort(inOrder)
    .map(show);
  if (shown.length === hits.length) return { ok: true, output: shown.join("\n") };
  const files = count(new Set(hits.map(({ file }) => file)).size, "file");
  const total = hits.length < MOST_HITS ? `${hits.length} matches in ${files}` : `over ${MOST_HITS} matches`;
  return {
    ok: true,
    cut: true,
    output: `${shown.join("\n")}\n[${shown.length} of ${total}. Narrow the pattern, path or glob.]`,
  };
}
