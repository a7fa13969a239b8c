// A process as a page shows it. All of it is plain data, which is kept from one run to the next.
import type { Step } from "../../../runtime/entries/basics.js";

/** A step or a queue, with its top left corner and size in pixels. */
export interface Box {
  readonly kind: Step["kind"] | "queue";
  readonly name: string;
  /** The id of the panel that choosing it opens. */
  readonly panel: string;
  readonly title: string;
  /** What kind of step it is, and what it reads or writes. */
  readonly caption: string;
  readonly descr: string;
  /** A step's statement, part by part. */
  readonly details: ReadonlyArray<{ readonly term: string; readonly text: string }>;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** An arrow, as an SVG path. One with a label stands for a wait, and any other for rows. */
export interface Arrow {
  readonly path: string;
  readonly label: { readonly text: string; readonly x: number; readonly y: number } | null;
}

/** A table and its fields. */
export interface TableSheet {
  readonly name: string;
  readonly descr: string;
  readonly nofanout: boolean;
  readonly fields: readonly FieldLine[];
}

/** A field, with the table that it is inherited from, if it is. */
export interface FieldLine {
  readonly name: string;
  readonly type: string;
  readonly notes: string;
  readonly descr: string;
  readonly origin: string;
}

/** A process's steps alone, small enough to be seen at once. */
export interface Overview {
  readonly width: number;
  readonly height: number;
  readonly boxes: ReadonlyArray<
    Pick<Box, "kind" | "name" | "panel" | "title" | "x" | "y" | "width" | "height">
  >;
  readonly arrows: readonly Arrow[];
}

/** A process, laid out. */
export interface Drawing {
  readonly name: string;
  readonly label: string;
  readonly descr: string;
  readonly file: string;
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
  /** Only a drawing that is larger than a screen has one. */
  readonly overview: Overview | null;
  readonly tables: readonly TableSheet[];
}
