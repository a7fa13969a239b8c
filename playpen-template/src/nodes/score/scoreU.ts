import { Decimal } from "playpen-gen/runtime";
import { BaseNode, type Input } from "./score.js";

/** The share of its value that collateral fetches in a forced sale. */
const RECOVERY = Decimal.from("0.8");
const ZERO = Decimal.from("0");

export default class Score extends BaseNode {
  private readonly pdByGrade = new Map<string, number>();

  override async init(): Promise<void> {
    for await (const { grade, pd } of this.in.grades) this.pdByGrade.set(grade, pd);
  }

  override worker(input: Input): void {
    const pd = input.days_past_due > 90n ? 1 : this.pdByGrade.get(input.grade);
    if (pd === undefined) throw new Error(`grades.csv has no grade ${input.grade}`);

    // Money is a Decimal, which is exact, and is rounded only where you say so.
    const shortfall = input.balance.minus(RECOVERY.times(input.collateral ?? ZERO));
    const uncovered = shortfall.compare(ZERO) > 0 ? shortfall : ZERO;
    const lgd = uncovered.equals(ZERO) ? 0 : uncovered.dividedBy(input.balance, 4).toNumber();
    const ecl = uncovered.times(Decimal.fromNumber(pd, 6)).round(2);

    // Fields that are left out, such as loan_id, are copied from the input row.
    this.out.scored.post({ pd, lgd, ecl });
    if (input.days_past_due >= 30n) this.out.watchlist.post({ ecl });
  }
}
