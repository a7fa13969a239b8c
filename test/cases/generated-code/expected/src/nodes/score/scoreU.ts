import { BaseNode, type Input } from "./score.js";

// This file is yours: once you have edited it, it is never changed or removed. [stub 436ced44]
// Add init() or term() for work that comes before or after the rows.
export default class Score extends BaseNode {
  override worker(input: Input): void {
    // post({ field: value }) sets fields. Those left out are copied from input, or are missing.
    // this.out.losses.post({ loss: ... });
    throw new Error("fill in the fields of losses: loss");
  }
}
