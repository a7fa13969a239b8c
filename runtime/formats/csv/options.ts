import { z } from "zod";
import { flag, parsedBy, textOptions } from "../options.js";

const delimiter = parsedBy((text) => {
  const character = /^(\\t|tab)$/i.test(text) ? "\t" : text;
  if (/^[\t !#$%&*,/;=@^|~]$/.test(character)) return character;
  throw new Error(String.raw`it must be one of , ; | ^ ~ ! # $ % & * / = @, a space or "\t"`);
});

const encoding = parsedBy((label) => {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new Error("it is no known encoding; try windows-1252, utf-16le or shift_jis");
  }
});

/** The options of an `in` statement that reads CSV. */
export const csvReadOptions = textOptions.extend({
  delim: delimiter.optional(),
  header: flag(true),
  trim: flag(true),
  keep_empty: flag(),
  encoding: encoding.optional(),
});

/** The options of an `out` statement that writes CSV. */
export const csvWriteOptions = z.object({
  delim: delimiter.optional(),
  header: flag(true),
});

export type CsvReadOptions = z.output<typeof csvReadOptions>;
export type CsvWriteOptions = z.output<typeof csvWriteOptions>;
