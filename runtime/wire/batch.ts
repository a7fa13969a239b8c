import { show, ValueError } from "../errors.js";
import type { Table } from "../table.js";
import { atPlace, checkRow } from "../values/check.js";
import { WireReader } from "./reader.js";
import { WireWriter } from "./writer.js";

const ROW_TAG = 0x0a;
const SCHEMA_TAG = 0x11;
const BATCH_FIELDS = 2;
const LARGEST_KEPT_BUFFER = 4 * 1024 * 1024;

let spare: WireWriter | undefined;

/** Encodes rows as the table's `Batch` message. Throws if a value does not fit its field. */
export function marshal<Row extends object>(table: Table<Row>, rows: Iterable<Row>): Uint8Array {
  const wire = spare ?? new WireWriter();
  spare = undefined;
  let number = 1;
  try {
    for (const row of rows) {
      const mark = wire.open(ROW_TAG);
      table.encode(checkRow(table, row), wire);
      wire.close(mark);
      number++;
    }
  } catch (error) {
    throw atPlace(`cannot marshal row ${number} of ${table.name}`, error);
  }
  wire.int(SCHEMA_TAG, table.fingerprint);
  if (wire.length <= LARGEST_KEPT_BUFFER) spare = wire;
  return new Uint8Array(wire.take());
}

/** Decodes a `Batch` message. Throws if it is cut, damaged or another table's. */
export function unmarshal<Row extends object>(table: Table<Row>, bytes: Uint8Array): Row[] {
  const rows: Row[] = [];
  try {
    checkFingerprint(table, bytes);
  } catch (error) {
    throw atPlace(`cannot unmarshal ${table.name}`, error);
  }
  try {
    for (const wire = new WireReader(bytes); wire.more();) {
      const tag = wire.tag();
      if (tag === ROW_TAG) {
        const outer = wire.enter();
        rows.push(checkRow(table, table.decode(wire)));
        wire.leave(outer);
      } else {
        wire.skip(tag, 0);
      }
    }
  } catch (error) {
    throw atPlace(`cannot unmarshal row ${rows.length + 1} of ${table.name}`, error);
  }
  return rows;
}

// This runs before any row is decoded, so that another table's bytes are reported as such.
function checkFingerprint(table: Table, bytes: Uint8Array): void {
  if (!(bytes instanceof Uint8Array)) throw new ValueError(`expected bytes, got ${show(bytes)}`);
  let sealed = false;
  for (const wire = new WireReader(bytes); wire.more();) {
    const tag = wire.tag();
    if (tag === ROW_TAG) {
      wire.leave(wire.enter());
      sealed = false;
    } else if (tag === SCHEMA_TAG) {
      if (BigInt.asUintN(64, wire.int()) !== table.fingerprint) {
        throw new ValueError(
          "the schema fingerprint differs: the bytes are of another table, or of this one with other fields",
        );
      }
      sealed = true;
    } else {
      wire.skip(tag, BATCH_FIELDS);
    }
  }
  if (!sealed) throw new ValueError("the bytes are cut: they do not end with the schema fingerprint");
}
