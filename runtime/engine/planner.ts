import { queueNamed, type Process, type Step } from "./process.js";
import { isThreaded, type Sizing } from "./sizing.js";
import { queriedFields, startsAtOnce, usesEnv } from "./step-options.js";

const MOST_CODEC_THREADS = 7;

/** Steps that work on each batch one after the other, in one place, with no queue between them. */
export interface Segment {
  /** The first reads a source or its queues. Each other has an earlier one as its only writer. */
  readonly steps: readonly Step[];
  /** The queues that it writes and that a step outside it reads. */
  readonly exits: readonly string[];
  /** That of its `threads=` nodes, if it has any. */
  readonly sizing: Sizing | undefined;
}

/**
 * Cuts a process into segments. A step joins its writer if each batch can be worked on by itself, as by an output or
 * a `threads=` node. Any other node has state of its own, and is alone.
 */
export function planSegments(
  process: Pick<Process, "queues" | "steps">,
  sizingOf: (step: Step) => Sizing,
): Segment[] {
  const { steps } = process;
  const writersOf = (queue: string): Step[] => steps.filter(({ outputs }) => outputs?.includes(queue));
  const readersOf = (queue: string): Step[] =>
    steps.flatMap((step) =>
      [...(step.input ?? []), ...(step.sides ?? [])].filter((name) => name === queue).map(() => step),
    );
  const isStateless = (step: Step): boolean =>
    (step.kind !== "node" && step.kind !== "python") || isThreaded(step);

  /** The one step that gives this one its first input, if that is all of a queue's rows. */
  const feederOf = ({ input: [queue, merged] = [], grouping }: Step): Step | undefined => {
    if (queue === undefined || merged !== undefined || grouping !== undefined) return undefined;
    const [writer, other] = writersOf(queue);
    return other || (queueNamed(process, queue).nofanout && readersOf(queue).length > 1) ? undefined : writer;
  };

  const canJoin = (step: Step, members: readonly Step[]): boolean => {
    const all = [...members, step];
    const [sizing, ...others] = all.filter(isThreaded).map(sizingOf);
    if (others.some(({ instances, alias }) => instances !== sizing?.instances || alias !== sizing.alias))
      return false;
    // Workers would be sent the other steps' options, and env parameters must not cross the broker.
    if (sizing?.alias !== undefined && all.some((each) => !isThreaded(each) && usesEnv(each))) return false;
    if (startsAtOnce(step) && !step.sides?.length) return true;
    // The whole segment would wait with it, which is safe only if nothing else can be waiting for the segment.
    const isPrivate = ({ outputs = [], setsig }: Step): boolean =>
      setsig === undefined && outputs.flatMap(readersOf).length === 1;
    return step.kind !== "out" && members.every(isPrivate);
  };

  const segments: Step[][] = [];
  const placed = new Map<Step, Step[]>();
  const place = (step: Step): Step[] => {
    const known = placed.get(step);
    if (known !== undefined) return known;
    const feeder = feederOf(step);
    const before = feeder && isStateless(feeder) && isStateless(step) ? place(feeder) : undefined;
    const members = before && canJoin(step, before) ? before : (segments[segments.length] = []);
    members.push(step);
    placed.set(step, members);
    return members;
  };
  for (const step of steps) place(step);

  return segments.map((members) => {
    const takesInside = (step: Step, queue: string): boolean =>
      members.indexOf(step) > 0 && !step.sides?.includes(queue);
    const threaded = members.find(isThreaded);
    return {
      steps: members,
      exits: members.flatMap(({ outputs = [] }) =>
        outputs.filter((queue) => readersOf(queue).some((step) => !takesInside(step, queue))),
      ),
      sizing: threaded && sizingOf(threaded),
    };
  });
}

/** How many threads are worth starting to decode and encode for a segment: one for each other core, or half that if the nodes beside it fill the cores. */
export function codecThreads(segment: Segment, segments: readonly Segment[], cores: number): number {
  const feeds = ({ exits }: Segment, { steps: [first] }: Segment): boolean =>
    exits.some((queue) => first?.input?.includes(queue));
  const beside = segments
    .filter((other) => feeds(segment, other) || feeds(other, segment))
    .reduce((sum, { sizing }) => sum + (sizing && sizing.alias === undefined ? sizing.instances : 0), 0);
  const spare = beside < cores ? cores - 1 : (cores - 1) >> 1;
  return segment.sizing === undefined ? Math.min(spare, MOST_CODEC_THREADS) : 0;
}

/** The positions of a queue's fields that nothing reads, which can only be so if it goes to queries alone. */
export function unreadFields(process: Process, queue: string): number[] {
  const { table } = queueNamed(process, queue);
  const read = new Set(
    process.steps.flatMap((step) => {
      if (step.outputs?.includes(queue)) return step.where?.fields ?? [];
      if (!step.input?.includes(queue) && !step.sides?.includes(queue)) return [];
      return (step.kind === "sql" ? queriedFields(step, table) : table.fields).map(({ name }) => name);
    }),
  );
  return table.fields.flatMap(({ name, key }, at) => (key || read.has(name) ? [] : at));
}
