import type { StepContext } from "../flow/context.js";
import type { OutputStep, Process } from "../flow/process.js";
import { openSink } from "../stores/connect.js";
import type { Sink } from "../stores/store.js";
import { atPlace } from "../values/check.js";
import { expandOptions, usesFacts } from "./options.js";
import type { Work } from "./plan.js";

/** Plans an `out` statement. Its target is claimed now, unless a fact is part of it. */
export async function planOutput(context: StepContext<OutputStep>, process: Process): Promise<Work> {
  const { step, flow } = context;
  const table = flow.tableOf(step.input?.[0] ?? "");
  const open = async (): Promise<Sink> => {
    const sink = await openSink({
      path: flow.params.expandPath(step.path),
      options: expandOptions(context),
      table,
      run: flow.run,
      params: flow.params,
    });
    flow.run.outputs.add(step.name, process.steps.indexOf(step), sink);
    return sink;
  };
  const sink = usesFacts(step) ? undefined : await open();
  return async () => stage(context, sink ?? (await open()));
}

async function stage(context: StepContext<OutputStep>, sink: Sink): Promise<void> {
  const { record } = context;
  const keep = context.filter();
  const writer = await sink.stage();
  context.flow.fusion.sinks.set(context.step.name, writer.raw && { context, raw: writer.raw });
  context.flow.scheduler.notify();
  try {
    for await (const batch of context.read(context.ports.input)) {
      const rows = keep === undefined ? batch.rows : batch.rows.filter(keep);
      record.rowsIn += batch.rows.length;
      record.filtered += batch.rows.length - rows.length;
      await writer.write(rows);
      record.rowsOut += rows.length;
    }
    await writer.close();
  } catch (error) {
    throw atPlace(`cannot write ${sink.name}`, error);
  }
}
