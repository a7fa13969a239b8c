import { didYouMean, PlaypenError, quote, show, ValueError } from "../../connect/errors.js";
import { hasKindOf, misfits } from "../../core/check.js";
import type { Table, Unchecked } from "../../core/table.js";
import type { RowBuilder } from "./node.js";

const NO_CHANGES = {};

/** A wrong use of a node's API. It is a fault in the code, so it stops the run even under `on_error=reject`. */
export class MisuseError extends PlaypenError {}

/** Makes the function that turns what `post` is given, and the input row, into a checked row. */
export function rowMaker(
  table: Table,
  builder: RowBuilder,
): (changes: unknown, input: object | undefined) => object {
  const build = builder as (changes: object, input: object | undefined) => Unchecked<object>;
  const names = new Set(table.fields.map(({ name }) => name));
  // Nearly every call has the names of the one before, and comparing beats looking up.
  const lastNames: string[] = [];
  const misuse = (problem: string): MisuseError =>
    new MisuseError(`cannot post to ${table.name}: ${problem}`);

  return (given, input) => {
    const changes = given === undefined ? NO_CHANGES : given;
    if (typeof changes !== "object" || changes === null)
      throw misuse(`expected an object of fields, got ${show(changes)}`);
    let position = 0;
    for (const name in changes) {
      if (lastNames[position] !== name) {
        if (!names.has(name)) throw misuse(`it has no field ${quote(name)}${didYouMean(name, names)}`);
        lastNames[position] = name;
      }
      if ((changes as Record<string, unknown>)[name] === undefined) {
        throw misuse(`field ${quote(name)} is undefined; use null for a missing value`);
      }
      position++;
    }
    if (position === 0 && changes !== NO_CHANGES && Symbol.toStringTag in changes) {
      throw misuse(`expected an object of fields, got ${show(changes)}`);
    }
    const row = build(changes, input);
    if (table.accepts(row)) return row;
    // A value of the wrong kind is a fault in the code. One that is missing or out of range may be the row's.
    const isMisuse = table.fields.some(({ name, type }) => !hasKindOf(type, Reflect.get(row, name)));
    const problem = misfits(table, row);
    throw isMisuse ? misuse(problem) : new ValueError(`cannot post to ${table.name}: ${problem}`);
  };
}
