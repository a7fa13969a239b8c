import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import { Diagnostics, SourceError, type Word } from "../diagnostics.js";
import { nameKey } from "../name-map.js";
import type { FieldDef, TableDef } from "../schema/model.js";
import type { QueueUse, StepDef } from "./model.js";
import type { OptionSet } from "./options.js";
import type { Value } from "./syntax.js";

/** Takes `by=`, `order=`, `sorted` and `batch`, which say how a node gets its first input. */
export function readGrouping(
  options: OptionSet,
  input: readonly QueueUse[],
  isPython: boolean,
  diagnostics: Diagnostics,
): Pick<StepDef, "grouping" | "takesTables"> {
  const [by, order, sorted, batch] = [
    options.take("by"),
    options.take("order"),
    options.takeFlag("sorted", []),
    options.takeFlag("batch", ["all"]),
  ];
  const [table, other] = new Set(input.map(({ queue }) => queue.table));
  const needsKey = order ?? sorted;
  if (by === undefined && needsKey !== undefined)
    diagnostics.error("bad-option", needsKey.place, `${order ? "order" : "sorted"} is for a node with by=`);
  if (batch !== undefined && !isPython)
    diagnostics.error("bad-option", batch.place, "batch is for Python nodes; add lang=python");
  const whole = batch?.text === "all" ? batch : undefined;
  if (whole !== undefined && (by ?? options.peek("threads")) !== undefined)
    diagnostics.error(
      "bad-option",
      whole.place,
      `batch=all gives the whole input at once, so it cannot go with ${by ? "by" : "threads"}=`,
    );
  const asker = by ?? whole;
  if (asker !== undefined && (input.length === 0 || other !== undefined))
    diagnostics.error("bad-option", asker.place, "this needs a first input, of one table");
  const names = (value: Value, mayReverse: boolean): string[] =>
    [...value.text.matchAll(/(?<=^|,)(\s*)(-?)([^,]*)/g)].flatMap(
      ({ 1: space = "", 2: sign = "", 3: name = "", index }) => {
        const word = {
          text: (mayReverse ? "" : sign) + name.trim(),
          place: value.placeOf(index + space.length),
        };
        const field = table && diagnostics.attempt(() => keyField(word, table));
        return field ? sign + field.name : [];
      },
    );
  const grouping = asker && {
    by: by ? names(by, false) : [],
    ...(order && { order: names(order, true) }),
    ...(sorted && { isSorted: true }),
  };
  return { grouping, takesTables: batch !== undefined };
}

/** The field that a word names, which must be one that rows can be sorted by. */
export function keyField({ text, place }: Word, { name, fields, isBroken }: TableDef): FieldDef | undefined {
  const field = fields.find((each) => nameKey(each.name) === nameKey(text));
  if (field?.type === "array")
    throw new SourceError("type-mismatch", place, `the array ${field.name} cannot be used here`);
  if (field !== undefined || isBroken) return field;
  throw new SourceError(
    "unknown-field",
    place,
    `${quote(text)} is not a field of ${name}${didYouMean(
      text,
      fields.map((each) => each.name),
    )}`,
  );
}
