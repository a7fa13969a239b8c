import assert from "node:assert/strict";
import { test } from "node:test";
import { Decimal } from "playpen-gen/runtime";
import { runNode } from "playpen-gen/testing";
import Score from "../src/nodes/score/scoreU.js";

test("collateral lowers the loss, and a loan in arrears goes on the watchlist", async () => {
  const balance = Decimal.from("1000");
  const { scored, watchlist } = await runNode(Score, {
    grades: [{ grade: "B", pd: 0.1 }],
    loans: [
      { loan_id: "secured", grade: "B", balance, collateral: Decimal.from("500"), days_past_due: 0n },
      { loan_id: "late", grade: "B", balance, days_past_due: 45n },
    ],
  });

  const losses = scored.map((row) => row.ecl?.toString());
  assert.deepEqual(losses, ["60.00", "100.00"]);
  assert.deepEqual(watchlist, [
    { loan_id: "late", borrower: null, days_past_due: 45n, ecl: Decimal.from("100.00") },
  ]);
});
