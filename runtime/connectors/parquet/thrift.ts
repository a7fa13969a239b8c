// Thrift's compact protocol, as far as a Parquet footer uses it. What is read is written back as it was.

const [BYTE, I16, I64, DOUBLE, BINARY, LIST, STRUCT] = [3, 4, 6, 7, 8, 9, 12];

/** A value, with its type's code. Only integers, lists and structs are looked into. */
export interface Thrift {
  readonly type: number;
  number?: bigint;
  items?: Thrift[];
  /** By their ids. */
  readonly fields?: Map<number, Thrift>;
  readonly raw?: Uint8Array;
}

/** Reads a struct. */
export function readThrift(bytes: Uint8Array): Thrift {
  let at = 0;
  const varint = (): bigint => {
    const byte = BigInt(bytes[at++] as number);
    return byte < 0x80n ? byte : (byte & 0x7fn) | (varint() << 7n);
  };
  const signed = (zigzag = varint()): bigint => (zigzag >> 1n) ^ -(zigzag & 1n);
  const read = (type: number, isItem = false): Thrift => {
    if (type >= I16 && type <= I64) return { type, number: signed() };
    if (type === LIST) {
      const head = bytes[at++] as number;
      const length = head < 0xf0 ? head >> 4 : Number(varint());
      return { type, number: BigInt(head & 15), items: Array.from({ length }, () => read(head & 15, true)) };
    }
    if (type === STRUCT) {
      const fields = new Map<number, Thrift>();
      for (let id = 0, head = bytes[at++]; head; head = bytes[at++])
        fields.set((id = head < 16 ? Number(signed()) : id + (head >> 4)), read(head & 15));
      return { type, fields };
    }
    if (type > BINARY) throw new TypeError(`a Parquet footer has the Thrift type ${type}`);
    // A field that is true or false says so by its type alone.
    const start = at;
    const size = type === BINARY ? Number(varint()) : type === DOUBLE ? 8 : type === BYTE || isItem ? 1 : 0;
    return { type, raw: bytes.slice(start, (at += size)) };
  };
  return read(STRUCT);
}

/** Adds a value's bytes to `out`. */
export function writeThrift({ type, number = 0n, items, fields, raw }: Thrift, out: number[]): void {
  const varint = (value: bigint): void =>
    value < 0x80n
      ? void out.push(Number(value))
      : (out.push(Number(value & 0x7fn) | 0x80), varint(value >> 7n));
  if (raw !== undefined) {
    for (const byte of raw) out.push(byte);
  } else if (items !== undefined) {
    out.push((Math.min(items.length, 15) << 4) | Number(number));
    if (items.length >= 15) varint(BigInt(items.length));
    for (const item of items) writeThrift(item, out);
  } else if (type === STRUCT) {
    let last = 0;
    for (const [id, field] of fields ?? []) {
      const step = id - last > 0 && id - last < 16 ? id - last : 0;
      out.push((step << 4) | field.type);
      if (step === 0) varint(BigInt(id * 2));
      writeThrift(field, out);
      last = id;
    }
    out.push(0);
  } else {
    varint((number << 1n) ^ (number >> 63n));
  }
}
