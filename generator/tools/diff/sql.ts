// The queries of a comparison. The table `d` holds each pair of rows that differ at all, with `old0`, `new0`, `change0` and so on.
import {
  Decimal,
  EXACT_DIGITS,
  MOST_DIGITS,
  quote,
  sqlText,
  type Typed,
} from "../../../runtime/entries/basics.js";
import type { Alignment, Shared } from "./align.js";
import { isNumeric } from "./common-types.js";

/** Makes `d`. With no key, a row is the same as another only as a whole, and `k0` numbers those that are left over. */
export function differencesSql({ key, values }: Alignment): string {
  const keys = key.map((_, at) => `c${at}`);
  const others = values.map((_, at) => `c${key.length + at}`);
  const both = others.map((column, at) => {
    const [own, pair] = [values[at] as Shared, `a.${column} as old${at}, b.${column} as new${at}`];
    // DuckDB takes time for every column of the tables to find an alias, so none is used.
    return isNumeric(own)
      ? `${pair}, case when a.${column} is distinct from b.${column} then ${changeSql(own, column)} else 0 end as change${at}`
      : pair;
  });
  const side = (name: string, from: string): string => `(select true as present, * from ${from}) ${name}`;
  const select = (first: readonly string[]): string =>
    `create table d as select ${[...first, "a.present is not null as in_a, b.present is not null as in_b", ...both].join(", ")}`;
  if (key.length === 0) {
    const order = others.map((column) => `coalesce(a.${column}, b.${column})`).join(", ");
    // One grouping takes a third of the time of `except all` both ways.
    const surplus = `select ${others.join(", ")}, sum(side)::bigint as copies
      from (select *, -1 as side from a union all select *, 1 from b) group by all having copies <> 0`;
    const left = (sign: string): string => `(select *, unnest(range(${sign}copies)) from surplus)`;
    // The join matches nothing, and only sets the two kinds of row side by side.
    return `create table surplus as ${surplus};
      ${select([`row_number() over (order by b.present is not null, ${order}) as k0`])}
      from ${side("a", left("-"))} full join ${side("b", left(""))} on a.present = not b.present`;
  }
  return `${select(keys.map((column, at) => `coalesce(a.${column}, b.${column}) as k${at}`))}
    from ${side("a", "a")} full join ${side("b", "b")} on ${keys.map((column) => `a.${column} is not distinct from b.${column}`).join(" and ")}
    where ${["a.present is null", "b.present is null", ...others.map((column) => `a.${column} is distinct from b.${column}`)].join(" or ")}`;
}

/**
 * Two queries that are both true if no key repeats. That of `b` comes before the join, which could otherwise grow past
 * all bounds. Two rows of `a` then either share a partner, which leaves `b` short of rows, or are both in `d`.
 */
export function uniquenessSql({ key }: Alignment): { before: string; after: string } {
  const distinct = (prefix: string): string =>
    `count(*) = count(distinct hash(${key.map((_, at) => prefix + at).join(", ")}))`;
  const paired = (side: string, other: string): string =>
    `(select count(*) from ${side}) - (select count(*) from d where not in_${other})`;
  return {
    before: `select ${distinct("c")} from b`,
    after: `select ${distinct("k")} and ${paired("a", "b")} = ${paired("b", "a")} from d where not in_b`,
  };
}

/** By how much a number has changed, with zero for a missing one. A num's is rounded to the digits that its values have, so that 100.01 - 100 is 0.01. */
function changeSql({ name, type, precision, scale }: Shared, column: string): string {
  const wide = type === "num" ? "double" : type === "int" ? "hugeint" : `decimal(${MOST_DIGITS}, ${scale})`;
  const [old, now] = [`coalesce(a.${column}, 0)::${wide}`, `coalesce(b.${column}, 0)::${wide}`];
  if (type === "decimal" && precision === MOST_DIGITS) {
    const [from, reason] = [
      `${quote(name)} changes from `,
      `, by more than the ${MOST_DIGITS} digits of a decimal`,
    ];
    return `coalesce(try(${now} - ${old}), error(concat(${sqlText(from)}, ${old}, ' to ', ${now}, ${sqlText(reason)})))`;
  }
  if (type !== "num") return `(${now} - ${old})`;
  const places = `${EXACT_DIGITS - 1} - floor(log10(greatest(abs(${old}), abs(${now}), 1e-280)))::int`;
  return `(case when not isfinite(${now} - ${old}) then ${now} - ${old} else coalesce(nullif(round(${now} - ${old}, ${places}), 0), ${now} - ${old}) end)`;
}

/** Whether a row of both sides has changed in a column. The tolerance never covers a missing value or NaN. */
export function isChangedSql(column: Typed, at: number, tolerance: Decimal): string {
  const differs = `in_a and in_b and old${at} is distinct from new${at}`;
  if (!isNumeric(column) || tolerance.equals("0")) return `(${differs})`;
  const { type, scale = 0 } = column;
  const limit =
    type === "num"
      ? `'${tolerance.toString()}'::double`
      : `'${tolerance.round(scale, "down").toString()}'::${type === "int" ? "hugeint" : `decimal(${MOST_DIGITS}, ${scale})`}`;
  return `(${differs} and (old${at} is null or new${at} is null or not abs(change${at}) <= ${limit}))`;
}
