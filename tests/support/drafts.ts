import { join } from "node:path";
import { expect } from "vitest";
import { replaySession } from "../../index.js";
import { put, say, setUp } from "./harness.js";

/**
 * A scripted server with a small model. Each text is what it writes after the reply has been begun for it. Asked for
 * one line, it goes on as the file that it `knows` does.
 */
export function setUpSmall(
  replies,
  { choice = /program for|change|tool that works|no file|to mend/, window = 2048, knows = "", ...settings } = {},
) {
  const turns = replies.map((reply) => (typeof reply === "string" ? say(reply) : reply));
  const lineOrTurn = ({ stop, messages }) => {
    if (!stop?.includes("\n")) return turns.shift();
    const [before, begun] = messages.at(-1).content.split("\n").slice(-2);
    const lines = knows.split(/\r?\n/);
    return say(lines[lines.indexOf(before) + 1].slice(begun.length));
  };
  return setUp({ replies: knows ? lineOrTurn : turns, isSmall: true, choice, window }, settings);
}

export const prompts = (lab) =>
  lab.server.requests.map(({ messages }) => messages.findLast(({ role }) => role === "user").content);

export const attempts = (lab) =>
  lab
    .of("stage")
    .filter(({ name, state }) => name.startsWith("attempt") && state !== "started")
    .map(({ summary }) => summary);

export async function expectReplays(lab, files = {}) {
  const workspace = put(join(lab.root, "copy"), files);
  const { differences, files_differing, outcome } = await replaySession({ ...lab.config, workspace }, "last");
  expect({ differences, files_differing }).toEqual({ differences: [], files_differing: [] });
  return outcome;
}
