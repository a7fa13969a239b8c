import { sas } from "../../runtime/connectors/sas/connector.js";
import { readPieces } from "./read.js";

/** The file x.sas7bdat, arriving `size` bytes at a time. It counts its passes, and those left open. */
export function sasSource(file: Buffer | Iterable<Buffer>, size = 65_536) {
  const bytes = Buffer.isBuffer(file) ? file : Buffer.concat([...file]);
  const source = {
    name: "x.sas7bdat",
    passes: 0,
    open: 0,
    async *chunks() {
      source.passes++;
      source.open++;
      try {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      } finally {
        source.open--;
      }
    },
  };
  return source;
}

/** Reads fields given as `[name, type]`, each row as an array, with no need to generate a queue. */
export async function readSas(source, fields: string[][], options = {}, onBad?) {
  const table = { name: "t", fields: fields.map(([name, type]) => ({ name, type })) };
  const { rows } = await readPieces(
    table,
    sas.reader.read(source, table, sas.reader.options.parse(options), {}),
    onBad,
  );
  return rows.map((row) => Object.values(row));
}
