import { count, PlaypenError } from "../../runtime/entries/basics.js";
import type { DiagnosticCode } from "./codes.js";
import { endOf, pathOf, type Diagnostic, type Diagnostics } from "./diagnostics.js";
import { byCodeUnit } from "./name-map.js";

const WIDEST_SOURCE = 160;
const SCHEMA_FILES = ["src/dictionary.csv", "src/tables.csv"];

/** Mistakes in the user's sources or code. Its message lists them, each with its place. */
export class DiagnosticsError extends PlaypenError {
  constructor(diagnostics: Diagnostics) {
    super(formatDiagnostics(diagnostics).join("\n"));
  }
}

/** All diagnostics in the order of their files and lines, and then the number of errors. */
export function formatDiagnostics(diagnostics: Diagnostics): string[] {
  const items = inOrder(diagnostics);
  const errors = items.filter(({ severity }) => severity === "error").length;
  return [...items.map(formatDiagnostic), ...(errors > 0 ? [count(errors, "error")] : [])];
}

function inOrder({ items }: Diagnostics): Diagnostic[] {
  const rank = (item: Diagnostic): number => (SCHEMA_FILES.indexOf(pathOf(item)) + 3) % 3;
  const offset = ({ place }: Diagnostic): number => (typeof place === "string" ? -1 : place.offset);
  const sorted = items.toSorted(
    (a, b) => rank(a) - rank(b) || byCodeUnit(pathOf(a), pathOf(b)) || offset(a) - offset(b),
  );
  // A file that two processes include is checked twice.
  return [...new Map(sorted.map((item) => [formatDiagnostic(item), item])).values()];
}

function formatDiagnostic({ severity, place, message }: Diagnostic): string {
  if (typeof place === "string") return `${place}: ${severity}: ${message}`;
  const { line, column, source } = place.file.locate(place.offset);
  const from = Math.max(0, column - WIDEST_SOURCE + 40);
  const excerpt = source.slice(from, from + WIDEST_SOURCE).replaceAll("\t", " ");
  return `${place.file.path}:${line}:${column}: ${severity}: ${message}\n    ${excerpt}\n    ${"^".padStart(column - from)}`;
}

/** A mistake or a warning, as programs are given it. Lines and columns count from 1. */
export interface Problem {
  readonly severity: Diagnostic["severity"];
  readonly code: DiagnosticCode;
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  /** Just past its last character. */
  readonly endLine?: number;
  readonly endColumn?: number;
  readonly message: string;
}

/** All diagnostics in the same order, as plain data. */
export function problemsOf(diagnostics: Diagnostics): Problem[] {
  return inOrder(diagnostics).map((item) => {
    const { severity, code, place, message } = item;
    if (typeof place === "string") return { severity, code, file: place, message };
    const [{ line, column }, end] = [place.file.locate(place.offset), place.file.locate(endOf(place))];
    return {
      severity,
      code,
      file: pathOf(item),
      line,
      column,
      endLine: end.line,
      endColumn: end.column,
      message,
    };
  });
}
