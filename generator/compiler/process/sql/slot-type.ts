import type { SqlBinding } from "../../../../runtime/entries/basics.js";
import { SourceError } from "../../diagnostics.js";
import type { Slot } from "./text.js";

/** The type that a parameter is read and bound as. */
export type BindingType = SqlBinding["type"];

/** A stand-in of each type. */
export const SAMPLES: ReadonlyMap<BindingType, string> = new Map([
  ["char", "'day'::varchar"],
  ["numeric", "0.5::double"],
  ["int", "1::integer"],
  ["date", "null::date"],
  ["datetime", "null::timestamp"],
  ["bool", "null::boolean"],
]);

const INFERRED: ReadonlyArray<[RegExp, BindingType]> = [
  [/INT(EGER)?$/, "int"],
  [/^(FLOAT|DOUBLE|DECIMAL)$/, "numeric"],
  [/^DATE$/, "date"],
  [/^TIMESTAMP/, "datetime"],
  [/^BOOLEAN$/, "bool"],
  [/^VARCHAR$/, "char"],
];

/** The ways to ask DuckDB about one parameter's place. */
export interface Probe {
  /** The name of the type that DuckDB infers there, if it does. */
  inferred(): Promise<string>;
  /** How much is wrong with the query when this SQL stands there. */
  problemsWith(sample: string): Promise<number>;
}

/** The type of a parameter whose place the text alone settles. */
export function evidentType({ call, before }: Slot): BindingType | undefined {
  // No query binds while a quantile's level is unknown, so these cannot wait their turn.
  if (/quantile|percentile/.test(call)) return "numeric";
  return before === "limit" || before === "offset" ? "int" : undefined;
}

/** The type that a parameter's place needs. A place that would take both text and a number is an error. */
export async function typeOfSlot(slot: Slot, probe: Probe): Promise<BindingType> {
  const problems = new Map<BindingType, number>();
  for (const [type, sample] of SAMPLES) problems.set(type, await probe.problemsWith(sample));
  const best = [...SAMPLES.keys()].filter((type) => problems.get(type) === Math.min(...problems.values()));
  const name = await probe.inferred();
  const inferred = INFERRED.find(([pattern]) => pattern.test(name))?.[1];
  const isCast = slot.after === ":" || slot.call === "cast";
  // In `coalesce(${var.x}, 0)` only the literal is whole, and a fraction would do as well.
  if (inferred === "int" && best.includes("numeric") && !isCast) return "numeric";
  if (inferred !== undefined) return inferred;
  const isText =
    slot.isQuoted || isCast || [slot.before, slot.after].includes("|") || slot.call.startsWith("concat");
  if (isText || !best.includes("char") || !best.includes("numeric") || problems.get("char") === Infinity)
    return best[0] ?? "char";
  const { template } = slot;
  throw new SourceError(
    "bad-parameter",
    slot.place,
    `this parameter could be a number or text here; write ${template}::double or '${template}'. It is a value, never a column`,
  );
}
