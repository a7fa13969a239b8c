// The two things that are compared, and their columns.
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import {
  attempt,
  count,
  headerOf,
  PACKAGE_ROOT,
  PlaypenError,
  THREAD_LIMITS,
  type Field,
  type TableShape,
  type Typed,
} from "../../../runtime/entries/basics.js";
import { columnReferences, looseName } from "../../../runtime/entries/connectors.js";
import { joinFiles, type Run, type Source, type SourceColumn } from "../../../runtime/entries/data.js";
import type { Layout } from "../../../runtime/entries/supervisor.js";
import { infer, typeAlone, type InferredColumn } from "../infer/infer.js";
import { opener, tableOf, type OnProgress, type OpenSource } from "../infer/probe.js";
import { guessColumns } from "./guess.js";

/** A file, by its path and the name that it is shown under. */
export interface SideFile {
  readonly path: string;
  readonly shown: string;
}

/** A column of one side. */
export interface SideColumn
  extends
    Pick<
      InferredColumn,
      "type" | "precision" | "scale" | "format" | "column" | "hasValues" | "textKind" | "isLong" | "note"
    >,
    Pick<SourceColumn, "unit" | "isSingle"> {
  /** The field that it was written from, if that is known. */
  readonly field?: Field;
  /** Its name on the other side, if that has been given. */
  readonly alias?: string | undefined;
  readonly isGuessed?: boolean;
}

/** One file, or all the files of one output. */
export interface Side {
  readonly name: string;
  readonly open: OpenSource;
  readonly columns: readonly SideColumn[];
}

/** The files of a side, and how to read them. */
export interface SideSpec {
  readonly files: readonly SideFile[];
  readonly layout: Pick<Layout, "options"> & Partial<Layout>;
}

/** How to open two sides. */
export interface Opening {
  readonly mayGuess: boolean;
  /** The columns that the user has named on each. */
  readonly named: readonly [readonly string[], readonly string[]];
  readonly onProgress: OnProgress;
}

/** What `infer-thread.ts` is given, and what it gives back. */
export type InferRequest = SideFile & Pick<Layout, "options">;
export type InferAnswer = { readonly columns: readonly InferredColumn[] } | { readonly error: string };

/** A smaller file is inferred in less time than a thread takes to start, or a guess to be made. */
const LARGE_BYTES = 16 * 1024 * 1024;

/** Opens both sides. Their types are those of their layouts or their files, or else the ones that all their values survive, which may be guessed. */
export function openSides(
  run: Run,
  [a, b]: readonly [SideSpec, SideSpec],
  { mayGuess, named, onProgress }: Opening,
): Promise<[Side, Side]> {
  const sideOf = (spec: SideSpec, which: 0 | 1): Promise<Side> =>
    openSide(run, spec, async (open, found) => {
      const [file, another] = spec.files as [SideFile, SideFile?];
      const isLarge = another === undefined && (attempt(() => statSync(file.path).size) ?? 0) >= LARGE_BYTES;
      const guessed =
        isLarge && mayGuess && !mayComeLater(named[which], found)
          ? await guessColumns(open, found)
          : undefined;
      if (guessed !== undefined) return guessed;
      if (isLarge && which === 1) return inferInThread(run, { ...file, options: spec.layout.options });
      return (await infer(open, onProgress)).columns;
    });
  return Promise.all([sideOf(a, 0), sideOf(b, 1)]);
}

/** Whether one of some columns is not among the opening ones, in a file that has no header. */
function mayComeLater(names: readonly string[], opening: readonly SourceColumn[]): boolean {
  const headers = new Set(opening.map(({ header }) => looseName(header)));
  return !opening.some(({ isUntyped }) => isUntyped) && !names.every((name) => headers.has(looseName(name)));
}

async function inferInThread(run: Run, workerData: InferRequest): Promise<readonly SideColumn[]> {
  const thread = new Worker(join(PACKAGE_ROOT, "dist/generator/tools/diff/infer-thread.js"), {
    workerData,
    resourceLimits: THREAD_LIMITS,
  });
  run.onEnd(async () => {
    await thread.terminate();
  });
  const [answer] = (await once(thread, "message")) as [InferAnswer];
  if ("error" in answer) throw new PlaypenError(answer.error);
  return answer.columns;
}

async function openSide(
  run: Run,
  { files, layout: { options: given, fields } }: SideSpec,
  inferColumns: (open: OpenSource, found: readonly SourceColumn[]) => Promise<readonly SideColumn[]>,
): Promise<Side> {
  const openers = files.map(({ path, shown }) => opener(run, path, given, shown));
  const name =
    files.length === 1
      ? (files[0]?.shown ?? "")
      : `${files[0]?.shown} and ${count(files.length - 1, "other file")}`;
  const joined = async (table: TableShape): Promise<Source> =>
    joinFiles(
      name,
      files.map(({ shown }, at) => ({
        name: shown,
        shown,
        size: 0,
        version: undefined,
        open: () => (openers[at] as OpenSource)(table),
      })),
      undefined,
    );
  const [first, second] = openers as [OpenSource, OpenSource?];
  const open = second === undefined ? first : Object.assign(joined, { options: first.options });
  const known = (typed: Typed, column: string): SideColumn => ({
    ...typeAlone(typed),
    column,
    hasValues: true,
    isLong: typed.type !== "num",
  });
  if (fields !== undefined)
    return { name, open, columns: fields.map((field) => ({ ...known(field, headerOf(field)), field })) };
  const found = await (await open(tableOf([]))).columns("opening");
  const references = columnReferences(found.map(({ header }) => header));
  const declared = found.flatMap(({ type, otherwise, ...digits }, at) =>
    type && !otherwise ? known({ ...digits, type }, references[at] ?? "") : [],
  );
  const columns =
    declared.length === found.length && found.length > 0 ? declared : await inferColumns(open, found);
  const stored = (own: SideColumn): SideColumn => {
    const { unit, isSingle } = found[references.indexOf(own.column)] ?? {};
    return { ...own, unit, isSingle };
  };
  return { name, open, columns: columns.map(stored) };
}
