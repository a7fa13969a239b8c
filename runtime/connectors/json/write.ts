import * as z from "zod";
import { attempt } from "../../connect/errors.js";
import type { Appending, FormatWriter, TextWriter } from "../../connect/format.js";
import type { TextStyle } from "../../connect/text/encode.js";
import { isPlainObject } from "../../connect/values/json.js";
import { list, quote } from "../../core/errors.js";
import { headerOf, type TableShape } from "../../core/table.js";
import { OPEN_ARRAY } from "./marks.js";

const options = z.object({});

/** Writes one array, with a row on each line. */
export const jsonWriter: FormatWriter = {
  options,
  open(target, table): TextWriter {
    let hasRows = false;
    return {
      style: styleOf(table, ",\n", ""),
      write({ length, bytes }): Promise<void> {
        // Each row has a comma before it, in place of which the first opens the array.
        if (!hasRows && length > 0) [bytes[0], hasRows] = [OPEN_ARRAY, true];
        return target.write(bytes);
      },
      close: () => target.write(Buffer.from(hasRows ? "\n]\n" : "[]\n")).then(() => target.close()),
    };
  },
};

/** Writes an object on each line. */
export const jsonLinesWriter: FormatWriter = {
  options,
  open: (target, table): TextWriter => ({
    style: styleOf(table, "", "\n"),
    write: ({ bytes }) => target.write(bytes),
    close: () => target.close(),
  }),
  appending: (table) => ({
    header: new Uint8Array(),
    objection: (start, isWhole) => objection(start, isWhole, table),
  }),
};

function styleOf({ fields }: TableShape, before: string, after: string): TextStyle {
  const escaped = ['"', "\\", ...Array.from({ length: 32 }, (_, code) => String.fromCharCode(code))];
  return {
    prefixes: fields.map(
      (field, at) => `${at === 0 ? `${before}{` : ","}${JSON.stringify(headerOf(field))}:`,
    ),
    ending: `}${after}`,
    missing: "null",
    escapes: Object.fromEntries(escaped.map((each) => [each, JSON.stringify(each).slice(1, -1)])),
    quotes: "strings",
    brackets: "[]",
  };
}

function objection(
  start: Buffer,
  isWhole: boolean,
  { fields }: TableShape,
): ReturnType<Appending["objection"]> {
  const [line = "", next] = start.toString().trimStart().split("\n", 2);
  if (next === undefined && !isWhole) return true;
  const row = line === "" ? {} : attempt((): unknown => JSON.parse(line));
  if (!isPlainObject(row)) return "its first line is not a JSON object";
  // A row may leave keys out, so only one too many shows that the rows are of another kind.
  const others = Object.keys(row).filter((key) => !fields.some((field) => headerOf(field) === key));
  return others.length > 0 ? `this output lacks its keys ${list(others.map(quote))}` : undefined;
}
