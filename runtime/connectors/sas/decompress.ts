/** Expands `input` into `output`, and says whether it was sound and filled `output` exactly. */
export type Expander = (input: Buffer, output: Buffer) => boolean;

const FILLERS = [0x40, 0x20, 0x00];

/** Expands a row written with `COMPRESS=CHAR`: run lengths, with a command in each high nibble. */
export function expandRle(input: Buffer, output: Buffer): boolean {
  let from = 0;
  let to = 0;
  // A read past the end leaves `from` past it too, which fails the row.
  const next = (): number => input[from++] ?? 0;
  while (from < input.length) {
    const control = next();
    const command = control >> 4;
    const low = control & 15;
    let size: number;
    let filler: number | undefined;
    if (command <= 1) size = 64 + command * 4096 + low * 256 + next();
    else if (command === 2) size = 96 + low;
    else if (command === 3) return false;
    else if (command <= 7) {
      size = (command === 4 ? 18 : 17) + low * 256 + next();
      filler = command === 4 ? next() : FILLERS[command - 5];
    } else if (command <= 11) size = 1 + (command - 8) * 16 + low;
    else {
      size = (command === 12 ? 3 : 2) + low;
      filler = command === 12 ? next() : FILLERS[command - 13];
    }
    const end = to + size;
    if (end > output.length) return false;
    while (to < end) output[to++] = filler ?? next();
  }
  return from === input.length && to === output.length;
}

/** Expands a row written with `COMPRESS=BINARY`: Ross Data Compression, of runs and back references. */
export function expandRdc(input: Buffer, output: Buffer): boolean {
  let from = 0;
  let to = 0;
  let controls = 0;
  const next = (): number => input[from++] ?? 0;
  for (let mask = 0; from < input.length; mask >>= 1) {
    if (mask === 0) {
      controls = next() * 256 + next();
      mask = 0x8000;
      if (from === input.length) break;
    }
    if ((controls & mask) === 0) {
      if (to === output.length) return false;
      output[to++] = next();
      continue;
    }
    const control = next();
    const command = control >> 4;
    const amount = (control & 15) + (command === 0 ? 0 : next() * 16);
    if (command <= 1) {
      const end = to + amount + (command === 0 ? 3 : 19);
      if (end > output.length) return false;
      output.fill(next(), to, end);
      to = end;
    } else {
      const distance = amount + 3;
      const end = to + (command === 2 ? next() + 16 : command);
      if (distance > to || end > output.length) return false;
      // A pattern may overlap its own copy.
      for (; to < end; to++) output[to] = output[to - distance] ?? 0;
    }
  }
  return from === input.length && to === output.length;
}
