import * as z from "zod";
import type { Format, FormatReader } from "../../connect/format.js";
import { encoding, textOptions } from "../../connect/options.js";
import { jsonColumns } from "./columns.js";
import { linesDecoder, readDocument, readLines } from "./read.js";
import { jsonLinesWriter, jsonWriter } from "./write.js";

const lineOptions = textOptions.extend({ encoding: encoding.optional() });

function reader(options: typeof lineOptions, byLines: boolean): FormatReader<typeof lineOptions> {
  return {
    options,
    place: (name, line) => `${name}:${line}`,
    columns: (source, given, _, extent) => jsonColumns(source, { ...given, byLines }, extent),
    read: byLines ? readLines : readDocument,
  };
}

/** The objects of one JSON document. */
export const json: Format = {
  kind: "format",
  name: "json",
  title: "JSON",
  endings: [".json"],
  reader: reader(lineOptions.extend({ records: z.string().optional() }), false),
  writer: jsonWriter,
};

/** An object on each line. */
export const jsonLines: Format = {
  kind: "format",
  name: "jsonl",
  title: "JSON Lines",
  endings: [".jsonl", ".ndjson"],
  reader: reader(lineOptions, true),
  decoder: linesDecoder,
  writer: jsonLinesWriter,
};
