// `playpen-gen/runtime`. The first group is for users; the rest is what generated code imports.
export { PlaypenError } from "./connect/errors.js";
export type { CsvOptions } from "./standalone.js";
export type { IsoDate, IsoDateTime } from "./core/calendar.js";
export { addDays, addMonths, daysBetween, endOfMonth, isoDate, isoDateTime } from "./core/dates.js";
export type { JsonValue } from "./connect/values/json.js";

export { detach, either, Node, own } from "./hosts/typescript/node.js";
export type { Output, OutputNeeding, Posted, RowBuilder } from "./hosts/typescript/node.js";
export type { Process } from "./engine/process.js";
export type { Cells, CellWriter } from "./connect/values/cells.js";
export type { Params } from "./connect/params/params.js";
export { readCsv, writeCsv } from "./standalone.js";
export type { Table, Unchecked } from "./core/table.js";
export { isDate, isDateTime } from "./core/calendar.js";
export { isArray, isBool, isChar, isInt, isKnownNum, isNum } from "./core/check.js";
export * as where from "./engine/where.js";
export { marshal, unmarshal } from "./core/wire/marshal.js";
export type { WireReader } from "./core/wire/reader.js";
export type { WireWriter } from "./core/wire/writer.js";
