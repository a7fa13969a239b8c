import { grouped, quote } from "../../core/errors.js";
import type { TableShape } from "../../core/table.js";
import { parseOrdered, type DayOrder } from "./date-patterns.js";
import { COMMA_FORM, parseDecimal, POINT_FORM, withoutPercent, type NumberForm } from "./number-text.js";

/** How many rows are looked at to settle the forms. */
export const SAMPLE_ROWS = 1000;

/** Of the cells that the two forms read differently, at least one in this many must be a witness. */
const RAREST_WITNESS = 20;
/** So many prove a form, whatever the other opening rows hold. */
export const ENOUGH_WITNESSES = SAMPLE_ROWS / RAREST_WITNESS;

const [HYPHEN, ZERO] = [0x2d, 0x30];

/** Whether so many witnesses prove a form, among so many cells that the two forms read differently. */
export function isProof(witnesses: number, cells: number): boolean {
  return witnesses * RAREST_WITNESS >= cells;
}

/** How a database has held a number. */
export type NativeNumber = "exact" | "double";

/** What the opening rows proved about how one field is written. */
export interface FieldForm {
  readonly numbers: NumberForm | undefined;
  readonly dates: DayOrder | undefined;
  /** Whether `1.234` is taken as a fraction without proof, as it is between commas. */
  readonly pointIsDecimal: boolean;
  /** Whether a mark before three last digits may be taken for the thousands mark of `numbers`. */
  readonly mayGroup: boolean;
  /** The number type of its own that a database has written it from, if any. No option bears on it then. */
  readonly native?: NativeNumber | undefined;
  /** If too few cells spoke for a form, which. */
  readonly oddCell: string | undefined;
}

type Form = NumberForm | DayOrder;

/** What the cells of one field have shown. */
class Tally {
  /** For each form, the cells that only it can read. */
  readonly witnesses = new Map<Form, { count: number; first: string; place: number }>();
  witnessCount = 0;
  ambiguous = 0;
  /** Whether a witness has a thousands mark, and whether one has four digits in a row with none. */
  hasGrouped = false;
  hasUngrouped = false;

  get leader(): [Form, { count: number; first: string; place: number }] | undefined {
    return [...this.witnesses].toSorted(([, a], [, b]) => b.count - a.count)[0];
  }

  get proven(): Form | undefined {
    const [form, { count } = { count: 0 }] = this.leader ?? [];
    return isProof(count, this.witnessCount + this.ambiguous) ? form : undefined;
  }

  witness(form: Form, text: string, place: number): void {
    const seen = this.witnesses.get(form) ?? { count: 0, first: text, place };
    this.witnesses.set(form, seen);
    seen.count++;
    this.witnessCount++;
  }
}

/** Gathers proof of a source's number and date forms from its opening rows. */
export class FormEvidence {
  private readonly tallies: ReadonlyArray<Tally | undefined>;
  private readonly dates: readonly boolean[];
  private sawAmbiguousNumber = false;

  constructor(
    table: TableShape,
    private readonly pointIsDecimal: boolean,
    private readonly describe: (place: number) => string,
  ) {
    this.dates = table.fields.map(({ type }) => type.startsWith("date"));
    this.tallies = table.fields.map(({ type }) =>
      type === "char" || type === "bool" ? undefined : new Tally(),
    );
  }

  /** Whether more cells of the field at `index` could still prove something. */
  wants(index: number): boolean {
    const tally = this.tallies[index];
    return (
      tally !== undefined &&
      (tally.witnessCount < ENOUGH_WITNESSES || (this.sawAmbiguousNumber && !tally.hasGrouped))
    );
  }

  /** Whether a cell's bytes are worth making text of for `add`. A whole number is not, nor a date that starts with its year. */
  mayTell(index: number, bytes: Uint8Array, start: number, end: number): boolean {
    let at = start;
    while (at < end && ((bytes[at] as number) - ZERO) >>> 0 < 10) at++;
    return at < end && !(this.dates[index] && at === start + 4 && bytes[at] === HYPHEN);
  }

  /** Looks at one cell. It is a witness when only one form can read it. */
  add(index: number, cell: string, place: number): void {
    const tally = this.tallies[index];
    if (tally === undefined) return;
    const text = cell.trim();
    if (this.dates[index]) {
      const [day, month] = [parseOrdered(text, "day-first"), parseOrdered(text, "month-first")];
      if (!day !== !month) tally.witness(day ? "day-first" : "month-first", text, place);
      else if (day?.days !== month?.days) tally.ambiguous++;
    } else if (/[.,]/.test(text)) {
      const form = this.formOf(withoutPercent(text));
      if (form === "either") [tally.ambiguous, this.sawAmbiguousNumber] = [tally.ambiguous + 1, true];
      if (typeof form !== "object") return;
      tally.witness(form, text, place);
      tally.hasGrouped ||= text.includes(form === POINT_FORM ? "," : ".");
      tally.hasUngrouped ||= /^\D*\d{4}/.test(text);
    }
  }

  /** Each field's own proven form, or else the one that all other fields agree on. */
  decide(): FieldForm[] {
    const { tallies, pointIsDecimal } = this;
    const proofs = tallies.map((tally) => tally?.proven);
    const numbers = agreed(proofs.filter((form) => typeof form === "object"));
    const dates = agreed(proofs.filter((form) => typeof form === "string"));
    const anyGroups = tallies.some((tally, index) => proofs[index] && tally?.hasGrouped);
    return tallies.map((tally, index) => {
      const own = proofs[index];
      const [, odd] = (own === undefined && tally?.leader) || [];
      return {
        numbers: typeof own === "object" ? own : numbers,
        dates: typeof own === "string" ? own : dates,
        pointIsDecimal,
        mayGroup: own === undefined ? anyGroups : (tally?.hasGrouped ?? false) || !tally?.hasUngrouped,
        oddCell:
          odd &&
          `only ${odd.count} in ${grouped((tally?.witnessCount ?? 0) + (tally?.ambiguous ?? 0))}, such as ${quote(odd.first)} (${this.describe(odd.place)}), can be read just one way`,
      };
    });
  }

  private formOf(number: string): NumberForm | "either" | undefined {
    // Between commas 12.500 is taken for a fraction, but it proves nothing against a column of decimal commas.
    if (this.pointIsDecimal && /^-?\d+\.\d+$/.test(number))
      return /^-?[1-9]\d{0,2}\.\d{3}$/.test(number) ? undefined : POINT_FORM;
    const point = parseDecimal(number, POINT_FORM);
    const ruledOut = point !== undefined && this.pointIsDecimal && number.includes(".");
    const comma = ruledOut ? undefined : parseDecimal(number, COMMA_FORM);
    return point && comma ? "either" : point ? POINT_FORM : comma && COMMA_FORM;
  }
}

function agreed<Each>(proven: readonly Each[]): Each | undefined {
  const [form, other] = new Set(proven);
  return other === undefined ? form : undefined;
}
