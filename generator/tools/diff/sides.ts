// The two things that are compared, and their columns.
import { count, headerOf, type Field, type TableShape } from "../../../runtime/entries/basics.js";
import { joinFiles, type Run, type Source } from "../../../runtime/entries/data.js";
import type { Layout } from "../../../runtime/entries/supervisor.js";
import { infer, typeAlone, type InferredColumn } from "../infer/infer.js";
import { opener, type OnProgress, type OpenSource } from "../infer/probe.js";

/** A file, by its path and the name that it is shown under. */
export interface SideFile {
  readonly path: string;
  readonly shown: string;
}

/** A column of one side. */
export interface SideColumn extends Pick<
  InferredColumn,
  "type" | "precision" | "scale" | "format" | "column" | "hasValues" | "isLong" | "oddValue"
> {
  /** The field that it was written from, if that is known. */
  readonly field?: Field;
}

/** One file, or all the files of one output. */
export interface Side {
  readonly name: string;
  readonly open: OpenSource;
  readonly columns: readonly SideColumn[];
}

/** Opens a side. Its types are those of `fields`, or else the ones that all its values survive. */
export async function openSide(
  run: Run,
  files: readonly SideFile[],
  { options: given, fields }: Pick<Layout, "options"> & Partial<Layout>,
  onProgress: OnProgress,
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
  if (fields === undefined) return { name, open, columns: (await infer(open, onProgress)).columns };
  const columns = fields.map((field) => ({
    ...typeAlone(field),
    column: headerOf(field),
    hasValues: true,
    isLong: field.type !== "num",
    field,
  }));
  return { name, open, columns };
}
