// `playpen-gen/core`: what a generated queue imports. It runs in Node and in browsers, and has no dependency.
export type { Bytes } from "./bytes.js";
export { isDate, isDateTime, type IsoDate, type IsoDateTime } from "./calendar.js";
export type { Fault } from "./check.js";
export { Decimal, isDecimal } from "./decimal.js";
export { PlaypenError, type ErrorCode } from "./errors.js";
export { fromJson, toJson, validate, type Json } from "./json.js";
export { ruleAt, type Rule } from "./rules.js";
export type { Table, Unchecked } from "./table.js";
export { isArray, isBool, isChar, isInt, isKnownNum, isNum } from "./types.js";
export { requireVersion } from "./version.js";
export { marshal, unmarshal } from "./wire/marshal.js";
export type { WireReader } from "./wire/reader.js";
export type { WireWriter } from "./wire/writer.js";
