import type { WriteStream } from "node:tty";
import { styleText } from "node:util";
import { visible } from "../../helpers/words.js";

const STYLES = ["bold", "dim", "italic", "red", "green", "yellow", "cyan"] as const;
export type Paint = Record<(typeof STYLES)[number], (text: string) => string>;

export function paint(stream: WriteStream): Paint {
  const isOn = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const painters = STYLES.map((style) => [
    style,
    (text: string) => (isOn ? styleText(style, text, { validateStream: false }) : text),
  ]);
  return Object.fromEntries(painters) as Paint;
}

export function colourDiff(diff: string, { bold, green, red, cyan }: Paint): string {
  const colour = (line: string): string => {
    if (/^(--- |\+\+\+ )(a\/|b\/|\/dev\/null)/.test(line)) return bold(line);
    return ({ "+": green, "-": red, "@": cyan }[line[0] ?? ""] ?? String)(line);
  };
  return visible(diff).trimEnd().split("\n").map(colour).join("\n");
}
