import type { DiagnosticCode } from "./codes.js";

/** One of the user's source files. Its line ends are all `\n`. */
export class SourceFile {
  readonly text: string;
  private lineStarts: number[] | undefined;

  constructor(
    /** From the playpen's root, with forward slashes. */
    readonly path: string,
    text: string,
  ) {
    this.text = text.replaceAll(/\r\n?/g, "\n");
  }

  at(offset: number, end?: number): Place {
    return { file: this, offset, end };
  }

  /** The place of a position in the text as it was read, where a CRLF counts as two characters. */
  atRaw(raw: string, position: number): Place {
    return this.at(raw.slice(0, position).replaceAll("\r\n", "\n").length);
  }

  /** The offset of a line and a column, both from 1. One past the end of its line is at that end. */
  offsetOf(line: number, column: number): number {
    const { starts, text } = this;
    return Math.min((starts[line - 1] ?? text.length) + column - 1, (starts[line] ?? text.length + 1) - 1);
  }

  /** The line and column, both from 1, of an offset into the text. */
  locate(offset: number): { line: number; column: number; source: string } {
    const { starts } = this;
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    const start = starts[low] ?? 0;
    const source = this.text.slice(start, (starts[low + 1] ?? this.text.length + 1) - 1);
    return { line: low + 1, column: offset - start + 1, source };
  }

  private get starts(): number[] {
    return (this.lineStarts ??= [0, ...[...this.text.matchAll(/\n/g)].map(({ index }) => index + 1)]);
  }
}

/** A point in a source file, or a stretch of it. */
export interface Place {
  readonly file: SourceFile;
  readonly offset: number;
  readonly end?: number | undefined;
}

const TOKEN = /\$\{[^}\n]*\}|[\p{XIDC}.]*\p{XIDC}|"[^"\n]*"|'[^'\n]*'|[=!<>]=|<>|&&|\|\||\S/uy;

/** Where a place ends. One that has only a start covers the word, quoted text or mark that is there. */
export function endOf({ file, offset, end }: Place): number {
  TOKEN.lastIndex = offset;
  return end ?? offset + (TOKEN.exec(file.text)?.[0].length ?? 0);
}

/** A piece of the user's text, and where it starts. */
export interface Word {
  readonly text: string;
  readonly place: Place;
}

/** A mistake in the user's sources. One about a whole file has its path for a place. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly code: DiagnosticCode;
  readonly place: Place | string;
  readonly message: string;
  /** All that could stand at its place, where only the check that found it knows that. */
  readonly choices?: readonly string[] | undefined;
}

/** A mistake that ends the reading of one statement or expression. */
export class SourceError extends Error {
  constructor(
    readonly code: DiagnosticCode,
    readonly place: Place,
    message: string,
  ) {
    super(message);
  }
}

/** Collects mistakes, so that they can all be printed in one pass. */
export class Diagnostics {
  readonly items: Diagnostic[] = [];
  errorCount = 0;

  static of(items: Iterable<Diagnostic>): Diagnostics {
    const diagnostics = new Diagnostics();
    diagnostics.add(items);
    return diagnostics;
  }

  add(items: Iterable<Diagnostic>): void {
    for (const item of items) {
      this.items.push(item);
      if (item.severity === "error") this.errorCount++;
    }
  }

  error(code: DiagnosticCode, place: Place | string, message: string, choices?: readonly string[]): void {
    this.add([{ severity: "error", code, place, message, choices }]);
  }

  warning(code: DiagnosticCode, place: Place | string, message: string): void {
    this.add([{ severity: "warning", code, place, message }]);
  }

  /** Runs `read`, and records the `SourceError` that it may throw. */
  attempt<Result>(read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      this.error(error.code, error.place, error.message);
      return undefined;
    }
  }
}

/** `file:line`, for a message that points to a second place. */
export function lineOf({ file, offset }: Place): string {
  return `${file.path}:${file.locate(offset).line}`;
}

/** The path of the file that a diagnostic is about. */
export function pathOf({ place }: Diagnostic): string {
  return typeof place === "string" ? place : place.file.path;
}

/** Reports the first mark of a merge conflict in a file, if it has one. */
export function hasMergeMark(file: SourceFile, mend: string, diagnostics: Diagnostics): boolean {
  const mark = /^(?:<{7}|={7}|>{7})(?: |$)/m.exec(file.text);
  if (mark !== null) diagnostics.error("syntax", file.at(mark.index), `this is a merge mark; ${mend}`);
  return mark !== null;
}
