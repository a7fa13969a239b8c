import { BaseNode, type Input } from "./score.js";

/** The share of its value that collateral fetches in a forced sale. */
const RECOVERY = 0.8;

export default class Score extends BaseNode {
  private readonly pdByGrade = new Map<string, number>();

  override async init(): Promise<void> {
    for await (const { grade, pd } of this.in.grades) this.pdByGrade.set(grade, pd);
  }

  override worker(input: Input): void {
    const pd = input.days_past_due > 90n ? 1 : this.pdByGrade.get(input.grade);
    if (pd === undefined) throw new Error(`grades.csv has no grade ${input.grade}`);

    const uncovered = Math.max(0, input.balance - RECOVERY * (input.collateral ?? 0));
    const lgd = uncovered === 0 ? 0 : Math.round((uncovered / input.balance) * 1e4) / 1e4;
    const ecl = Math.round(pd * uncovered * 100) / 100;

    // Fields that are left out, such as loan_id, are copied from the input row.
    this.out.scored.post({ pd, lgd, ecl });
    if (input.days_past_due >= 30n) this.out.watchlist.post({ ecl });
  }
}
