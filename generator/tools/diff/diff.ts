import { Decimal, fileIdentity, headerOf, PlaypenError, quote } from "../../../runtime/entries/basics.js";
import type { RawOptions } from "../../../runtime/entries/connectors.js";
import { RepeatedKeyError, type Run } from "../../../runtime/entries/data.js";
import type { Generation } from "../../compiler/generate.js";
import type { FoundRecord } from "../audit/find-record.js";
import { align, columnNamed, requireColumn, withRenamed, type Alignment } from "./align.js";
import { compare, type Comparison, type Difference } from "./compare.js";
import type { Oversight } from "./load.js";
import { openOutFile } from "./out-file.js";
import { pairOutputs, type OutputPair } from "./runs.js";
import { openSides, type Side, type SideColumn, type SideFile, type SideSpec } from "./sides.js";

/** What to compare, and how. */
export interface DiffRequest extends Oversight {
  readonly subjects:
    | { readonly files: readonly [SideFile, SideFile] }
    | { readonly records: readonly [FoundRecord, FoundRecord] };
  /** The options for reading each of two files. */
  readonly options: readonly [RawOptions, RawOptions];
  /** Columns of the first, each with its name in the second. */
  readonly renamed: ReadonlyArray<readonly [string, string]>;
  readonly key: readonly string[];
  /** Columns that are not to be compared. */
  readonly ignored: readonly string[];
  readonly tolerance: Decimal;
  readonly out: SideFile | undefined;
  /** The playpen's tables and processes, if there is one. */
  readonly playpen: () => Promise<Pick<Generation, "tables" | "processes">>;
}

/** What has come of one output, or of two files. `isSame` is left out if that cannot be told. */
export type DiffOutcome = { readonly output?: string | undefined } & (
  | Comparison
  | { readonly verdict: string; readonly isSame: boolean | undefined }
);

/** Compares two files, or each output of two runs. */
export async function diff(run: Run, request: DiffRequest): Promise<DiffOutcome[]> {
  const { subjects, options, tolerance, out, onProgress, signal } = request;
  const pairs: ReadonlyArray<OutputPair | { output?: undefined; sides: readonly [SideSpec, SideSpec] }> =
    "files" in subjects
      ? [
          {
            sides: [
              { files: [subjects.files[0]], layout: { options: options[0] } },
              { files: [subjects.files[1]], layout: { options: options[1] } },
            ],
          },
        ]
      : await pairOutputs(
          run,
          subjects.records,
          subjects.records.every(({ id }) => id) ? [] : (await request.playpen()).processes,
        );
  const namedOn = (which: 0 | 1): string[] => [
    ...request.key,
    ...request.ignored,
    ...request.renamed.map((names) => names[which]),
  ];
  const named = [namedOn(0), namedOn(1)] as const;
  const aligned = async (specs: readonly [SideSpec, SideSpec], mayGuess: boolean): Promise<Alignment> => {
    const sides = withRenamed(await openSides(run, specs, { mayGuess, named, onProgress }), request.renamed);
    // Of a run's outputs, only some may have such a column.
    for (const name of "files" in subjects ? request.ignored : [])
      if (columnNamed(sides[1], name) < 0) requireColumn(sides[0], name, "--ignore");
    const alignment = await align(
      sides,
      { key: await keyOf(sides, request), ignored: request.ignored },
      onProgress,
    );
    return hasUncheckedGuess(alignment) ? aligned(specs, false) : alignment;
  };
  const alignments = new Map<object, Alignment>();
  for (const pair of pairs) {
    if (!("sides" in pair)) continue;
    const clash = pair.sides
      .flatMap(({ files }) => files)
      .find(({ path }) => out && fileIdentity(path) === fileIdentity(out.path));
    if (clash !== undefined)
      throw new PlaypenError(`--out would replace ${clash.shown}, which is being compared`);
    alignments.set(pair, await aligned(pair.sides, true));
  }
  const [unused] = request.key.filter(
    (name) => ![...alignments.values()].some(({ sides }) => columnNamed(sides[0], name) >= 0),
  );
  if (unused !== undefined && alignments.size > 0)
    throw new PlaypenError(`--key: no output that differs has a column ${quote(unused)}`);

  const keyNames = ({ key }: Alignment): string[] =>
    key.length === 0 ? ["row"] : key.map(({ name }) => name);
  const file =
    out &&
    (await openOutFile(
      run,
      out,
      [...new Set([...alignments.values()].flatMap(keyNames))],
      "records" in subjects,
    ));
  const outcomes: DiffOutcome[] = [];
  for (const pair of pairs) {
    const [{ output }, alignment] = [pair, alignments.get(pair) as Alignment];
    if (!("sides" in pair)) outcomes.push(pair);
    else {
      const names = keyNames(alignment);
      const take = file && ((some: Iterable<Difference>) => file.add(output, names, some));
      const settings = { tolerance, onProgress, signal, take };
      const again = async (error: unknown): Promise<Comparison> => {
        if (!mayBeWrongGuess(alignment, error)) throw error;
        return compare(run, await aligned(pair.sides, false), settings);
      };
      const outcome = await compare(run, alignment, settings)
        .catch(again)
        .catch((error: unknown) => {
          // A key that does not suit one of a run's outputs may suit the others.
          if (!(isRepeatedKey(error) && "records" in subjects)) throw error;
          return { verdict: `not compared, since ${error.message}`, isSame: undefined };
        });
      outcomes.push({ output, ...outcome });
    }
  }
  await file?.close();
  return outcomes;
}

