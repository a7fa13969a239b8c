import { count, grouped } from "../../runtime/errors.js";
import type { RunRecord, StepRecord } from "../../runtime/run/record.js";
import { isTalking, note, summarize } from "./print.js";

const COUNTS = {
  rowsIn: "rows in",
  rowsOut: "rows out",
  filtered: "filtered",
  skipped: "skipped",
  rejected: "rejected",
} as const;

/** Prints how a run ended: its counts and outputs, or its error and what it left. */
export function printSummary(record: RunRecord): void {
  const targets = [...new Set(record.outputs.map(({ target }) => target))];
  if (record.error !== undefined) {
    note(`error: ${record.error}`);
    note(
      `${record.name} failed. ${targets.length === 0 ? `No ${record.inDoubt ? "other " : ""}output was changed.` : `Already published: ${targets.join(", ")}.`}`,
    );
    return;
  }
  const steps = Object.entries(record.nodes);
  const rejects = steps
    .filter(([, { rejected }]) => rejected > 0)
    .map(
      ([name, { rejected }]) =>
        `${name} rejected ${count(rejected, "row")}; see output/${record.name}/_run/${name}.rejects.jsonl`,
    );
  const preambles = steps.flatMap(([name, { aboveHeader }]) =>
    aboveHeader ? [`${name} passed over ${count(aboveHeader, "row")} above its header`] : [],
  );
  const ending = [
    ...preambles,
    ...targets.map((target) => `Wrote ${target}`),
    ...rejects,
    `${record.name} succeeded in ${record.seconds.toFixed(2)} s`,
  ];
  summarize([...countTable(steps), "", ...ending].join("\n"));
  // Rows that were set aside are never left unsaid.
  if (!isTalking()) for (const line of rejects) note(`warning: ${line}`);
}

function countTable(steps: ReadonlyArray<[string, StepRecord]>): string[] {
  const keys = (Object.keys(COUNTS) as Array<keyof typeof COUNTS>).filter(
    (key) => key.startsWith("rows") || steps.some(([, step]) => step[key] > 0),
  );
  const rows = [
    ["node", ...keys.map((key) => COUNTS[key])],
    ...steps.map(([name, step]) => [
      name,
      ...keys.map((key) => (step.disabled ? "off" : grouped(step[key]))),
    ]),
  ];
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => (column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column))))
      .join("  "),
  );
}
