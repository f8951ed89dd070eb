import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createModel } from "../../core/model/create.js";
import type { ModelIO } from "../../core/model/model.js";
import { pathsIn } from "../../core/project/attachment.js";
import { codeBlocks } from "../../helpers/markdown.js";
import { shellQuote } from "../../helpers/words.js";
import { Workspace } from "../../helpers/workspace.js";
import { runSandboxed } from "../runner.js";
import { type Attempt, briefsmith, type Solution, type Solver } from "../solver.js";
import { peersFolder, pi } from "./agents.js";
import { metered } from "./meter.js";

/** More files than this are a repository, which no window of the race holds. */
const MOST_HANDED = 6;

function handed({ task }: Attempt): [path: string, text: string][] {
  const all = Object.entries(task.files ?? {});
  const named = pathsIn(task.prompt);
  return all.length > MOST_HANDED ? all.filter(([path]) => named.includes(path)) : all;
}

/** The files that the prompt asks for or to change. Aider and the bare model are handed these, having no tools to look. */
function targets(attempt: Attempt): string[] {
  const { task } = attempt;
  const own = handed(attempt)
    .map(([path]) => path)
    .filter((path) => !task.protect?.includes(path) && path !== "package.json");
  const named = pathsIn(task.prompt).filter(
    (path) => /\.(mjs|js|py|html|css)$/.test(path) && !task.protect?.includes(path) && !/^node\./i.test(path),
  );
  return [...new Set([...named, ...own])];
}

/** Runs a peer in Briefsmith's sandbox, which keeps the checkers from it too. */
async function runPeer(attempt: Attempt, words: string[], env: Record<string, string>): Promise<Solution> {
  const config = { ...attempt.config, network: true, readable_paths: [peersFolder()] };
  const command = ["env", ...Object.entries(env).map((pair) => pair.join("=")), ...words].map(shellQuote).join(" ");
  try {
    const { exitCode, output } = await runSandboxed(command, 86_400, { ...attempt, config });
    return { status: `exit ${exitCode}`, reason: output.slice(-300) };
  } catch (error) {
    if (!attempt.signal.aborted) throw error;
    return { status: "cancelled" };
  }
}

const windowOf = ({ config }: Attempt): number => config.context_window ?? 4096;

const piSolver: Solver = (attempt) => {
  const { args, env } = pi(
    join(attempt.config.workspace, ".pi-agent"),
    attempt.config.base_url ?? "",
    windowOf(attempt),
    attempt.task.prompt,
  );
  return runPeer(attempt, [process.execPath, ...args], env);
};

const aider: Solver = (attempt) => {
  const { task, config } = attempt;
  const limits = {
    max_input_tokens: windowOf(attempt),
    max_output_tokens: windowOf(attempt) / 2,
    litellm_provider: "openai",
    mode: "chat",
  };
  writeFileSync(join(config.workspace, ".aider.model.metadata.json"), JSON.stringify({ "openai/local": limits }));
  const options =
    `--model openai/local --edit-format whole --yes-always --no-git --map-tokens 0 --no-analytics --no-check-update
    --no-show-model-warnings --no-show-release-notes --no-detect-urls --no-suggest-shell-commands --no-pretty`.split(
      /\s+/,
    );
  // Without git, Aider works in the folder of the files that it is handed.
  const tests = task.check ? ["--test-cmd", `cd ${shellQuote(config.workspace)} && ${task.check}`, "--auto-test"] : [];
  const reading = handed(attempt).flatMap(([path]) => (task.protect?.includes(path) ? ["--read", path] : []));
  const words = [
    join(peersFolder(), "aider/bin/aider"),
    ...options,
    ...tests,
    ...reading,
    "--message",
    task.prompt,
    ...targets(attempt),
  ];
  return runPeer(attempt, words, {
    OPENAI_API_BASE: config.base_url ?? "",
    OPENAI_API_KEY: "none",
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
  });
};

/** One request with the prompt and the files. The reply's code blocks become the target files, in order. */
const bare: Solver = async (attempt) => {
  const { task, config, signal } = attempt;
  const files = handed(attempt).map(([path, text]) => `${path}:\n\`\`\`\n${text}\`\`\``);
  const content = [
    ...files,
    task.prompt,
    `Reply with the whole of ${targets(attempt).join(", ")}, each in a code block.`,
  ].join("\n\n");
  const model = await createModel(config);
  let text = "";
  const emit: ModelIO["emit"] = (event) => {
    if (event.type === "text") text += event.text;
  };
  const io = { signal, emit };
  const request = {
    tools: [],
    mustCall: false,
    maxTokens: windowOf(attempt) / 2,
    thinkingTokens: 0,
    temperature: config.temperature ?? 0.2,
  };
  const reply = await model
    .open(io)
    .then(() => model.send(model.encode({ ...request, messages: [{ role: "user", content }] }), io))
    .catch(() => undefined);
  const blocks = codeBlocks(text).flatMap(({ language, code, isClosed }) =>
    isClosed && !/^(bash|sh)/.test(language) ? code : [],
  );
  const workspace = new Workspace(config.workspace);
  for (const [index, path] of targets(attempt).entries()) if (blocks[index]) workspace.write(path, blocks[index]);
  return { status: reply ? "answered" : signal.aborted ? "cancelled" : "error" };
};

export const SOLVERS: Record<string, Solver> = {
  briefsmith,
  pi: metered(piSolver),
  aider: metered(aider),
  bare: metered(bare),
};
