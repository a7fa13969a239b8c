import { styleText } from "node:util";

const HIGHLIGHTS = [
  [/(?<=^|^\S+: )error(?=:)|(?<=^\S+ )failed(?=\. )/gm, "red"],
  [/(?<=^|^\S+: )warning(?=:)/gm, "yellow"],
  [/(?<=^\S+ )succeeded(?= in )/gm, "green"],
] as const;

/** Text from a user's file must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, "\ufffd");
}

/** Text for a stream, with its verdicts in colour if that is a terminal and `NO_COLOR` is not set. */
export function highlighted(text: string, stream: NodeJS.WriteStream): string {
  if (!stream.isTTY || !stream.hasColors()) return printable(text);
  return HIGHLIGHTS.reduce(
    (rest, [pattern, colour]) =>
      rest.replaceAll(pattern, (word) => styleText(["bold", colour], word, { validateStream: false })),
    printable(text),
  );
}

/** Rows as lines whose cells stand in columns. Those from the column `firstNumber` on are set to the right. */
export function alignColumns(rows: ReadonlyArray<readonly string[]>, firstNumber = Infinity): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, at) => (at < firstNumber ? cell.padEnd(widths[at] ?? 0) : cell.padStart(widths[at] ?? 0)))
      .join("  ")
      .trimEnd(),
  );
}
