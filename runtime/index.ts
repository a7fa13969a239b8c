// `playpen-gen/runtime`. The first group is for users; the rest is what generated code imports.
export { PlaypenError } from "./errors.js";
export type { CsvOptions } from "./standalone.js";
export type { IsoDate, IsoDateTime } from "./values/calendar.js";
export { addDays, addMonths, daysBetween, endOfMonth, isoDate, isoDateTime } from "./values/dates.js";
export type { JsonValue } from "./values/json.js";

export { detach, either, Node, own } from "./flow/node.js";
export type { Output, OutputNeeding, Posted, RowBuilder } from "./flow/node.js";
export type { Process } from "./flow/process.js";
export type { Cells, CellWriter } from "./formats/cells.js";
export type { Params } from "./params/params.js";
export { readCsv, writeCsv } from "./standalone.js";
export type { Table, Unchecked } from "./table.js";
export { isDate, isDateTime } from "./values/calendar.js";
export { isArray, isBool, isChar, isInt, isKnownNum, isNum } from "./values/check.js";
export * as where from "./where.js";
export { marshal, unmarshal } from "./wire/batch.js";
export type { WireReader } from "./wire/reader.js";
export type { WireWriter } from "./wire/writer.js";
