import { quote, shortYearPattern } from "../../../runtime/entries/basics.js";
import { kindOf } from "../../../runtime/entries/data.js";

/** After this many texts with fewer typed values, a column is plainly text. */
const ENOUGH_TEXTS = 200;
const MOST_SPELLINGS = 2000;
const MOST_MARKS = 4;

/** A value that the user should hear of. */
export interface Oddity {
  /** The number of its row among those that were read, from 1. */
  readonly row: number;
  /** The note, given the place of that row. */
  tell(place: string): string;
}

/** Watches a column for the few values that cost it its type, and for codes that a number would merge. */
export class Oddities {
  private typed = 0;
  private texts = 0;
  private first: { text: string; row: number } | undefined;
  private readonly marks = new Set<string>();
  /** Whether all its texts are such as `n.a.`, which people put for a missing value. */
  private areMarks = true;
  private readonly spellings = new Map<number, string>();
  private merged: { texts: [string, string]; row: number } | undefined;

  /** Whether no further value could call for a note. */
  get isPlainText(): boolean {
    return this.texts > ENOUGH_TEXTS + this.typed && !this.areMarks;
  }

  get wantsFractions(): boolean {
    return this.merged === undefined && this.spellings.size <= MOST_SPELLINGS;
  }

  /** The rows that a note may name, as far as they are known. */
  get rows(): number[] {
    return [this.first?.row ?? [], this.merged?.row ?? []].flat();
  }

  addTyped(): void {
    this.typed++;
  }

  addText(text: string, row: number): void {
    this.texts++;
    this.first ??= { text, row };
    if (this.marks.size > MOST_MARKS || this.marks.has(text)) return;
    this.marks.add(text);
    this.areMarks &&= this.marks.size <= MOST_MARKS && kindOf(text) === "none";
  }

  addFraction(text: string, row: number): void {
    const { spellings } = this;
    if (!this.wantsFractions) return;
    const known = spellings.get(Number(text)) ?? text;
    spellings.set(Number(text), known);
    if (known !== text) this.merged = { texts: [known, text], row };
  }

  /** Why a column is text, if it seems meant to be something else. */
  whyText(): Oddity | undefined {
    const { first, typed, texts, marks, areMarks } = this;
    if (first === undefined) return undefined;
    const { text, row } = first;
    const pattern = shortYearPattern(text);
    // Codes such as 007 and long numbers are text on purpose.
    if (kindOf(text) === "number" || !(pattern !== undefined || (typed > 0 && (areMarks || typed >= texts))))
      return undefined;
    const option =
      pattern === undefined
        ? `if that stands for a missing value, add na=${JSON.stringify(areMarks ? [...marks].join() : text)}`
        : `to read two-digit years, give their pattern, such as dateformat="${pattern}"`;
    return { row, tell: (place) => `${place} has ${quote(text)}; ${option}` };
  }

  /** The number that has made text of a column of numbers, if only a few have. */
  oddNumber(): Oddity | undefined {
    const { first, typed, texts } = this;
    if (first === undefined || kindOf(first.text) !== "number" || typed < texts) return undefined;
    return {
      row: first.row,
      tell: (place) =>
        `${place} has ${quote(first.text)}, which is spelt like a code or has more digits than a num holds`,
    };
  }

  /** Two spellings that a column of numbers would make one. */
  whatMerges(): Oddity | undefined {
    const { merged } = this;
    return (
      merged && {
        row: merged.row,
        tell: (place) =>
          `${quote(merged.texts[1])} (${place}) and ${quote(merged.texts[0])} are one number; if they are codes, the column must be char`,
      }
    );
  }
}
