// The stages at the two ends of a process.
import { sliceBatch } from "../../batch/batch.js";
import type { FileTag } from "../../connect/format.js";
import { cutter } from "../../connect/lookup.js";
import { fromFile } from "../../connect/many-files.js";
import { textEncoder } from "../../connect/text/encode.js";
import type { Decoded } from "../../connect/values/raw-rows.js";
import { PlaypenError } from "../../core/errors.js";
import { queueNamed } from "../process.js";
import { canTest } from "../trace/tracer.js";
import { filterOf } from "./filter.js";
import type { Rows, SourceTask } from "./messages.js";
import type { Stage, StageContext } from "./stage.js";

/** The stage of an `in` or a `sql` step. At a bad row that stops the run, the rows before it still go on, so the earliest failure is the one told. */
export function decodeStage(context: StageContext): Stage<SourceTask> {
  const { step, setup, run } = context;
  const { name: queue, table } = queueNamed(context.process, step.outputs?.[0]);
  const [cut, filter] = [cutter(run.connectors, table), filterOf(context)];
  const [source, rejects] = [step.kind === "in" ? step.name : undefined, setup.rejecting.includes(step.name)];
  const watch = context.tracer && canTest(context.tracer.watch, table) ? context.tracer.watch : undefined;
  // Where no batch leaves the segment but as text, each is done with before the next is read.
  const isBrief =
    setup.exits.length === 0 &&
    context.process.steps.every(
      ({ name, kind }) => kind !== "out" || !setup.steps.includes(name) || setup.styles[name] !== undefined,
    );
  const pass = (decoded: Decoded, weight: number, file: FileTag | undefined): void => {
    const { batch, bad, skipped } = file ? fromFile(decoded, file, table) : decoded;
    const stop = bad.find(({ isFatal }) => isFatal || !rejects);
    const good = sliceBatch(batch, 0, stop?.after ?? batch.length);
    if (source !== undefined)
      void context.send({
        kind: "read",
        step: source,
        file: file?.index ?? 0,
        rows: good.length,
        bad: bad.length,
        skipped,
        weight,
      });
    for (const { place, reason, raw, watched } of stop ? bad.slice(0, bad.indexOf(stop)) : bad)
      void context.send({
        kind: "reject",
        step: step.name,
        row: { source, place },
        reason,
        values: raw,
        watched,
      });
    context.put({ queue, batch: filter({ queue, batch: good }).batch, source });
    if (stop !== undefined) throw new PlaypenError(stop.reason);
  };
  return {
    async process(task): Promise<void> {
      if ("batch" in task) return pass(task, task.weight, task.file);
      for (const rows of cut(task)) {
        pass(
          rows.decode(task.file?.field === undefined ? setup.unread.get(queue) : [], watch, isBrief),
          (task.weight * (rows.cells.bytes ?? 0)) / task.bytes.length,
          task.file,
        );
        await context.drain();
      }
    },
  };
}

/** The stage of an `out` step. */
export function encodeStage(context: StageContext): Stage<Rows> {
  const { step, setup } = context;
  const [filter, style] = [filterOf(context), setup.styles[step.name]];
  const encode = style && textEncoder(style, queueNamed(context.process, step.input?.[0]).table);
  return {
    async process(rows): Promise<void> {
      const { batch } = filter(rows);
      context.tracer?.note(step.name, "written", { ...rows, batch });
      if (batch.length > 0)
        await context.send({ kind: "output", step: step.name, rows: encode?.(batch) ?? batch });
    },
  };
}
