import type { Place, Word } from "../diagnostics.js";

/** A value as written, without its quotes. */
export interface Value extends Word {
  /** Where the character at `index` of `text` is in the file. */
  placeOf(index: number): Place;
}

/** `name=value`, or a flag with no value. */
export interface Option {
  readonly name: Word;
  readonly value: Value | undefined;
}

/** `name`, `descr`, `label` or `type`, about the process as a whole. */
export interface AboutStatement {
  readonly kind: "about";
  readonly keyword: Word;
  readonly value: Word;
}

/** `in` or `out`. */
export interface IoStatement {
  readonly kind: "in" | "out";
  readonly keyword: Word;
  readonly path: Value;
  readonly queue: Word;
  readonly options: readonly Option[];
}

/** The two pairs of brackets after a node's or a subprocess's name. */
export interface Ports {
  readonly name: Word;
  /** Each input is one queue, or several that are merged. */
  readonly inputs: ReadonlyArray<readonly Word[]>;
  readonly outputs: readonly Word[];
}

/** `node`. */
export interface NodeStatement extends Ports {
  readonly kind: "node";
  readonly keyword: Word;
  readonly options: readonly Option[];
}

/** `subprocess`. */
export interface SubprocessStatement extends Ports {
  readonly kind: "subprocess";
  readonly keyword: Word;
  readonly options: readonly Option[];
  /** Nothing, when the statements are in another file. */
  readonly body: readonly Statement[] | undefined;
}

/** `sql` or `check`. */
export interface SqlStatement {
  /** The name of a check. */
  readonly check: Word | undefined;
  readonly kind: "sql";
  readonly keyword: Word;
  /** The query, up to its semicolon. */
  readonly query: Word;
  readonly options: readonly Option[];
}

/** A statement as it was written, before any name in it is looked up. */
export type Statement = AboutStatement | IoStatement | NodeStatement | SubprocessStatement | SqlStatement;

/** The statements, with those inside each subprocess. */
export function withBodies(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((each) => [each, ...withBodies((each.kind === "subprocess" && each.body) || [])]);
}