/** Whether a comparison has failed because the key does not tell a side's rows apart. */
export function isRepeatedKey(error: unknown): error is Error & { cause: RepeatedKeyError } {
  return error instanceof Error && error.cause instanceof RepeatedKeyError;
}

/** A column that is compared as text is read as text, which cannot show that a guess at its type is wrong. */
function hasUncheckedGuess({ sides, key, values }: Alignment): boolean {
  const isGuessedAsOther = ({ type, isGuessed }: SideColumn): boolean =>
    isGuessed === true && type !== "char";
  return [...key, ...values].some(
    ({ type, at }) =>
      type === "char" &&
      sides.some(({ columns }, which) => isGuessedAsOther(columns[at[which] as number] as SideColumn)),
  );
}

/** Only a failure in reading has a cause, and that comes before any difference is written. */
function mayBeWrongGuess({ sides }: Alignment, error: unknown): boolean {
  const isInReading = error instanceof PlaypenError && error.cause !== undefined && !isRepeatedKey(error);
  return isInReading && sides.some(({ columns }) => columns.some(({ isGuessed }) => isGuessed));
}

/** The key that was given, or else that of the sides' table. One that is given for two runs applies to the outputs that have it. */
async function keyOf(
  sides: readonly [Side, Side],
  { key, subjects, playpen }: DiffRequest,
): Promise<readonly string[]> {
  const has = (names: readonly string[]): boolean =>
    names.every((name) => sides.every((side) => columnNamed(side, name) >= 0));
  if (key.length > 0 && ("files" in subjects || has(key))) return key;
  const declared = sides
    .toReversed()
    .map(({ columns }) => columns.flatMap(({ field, column }) => (field?.key ? column : [])));
  if (sides.some(({ columns }) => columns[0]?.field))
    return declared.find((names) => names.length > 0 && has(names)) ?? [];
  // A file's table is one that has just its columns.
  const keys = (await playpen()).tables
    .filter(({ fields }) =>
      sides.some(
        (side) =>
          side.columns.length === fields.length &&
          fields.every((field) => columnNamed(side, headerOf(field)) >= 0),
      ),
    )
    .map(({ fields }) => fields.filter((field) => field.key).map(headerOf))
    .filter((names) => names.length > 0 && has(names));
  return new Set(keys.map(String)).size === 1 ? (keys[0] ?? []) : [];
}
