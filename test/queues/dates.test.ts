import fc from "fast-check";
import { addDays, addMonths, daysBetween, endOfMonth, isoDate, isoDateTime } from "playpen-gen/runtime";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { VALUES } from "../support/arbitraries.js";

test("isoDate and isoDateTime read text and Dates in UTC", () => {
  assert.is(isoDate("1 March 2025"), "2025-03-01");
  assert.is(isoDate(new Date("2025-03-01T23:30:00-05:00")), "2025-03-02");
  assert.is(isoDateTime("2025-03-30 02:30"), "2025-03-30T02:30:00.000000Z");
  assert.is(isoDateTime("2025-01-01T00:30:00.5+01:00"), "2024-12-31T23:30:00.500000Z");
  assert.is(isoDateTime(new Date(-1)), "1969-12-31T23:59:59.999000Z");
  for (const wrong of ["2025-02-29", "01/02/2025", "", new Date(NaN)])
    assert.throws(() => isoDate(wrong), /is not a date/);
});

test("months are clamped to their last day", () => {
  assert.equal(
    [addMonths("2024-01-31", 1), addMonths("2024-02-29", 12), addMonths("2025-01-15", -13)],
    ["2024-02-29", "2025-02-28", "2023-12-15"],
  );
  assert.equal(
    [endOfMonth("1900-02-01"), endOfMonth("2000-02-01"), endOfMonth("2025-08-09")],
    ["1900-02-28", "2000-02-29", "2025-08-31"],
  );
  assert.throws(() => addDays("9999-12-31", 1), /outside the years/);
  assert.throws(() => addDays("2025-01-01", 0.5), /whole number/);
});

test("day arithmetic agrees with Date", () => {
  const property = fc.property(VALUES.date, VALUES.date, (a, b) => {
    const days = daysBetween(isoDate(a), isoDate(b));
    assert.is(days, (Date.parse(b) - Date.parse(a)) / 86_400_000);
    assert.is(addDays(isoDate(a), days), b);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.run();
