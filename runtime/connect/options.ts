import * as z from "zod";
import { PlaypenError, quote } from "../core/errors.js";
import { didYouMean, reasonOf } from "./errors.js";
import { compilePattern } from "./values/date-patterns.js";

// A statement's options are all text. These schemas turn that text into typed values.

const truth = z.stringbool({ truthy: ["true"], falsy: ["false"], error: "must be true or false" });

/** An option that stands alone, or takes `true` or `false`. */
export function flag(fallback = false): z.ZodType<boolean, string | undefined> {
  return truth.default(fallback).meta({ flag: true });
}

/** A flag whose absence means a third thing. */
export const optionalFlag = truth.optional().meta({ flag: true });

/** An option that takes one of a few words, in any case. */
export function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word, string> {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, { error: `must be one of ${words.join(", ")}` }));
}

/** An option that takes a whole number. */
export function wholeNumber(least: number): z.ZodType<number, string> {
  const error = `must be a whole number, at least ${least}`;
  return z
    .string()
    .regex(/^\d{1,15}$/, { error })
    .transform(Number)
    .pipe(z.number().min(least, { error }));
}

/** An option that `parse` reads, or refuses by throwing. */
export function parsedBy<Value>(parse: (text: string) => Value): z.ZodType<Value, string> {
  return z.string().transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      context.addIssue({ code: "custom", message: `is not valid: ${reasonOf(error)}` });
      return z.NEVER;
    }
  });
}

/** An option that names a text encoding. */
export const encoding = parsedBy((label) => {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new Error("it is no known encoding; try windows-1252, utf-16le or shift_jis");
  }
});

function parseColumns(text: string): Map<string, string> {
  const columns = new Map<string, string>();
  // A comma only starts a new pair before `field=`, so a header may hold commas.
  for (const pair of text.split(/,(?=\s*\p{XIDC}+\s*=)/u)) {
    const [, field, header] = /^\s*(\p{XIDC}+)\s*=(.*\S.*)$/su.exec(pair) ?? [];
    if (field === undefined || header === undefined) {
      throw new Error('write pairs such as "day=Date, rate=DGS10"');
    }
    if (columns.has(field.toLowerCase())) throw new Error(`it names ${field} twice`);
    columns.set(field.toLowerCase(), header.trim());
  }
  return columns;
}

/** Options of every source whose columns have names. */
export const columnOptions = z.object({
  columns: parsedBy(parseColumns).optional(),
  truncate: flag(),
});

/** Options of every source that may hold numbers and dates as text. */
export const textOptions = columnOptions.extend({
  dateformat: parsedBy((text) => (compilePattern(text), text)).optional(),
  decimal: z.enum([".", ","], { error: 'must be "." or ","' }).optional(),
  thousands: z.enum([",", ".", " ", "'", ""], { error: `must be ",", ".", " ", "'" or ""` }).optional(),
  na: parsedBy((text) => text.split(",").map((word) => word.trim())).optional(),
  percent: oneOf("points", "fraction").optional(),
});

/** Those options, read. */
export type TextOptions = z.output<typeof textOptions>;

/** A statement's options as text. */
export type RawOptions = Readonly<Record<string, string>>;

/** Reads the options that a schema declares, and passes over the others. */
export function parseOptions<Schema extends z.ZodObject>(
  schema: Schema,
  options: RawOptions,
): z.output<Schema> {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  throw new PlaypenError(
    result.error.issues.map(({ path, message }) => `the option ${path.join()} ${message}`).join("; "),
  );
}

/** Refuses an option that none of the schemas declares. `what` completes "does not apply to". */
export function refuseUnknown(options: RawOptions, schemas: readonly z.ZodObject[], what: string): void {
  const known = schemas.flatMap((schema) => Object.keys(schema.shape));
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new PlaypenError(
      `the option ${quote(unknown)} does not apply to ${what}${didYouMean(unknown, known)}`,
    );
  }
}

/** A number of rows, or a share of them in per cent. */
const rejectLimit = z
  .string()
  .regex(/^(?:\d{1,15}|(?:100|\d?\d(?:\.\d+)?|\.\d+) ?%)$/, {
    error: "must be a whole number, at least 0, or a share such as 1%",
  })
  .transform((text): { rows?: number; percent?: number } =>
    text.endsWith("%") ? { percent: Number.parseFloat(text) } : { rows: Number(text) },
  );

/** The options that say what an input or a node does with a bad row. */
export const rejectOptions = z.object({
  on_error: oneOf("stop", "reject").default("stop"),
  max_rejects: rejectLimit.default({ rows: 1000 }),
});

/** The options of every input. */
export const inputOptions = rejectOptions.extend({ optional: flag(), min_rows: wholeNumber(0).default(0) });

/** The options of every input from files. */
export const fileInputOptions = z.object({ filename: z.string().optional() });

/** The options of every output to files. */
export const partitionOptions = z.object({ others: oneOf("keep", "remove").optional(), allow_empty: flag() });
