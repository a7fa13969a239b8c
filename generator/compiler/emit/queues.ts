import { createHash } from "node:crypto";
import { VERSION, type FieldType } from "../../../runtime/entries/basics.js";
import { byCodeUnit } from "../name-map.js";
import type { FieldDef, TableDef } from "../schema/model.js";
import { docText, literal, objectLiteral, oneLine } from "./escape.js";
import { header } from "./header.js";
import { paths, tableNames } from "./names.js";
import { render } from "./render.js";

/** How each type is declared, checked and sent. */
const TYPES: Readonly<
  Record<FieldType, { ts: string; is: string; proto: string; codec: string; bytes: number }>
> = {
  num: { ts: "number", is: "isNum", proto: "double", codec: "num", bytes: 24 },
  int: { ts: "bigint", is: "isInt", proto: "sfixed64", codec: "int", bytes: 32 },
  char: { ts: "string", is: "isChar", proto: "string", codec: "text", bytes: 24 },
  bool: { ts: "boolean", is: "isBool", proto: "bool", codec: "bool", bytes: 8 },
  date: { ts: "rt.IsoDate", is: "isDate", proto: "string", codec: "text", bytes: 40 },
  datetime: { ts: "rt.IsoDateTime", is: "isDateTime", proto: "string", codec: "text", bytes: 56 },
  array: { ts: "readonly number[]", is: "isArray", proto: "NumArray", codec: "array", bytes: 56 },
};

const ROW_BYTES = 32;
const HEADER = header(["src/tables.csv", "src/dictionary.csv"]);

type Rendered = { readonly queueFile: string; readonly messages: string };

/** The last generation's text for each table, by all that it depends on. A save in watch mode changes few. */
let lastRendered = new Map<string, Rendered>();

/** The files under `src/queues`. */
export function emitQueues(tables: readonly TableDef[]): Array<[string, string]> {
  const earlier = lastRendered;
  lastRendered = new Map();
  const views = tables
    .toSorted((a, b) => byCodeUnit(a.name.toLowerCase(), b.name.toLowerCase()))
    .map((table) => {
      const key = JSON.stringify([
        table.name,
        table.descr,
        table.fields.map((field) => [declarationOf(field), table.origins.get(field)]),
      ]);
      const rendered = earlier.get(key) ?? renderTable(table);
      lastRendered.set(key, rendered);
      return { ...rendered, ...tableNames(table.name), name: table.name };
    });
  return [
    ...views.map(({ name, queueFile }): [string, string] => [paths.queue(name), queueFile]),
    [paths.queueIndex, render("queue-index.ts", { header: HEADER, tables: views })],
    [paths.proto, render("queues.proto", { header: HEADER, tables: views })],
  ];
}

function renderTable(table: TableDef): Rendered {
  const view = tableView(table);
  return { queueFile: render("queue.ts", view), messages: render("messages.proto", view) };
}

function declarationOf({ name, type, required, arraylen, column, format, descr }: FieldDef): unknown[] {
  return [name, type, required, arraylen, column, format, descr];
}

/** Sixteen hex digits that change with a table's name, or its fields' names, types or order. */
export function fingerprintOf({ name, fields }: TableDef): string {
  const shape = `${name}(${fields.map((field) => `${field.name}:${field.type}`).join(",")})`;
  return createHash("sha256").update(shape.toLowerCase()).digest("hex").slice(0, 16);
}

/** Whether a table's straight-line code is past what TypeScript's flow analysis follows. Its types are checked all the same. */
function isWide({ fields }: TableDef): boolean {
  return fields.length > 400;
}

function tableView(table: TableDef): object {
  const { name, descr, fields } = table;
  const sizes = fields.flatMap((field) => {
    if (field.type !== "char" && field.type !== "array") return [];
    const length = field.required ? `row.${field.name}.length` : `row.${field.name}?.length ?? 0`;
    return [field.type === "array" ? `8 * ${field.required ? length : `(${length})`}` : length];
  });
  return {
    ...tableNames(name),
    header: HEADER,
    version: VERSION,
    isWide: isWide(table),
    name,
    nameLiteral: literal(name),
    doc: docText(descr) || `A row of \`${name}\`.`,
    comment: oneLine(descr),
    fingerprint: `0x${fingerprintOf(table)}`,
    fixedBytes: fields.reduce((sum, { type }) => sum + TYPES[type].bytes, ROW_BYTES),
    sizes,
    fields: fields.map((field, index) => fieldView(table, field, index)),
  };
}

function fieldView(table: TableDef, field: FieldDef, index: number): object {
  const { name, type, required, arraylen, column, format, descr } = field;
  const { ts, is, proto, codec } = TYPES[type];
  const value = `row.${name}`;
  const fits = `rt.${required && type === "num" ? "isKnownNum" : is}(${value}${arraylen ? `, ${arraylen}` : ""})`;
  const origin = table.origins.get(field);
  const declaration = [
    type,
    required && "required",
    arraylen && `at most ${arraylen} long`,
    origin && `from ${origin}`,
  ];
  const encode = `at = wire.${codec}(at, ${index + 1}, ${value});`;
  const decode = `wire.${type === "char" ? codec : type}(${index + 1}${arraylen ? `, ${arraylen}` : ""})`;
  return {
    name,
    type,
    proto,
    number: index + 1,
    doc: docText(`${descr} (${declaration.filter(Boolean).join(", ")})`),
    comment: oneLine(
      [descr, { date: "(YYYY-MM-DD)", datetime: "(YYYY-MM-DDThh:mm:ss.ffffffZ)" }[type as string] ?? ""].join(
        " ",
      ),
    ),
    tsType: required ? ts : `${ts} | null`,
    declaration: objectLiteral({ name, type, required, arraylen, column, format }),
    check: required ? fits : `(${value} === null || ${fits})`,
    encode: required ? encode : `if (${value} !== null) ${encode}`,
    decode: required ? `wire.required(${decode})` : decode,
  };
}
