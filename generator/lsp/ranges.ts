// The protocol counts lines and UTF-16 units from 0, and the compiler from 1. Neither counts a line's end.
import type { Position, Range } from "vscode-languageserver";
import { endOf, type Place, type SourceFile } from "../compiler/diagnostics.js";

/** The range of a place. One about a whole file is at its start. */
export function rangeOf(place: Place | string): Range {
  if (typeof place === "string") return { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };
  return { start: positionOf(place.file, place.offset), end: positionOf(place.file, endOf(place)) };
}

/** The offset of a position in a file's text. */
export function offsetAt(file: SourceFile, { line, character }: Position): number {
  return file.offsetOf(line + 1, character + 1);
}

function positionOf(file: SourceFile, offset: number): Position {
  const { line, column } = file.locate(offset);
  return { line: line - 1, character: column - 1 };
}
