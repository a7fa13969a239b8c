import * as z from "zod";
import { frameOptions } from "../../connect/frame/options.js";
import { encoding, flag, parsedBy, textOptions } from "../../connect/options.js";

const delimiter = parsedBy((text) => {
  const character = /^(\\t|tab)$/i.test(text) ? "\t" : text;
  if (/^[\t !#$%&*,/;=@^|~]$/.test(character)) return character;
  throw new Error(String.raw`it must be one of , ; | ^ ~ ! # $ % & * / = @, a space or "\t"`);
});

/** The options of an `in` statement that reads CSV. */
export const csvReadOptions = textOptions.extend({
  delim: delimiter.optional(),
  ...frameOptions.shape,
  trim: flag(true),
  encoding: encoding.optional(),
});

/** The options of an `out` statement that writes CSV. */
export const csvWriteOptions = z.object({
  delim: delimiter.optional(),
  header: flag(true),
  keep_empty: flag(),
});

/** An input's options, read. */
export type CsvReadOptions = z.output<typeof csvReadOptions>;
/** An output's options, read. */
export type CsvWriteOptions = z.output<typeof csvWriteOptions>;
