// The tokens and types of TDS 7.4. A cell is kept as its bytes, so the server shares no codec with the connector.
export type Cell = Buffer | null;

export interface Column {
  name: string;
  /** The wire's TYPE_INFO. */
  info: Buffer;
  isNullable: boolean;
}

export const COLLATIONS: Record<string, string> = {
  SQL_Latin1_General_CP1_CI_AS: "0904d00034",
  Japanese_CI_AS: "1104d00000",
  Latin1_General_100_CI_AS_SC_UTF8: "0904d02400",
};
export const DEFAULT_COLLATION = "SQL_Latin1_General_CP1_CI_AS";

const TEXT = { varchar: 0xa7, char: 0xaf, nvarchar: 0xe7, nchar: 0xef };
const SCALED = { time: 0x29, datetime2: 0x2a, datetimeoffset: 0x2b };
const FIXED = {
  tinyint: "2601",
  smallint: "2602",
  int: "2604",
  bigint: "2608",
  bit: "6801",
  real: "6d04",
  float: "6d08",
  smallmoney: "6e04",
  money: "6e08",
  smalldatetime: "6f04",
  datetime: "6f08",
  date: "28",
  uniqueidentifier: "2410",
};

export const hex = (digits: string) => Buffer.from(digits, "hex");
export const wide = (text: string) => Buffer.from(text, "utf16le");
export const join = (...parts: Array<Buffer | number>) =>
  Buffer.concat(parts.map((part) => (typeof part === "number" ? Buffer.of(part) : part)));
export const shortText = (text: string) => join(text.length, wide(text));
export const isText = (info: Buffer) => Object.values(TEXT).includes(info[0]);

export function whole(value: number | bigint, length: number) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64LE(BigInt(value));
  return bytes.subarray(0, length);
}

/** The TYPE_INFO of a type such as `decimal(18,2)`, with what `sys.columns` says of it. */
export function describe(type: string, collation = DEFAULT_COLLATION) {
  const [base, first, second] = type.split(/[(,)]/);
  const none = { base, bytes: 0, precision: 0, scale: 0 };
  if (base in TEXT) {
    const bytes = first === "max" ? -1 : Number(first) * (base[0] === "n" ? 2 : 1);
    return { ...none, bytes, info: join(TEXT[base], whole(bytes, 2), hex(COLLATIONS[collation])) };
  }
  if (base in SCALED) return { ...none, scale: Number(first), info: join(SCALED[base], Number(first)) };
  if (base in FIXED) return { ...none, info: hex(FIXED[base]) };
  const [precision, scale] = [Number(first), Number(second)];
  const length = 5 + 4 * [9, 19, 28, 38].findIndex((most) => precision <= most);
  return {
    ...none,
    precision,
    scale,
    info: join(base === "decimal" ? 0x6a : 0x6c, length, precision, scale),
  };
}

export class Reader {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {}

  take(length: number) {
    if (this.at + length > this.bytes.length) throw new Error("the message ends too soon");
    return this.bytes.subarray(this.at, (this.at += length));
  }

  number(length: number) {
    return this.take(length).readUIntLE(0, length);
  }

  name() {
    return this.take(this.number(1) * 2).toString("utf16le");
  }

  info() {
    const type = this.bytes[this.at];
    return this.take(
      isText(Buffer.of(type)) ? 8 : type === 0x6a || type === 0x6c ? 4 : type === 0x28 ? 1 : 2,
    );
  }

  cell(info: Buffer): Cell {
    if (!isText(info)) {
      const length = this.number(1);
      return length === 0 ? null : this.take(length);
    }
    if (info.readInt16LE(1) !== -1) {
      const length = this.number(2);
      if (length !== 0xffff && length > info.readInt16LE(1))
        throw new Error("Received an invalid column length");
      return length === 0xffff ? null : this.take(length);
    }
    if (this.take(8).readBigInt64LE() === -1n) return null;
    const chunks = [];
    for (let length; (length = this.number(4)) > 0;) chunks.push(this.take(length));
    return Buffer.concat(chunks);
  }
}

function framed(info: Buffer, cell: Cell) {
  if (!isText(info)) return cell === null ? join(0) : join(cell.length, cell);
  if (info.readInt16LE(1) !== -1) return cell === null ? whole(-1, 2) : join(whole(cell.length, 2), cell);
  if (cell === null) return whole(-1, 8);
  return join(whole(cell.length, 8), ...(cell.length > 0 ? [whole(cell.length, 4), cell] : []), whole(0, 4));
}

const sized = (token: number, body: Buffer) => join(token, whole(body.length, 2), body);

export const tokens = {
  columns: (columns: Column[]) =>
    join(
      0x81,
      whole(columns.length, 2),
      ...columns.map(({ name, info, isNullable }) =>
        join(whole(0, 4), whole(+isNullable, 2), info, shortText(name)),
      ),
    ),
  row: (columns: Column[], cells: Cell[]) =>
    join(0xd1, ...columns.map(({ info }, at) => framed(info, cells[at]))),
  done: (status = 0, count = 0, token = 0xfd) => join(token, whole(status, 2), whole(0, 2), whole(count, 8)),
  error: (message: string) =>
    sized(0xaa, join(whole(50_000, 4), 1, 16, whole(message.length, 2), wide(message), 0, 0, whole(1, 4))),
  change: (type: number, ...values: Array<Buffer | number>) => sized(0xe3, join(type, ...values)),
  loginAck: () => sized(0xad, join(1, hex("74000004"), shortText("Test server"), hex("10000000"))),
};
