import { count, grouped } from "../../runtime/entries/basics.js";
import type { RunRecord, Trace } from "../../runtime/entries/supervisor.js";
import { storyOf, type TracedRow } from "../tools/pages/trace-story.js";
import { say, summarize } from "./print.js";

const [MOST_ROWS, MOST_CELLS] = [5, 24];

/** Prints what a trace has found. */
export function printTrace({ name }: RunRecord, trace: Trace): void {
  const story = storyOf(trace);
  const lines = story.flatMap(({ step, text, count: total, rows, reasons }) => {
    const shown = [...rows.map((row) => lineOf(row, total > 1)), ...reasons].slice(0, MOST_ROWS);
    const rest = total > shown.length ? [`and ${grouped(total - shown.length)} more`] : [];
    return [`${step}: ${text}`, ...[...shown, ...rest].map((line) => `    ${line}`)];
  });
  say([...(story.length === 0 ? [`No row in any queue passes ${trace.test}`] : lines), ""].join("\n"));
  summarize(`Nothing was published. The report is output/${name}/_run/trace/report.html`);
}

function lineOf({ from, cells }: TracedRow, isOneOfMany: boolean): string {
  const parts = cells.flatMap(({ name, value, before, isNew }) => {
    if (from === null) return `${name}=${value}`;
    return isNew ? `+${name}=${value}` : before === null ? [] : `${name}: ${before} -> ${value}`;
  });
  const rest = parts.length > MOST_CELLS ? [`and ${count(parts.length - MOST_CELLS, "more field")}`] : [];
  const text = [...parts.slice(0, MOST_CELLS), ...rest].join(", ") || "unchanged";
  return from !== null && isOneOfMany ? `from row ${from + 1}: ${text}` : text;
}
