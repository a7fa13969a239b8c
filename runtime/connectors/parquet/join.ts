import type { ByteTarget } from "../../connect/format.js";
import { readThrift, writeThrift, type Thrift } from "./thrift.js";

const MAGIC = Buffer.from("PAR1");

// The ids of fields in parquet.thrift: of FileMetaData, RowGroup, ColumnChunk and ColumnMetaData.
const [SCHEMA, NUM_ROWS, ROW_GROUPS] = [2, 3, 4];
const [COLUMNS, GROUP_OFFSET, ORDINAL] = [1, 5, 7];
const [CHUNK_OFFSET, META_DATA, OFFSET_INDEX] = [2, 3, 4];
const PAGE_OFFSETS = [9, 10, 11, 14];

/** Makes one Parquet file of several with the same schema. Their pages are copied as they are, under one footer. */
export class ParquetJoiner {
  private footer: Thrift | undefined;
  private readonly groups: Thrift[] = [];
  private rows = 0n;
  private written = 0;

  constructor(private readonly target: ByteTarget) {}

  async add(file: Buffer): Promise<void> {
    const end = file.length - 8 - file.readUInt32LE(file.length - 8);
    const footer = readThrift(new Uint8Array(file.subarray(end, -8)));
    const schemaOf = ({ fields }: Thrift): Uint8Array => bytesOf(fields?.get(SCHEMA) as Thrift);
    if (Buffer.compare(schemaOf(footer), schemaOf(this.footer ?? footer)) !== 0)
      throw new TypeError("the row groups of a Parquet file differ in their schemas");
    const start = this.footer === undefined ? 0 : MAGIC.length;
    const move = (struct: Thrift | undefined, id: number): void => {
      const offset = struct?.fields?.get(id);
      if (offset?.number) offset.number += BigInt(this.written - start);
    };
    for (const group of footer.fields?.get(ROW_GROUPS)?.items ?? []) {
      move(group, GROUP_OFFSET);
      group.fields?.delete(ORDINAL);
      for (const chunk of group.fields?.get(COLUMNS)?.items ?? []) {
        if (chunk.fields?.has(OFFSET_INDEX)) throw new TypeError("a Parquet page index cannot be moved");
        move(chunk, CHUNK_OFFSET);
        for (const id of PAGE_OFFSETS) move(chunk.fields?.get(META_DATA), id);
      }
      // Only its bytes are kept, which take far less room.
      this.groups.push({ type: group.type, raw: bytesOf(group) });
    }
    this.footer ??= footer;
    this.rows += footer.fields?.get(NUM_ROWS)?.number ?? 0n;
    this.written += end - start;
    await this.target.write(file.subarray(start, end));
  }

  /** Completes the file, to which at least one must have been added. */
  async close(): Promise<void> {
    const { fields } = this.footer as Required<Thrift>;
    (fields.get(NUM_ROWS) as Thrift).number = this.rows;
    (fields.get(ROW_GROUPS) as Thrift).items = this.groups;
    const footer = bytesOf(this.footer as Thrift);
    await this.target.write(
      Buffer.concat([footer, new Uint8Array(Uint32Array.of(footer.length).buffer), MAGIC]),
    );
    await this.target.close();
  }
}

function bytesOf(value: Thrift): Uint8Array {
  const out: number[] = [];
  writeThrift(value, out);
  return Uint8Array.from(out);
}
