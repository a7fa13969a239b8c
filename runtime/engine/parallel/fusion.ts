import type { Source } from "../../connect/connector.js";
import type { RowWriter } from "../../connect/format.js";
import type { CsvSplit } from "../../connectors/csv/blocks.js";
import type { StepContext } from "../flow/context.js";
import type { Process, Step } from "../process.js";
import { isParallel, type Sizing } from "../sizing.js";
import { startsAtOnce, usesEnv } from "../step-options.js";

/** An `in` step's file, handed to the node that reads it. */
export interface OfferedSource {
  readonly context: StepContext;
  readonly source: Source;
  readonly split: CsvSplit;
}

/** An `out` step's file, handed to the node that writes it. */
export interface OfferedSink {
  readonly context: StepContext;
  readonly raw: NonNullable<RowWriter<object>["raw"]>;
}

/**
 * Where the steps on either side of a `threads=` node hand it their CSV files, so that each thread can
 * parse, run and format its own blocks. Sending rows to threads instead costs more than it gains.
 */
export class Fusion {
  /** By the name of the `in` or `out` step. A step whose file is not CSV offers nothing. */
  readonly sources = new Map<string, OfferedSource | undefined>();
  readonly sinks = new Map<string, OfferedSink | undefined>();

  constructor(
    private readonly process: Process,
    private readonly sizingOf: (step: Step) => Sizing,
  ) {}

  /** The `in` step that alone feeds this threaded node, and feeds nothing else. */
  sourceOf(node: Step): Step | undefined {
    const [queue, merged] = node.input ?? [];
    const ends = merged === undefined ? this.endsOf(queue) : undefined;
    return ends?.writer.kind === "in" && this.canTakeOver(node, ends.writer) ? ends.writer : undefined;
  }

  /** The `out` step that alone reads a queue, which only this threaded node writes. */
  sinkOf(node: Step, queue: string): Step | undefined {
    const reader = this.endsOf(queue)?.reader;
    return reader?.kind === "out" && reader.execWhen === undefined && this.canTakeOver(node, reader)
      ? reader
      : undefined;
  }

  /** The node that takes over the work of this `in` step, if its file is CSV. */
  nodeFedBy(input: Step): Step | undefined {
    return this.process.steps.find((node) => this.sourceOf(node) === input);
  }

  private canTakeOver(node: Step, neighbour: Step): boolean {
    const sizing = this.sizingOf(node);
    // A worker would be sent the neighbour's options, and env parameters must not cross the broker.
    return (
      isParallel(sizing) && startsAtOnce(neighbour) && !(sizing.alias !== undefined && usesEnv(neighbour))
    );
  }

  private endsOf(queue = ""): { writer: Step; reader: Step } | undefined {
    const { steps } = this.process;
    const [writer, otherWriter] = steps.filter(({ outputs = [] }) => outputs.includes(queue));
    const [reader, otherReader] = steps.flatMap((step) =>
      [...(step.input ?? []), ...(step.sides ?? [])].filter((name) => name === queue).map(() => step),
    );
    return writer && reader && !otherWriter && !otherReader ? { writer, reader } : undefined;
  }
}
