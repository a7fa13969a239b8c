import { Decimal, EXACT_DIGITS } from "../../../runtime/entries/basics.js";
import { numText } from "../../../runtime/entries/data.js";
import { DuckError, type Session } from "../../../runtime/entries/duckdb.js";
import { aggregate, NUM, TEXT, type Selected } from "./results.js";

const HALF = 10n ** 18n;

/** The total of each of some columns of numbers in a table. */
export async function totalsOf(
  session: Session,
  columns: readonly Selected[],
  table: string,
): Promise<string[]> {
  try {
    const cells = await aggregate(session, columns.flatMap(sumsOf), table);
    return columns.map(([, { type, scale = 0 }], at) => {
      const [sum, size] = cells.slice(2 * at, 2 * at + 2);
      return type === "num" ? tidySum(Number(sum ?? 0), Number(size ?? 0)) : (sum ?? (0).toFixed(scale));
    });
  } catch (error) {
    if (!(error instanceof DuckError && /overflow/i.test(error.message))) throw error;
  }
  if (columns.length === 1) return [await longTotal(session, columns[0] as Selected, table)];
  const totals: string[] = [];
  for (const column of columns) totals.push(...(await totalsOf(session, [column], table)));
  return totals;
}

/** A column's sum, and for a num that of its sizes. */
function sumsOf([sql, { type }]: Selected): [Selected, Selected] {
  if (type !== "num")
    return [
      [`sum(${sql})::varchar`, TEXT],
      ["null::double", NUM],
    ];
  // A careful sum makes NaN of an infinity, so the plain one stands in for it then.
  return [
    [`case when isfinite(sum(${sql})) then fsum(${sql}) else sum(${sql}) end`, NUM],
    [`sum(abs(${sql}))`, NUM],
  ];
}

/** A total of more digits than DuckDB holds, for which the two halves of each value's are added apart. */
async function longTotal(session: Session, [sql, { scale = 0 }]: Selected, table: string): Promise<string> {
  const units = `replace(${sql}::varchar, '.', '')::hugeint`;
  const halves = ["//", "%"].map((part): Selected => [`sum(${units} ${part} ${HALF})::varchar`, TEXT]);
  const [upper, lower] = await aggregate(session, halves, table);
  return Decimal.fromUnits(BigInt(upper ?? 0) * HALF + BigInt(lower ?? 0), scale).toString();
}

/** A sum of nums as text, given the sum of their sizes. It ends before the place that their own rounding could reach, so that 0.1 + 0.2 - 0.3 is 0. */
function tidySum(sum: number, size: number): string {
  const places = -Math.ceil(Math.log10(2 * Number.EPSILON * size));
  const sure = Number.isFinite(sum) && places >= 0 && places <= 100 ? Number(sum.toFixed(places)) : sum;
  return numText(Number(sure.toPrecision(EXACT_DIGITS)) + 0);
}
