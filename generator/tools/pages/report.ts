import { count, grouped, list } from "../../../runtime/entries/basics.js";
import type { Contents, RunRecord, StepRecord } from "../../../runtime/entries/supervisor.js";
import { header } from "../../compiler/emit/header.js";
import { render } from "../../compiler/emit/render.js";
import type { Box, Drawing } from "./drawing.js";
import { storyOf, type Happening } from "./trace-story.js";

/** A table lists this many files at most. The record has them all. */
const MOST_FILES = 200;

/** `_run/report.html`: how a run has ended and what it has published, then the process's graph, if it could be read, and the evidence. */
export function reportPage(drawing: Drawing | undefined, record: RunRecord): string {
  const { name, status, startedAt, inputs, outputs, trace, git, code } = record;
  const rejected = Object.values(record.nodes).reduce((sum, step) => sum + step.rejected, 0);
  const facts = {
    Run: record.id,
    "Results of": record.resumedFrom && `the run of ${timeOf(record.resumedFrom)}`,
    Playpen: record.version,
    "Git commit":
      git && `${git.commit}${git.clean === undefined ? "" : git.clean ? " (clean)" : " (with changes)"}`,
    "Code SHA-256": code?.sha256,
  };
  return render("page.html", {
    header: header(["run.json"]),
    title: name,
    run: {
      status,
      started: timeOf(startedAt),
      time: seconds(record.seconds),
      error: record.error ?? "",
      resumable: record.resumable ?? false,
      rejected: rejected === 0 ? "" : count(rejected, "row"),
      earlierRuns: (record.earlierRuns ?? []).map((run) => ({
        started: run.startedAt,
        targets: list(run.outputs.map(({ target }) => target)),
      })),
      checks: (record.checks ?? []).map(({ sample = "", file = "", rows, ...check }) => ({
        ...check,
        sample,
        file,
        found: rows === 0 ? "" : count(rows, "row"),
        tone:
          check.status === "passed"
            ? "succeeded"
            : check.status === "not run"
              ? "muted"
              : check.severity === "warn"
                ? "warned"
                : "failed",
      })),
      trace: trace ? { test: trace.test, story: storyOf(trace).map(happeningView) } : null,
      outputs: filesView(outputs.map((output) => ({ ...output, name: output.target }))),
      inputs: filesView(inputs.map((input) => ({ ...input, name: input.source }))),
      parameters: pairs(record.parameters, (value) =>
        typeof value === "string" ? value : JSON.stringify(value),
      ),
      facts: pairs(facts, (value) => value ?? "").filter(({ text }) => text !== ""),
      code: pairs({ ...code?.files, ...code?.packages }, String),
      options: JSON.stringify(record.options, undefined, 2),
      steps: Object.entries(record.nodes).map(
        ([step, { rowsIn, rowsOut, filtered, skipped, rejected: aside, seconds: spent }]) => ({
          name: step,
          counts: [...[rowsIn, rowsOut, filtered, skipped, aside].map(grouped), seconds(spent)],
          hasRejects: aside > 0,
        }),
      ),
    },
    processes: drawing ? [withFigures(drawing, record)] : [],
    tables: drawing?.tables ?? [],
    fields: [],
  });
}

function pairs<Value>(
  values: Readonly<Record<string, Value>> | undefined,
  text: (value: Value) => string,
): Array<{ term: string; text: string }> {
  return Object.entries(values ?? {}).map(([term, value]) => ({ term, text: text(value) }));
}

function filesView(files: ReadonlyArray<Contents & { node: string; name: string }>): object {
  return {
    rows: files.slice(0, MOST_FILES).map(({ node, name, rows, bytes, sha256, version }) => ({
      node,
      name,
      rows: rows === undefined ? "" : grouped(rows),
      bytes: bytes === undefined ? "" : grouped(bytes),
      hash: sha256 ?? (version === undefined ? "" : `version ${version}`),
    })),
    rest: files.length > MOST_FILES ? count(files.length - MOST_FILES, "more file") : "",
  };
}

function happeningView(happening: Happening): object {
  const { count: total, rows, reasons } = happening;
  const rest = total - rows.length - reasons.length;
  return {
    ...happening,
    headers: rows[0]?.cells.map(({ name }) => name) ?? [],
    rest: rest > 0 ? grouped(rest) : "",
  };
}

/** A drawing with what a run did at each step and queue. */
function withFigures({ boxes, overview, ...drawing }: Drawing, record: RunRecord): object {
  const [steps, queues] = [new Map(Object.entries(record.nodes)), new Map(Object.entries(record.queues))];
  const stateOf = (name: string): string => {
    const [step, check] = [steps.get(name), record.checks?.find((each) => each.name === name)];
    if (check?.status === "failed") return check.severity === "warn" ? "rejects" : "failed";
    if (step !== undefined && name === record.failedNode) return "failed";
    return step?.disabled ? "off" : step?.unfinished ? "stopped" : step?.rejected ? "rejects" : "";
  };
  const filled = (box: Box): object => {
    // A run whose thread was lost has left no counts.
    if (box.kind === "queue" && steps.size > 0)
      return { ...box, state: "", figures: [count(queues.get(box.name) ?? 0, "row")] };
    const [step, state] = [steps.get(box.name), stateOf(box.name)];
    if (step === undefined) return { ...box, state: "", figures: [] };
    const [{ source } = { source: undefined }, another] = record.inputs.filter(
      ({ node }) => node === box.name,
    );
    const caption =
      source === undefined || another ? box.caption : box.caption.replace(/(?<= · ).*/s, () => source);
    return { ...box, caption, state, figures: figuresOf(step, state) };
  };
  const small = (box: { name: string }): object => {
    const step = steps.get(box.name);
    const rows =
      step?.kind === "check"
        ? record.checks?.find(({ name }) => name === box.name)?.status
        : step && grouped(step.rowsOut);
    return { ...box, state: stateOf(box.name), rows: step?.disabled ? "off" : (rows ?? "") };
  };
  return {
    ...drawing,
    boxes: boxes.map(filled),
    overview: overview && { ...overview, boxes: overview.boxes.map(small) },
  };
}

function timeOf(instant: string): string {
  return instant.replace("T", " ").replace(/\.\d+Z$/, " UTC");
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
