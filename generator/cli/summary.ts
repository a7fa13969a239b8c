import { count, grouped, list } from "../../runtime/entries/basics.js";
import {
  describeCheck,
  type Published,
  type RunRecord,
  type StepRecord,
} from "../../runtime/entries/supervisor.js";
import { groupBy } from "../compiler/name-map.js";
import { isTalking, note, printError, summarize } from "./print.js";
import { alignColumns } from "./terminal.js";
import { printTrace } from "./trace.js";

const COUNTS = {
  rowsIn: "rows in",
  rowsOut: "rows out",
  filtered: "filtered",
  skipped: "skipped",
  rejected: "rejected",
} as const;

/** Prints how a run ended: its counts and outputs, or its error and what it left. */
export function printSummary(record: RunRecord): void {
  const { checks = [], trace } = record;
  if (trace !== undefined) printTrace(record, trace);
  // A failed check is never left unsaid, even when something else has stopped the run.
  for (const check of checks.filter(({ status }) => status === "failed")) {
    const text = describeCheck(check, `output/${record.name}/_run${trace ? "/trace" : ""}`);
    if (!record.error?.includes(text)) note(`${check.severity === "warn" ? "warning" : "error"}: ${text}`);
  }
  if (record.error !== undefined) {
    printError(record.error);
    note([`${record.name} failed.`, ...(trace ? [] : aftermath(record))].join(" "));
    return;
  }
  if (trace !== undefined) return;
  const steps = Object.entries(record.nodes);
  const rejects = steps
    .filter(([, { rejected }]) => rejected > 0)
    .map(
      ([name, { rejected }]) =>
        `${name} rejected ${count(rejected, "row")}; see output/${record.name}/_run/${name}.rejects.jsonl`,
    );
  const passedOver = steps.flatMap(([name, step]) =>
    (["aboveHeader", "inFooter"] as const).flatMap((where) => {
      const files = record.inputs.filter(({ node }) => node === name);
      const some = files.flatMap((input) => (input[where] ? input.source : []));
      const place = where === "inFooter" ? "in its footer" : "above its header";
      return step[where]
        ? `${name} passed over ${count(step[where], "row")} ${place}${files.length > 1 ? `, in ${list(some)}` : ""}`
        : [];
    }),
  );
  const ending = [
    ...passedOver,
    ...(record.resumedFrom ? [`These are the results of the run of ${record.resumedFrom}`] : []),
    ...(checks.length === 0
      ? []
      : [
          `${checks.filter(({ status }) => status === "passed").length} of ${count(checks.length, "check")} passed`,
        ]),
    ...new Set(
      [...groupBy(record.outputs, ({ node }) => node).values()].flatMap((outputs) =>
        whatWasDone(outputs, record),
      ),
    ),
    ...steps.flatMap(([, { removed }]) => (removed ? `Removed ${list(removed)}` : [])),
    ...rejects,
    `${record.name} succeeded in ${record.seconds.toFixed(2)} s`,
  ];
  summarize([...countTable(steps), "", ...ending].join("\n"));
  // Rows that were set aside are never left unsaid.
  if (!isTalking()) for (const line of rejects) note(`warning: ${line}`);
}

function whatWasDone(outputs: readonly Published[], { effects, nodes }: RunRecord): string {
  const [node = "", target] = [outputs[0]?.node, list(targetsOf(outputs))];
  const effect = effects?.[node];
  if (effect === undefined) return `Wrote ${target}`;
  const { where, removed, addedColumns } = effect;
  const [rows, place] = [
    count(nodes[node]?.rowsOut ?? 0, "row"),
    where === undefined ? target : `${target} (${where})`,
  ];
  const done =
    removed === undefined
      ? `Appended ${rows} to ${place}`
      : `Replaced ${count(removed, "row")} with ${rows} in ${place}`;
  return addedColumns === undefined
    ? done
    : `${done}, and added ${list(addedColumns)}, which its earlier rows lack`;
}

/** What a failed run has left at its targets. */
function aftermath({ outputs, unsettled = [], inDoubt, resumable, earlierRuns = [] }: RunRecord): string[] {
  const [published, waiting] = [outputs, unsettled].map((each) => list(targetsOf(each)));
  return [
    published
      ? `Already published: ${published}.`
      : waiting
        ? ""
        : `No ${inDoubt ? "other " : ""}output was changed.`,
    waiting
      ? `${inDoubt ? "In doubt, or not yet published" : "Not yet published"}: ${waiting}. The next run settles that first.`
      : "",
    resumable
      ? "Its outputs are kept: mend the cause, and add --resume to publish them with no node run again."
      : "",
    ...earlierRuns
      .slice(0, 3)
      .map(({ startedAt, outputs: kept }) => `Still from the run of ${startedAt}: ${list(targetsOf(kept))}.`),
  ].filter(Boolean);
}

function targetsOf(outputs: readonly Published[]): string[] {
  return [...new Set(outputs.map(({ target }) => target))];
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
  return alignColumns(rows, 1);
}
