import { Playpen } from "../support/playpen.js";

const TYPES = ["num", "int", "char", "bool", "date", "datetime", "array"];
const range = (length: number) => Array.from({ length }, (_, at) => at);

/** A playpen of 500 tables of 30 fields. */
export const manyTables = () =>
  new Playpen({
    "src/dictionary.csv": [
      "name,type,descr",
      ...range(2000).map((at) => `field${at},${TYPES[at % 7]},Field number ${at}`),
    ].join("\n"),
    "src/tables.csv": [
      "name,type,descr,inherit",
      ...range(500).flatMap((table) => [
        `table${table},,Table number ${table}`,
        ...range(30).map((at) => `field${(table * 3 + at) % 2000}`),
        "",
      ]),
    ].join("\n"),
  });
