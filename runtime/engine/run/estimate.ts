import type { Gauges, Reading } from "./gauges.js";

/** A step, and the positions of the steps that write what it reads. */
export interface Feed {
  readonly name: string;
  readonly writers: readonly number[];
}

/** A step's progress from 0 to 1, and the bytes of input that lie behind its work. */
type Part = { readonly share: number; readonly weight: number };

/** Turns the gauges of a run's steps into one reading for the run. */
export class Estimate {
  private last: number[] = [];
  private shown = -1;

  constructor(private readonly steps: readonly Feed[]) {}

  /** A step is as far on as its writers, less the rows that wait for it. The run is the mean of its steps. */
  of(gauges: Gauges): Reading {
    const sums = gauges.read();
    const parts: Part[] = [];
    const partOf = (at: number): Part => {
      const { done = 0, total = 0 } = sums[at] ?? {};
      const writers = parts[at] ? [] : (this.steps[at]?.writers ?? []).map(partOf);
      const own = total === 0 ? 1 : done / total;
      return (parts[at] ??=
        writers.length === 0
          ? { share: own, weight: total }
          : { share: mean(writers) * own, weight: Math.max(...writers.map(({ weight }) => weight)) });
    };
    const readers = [...this.steps.entries()].flatMap(([at, { writers }]) =>
      writers.length > 0 ? [at] : [],
    );
    const share = mean(readers.map(partOf));

    // The rows are those of one step for as long as it moves, then of the next that does, or else of one that is busy.
    const rows = this.steps.map((_, at) => sums[at]?.done ?? 0);
    const candidates = [this.shown, ...readers];
    const moves = (at: number): boolean => (rows[at] ?? 0) > (this.last[at] ?? 0);
    const isBusy = (at: number): boolean => (rows[at] ?? 0) > 0 && (rows[at] ?? 0) < (sums[at]?.total ?? 0);
    this.shown = candidates.find(moves) ?? candidates.find(isBusy) ?? this.shown;
    this.last = rows;
    return {
      rows: rows[this.shown] ?? 0,
      step: this.steps[this.shown]?.name,
      share: Number.isNaN(share) ? undefined : share,
    };
  }
}

function mean(parts: readonly Part[]): number {
  const weight = parts.reduce((sum, part) => sum + part.weight, 0);
  return weight === 0 ? 1 : parts.reduce((sum, part) => sum + part.share * part.weight, 0) / weight;
}
