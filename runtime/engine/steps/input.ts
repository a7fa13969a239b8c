import type { Source } from "../../connect/connector.js";
import type { ReadReport } from "../../connect/format.js";
import { reportFrame } from "../../connect/frame/options.js";
import { openSource } from "../../connect/open.js";
import type { StepContext } from "../flow/context.js";
import type { Outlet } from "../flow/outlet.js";
import type { InputStep, Process } from "../process.js";
import { expandOptions, startsAtOnce } from "../step-options.js";
import type { Work } from "./plan.js";

/** Plans an `in` statement. One that waits for nothing must find its source now. */
export async function planInput(context: StepContext<InputStep>, process: Process): Promise<Work> {
  const { step, flow } = context;
  const outlet = context.outlets[0] as Outlet;
  const open = (): Promise<Source> =>
    openSource({
      path: flow.params.expandPath(step.path),
      options: expandOptions(context),
      table: outlet.table,
      run: flow.run,
      params: flow.params,
    });
  if (!startsAtOnce(step)) return async () => pump(context, await open(), outlet);

  const source = await open();
  context.noteProgress(source);
  flow.run.inputVersions.push(source.version);
  // Inputs to one queue are read in turn, so that their rows come in the same order on every run.
  const earlier = process.steps
    .slice(0, process.steps.indexOf(step))
    .filter((other) => other.kind === "in" && other.outputs?.[0] === step.outputs?.[0] && startsAtOnce(other))
    .map(({ name }) => name);
  const holders = (): string[] => earlier.filter((name) => !flow.scheduler.hasEnded(name));
  return async () => {
    await context.wait({
      what: `its turn after ${earlier.join(" and ")}`,
      ready: () => holders().length === 0,
      holders,
    });
    await pump(context, source, outlet);
  };
}

async function pump(context: StepContext<InputStep>, source: Source, outlet: Outlet): Promise<void> {
  const { record, step, flow } = context;
  flow.run.state.inputs.push({ node: step.name, source: source.name });
  const describe = (place: number): string => source.place(place);
  const keep = context.filter();
  const report = readReport(context, describe);
  if (await handOver(context, source, report)) return;
  for await (const { rows, places } of source.read(report)) {
    record.rowsIn += rows.length;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at] as object;
      if (keep === undefined || keep(row)) outlet.pushFrom(describe, places[at] as number, row);
      else record.filtered++;
      if (context.isCongested) await context.drain();
    }
    context.flush();
    context.noteProgress(source);
    await context.drain();
  }
}

/** Lets a threaded node read the file itself, if it is that node's alone. Says whether it has. */
async function handOver(context: StepContext, source: Source, report: ReadReport): Promise<boolean> {
  const { fusion, scheduler } = context.flow;
  const node = fusion.nodeFedBy(context.step)?.name;
  if (node === undefined) return false;
  const split = await source.split?.();
  fusion.sources.set(context.step.name, split && { context, source, split });
  scheduler.notify();
  if (split === undefined) return false;
  reportFrame(split.layout, split.options, report);
  await context.wait({
    what: `${node} to read its file`,
    ready: () => scheduler.hasEnded(node),
    holders: () => [node],
  });
  return true;
}

/** Counts and rejects, for an `in` step, the rows that its reader does not pass on. */
export function readReport(context: StepContext, describe: (place: number) => string): ReadReport {
  const { record } = context;
  const reject = context.rejecter();
  return {
    skip(): void {
      record.rowsIn++;
      record.skipped++;
    },
    passOver(where, rows): void {
      if (rows > 0) record[where] = rows;
    },
    reject(error, place, raw): void {
      if (reject === undefined) throw error;
      reject(error.message, describe(place), raw());
      record.rowsIn++;
    },
  };
}
