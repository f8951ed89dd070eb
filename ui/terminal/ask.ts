import { Screen } from "./screen.js";

export function canAsk(): boolean {
  return process.stderr.isTTY && process.stdin.isTTY;
}

/** Asks a yes-or-no question at the terminal. The end of input is a no, and Ctrl-C is passed on. */
export async function confirm(question: string, byDefault = false): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  const ask = (resolve: (answer: boolean) => void): void => {
    const lines = createInterface({ input: process.stdin, output: process.stderr });
    lines.on("close", () => resolve(false));
    lines.on("SIGINT", () => {
      if (!process.emit("SIGINT")) process.exit(130);
      lines.close();
    });
    lines.question(`${question} ${byDefault ? "[Y/n]" : "[y/N]"} `, (answer) => {
      resolve(answer.trim() ? /^y(es)?$/i.test(answer.trim()) : byDefault);
      lines.close();
    });
  };
  return Screen.paused(() => new Promise(ask));
}
