import { createHash } from "node:crypto";
import { ruleOf, typeName, VERSION, type Field } from "../../../runtime/entries/basics.js";
import { byCodeUnit } from "../name-map.js";
import type { FieldDef, TableDef } from "../schema/model.js";
import { describeRules } from "../schema/rules.js";
import { SPELLINGS } from "../schema/spellings.js";
import { docText, literal, objectLiteral, oneLine, union } from "./escape.js";
import { header } from "./header.js";
import { paths, protoName, tableNames } from "./names.js";
import { render } from "./render.js";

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
        table.fields.map((field) => [declarationOf(field), field.descr, table.origins.get(field.name)]),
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

/** A field as the runtime has it. */
function declarationOf({ descr: _descr, place: _place, isBroken: _isBroken, ...field }: FieldDef): Field {
  return field;
}

/** Sixteen hex digits that change with a table's name, or its fields' names, types or order. */
export function fingerprintOf({ name, fields }: TableDef): string {
  const shape = `${name}(${fields.map((field) => `${field.name}:${typeName(field)}`).join(",")})`;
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
    fixedBytes: fields.reduce((sum, { type }) => sum + SPELLINGS[type].bytes, ROW_BYTES),
    sizes,
    rules: fields.flatMap((field, index) => (hasRule(field) ? { name: field.name, index } : [])),
    fields: fields.map((field, index) => fieldView(table, field, index)),
  };
}

function hasRule(field: Field): boolean {
  return field.type === "decimal" || ruleOf(field) !== undefined;
}

function fieldView(table: TableDef, field: FieldDef, index: number): object {
  const { name, type, required, arraylen, values, scale, descr } = field;
  const { ts, is, proto, note, write, read } = SPELLINGS[type];
  const [value, number, rule] = [`row.${name}`, index + 1, hasRule(field) && `${name}Rule`];
  const call = (callee: string, ...parts: Array<string | number | undefined>): string =>
    `${callee}(${parts.filter((part) => part !== undefined).join(", ")})`;
  const isOfType = call(`rt.${required && type === "num" ? "isKnownNum" : is}`, value, arraylen);
  const fits = rule ? `${isOfType} && ${rule}(${value})` : isOfType;
  const origin = table.origins.get(name);
  const declaration = [typeName(field), ...describeRules(field), ...(origin ? [`from ${origin}`] : [])];
  const notes = [
    protoName(name) !== name && name,
    note,
    type === "decimal" && typeName(field),
    ...describeRules({ name, type, ...(values && { values }), min: field.min, max: field.max }),
  ].filter(Boolean);
  const encode = `at = ${call(`wire.${write}`, "at", number, value, scale)};`;
  const plain = call(`wire.${read}`, number, arraylen ?? scale);
  const decode = rule ? call("wire.ruled", plain, rule) : plain;
  const tsType = values ? union(values) : ts;
  return {
    name,
    proto,
    protoName: protoName(name),
    number,
    doc: docText(`${descr} (${declaration.join(", ")})`),
    comment: oneLine(notes.length === 0 ? descr : `${descr} (${notes.join(", ")})`),
    tsType: required ? tsType : `${tsType} | null`,
    declaration: objectLiteral({ ...declarationOf(field) }),
    check: required ? fits : `(${value} === null || ${rule ? `(${fits})` : fits})`,
    encode: required ? encode : `if (${value} !== null) ${encode}`,
    decode: required ? `wire.required(${decode})` : decode,
  };
}
