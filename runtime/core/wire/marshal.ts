import type { Bytes } from "../bytes.js";
import { checkRow } from "../check.js";
import { atPlace, expected, ValueError } from "../errors.js";
import type { Table } from "../table.js";
import { canonical } from "./canonical.js";
import { WireReader } from "./reader.js";
import { ROW_TAG, SCHEMA } from "./tags.js";
import { WireWriter } from "./writer.js";

const LARGEST_KEPT_BUFFER = 4 * 1024 * 1024;

let spare: WireWriter | undefined;

/** Encodes rows as the table's `Batch` message. Throws if a value does not fit its field. */
export function marshal<Row extends object>(table: Table<Row>, rows: Iterable<Row>): Bytes {
  const wire = spare ?? new WireWriter();
  spare = undefined;
  let number = 1;
  try {
    for (const given of rows) {
      const row = checkRow(table, given);
      // A character of text takes at most three bytes, and nothing else takes more than it does in memory.
      const start = wire.enter(wire.open(3 * table.size(row)), ROW_TAG);
      wire.close(wire.leave(start, table.encode(row, wire, start)));
      number++;
    }
  } catch (error) {
    throw atPlace(`cannot marshal row ${number} of ${table.name}`, error);
  }
  wire.close(wire.int(wire.open(8), SCHEMA, table.id));
  if (wire.length <= LARGEST_KEPT_BUFFER) spare = wire;
  return wire.take();
}

/** Decodes a `Batch` message. Throws if it is cut, damaged or another table's. */
export function unmarshal<Row extends object>(table: Table<Row>, bytes: Uint8Array): Row[] {
  try {
    if (!(bytes instanceof Uint8Array)) throw expected("bytes", bytes);
    return (
      decode(table, bytes) ??
      decode(table, canonical(table, bytes)) ??
      new WireReader(bytes).fail("a field out of place")
    );
  } catch (error) {
    throw atPlace(`cannot unmarshal ${table.name}`, error);
  }
}

/** Gives nothing if the bytes are not in canonical form. */
function decode<Row extends object>(table: Table<Row>, bytes: Uint8Array): Row[] | undefined {
  const rows: Row[] = [];
  const wire = new WireReader(bytes);
  const doubtful: number[] = [];
  // Protobuf messages can be joined end to end, and each then has its own id.
  do {
    while (wire.takes(ROW_TAG)) {
      const outer = wire.enter();
      const row = table.decode(wire);
      if (wire.more()) return undefined;
      wire.leave(outer);
      if (!wire.isSound) doubtful.push(rows.length);
      rows.push(row as Row);
    }
    if (!wire.more())
      throw new ValueError("the bytes are cut: they do not end with the table's id", "damaged");
    if (!checkId(table, wire.int(SCHEMA))) return undefined;
  } while (wire.more());
  // Only now is it known that the row is at fault, and not the choice of table.
  for (const index of doubtful) {
    try {
      rows[index] = checkRow(table, rows[index] as Row);
    } catch (error) {
      throw atPlace(`row ${index + 1}`, error);
    }
  }
  return rows;
}

/** Says whether there is an id. Throws if it is one whose bytes cannot be read. */
function checkId(table: Pick<Table, "id" | "otherIds">, signed: bigint | null): boolean {
  const id = signed && BigInt.asUintN(64, signed);
  if (id === null || id === table.id) return id !== null;
  const [, reason] = table.otherIds?.find(([other]) => other === id) ?? [
    id,
    "they are another table's, or a later version has changed a type or a required field",
  ];
  if (reason) throw new ValueError(`the bytes have another schema id: ${reason}`, "wrong_schema");
  return true;
}
