import type { Sink } from "../../connect/connector.js";
import { isDatabase, isS3 } from "../../connect/dialects.js";
import { PlaypenError } from "../../connect/errors.js";
import { openSink } from "../../connect/open.js";
import { outputFile } from "../../connectors/file/sink.js";
import { atPlace } from "../../core/check.js";
import type { StepContext } from "../flow/context.js";
import type { OutputStep, Process } from "../process.js";
import { expandOptions, usesFacts } from "../step-options.js";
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
  flow.run.outputs.hasLateSinks ||= sink === undefined;
  return async () => stage(context, sink ?? (await open()));
}

/** Notes an `out` statement whose flags are all off. It is not checked, so its parameters need have no value. */
export function planDisabledOutput(context: StepContext<OutputStep>): void {
  const { step, flow, record } = context;
  const { params, run } = flow;
  record.disabled = true;
  run.outputs.addDisabled(step.name, () => {
    try {
      const { db, compress } = step.options ?? {};
      const options = {
        ...(db && { db: params.expand(db).text }),
        ...(compress && { compress: params.expand(compress).text }),
      };
      const path = params.expandPath(step.path);
      return isDatabase(options.db) || isS3(path.text) ? undefined : outputFile({ path, options, run });
    } catch (error) {
      if (error instanceof PlaypenError) return undefined;
      throw error;
    }
  });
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
