import { ruleOf, typeName, VERSION, type Field } from "../../../runtime/entries/basics.js";
import { declarationOf, type FieldDef, type TableDef } from "../schema/model.js";
import { describeRules } from "../schema/rules.js";
import { SPELLINGS } from "../schema/spellings.js";
import { docText, literal, objectLiteral, oneLine, union } from "./escape.js";
import { SCHEMA_HEADER } from "./header.js";
import { paths, protoName, tableNames } from "./names.js";
import { inOrder, textFor } from "./per-table.js";
import { render } from "./render.js";

const ROW_BYTES = 32;

/** How queue classes reach the core. Those that have their own copy import no package, and have no CSV methods. */
export interface QueueStyle {
  readonly hasOwnCore: boolean;
  /** What the path of an import ends with. */
  readonly ending: string;
}

/** The files under `src/queues`. */
export function emitQueues(
  tables: readonly TableDef[],
  protoPackage: string | undefined,
): Array<[string, string]> {
  const messages = inOrder(tables).map((table) =>
    textFor(table, "proto", () => render("messages.proto", tableView(table))),
  );
  return [
    ...emitClasses(tables, paths.queues, { hasOwnCore: false, ending: ".js" }),
    [
      paths.proto(protoPackage),
      render("queues.proto", { header: SCHEMA_HEADER, package: protoPackage, messages }),
    ],
  ];
}

/** A file for each table's class, and their index. */
export function emitClasses(
  tables: readonly TableDef[],
  folder: string,
  style: QueueStyle,
): Array<[string, string]> {
  const sorted = inOrder(tables);
  const index = render("queue-index.ts", {
    header: SCHEMA_HEADER,
    ...style,
    tables: sorted.map(({ name }) => tableNames(name)),
  });
  return [
    ...sorted.map((table): [string, string] => [
      `${folder}/${table.name.toLowerCase()}.ts`,
      textFor(table, `class ${style.hasOwnCore}${style.ending}`, () =>
        render("queue.ts", { ...tableView(table), ...style }),
      ),
    ]),
    [`${folder}/index.ts`, index],
  ];
}

/** Whether a table's straight-line code is past what TypeScript's flow analysis follows. Its types are checked all the same. */
function isWide({ fields }: TableDef): boolean {
  return fields.length > 400;
}

const views = new WeakMap<TableDef, object>();

function tableView(table: TableDef): object {
  return views.get(table) ?? (views.set(table, makeView(table)).get(table) as object);
}

function makeView(table: TableDef): object {
  const { name, descr, fields, id, otherIds, reserved } = table;
  const sizes = fields.flatMap((field) => {
    if (field.type !== "char" && field.type !== "array") return [];
    const length = field.required ? `row.${field.name}.length` : `row.${field.name}?.length ?? 0`;
    return [field.type === "array" ? `8 * ${field.required ? length : `(${length})`}` : length];
  });
  return {
    ...tableNames(name),
    header: SCHEMA_HEADER,
    version: VERSION,
    isWide: isWide(table),
    name,
    nameLiteral: literal(name),
    doc: docText(descr) || `A row of \`${name}\`.`,
    comment: oneLine(descr),
    id,
    otherIds: otherIds.map(
      (other) =>
        `[${other.id}n${other.reason && `, ${literal(`since they were written, ${other.reason}`)}`}]`,
    ),
    reserved: reserved.join(", "),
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
  const [value, number, rule] = [`row.${name}`, field.number ?? index + 1, hasRule(field) && `${name}Rule`];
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
    encode,
    decode: required ? `wire.required(${decode})` : decode,
  };
}
