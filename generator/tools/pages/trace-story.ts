// A trace as the terminal and the report tell it.
import { count, list } from "../../../runtime/entries/basics.js";
import type { Sample, ShownRow, StepTrace, Trace } from "../../../runtime/entries/supervisor.js";

/** A field of a traced row. Both `before` and `isNew` are against the row that it has come from, if that can be told. */
export interface TracedCell {
  readonly name: string;
  readonly value: string;
  readonly before: string | null;
  readonly isNew: boolean;
}

/** A traced row, with the position of the row that it has come from. */
export interface TracedRow {
  readonly from: number | null;
  readonly cells: readonly TracedCell[];
}

/** One thing that a step has done with the traced rows. */
export interface Happening {
  readonly step: string;
  readonly text: string;
  readonly isLoss: boolean;
  /** How many rows it concerns, and the first of them. */
  readonly count: number;
  readonly rows: readonly TracedRow[];
  readonly reasons: readonly string[];
}

/** What has become of a trace's rows, in the order of the flow. Steps that never saw one are left out. */
export function storyOf({ steps }: Trace): Happening[] {
  const heldIn = (queues: readonly string[]): Sample[] =>
    queues.map((queue) => {
      const parts = steps.flatMap(({ sent }) => (Object.hasOwn(sent, queue) ? (sent[queue] ?? []) : []));
      return {
        count: parts.reduce((sum, part) => sum + part.count, 0),
        rows: parts.flatMap(({ rows }) => rows),
      };
    });
  return steps.flatMap((step) => {
    const [input, sides] = [heldIn(step.received > 0 ? step.input : []), heldIn(step.sides)];
    const merged = {
      count: input.reduce((sum, each) => sum + each.count, 0),
      rows: input.flatMap(({ rows }) => rows),
    };
    return happeningsOf(
      step,
      [merged, ...sides].filter((each) => each.count > 0),
    );
  });
}

function happeningsOf(
  { step, kind, received, sent, filtered, rejected, untested, written }: StepTrace,
  given: readonly Sample[],
): Happening[] {
  const plain = { step, isLoss: false, count: 0, rows: [], reasons: [] };
  const rowsOf = (sample: Sample): string => count(sample.count, "row");
  const queues = Object.entries(sent);
  const hasLeft = filtered.count + rejected.count >= (kind === "sql" ? 1 : received || Infinity);
  const isLost = given.length > 0 && !hasLeft && queues.every(([, sample]) => sample?.count === 0);
  const refused = ({ count: total, rows }: StepTrace["rejected"], remark: string): Happening | false =>
    total > 0 && {
      ...plain,
      text: `rejected ${count(total, "row")}${remark}`,
      isLoss: true,
      count: total,
      reasons: rows.map(({ place, reason }) => (reason.startsWith(place) ? reason : `${place}: ${reason}`)),
    };
  const happenings: Array<Happening | false> = [
    filtered.count > 0 && {
      ...plain,
      text: `its where filtered out ${rowsOf(filtered)}`,
      isLoss: true,
      count: filtered.count,
      rows: compared(filtered, []),
    },
    refused(rejected, ""),
    refused(untested, " that could not be tested"),
    written > 0 && { ...plain, text: `would write ${count(written, "row")}` },
    ...queues.map(([queue, sample]) =>
      sample === null
        ? given.length > 0 &&
          !hasLeft && { ...plain, text: `${queue} lacks a field of the test, so the trace cannot follow` }
        : sample.count > 0 && {
            ...plain,
            text: `sent ${rowsOf(sample)} to ${queue}`,
            count: sample.count,
            rows: compared(sample, given),
          },
    ),
    isLost &&
      queues.length > 0 && {
        ...plain,
        text: `sent no such row to ${list(queues.map(([queue]) => queue))}`,
        isLoss: true,
      },
  ];
  return happenings.filter((each) => each !== false);
}

/** Rows carry no tag, so each is held against the input row that it shares most with. Of many rows made into fewer, none is its origin. */
function compared({ count: total, rows }: Sample, given: readonly Sample[]): TracedRow[] {
  const [source] = given.filter(
    (each) => each.count === each.rows.length && (each.count === 1 || each.count <= total),
  );
  const candidates = source?.rows ?? [];
  const likeness = (row: ShownRow, at: number): number =>
    Object.entries(row).filter(([name, value]) => candidates[at]?.[name] === value).length;
  return rows.map((row, position) => {
    const from = [...candidates.keys()].reduce(
      (best, at) => (likeness(row, at) > likeness(row, best) ? at : best),
      Math.min(position, candidates.length - 1),
    );
    const origin = candidates[from];
    const cells = Object.entries(row).map(([name, value]): TracedCell => {
      const before = origin && Object.hasOwn(origin, name) ? origin[name] : undefined;
      return {
        name,
        value,
        before: before === undefined || before === value ? null : before,
        isNew: origin !== undefined && before === undefined,
      };
    });
    return { from: origin ? from : null, cells };
  });
}
