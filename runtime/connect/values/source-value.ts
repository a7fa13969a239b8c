/** A day, or an instant in UTC, from a source that has types. */
export class Time {
  constructor(
    readonly days: number,
    /** Nothing for a day with no time. It may lie outside the day. */
    readonly micros?: number,
    readonly tooFine = false,
  ) {}
}

/** A decimal number that a double might round, as plain digits. */
export class Exact {
  constructor(readonly text: string) {}
}

/** A fraction that its source shows as a percentage, so that there is no doubt about its scale. */
export class Percentage extends Exact {}

/** A value of no field's type. `what` completes "got …". If it has a `text`, a `char` field can take that. */
export class Unusable {
  constructor(
    readonly what: string,
    readonly text?: () => string | undefined,
  ) {}
}

/** What an `Unusable` calls a value that has keys of its own. */
export const AN_OBJECT = "an object";

/** What a source that has types of its own holds in one cell. */
export type Value = null | number | bigint | boolean | string | Time | Exact | Unusable | readonly Value[];
