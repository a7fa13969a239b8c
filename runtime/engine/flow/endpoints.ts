// Finding what the `in` and `out` steps read and write.
import { plainSpec, type Endpoint, type Sink, type Source } from "../../connect/connector.js";
import { inStep } from "../../connect/errors.js";
import { filesAt } from "../../connect/files/pattern.js";
import { counted, type Piece, type ReadContext, type Writer } from "../../connect/format.js";
import { databaseNamed, storeOf } from "../../connect/lookup.js";
import { openSource } from "../../connect/open.js";
import { atPlace, PlaypenError } from "../../core/errors.js";
import type { Field } from "../../core/table.js";
import type { OutputEntry } from "../commit/outputs.js";
import type { Hosts } from "../hosts.js";
import { queueNamed, type InputStep, type OutputStep } from "../process.js";
import { layoutOptions, type InputRecord } from "../run/record.js";
import { startsAtOnce, usesFacts } from "../step-options.js";
import { partitionWriter, withSlots } from "./partitions.js";
import type { StepContext } from "./step-context.js";

/** Gives what a step reads, when its turn has come. */
export type Pieces = (context: ReadContext) => AsyncIterable<Piece>;

/** Plans an `in` statement. One that waits for nothing must find its source now. */
export async function planInput(context: StepContext<InputStep>): Promise<Pieces> {
  const { step, flow, record } = context;
  const { steps } = flow.process;
  const open = async (): Promise<Source> => step.source ?? openSource(endpointOf(context, step.outputs));
  const found = startsAtOnce(step) ? await open() : undefined;
  if (found !== undefined) {
    context.gauge.total = found.progress?.size ?? 0;
    flow.run.inputVersions.push(found.version);
    if (found.version !== undefined && step.source === undefined)
      flow.outputs.found.push({ node: step.name, ...plainSpec(endpointOf(context, step.outputs)) });
  }
  // Inputs to one queue are read in turn, so that their rows come in the same order on every run.
  const earlier = steps
    .slice(0, steps.indexOf(step))
    .filter(
      (other) =>
        found && other.kind === "in" && other.outputs?.[0] === step.outputs?.[0] && startsAtOnce(other),
    )
    .map(({ name }) => name);
  const holders = (): string[] => earlier.filter((name) => !flow.scheduler.hasEnded(name));
  const passOver: ReadContext["passOver"] = (where, rows, file = 0) => {
    const input = flow.inputs.get(step.name)?.[file];
    if (rows === 0 || input === undefined) return;
    record[where] = (record[where] ?? 0) + rows - (input[where] ?? 0);
    input[where] = rows;
  };
  const foundEmpty = (name: string): void => flow.run.warn(`${step.name}: ${name} has no rows`);
  return async function* (reader) {
    await context.wait({
      what: `its turn after ${earlier.join(" and ")}`,
      ready: () => holders().length === 0,
      holders,
    });
    if (found === undefined) refuseStale(context);
    const source = found ?? (await open());
    flow.sources.set(step.name, source);
    const inputs = (source.files ?? [source.name]).map((name): InputRecord => ({
      node: step.name,
      source: name,
      rows: 0,
    }));
    flow.inputs.set(step.name, inputs);
    for (const input of inputs) flow.run.state.inputs.push(input);
    context.gauge.total = source.progress?.size ?? NaN;
    let since = performance.now();
    for await (const piece of source.read({ ...reader, passOver, foundEmpty })) {
      record.seconds += (performance.now() - since) / 1000;
      yield piece;
      since = performance.now();
    }
    for (const [at, digest] of (await source.digests?.())?.entries() ?? [])
      Object.assign(inputs[at] ?? {}, digest);
    source.confirm?.();
  };
}

/** A trace reads a file that it would have published from the staged copy. A table or an object has no such stand-in. */
function refuseStale({ step, flow: { run, outputs, params }, options }: StepContext<InputStep>): void {
  const withheld = run.settings.isTrace && outputs.published.find(({ file }) => file === undefined);
  if (!withheld) return;
  if (
    databaseNamed(run.connectors, options.db) ||
    storeOf(run.connectors, params.expandPath(step.path).text).scheme
  )
    throw new PlaypenError(
      `the trace ends here: this input waits for ${withheld.name}, which a trace does not publish`,
    );
}

