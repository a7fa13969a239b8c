import { misfits } from "../check.js";
import { atPlace, show, ValueError } from "../errors.js";
import type { Table, Unchecked } from "../table.js";
import { canonical } from "./canonical.js";
import { WireReader } from "./reader.js";
import { ROW_TAG, SCHEMA } from "./tags.js";
import { WireWriter } from "./writer.js";

const LARGEST_KEPT_BUFFER = 4 * 1024 * 1024;

let spare: WireWriter | undefined;

/** Encodes rows as the table's `Batch` message. Throws if a value does not fit its field. */
export function marshal<Row extends object>(table: Table<Row>, rows: Iterable<Row>): Uint8Array {
  const wire = spare ?? new WireWriter();
  spare = undefined;
  let number = 1;
  try {
    for (const row of rows) {
      // A character of text takes at most three bytes, and nothing else takes more than it does in memory.
      const start = wire.enter(wire.open(3 * table.size(checkRow(table, row))), ROW_TAG);
      wire.close(wire.leave(start, table.encode(row, wire, start)));
      number++;
    }
  } catch (error) {
    throw atPlace(`cannot marshal row ${number} of ${table.name}`, error);
  }
  wire.close(wire.int(wire.open(8), SCHEMA, table.fingerprint));
  if (wire.length <= LARGEST_KEPT_BUFFER) spare = wire;
  return wire.take();
}

/** Decodes a `Batch` message. Throws if it is cut, damaged or another table's. */
export function unmarshal<Row extends object>(table: Table<Row>, bytes: Uint8Array): Row[] {
  try {
    if (!(bytes instanceof Uint8Array)) throw new ValueError(`expected bytes, got ${show(bytes)}`);
    const rows = decode(table, bytes) ?? decode(table, canonical(table, bytes));
    if (rows === undefined) throw new ValueError("the bytes are damaged");
    return rows;
  } catch (error) {
    throw atPlace(`cannot unmarshal ${table.name}`, error);
  }
}

/** Gives nothing if the bytes are not in canonical form. */
function decode<Row extends object>(table: Table<Row>, bytes: Uint8Array): Row[] | undefined {
  const rows: Row[] = [];
  const wire = new WireReader(bytes);
  let misfit: { row: Unchecked<Row>; number: number } | undefined;
  // Protobuf messages can be joined end to end, and each then has its own fingerprint.
  do {
    while (wire.takes(ROW_TAG)) {
      const outer = wire.enter();
      const row = table.decode(wire);
      if (wire.more()) return undefined;
      wire.leave(outer);
      if (!wire.isSound) misfit ??= { row, number: rows.length + 1 };
      rows.push(row as Row);
    }
    if (!wire.more()) throw new ValueError("the bytes are cut: they do not end with the schema fingerprint");
    const fingerprint = wire.int(SCHEMA);
    if (fingerprint === null) return undefined;
    if (BigInt.asUintN(64, fingerprint) !== table.fingerprint) {
      throw new ValueError(
        "the schema fingerprint differs: the bytes are another table's, or its fields have changed",
      );
    }
  } while (wire.more());
  // Only now is it known that the row is at fault, and not the choice of table.
  if (misfit !== undefined) throw new ValueError(`row ${misfit.number}: ${misfits(table, misfit.row)}`);
  return rows;
}

/** Returns the row if every value fits its field, and otherwise throws, naming the field. */
export function checkRow<Row extends object>(table: Table<Row>, row: Unchecked<Row>): Row {
  if (typeof row !== "object" || row === null) throw new ValueError(`expected a row, got ${show(row)}`);
  if (table.accepts(row)) return row as Row;
  throw new ValueError(misfits(table, row));
}
