import { open } from "node:fs/promises";
import type { ByteTarget, RowWriter } from "../connect/format.js";
import type { Decoder, Table, TableShape } from "../core/table.js";
import { marshal, unmarshal } from "../core/wire/marshal.js";
import { tagOf } from "../core/wire/tags.js";

/** Stages rows as marshalled batches, each after its length, for a reader that comes later. */
export function stageBatches(target: ByteTarget, table: Table): RowWriter<object> {
  return {
    async write(rows: readonly object[]): Promise<void> {
      const bytes = marshal(table, rows);
      await target.write(new Uint8Array(Uint32Array.of(bytes.length).buffer));
      await target.write(bytes);
    },
    close: () => target.close(),
  };
}

/** Reads back what `stageBatches` wrote. */
export async function* stagedBatches(path: string, table: Decoder): AsyncGenerator<object[]> {
  const file = await open(path);
  try {
    for (const length = new Uint32Array(1); (await file.read(length)).bytesRead > 0;) {
      yield unmarshal(table, (await file.read(new Uint8Array(length[0] ?? 0))).buffer);
    }
  } finally {
    await file.close();
  }
}

/** Reads the staged rows of a table whose generated code is not at hand. */
export function decoderOf(shape: TableShape, fingerprint: bigint): Decoder {
  return {
    ...shape,
    fingerprint,
    decode: (wire) =>
      Object.fromEntries(
        shape.fields.map((field, at) => [
          field.name,
          wire[field.type === "char" ? "text" : field.type](tagOf(field, at)),
        ]),
      ),
    write(row, cells): void {
      for (const { name, type } of shape.fields) cells[type](Reflect.get(row, name) as never);
    },
  };
}
