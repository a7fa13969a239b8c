// How a workbook writes dates, text and the places of cells.
import { Time, Unusable } from "../../connect/values/source-value.js";
import { DAY_MS } from "../../core/calendar.js";

/** The serial number of 1970-01-01, in the usual system and in the one that starts in 1904. */
export const EPOCH_SERIAL = { 1900: 25_569, 1904: 24_107 } as const;

/** The serial number of 1900-03-01. Before it, Excel counts a 29 February that never was. */
export const FIRST_TRUE_SERIAL = 61;

/** The day and time of a serial number. Excel keeps times to the millisecond. */
export function timeOfSerial(serial: number, system: 1900 | 1904): Time | Unusable {
  if (serial < 1 || (system === 1900 && Math.floor(serial) === FIRST_TRUE_SERIAL - 1))
    return new Unusable(`the impossible date ${serial}`);
  const ms = Math.round(serial * DAY_MS);
  const [day, rest] = [Math.floor(ms / DAY_MS), ms % DAY_MS];
  const days = day - EPOCH_SERIAL[system] + (system === 1900 && day < FIRST_TRUE_SERIAL ? 1 : 0);
  return rest === 0 ? new Time(days) : new Time(days, rest * 1000);
}

/** The letters of a column, from 0 for A. */
export function columnLetters(column: number): string {
  return (
    (column < 26 ? "" : columnLetters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26))
  );
}

/** The column, from 0, of a reference such as `AB7`. */
export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++)
    column = column * 26 + (reference.charCodeAt(at) & 31);
  return column - 1;
}

/** Some rows, from 1, of some columns, from 0. */
export type Range = Readonly<Record<"top" | "bottom" | "left" | "right", number>>;

/** The cells that a reference such as `A2:B3` names. */
export function rangeOf(reference: string): Range {
  const [first = "", last = first] = reference.split(":");
  const [top = 0, bottom = 0] = [first, last].map((cell) => Number(cell.replace(/^\D+/, "")));
  return { top, bottom, left: columnOf(first), right: columnOf(last) };
}

/** Text as XML. What XML cannot hold, or would change, goes as `_x000D_` and the like. */
export function escapeText(text: string): string {
  return text.replaceAll(/[&<>"]|[^\P{Cc}\n\t]|[\ufffe\uffff\p{Cs}]|_(?=x[\da-f]{4})/giu, (character) => {
    const code = character.charCodeAt(0);
    return /[&<>"]/.test(character) ? `&#${code};` : `_x${code.toString(16).toUpperCase().padStart(4, "0")}_`;
  });
}

/** Undoes the `_x000D_` escapes. */
export function unescapeText(text: string): string {
  return text.includes("_x")
    ? text.replaceAll(/_x([\dA-Fa-f]{4})_/g, (_, hex: string) =>
        String.fromCharCode(Number.parseInt(hex, 16)),
      )
    : text;
}
