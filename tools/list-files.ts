import { extname, join } from "node:path";
import * as z from "zod";
import { ToolError } from "../helpers/errors.js";
import { readIfPresent } from "../helpers/files.js";
import { estimateTokens, fitLines } from "../helpers/tokens.js";
import { count, shorten, someOf } from "../helpers/words.js";
import type { Workspace } from "../helpers/workspace.js";
import { defineTool, type Tool, type ToolResult } from "./tool.js";
import type { Workbench } from "./workbench.js";

const NOTE_TOKENS = 30;
/** Projects wrap their code in few folders, so an overview opens those that hold most of the files. */
const MOST_FOLDERS_OPENED = 40;

export function listFiles({ workspace }: Workbench): Tool {
  return defineTool({
    name: "list_files",
    description: "List a folder",
    schema: z.object({ path: z.string().default("."), recursive: z.boolean().default(false) }),
    async run({ path, recursive }, { signal, maxTokens }) {
      const { relative, stats } = workspace.stat(path);
      if (!stats.isDirectory()) throw new ToolError(`${path} is not a folder. Use read_file.`);
      const files = await workspace.list(path, signal);
      if (files.length === 0) return "No files.";
      return outline(files, relative && `${relative}/`, maxTokens, recursive);
    },
  });
}

export function describeWorkspace({ workspace }: Workbench): Tool {
  return defineTool({
    name: "describe_workspace",
    description: "Project overview",
    schema: z.object({}),
    async run(_, { signal, maxTokens }) {
      const files = await workspace.list(".", signal);
      if (files.length === 0) return "The workspace is empty.";
      const facts = describe(workspace, files);
      const listing = outline(files, "", maxTokens - estimateTokens(facts), true);
      return { ...listing, output: `${facts}\n${listing.output}` };
    },
  });
}

function describe(workspace: Workspace, files: string[]): string {
  const kinds = new Map<string, number>();
  for (const file of files) kinds.set(extname(file) || "other", (kinds.get(extname(file) || "other") ?? 0) + 1);
  const commonest = [...kinds].sort((a, b) => b[1] - a[1]).slice(0, 3);
  const textOf = (pattern: RegExp): string => {
    const name = files.find((file) => pattern.test(file) && !workspace.policy.isSecret(file));
    return (name && readIfPresent(join(workspace.root, name))) || "";
  };
  const about = textOf(/^readme(\.\w+)?$/i).match(/^[\p{L}*].{20,}/mu)?.[0];
  const scripts = /"scripts"\s*:\s*\{([^}]*)/.exec(textOf(/^package\.json$/))?.[1]?.match(/(?<=")[\w:-]+(?="\s*:)/g);
  return [
    `${count(files.length, "file")}: ${commonest.map(([kind, number]) => `${number} ${kind}`).join(", ")}`,
    ...(about ? [shorten(about, 140)] : []),
    ...(scripts ? [`npm scripts: ${someOf(scripts, 6)}`] : []),
  ].join("\n");
}

/** Lists sorted files under `prefix`, folding folders into counts wherever they do not fit. */
export function outline(files: string[], prefix: string, maxTokens: number, deep: boolean): ToolResult {
  const room = maxTokens - NOTE_TOKENS;
  const whole = deep && files.length < room ? fitLines(files, maxTokens) : [];
  if (whole.length === files.length) return { ok: true, output: whole.join("\n") };
  let entries = group(files, prefix);
  const largestFirst = (): Entry[] => entries.toSorted((a, b) => b.files.length - a.files.length);
  const tried = new Set<Entry>();
  while (deep && tried.size < MOST_FOLDERS_OPENED) {
    const folder = largestFirst().find((entry) => entry.files.length > 0 && !tried.has(entry));
    if (!folder) break;
    tried.add(folder);
    const opened = entries.flatMap((entry) => (entry === folder ? group(folder.files, folder.name) : entry));
    if (fitLines(opened.map(label), room).length === opened.length) entries = opened;
  }
  const shown = fitLines(largestFirst().map(label), room).sort();
  const rest = entries.length - shown.length;
  if (rest > 0) shown.push(`[${rest} more left out. Narrow with path, or use search_in_files.]`);
  else if (deep) shown.push("[Folders are folded. Open one with list_files.]");
  return { ok: true, ...((deep || rest > 0) && { cut: true }), output: shown.join("\n") };
}

interface Entry {
  name: string;
  /** Empty for a file. */
  files: string[];
}

const label = ({ name, files }: Entry): string => (files.length ? `${name} (${count(files.length, "file")})` : name);

function group(files: string[], prefix: string): Entry[] {
  const entries: Entry[] = [];
  for (const file of files) {
    const slash = file.indexOf("/", prefix.length);
    const name = slash < 0 ? file : file.slice(0, slash + 1);
    if (entries.at(-1)?.name !== name) entries.push({ name, files: [] });
    if (slash >= 0) entries.at(-1)?.files.push(file);
  }
  return entries;
}
