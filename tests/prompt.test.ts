import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { renderMarkdown } from "../ui/terminal/markdown.js";
import { paint } from "../ui/terminal/style.js";
import { call, chunk, command, done, patch, say, setUp, shell } from "./support/harness.js";

/** Runs a command line on a real pseudo-terminal, through Python's own module for that. */
function terminal(args, env = {}) {
  const child = spawn(
    "python3",
    [
      "-c",
      "import os,pty,sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
      process.execPath,
      ...args,
    ],
    {
      env: { ...process.env, TERM: "xterm", NO_COLOR: "", ...env },
    },
  );
  onTestFinished(() => void child.kill());
  let seen = 0;
  const screen = { text: "", exited: new Promise((resolve) => child.on("close", resolve)) };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen.text += text;
  });
  const until = async (text) => {
    await vi.waitFor(() => expect(screen.text.slice(seen)).toContain(text), 30_000);
    seen = screen.text.indexOf(text, seen) + text.length;
  };
  const press = (keys) => child.stdin.write(keys);
  const type = async (keys, reply) => {
    await until("\u001b[?2004h");
    press(keys);
    if (reply) await until(reply);
  };
  return Object.assign(screen, { until, press, type });
}

test("a conversation: a question, a fix, commands, an undo, a cancelled task and a paste", async () => {
  const replies = [
    call("read_file", { path: "a.txt" }),
    say("It says one."),
    patch("a.txt", "one", "two"),
    done,
    shell("touch slow; sleep 60"),
    say("Read it."),
  ];
  const lab = await setUp(replies, { files: { "a.txt": "one\n" } });
  const tty = terminal([command, ...lab.flags]);
  await tty.type("What does it say?\r", "No file changed");
  await tty.type("Chanxge it\u001b[D\u001b[D\u001b[D\u001b[D\u001b[D\u007f\r", "\u001b[32m+two");
  await tty.type("!cat a.txt\r", "two");
  await tty.type("/diff\r", "\u001b[31m-one");
  expect(lab.server.requests[2].messages.map(({ content }) => content.split("\n")[0])).toEqual(
    expect.arrayContaining(["What does it say?", "Change it"]),
  );
  await tty.type("/undo\r", "restored  a.txt");
  expect(lab.read("a.txt")).toBe("one\n");
  await tty.type("/compact\r", "Compacted.");
  await tty.type("/skills\r", "personal_website");
  await tty.type("/hlep\r", 'Did you mean "/help"');
  await tty.type("Take your time\r");
  await vi.waitUntil(() => lab.has("slow"), 30_000);
  tty.press("\u0003");
  await tty.until("cancelled");
  await tty.type("\u001b[200~line one\rline two\r\u001b[201~line three\r", "Read it.");
  expect(lab.lastSent()).toBe("line one\nline two\nline three");
  await tty.type("exit\r");
  expect(await tty.exited).toBe(0);
  expect(readFileSync(join(lab.home, "history"), "utf8")).toContain("!cat a.txt");
});

