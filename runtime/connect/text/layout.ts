import type { TableShape } from "../../core/table.js";
import type { Placement } from "../columns.js";
import { MAX_ROW_BYTES } from "../limits.js";
import { FormEvidence, SAMPLE_ROWS, type FieldForm } from "../values/forms.js";
import { CsvScanner } from "./scanner.js";
import type { TextWindow } from "./window.js";

const LARGEST_SAMPLE_BYTES = MAX_ROW_BYTES;

/** What is settled once, from a file's opening rows. */
export interface CsvLayout {
  readonly delimiter: string;
  /** The header's cells, or none if it has no header. */
  readonly headers: readonly string[];
  /** How many cells a row has. */
  readonly width: number;
  /** How many of them are left when a spreadsheet's empty padding columns are not counted. */
  readonly namedWidth: number;
  readonly placements: readonly Placement[];
  /** How many rows with values stood above the header. */
  readonly preamble: number;
  readonly forms: readonly FieldForm[];
}

/** The layout but for its forms. */
export type Header = Omit<CsvLayout, "forms">;

/** Settles the forms of numbers and dates from the rows at the start of the window. */
export async function sampleForms(
  window: TextWindow,
  table: TableShape,
  header: Header,
): Promise<FieldForm[]> {
  const evidence = new FormEvidence(table, header.delimiter === ",", (line) => `line ${line}`);
  const columns = header.placements.map(({ column, spread }) => spread ?? [column]);
  const telling = [...columns.keys()].filter((index) => evidence.wants(index));
  await sample(window, header.delimiter, (scanner) => {
    if (scanner.fault !== undefined || !hasWidth(scanner, header)) return true;
    const { bytes, starts, ends } = scanner;
    for (const index of telling) {
      if (!evidence.wants(index)) continue;
      for (const cell of columns[index] as readonly number[])
        if (evidence.mayTell(index, bytes, starts[cell] as number, ends[cell] as number))
          evidence.add(index, scanner.text(cell), scanner.line);
    }
    return true;
  });
  return evidence.decide();
}

/** Shows `look` the rows with values at the start of the window, for as long as it wants more. */
export async function sample(
  window: TextWindow,
  delimiter: string,
  look: (scanner: CsvScanner) => boolean,
): Promise<void> {
  const scanner = new CsvScanner(delimiter.charCodeAt(0), true);
  for (
    let rows = 0, at = 0, { line } = window;
    ;
    at += scanner.next, line = scanner.nextLine, await window.grow()
  ) {
    scanner.load(window.bytes.subarray(at), line, window.isLast);
    // The cut-off is a place in the file, so that the result does not depend on how it arrives.
    while (scanner.scan() && at + scanner.next <= LARGEST_SAMPLE_BYTES)
      if (!scanner.isBlankFrom(0) && (!look(scanner) || ++rows === SAMPLE_ROWS)) return;
    if (window.isLast || window.bytes.length > LARGEST_SAMPLE_BYTES) return;
  }
}

/** Whether the scanner's row has a cell for each column, and no value under an empty header. */
export function hasWidth(scanner: CsvScanner, { width, namedWidth }: Header): boolean {
  const { cellCount } = scanner;
  if (width === namedWidth) return cellCount === width;
  return cellCount >= namedWidth && cellCount <= width && scanner.isBlankFrom(namedWidth);
}
