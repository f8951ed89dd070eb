import { shorten, visible } from "../../helpers/words.js";
import { paint } from "./style.js";

/** Aligned columns for stdout, with numbers to the right. The last column gives way to a narrow terminal. */
export function table(heads: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cells = [heads, ...rows].map((row) => row.map((cell) => visible(String(cell))));
  const widths = heads.map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const room = Math.max(
    16,
    (process.stdout.columns || 160) - widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0),
  );
  const align = (cell: string, column: number): string => {
    if (typeof rows[0]?.[column] === "number") return cell.padStart(widths[column] ?? 0);
    return column === heads.length - 1 ? shorten(cell, room) : cell.padEnd(widths[column] ?? 0);
  };
  const [head = "", ...body] = cells.map((row) => row.map(align).join("  "));
  return [paint(process.stdout).dim(head), ...body].join("\n");
}
