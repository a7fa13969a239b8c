/** The function that divides one decimal by another. DuckDB's own `/` works in doubles. */
export const DIVIDE = "playpen_divide";

/** Defines it. The quotient is cut at 18 places, so rounding it to fewer gives what rounding the true one would. */
export const MACROS = `
  create macro playpen_units(a, b) as replace((a + b * 0)::varchar, '.', '')::hugeint;
  create macro playpen_quotient(a, b) as (a // b * 1000000000000000000 + a % b * 1000000000000000000 // b)::decimal(38, 0) * .000000000000000001;
  create macro ${DIVIDE}(a, b) as playpen_quotient(playpen_units(a, b), playpen_units(b, a))`;
