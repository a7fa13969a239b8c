import { ColumnBuilder } from "../batch/column-builder.js";
import { CHAR } from "../batch/types/char.js";
import { viewOf } from "../core/bytes.js";
import { misfit } from "../core/check.js";
import { grouped, PlaypenError, quote } from "../core/errors.js";
import type { Field, TableShape } from "../core/table.js";
import { looseName } from "./columns.js";
import type { Match, Source } from "./connector.js";
import type { Digest } from "./digest.js";
import type { DurationUnit, FileTag, Piece, ReadContext } from "./format.js";
import type { Decoded } from "./values/raw-rows.js";

/** A row's place is its line, plus this for each file before its own. */
const FILE_PLACES = 2 ** 33;
const MOST_FILES = 1_000_000;
/** All that the empty rows of a text file hold. */
const BLANKS = new Set(Buffer.from(" \t\r\n,;|"));

/** The table that each file must have: all but the field that holds its name. */
export function tableOfFiles(table: TableShape, field: string | undefined): TableShape {
  return field === undefined
    ? table
    : { name: table.name, fields: table.fields.filter(({ name }) => name !== field) };
}

/** Some files as one source. Each is opened in its turn, and has its own header and forms. */
export function joinFiles(name: string, all: readonly Match[], field: string | undefined): Source {
  if (all.length > MOST_FILES)
    throw new PlaypenError(`${name} matches more than the limit of ${grouped(MOST_FILES)} files`);
  const size = all.reduce((sum, match) => sum + match.size, 0);
  const [places, digests] = [[] as Array<Source["place"]>, [] as Array<Digest | undefined>];
  let [current, done]: [Source | undefined, number] = [undefined, 0];
  return {
    name,
    files: all.map(({ shown }) => shown),
    digests: async () => digests,
    version: JSON.stringify(all.map((match) => [match.name, match.version])),
    progress: {
      size,
      get share(): number {
        return (done + ((current?.progress?.share ?? 0) * (current?.progress?.size ?? 0) || 0)) / (size || 1);
      },
    },
    place: (place) => places[Math.floor(place / FILE_PLACES)]?.(place % FILE_PLACES) ?? name,
    columns: async () => (await all[0]?.open())?.columns() ?? [],
    async *read(context): AsyncGenerator<Piece> {
      const units = new Map<string, { unit: DurationUnit; file: string }>();
      for (const [index, match] of all.entries()) {
        const source = (current = await match.open());
        places.push(source.place);
        const passOver: ReadContext["passOver"] = (where, rows) => context.passOver?.(where, rows, index);
        const foundUnit = (header: string, unit: DurationUnit): void => {
          const before = units.get(looseName(header)) ?? { unit, file: source.name };
          units.set(looseName(header), before);
          if (before.unit !== unit)
            throw new PlaypenError(
              `${source.name}: the column ${quote(header)} counts ${unit}, but in ${before.file} it counts ${before.unit}; save them in one unit`,
            );
        };
        let isEmpty = all.length > 1;
        for await (const piece of source.read({ ...context, passOver, foundUnit })) {
          isEmpty &&= "bytes" in piece && piece.bytes.every((byte) => BLANKS.has(byte));
          yield Object.assign(piece, { file: { index, name: match.name, field } });
        }
        if (isEmpty) context.foundEmpty?.(source.name);
        digests.push((await source.digests?.())?.[0]);
        source.confirm?.();
        [current, done] = [undefined, done + match.size];
      }
    },
    confirm: () => current?.confirm?.(),
  };
}

/** Rows of one of those files, as rows of the whole source. */
export function fromFile(
  { batch, bad, skipped }: Decoded,
  { index, name, field }: FileTag,
  { fields }: TableShape,
): Decoded {
  const [shift, at] = [index * FILE_PLACES, fields.findIndex((each) => each.name === field)];
  const problem = at < 0 ? undefined : misfit(fields[at] as Field, name);
  if (problem !== undefined) throw new PlaypenError(`the file name in ${field} ${problem[1]}`);
  const names = new ColumnBuilder(CHAR, at < 0 ? 0 : batch.length);
  const bytes = viewOf(Buffer.from(name));
  for (let row = 0; at >= 0 && row < batch.length; row++) names.pushBytes(bytes, 0, bytes.byteLength);
  return {
    batch: {
      length: batch.length,
      columns: at < 0 ? batch.columns : batch.columns.toSpliced(at, 0, names.finish()),
      places: batch.places?.map((place) => place + shift),
    },
    bad: bad.map((row) => ({ ...row, place: row.place + shift })),
    skipped,
  };
}
