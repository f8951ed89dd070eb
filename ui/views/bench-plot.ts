import type { RunSummary } from "../../bench/results.js";
import { shorten } from "../../helpers/words.js";
import { html } from "./html.js";

const [LEFT, WIDTH, ROW] = [190, 420, 28];

/** The share of tasks that each run solved, with its 95% interval, as an SVG picture. */
export function benchPlot(runs: readonly RunSummary[]): string {
  const most = Math.min(1, Math.ceil(Math.max(...runs.map(({ interval }) => interval[1])) * 10) / 10);
  const x = (share: number): string => (LEFT + (WIDTH * share) / most).toFixed(1);
  const bottom = 40 + runs.length * ROW;
  const ticks = [0, 1, 2, 3, 4, 5].map((tick) => (most * tick) / 5);
  const grid = ticks.map(
    (share) =>
      `<path d="M${x(share)} 34V${bottom}" stroke="#ddd"/><text x="${x(share)}" y="${bottom + 16}" text-anchor="middle">${Math.round(share * 100)}%</text>`,
  );
  const rows = runs.map(({ label, solved, tasks, interval: [low, high] }, index) => {
    const y = 52 + index * ROW;
    return `<text x="${LEFT - 12}" y="${y + 4}" text-anchor="end">${html`${shorten(label, 28)}`}</text>
<path d="M${x(low)} ${y}H${x(high)}" stroke="#2563eb" stroke-width="2"/><circle cx="${x(solved / tasks)}" cy="${y}" r="5" fill="#2563eb"/>
<text x="${LEFT + WIDTH + 14}" y="${y + 4}">${solved}/${tasks}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 690 ${bottom + 28}" width="690" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="#fff"/><text x="${LEFT}" y="20" font-weight="bold">Tasks solved, with 95% intervals</text>
${[...grid, ...rows].join("\n")}
</svg>
`;
}