test("history outlasts the program, Ctrl-C at the prompt is harmless, and NO_COLOR holds", async () => {
  const lab = await setUp([say("First."), say("Second.")], { files: { a: "" } });
  for (const [keys, reply] of [
    ["Well?\r", "First."],
    ["junk\u0003\u001b[A\r", "Second."],
  ]) {
    const tty = terminal([command, ...lab.flags], { NO_COLOR: "1" });
    await tty.type(keys, reply);
    await tty.type("\u0004");
    expect(await tty.exited).toBe(0);
    expect(lab.lastSent()).toMatch(/^Well\?/);
    expect(tty.text.split("\u001b").filter((code) => /^\[\d+m/.test(code))).toEqual([]);
  }
});

test("a skill that needs the network asks for it", async () => {
  const lab = await setUp();
  const tty = terminal([command, "An app", "--skill", "react_js", ...lab.flags]);
  await tty.until("package registries? [y/N]");
  tty.press("n\r");
  expect(await tty.exited).toBe(2);
  expect(lab.server.requests).toEqual([]);
});

test("files and a command's output go with the next message; /model keeps the conversation, and /clear drops it", async () => {
  const routes = { "/v1/models": { data: [{ id: "first" }, { id: "second" }] } };
  const key = `ghp_${"a1B2".repeat(9)}`;
  const files = { "src/alpha.txt": "ALPHA", "my notes.md": "NOTES", "src/.env": "A=1", hosts: "HOSTS", token: key };
  const lab = await setUp({ replies: (_, index) => say(`Answer ${index}.`), routes }, { files });
  const tty = terminal([command, ...lab.flags, "--model", "first"]);
  const sent = () => JSON.stringify(lab.server.requests.at(-1).messages);
  await tty.type("What is in @s", "@s");
  for (const completed of ["rc/", "alpha.txt"]) {
    tty.press("\t");
    await tty.until(completed);
  }
  tty.press("\r");
  await tty.until("Answer 0.");
  expect(lab.lastSent()).toMatch(/^What is in @src\/alpha.txt\n.*ALPHA/s);

  await tty.type("/add src/.env\r", "is private");
  await tty.type("/add nothing.txt\r", "does not exist");
  await tty.type('/add hosts "my notes.md"\r', "With your next message: hosts, my notes.md");
  await tty.type("!echo UNSEEN; sleep 60 &\r", "[Ended with the command: sleep 60]");
  await tty.type("!echo $((6 * 7)); cat token; exit 3\r", "42");
  await tty.type("!!\r", "goes with your next message");
  await tty.type("\u001b[200~Why\t@s\t?\u001b[201~\r", "Answer 1.");
  expect(lab.lastSent()).toMatch(/^Why\t@s\t\?.*42\n\[key:\w+\]\n\[exit 3\].*HOSTS/s);
  expect(lab.lastSent()).toContain("NOTES");
  expect(sent()).not.toMatch(/UNSEEN|ghp_/);

  await tty.type("/model\r", "first on llama.cpp");
  await tty.type("/model second\r", "second on llama.cpp");
  await tty.type("And now?\r", "Answer 2.");
  expect([lab.server.requests.at(-1).model, lab.lastSent()]).toEqual(["second", "And now?"]);
  expect(sent()).toContain("Answer 1.");
  await tty.type("/clear\r", "A new conversation");
  await tty.type("Again, with @alpha.txt and @gone.txt?\r", "gone.txt does not exist");
  await tty.until("Answer 3.");
  expect(sent()).not.toContain("Answer");
  await lab.server.close();
  await tty.type("/model first\r", "Cannot reach");
});

test("a file shows while it is written, and the answer as Markdown", async () => {
  const delta = (text, name) => chunk({ tool_calls: [{ index: 0, id: "a", function: { name, arguments: text } }] });
  const raw = async (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(delta('{"path": "src/b.txt", "content": "first \\"line\\"\\nsecond li', "write_file"));
    await tty.until('first "line"');
    await tty.until("calling write_file src/b.txt");
    response.end(`${delta('ne"}')}${chunk({}, "tool_calls")}data: [DONE]\n\n`);
  };
  const lab = await setUp([{ raw }, say("I wrote **one** file:\n- `src/b.txt`")], { files: { a: "" } });
  const tty = terminal([command, ...lab.flags, "--strategy", "direct", "--no-check"]);
  await tty.type("Write it\r", "I wrote \u001b[1mone\u001b[22m file:");
  await tty.until("• \u001b[36msrc/b.txt");
  expect(lab.read("src/b.txt")).toBe('first "line"\nsecond line');
});

test("Markdown keeps names and addresses, fits the width, and cannot drive the terminal", () => {
  const text = [
    "# Title\nCall __init__ in [the docs](http://a.test/b), then wait for it &#27;[2J \u001b[2J",
    "3. one\n   - `two`\n4. three",
    "> quoted",
    "| a | long |\n|---|---|\n| wider | b |",
    "```py\nx = a * b * c\n\n```",
  ];
  expect(renderMarkdown(text.join("\n\n"), paint({ isTTY: false }), 30).split("\n\n")).toEqual([
    "Title",
    "Call __init__ in the docs\n(http://a.test/b), then wait\nfor it \ufffd[2J ␛[2J",
    "3. one\n   • `two`\n4. three",
    "│ quoted",
    "a      long\nwider  b",
    "  x = a * b * c\n  ",
  ]);
});
