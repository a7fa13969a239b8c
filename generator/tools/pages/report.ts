import { count, grouped } from "../../../runtime/entries/basics.js";
import type { RunRecord, StepRecord } from "../../../runtime/entries/supervisor.js";
import { header } from "../../compiler/emit/header.js";
import { render } from "../../compiler/emit/render.js";
import type { Box, Drawing } from "./drawing.js";

/** `_run/report.html`: the process's graph, if it could be read, with what the run did at each step. */
export function reportPage(drawing: Drawing | undefined, record: RunRecord): string {
  const { name, status, startedAt, inputs, outputs } = record;
  const [steps, queues] = [new Map(Object.entries(record.nodes)), new Map(Object.entries(record.queues))];
  const withFigures = (box: Box): object => {
    // A run whose thread was lost has left no counts.
    if (steps.size === 0) return { ...box, state: "", figures: [] };
    if (box.kind === "queue")
      return { ...box, state: "", figures: [count(queues.get(box.name) ?? 0, "row")] };
    const step = steps.get(box.name);
    if (step === undefined) return { ...box, state: "", figures: [] };
    const check = record.checks?.find((each) => each.name === box.name);
    const state =
      box.name === record.failedNode || check?.status === "failed"
        ? "failed"
        : step.disabled
          ? "off"
          : step.unfinished
            ? "stopped"
            : step.rejected > 0
              ? "rejects"
              : "";
    const [{ source } = { source: undefined }, another] = inputs.filter(({ node }) => node === box.name);
    const caption =
      source === undefined || another ? box.caption : box.caption.replace(/(?<= · ).*/s, () => source);
    return { ...box, caption, state, figures: figuresOf(step, state) };
  };
  return render("page.html", {
    header: header(["run.json"]),
    title: name,
    run: {
      status,
      started: startedAt.replace("T", " ").replace(/\.\d+Z$/, " UTC"),
      time: seconds(record.seconds),
      error: record.error ?? "",
      earlierRuns: (record.earlierRuns ?? []).map((run) => ({
        started: run.startedAt,
        targets: run.outputs.map(({ target }) => target).join(", "),
      })),
      checks: (record.checks ?? []).map(({ sample = "", file = "", rows, ...check }) => ({
        ...check,
        sample,
        file,
        found: rows === 0 ? "" : count(rows, "row"),
      })),
      inputs,
      outputs,
      options: JSON.stringify(record.options, undefined, 2),
      steps: [...steps].map(([step, { rowsIn, rowsOut, filtered, skipped, rejected, seconds: spent }]) => ({
        name: step,
        counts: [...[rowsIn, rowsOut, filtered, skipped, rejected].map(grouped), seconds(spent)],
        hasRejects: rejected > 0,
      })),
    },
    processes: drawing ? [{ ...drawing, boxes: drawing.boxes.map(withFigures) }] : [],
    tables: drawing?.tables ?? [],
    fields: [],
  });
}

function figuresOf(
  { kind, rowsIn, rowsOut, rejected, filtered, disabled, seconds: spent }: StepRecord,
  state: string,
): string[] {
  if (disabled) return ["off: none of its flags is on"];
  const rows =
    rowsIn === rowsOut && (kind === "in" || kind === "out")
      ? count(rowsOut, "row")
      : `${grouped(rowsIn)} in, ${grouped(rowsOut)} out`;
  const rest = [
    ["failed", "stopped"].includes(state) && state,
    seconds(spent),
    rejected > 0 && `${grouped(rejected)} rejected`,
    filtered > 0 && `${grouped(filtered)} filtered`,
  ];
  return [rows, rest.filter(Boolean).join(" · ")];
}

function seconds(amount: number): string {
  return `${amount.toFixed(2)} s`;
}
