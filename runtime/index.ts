// `playpen-gen/runtime`: what users' own code imports.
export type { JsonValue } from "./connect/values/json.js";
export type { IsoDate, IsoDateTime } from "./core/calendar.js";
export type { Fault } from "./core/check.js";
export { addDays, addMonths, daysBetween, endOfMonth, isoDate, isoDateTime } from "./core/dates.js";
export { Decimal, type DecimalLike, type Rounding } from "./core/decimal.js";
export { PlaypenError, type ErrorCode } from "./core/errors.js";
export type { Random } from "./hosts/typescript/random.js";
export type { CsvOptions } from "./csv.js";
