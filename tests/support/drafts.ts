import { join } from "node:path";
import { expect } from "vitest";
import { replaySession } from "../../index.js";
import { put, respond, say, setUp } from "./harness.js";

/**
 * A scripted server with a small model. Each text is what it writes after the reply has been begun for it. Asked for
 * one line, it goes on as the file that it `knows` does.
 */
export function setUpSmall(
  replies,
  { choice = /program for|change|tool that works|no file|to mend/, window = 2048, knows = "", ...settings } = {},
) {
  const turns = replies.map((reply) => (typeof reply === "string" ? say(reply) : reply));
  const reply = (request) => {
    const begun = request.messages.at(-1).content;
    if (request.stop?.includes("\n")) return say(restOfLine(begun, knows));
    const turn = asksForSignature(request) ? turns[0] : turns.shift();
    if (!turn) return respond(400, { error: "The script has run out." });
    if (typeof turn === "function") return turn(request);
    if (begun.endsWith("\ndef")) return say(turn.content.replace(/^def/, ""));
    const isDocumented = /(""""?|\*\/\nfunction.*\{)\n$/.test(begun);
    return isDocumented ? say(turn.content.replace(/^.*?[:{]\n/s, "")) : turn;
  };
  return setUp({ replies: reply, isSmall: true, choice, window }, settings);
}

/** Such a request gets the start of the next text, and the one after it gets the rest. */
const asksForSignature = ({ stop }) => /^[:{]\n$/.test(stop?.[0]);

function restOfLine(begun, file) {
  const [before, start] = begun.split("\n").slice(-2);
  const lines = file.split(/\r?\n/);
  return lines[lines.indexOf(before) + 1].slice(start.length);
}

export const prompts = (lab) =>
  lab.server.requests
    .filter((request) => !asksForSignature(request))
    .map(({ messages }) => messages.findLast(({ role }) => role === "user").content);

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
