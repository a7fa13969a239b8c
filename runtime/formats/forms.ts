import type { TableShape } from "../table.js";
import { parseOrdered, type DayOrder } from "../values/date-text.js";
import {
  COMMA_FORM,
  parseDecimal,
  POINT_FORM,
  withoutPercent,
  type NumberForm,
} from "../values/number-text.js";

/** How many rows are looked at to settle the forms. */
export const SAMPLE_ROWS = 1000;

/** What the opening rows proved about how one field is written. */
export interface FieldForm {
  readonly numbers: NumberForm | undefined;
  readonly dates: DayOrder | undefined;
  /** Whether `1.234` is taken as a fraction without proof, as it is between commas. */
  readonly pointIsDecimal: boolean;
}

/** Gathers proof of a source's number and date forms from its opening rows. */
export class FormEvidence {
  private readonly numbers = new Map<number, NumberForm>();
  private readonly dates = new Map<number, DayOrder>();

  constructor(
    private readonly table: TableShape,
    private readonly pointIsDecimal: boolean,
  ) {}

  /** Whether more cells of the field at `index` could still prove something. */
  wants(index: number): boolean {
    const type = this.table.fields[index]?.type;
    return type !== "char" && type !== "bool" && !this.numbers.has(index) && !this.dates.has(index);
  }

  /** Looks at one cell. It is proof when only one form can read it. */
  add(index: number, cell: string): void {
    if (!this.wants(index)) return;
    const text = cell.trim();
    const type = this.table.fields[index]?.type;
    if (type === "date" || type === "datetime") {
      const [day, month] = [parseOrdered(text, "day-first"), parseOrdered(text, "month-first")];
      if (!day !== !month) this.dates.set(index, day ? "day-first" : "month-first");
    } else if (/[.,]/.test(text)) {
      const number = withoutPercent(text);
      const point = parseDecimal(number, POINT_FORM);
      const ruledOut = point !== undefined && this.pointIsDecimal && text.includes(".");
      const comma = ruledOut ? undefined : parseDecimal(number, COMMA_FORM);
      if (!point !== !comma) this.numbers.set(index, point ? POINT_FORM : COMMA_FORM);
    }
  }

  /** Each field's own proven form, or else the one that all other fields agree on. */
  settle(): FieldForm[] {
    const [numbers, dates] = [agreed(this.numbers), agreed(this.dates)];
    return this.table.fields.map((_, index) => ({
      numbers: this.numbers.get(index) ?? numbers,
      dates: this.dates.get(index) ?? dates,
      pointIsDecimal: this.pointIsDecimal,
    }));
  }
}

function agreed<Form>(proven: ReadonlyMap<number, Form>): Form | undefined {
  const [form, other] = new Set(proven.values());
  return other === undefined ? form : undefined;
}