/** Plans an `out` statement, and gives the way to start writing. Its target is claimed now, unless a fact is part of it. */
export async function planOutput(
  context: StepContext<OutputStep>,
  hosts: Hosts,
): Promise<() => Promise<Writer>> {
  const { step, flow } = context;
  const open = (endpoint = endpointOf(context, step.input)): Promise<OutputEntry> =>
    flow.outputs.open(step.name, flow.process.steps.indexOf(step), endpoint);
  const start = async (entry: { sink: NonNullable<OutputStep["sink"]>; rows: number }): Promise<Writer> => {
    const { sink } = entry;
    if (sink.complete !== undefined) noteLayout(context, sink);
    const guarded = <Result>(work: () => Promise<Result>): Promise<Result> =>
      context
        .timed(work)
        .catch((error: unknown) =>
          Promise.reject(inStep(step.name, atPlace(`cannot write ${sink.name}`, error))),
        );
    const writer = counted(await guarded(() => sink.stage()), (rows) => (entry.rows += rows));
    return {
      ...writer,
      write: (rows: never) => guarded(() => writer.write(rows)),
      close: () => guarded(() => writer.close()),
    } as Writer;
  };
  const claimed = step.sink
    ? { sink: step.sink, rows: 0 }
    : usesFacts(step) || step.partitions
      ? undefined
      : await open();
  flow.outputs.hasLateSinks ||= claimed === undefined;
  if (step.partitions === undefined) return async () => start(claimed ?? (await open()));
  return () =>
    partitionWriter(context, endpointOf(context, step.input), hosts, async (endpoint) =>
      start(await open(endpoint)),
    );
}

/** Records how an output's files are to be read, since its table and its statement may have changed by then. */
function noteLayout({ step, flow, options }: StepContext<OutputStep>, { part }: Pick<Sink, "part">): void {
  const { name, fields } = queueNamed(flow.process, step.input?.[0]).table;
  const layouts = (flow.run.state.layouts ??= {});
  if (Object.hasOwn(layouts, step.name)) return;
  layouts[step.name] = {
    table: name,
    fields: fields.map(
      ({ name, type, precision, scale, key, column }) =>
        ({ name, type, precision, scale, key, column }) as Field,
    ),
    options: layoutOptions(options, part),
  };
}

/** Notes an `out` statement whose flags are all off. It is not checked, so its parameters need have no value. */
export function planDisabledOutput({ step, flow, record }: StepContext<OutputStep>): void {
  const { params, run } = flow;
  record.disabled = true;
  flow.outputs.addDisabled(step.name, () => {
    try {
      const { db, compress } = step.options ?? {};
      const options = {
        ...(db && { db: params.expand(db).text }),
        ...(compress && { compress: params.expand(compress).text }),
      };
      const path = params.expandPath(withSlots(step));
      const file = databaseNamed(run.connectors, options.db)
        ? undefined
        : storeOf(run.connectors, path.text).fileOf?.({ path, options, run });
      return file === undefined ? [] : step.partitions ? filesAt(file) : [file];
    } catch (error) {
      if (error instanceof PlaypenError) return [];
      throw error;
    }
  });
}

function endpointOf(
  { step, flow, options }: StepContext<InputStep | OutputStep>,
  queues: readonly string[] = [],
): Endpoint {
  const { params, run, outputs } = flow;
  const { table } = queueNamed(flow.process, queues[0]);
  return {
    path: params.expandPath(step.kind === "out" ? withSlots(step) : step.path),
    options,
    table,
    run,
    params,
    publishedAt: (path) => outputs.publishedAt(path),
    published: () => outputs.published.flatMap(({ file }) => file ?? []),
    willRead: (identity) => outputs.inputs.push(identity),
  };
}
