import type Handlebars from "handlebars";
import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import { SourceError, SourceFile, type Place } from "../diagnostics.js";
import { pascalCase } from "../emit/names.js";
import { textFor } from "../emit/per-table.js";
import { describeSchema, describeTable, type Description, type Model } from "./describe.js";

type Value = string | number | boolean | null | undefined;

const HELPERS = {
  /** As a block, it chooses between its two parts. */
  eq(
    this: unknown,
    a: unknown,
    b: unknown,
    { fn, inverse }: Partial<Handlebars.HelperOptions>,
  ): boolean | string {
    return (a === b ? fn : inverse)?.(this) ?? a === b;
  },
  json: (value: unknown): string => JSON.stringify(value),
  join: (items: unknown, between: unknown): string =>
    Array.isArray(items) ? items.join(typeof between === "string" ? between : ", ") : "",
  upper: (text: Value): string => String(text ?? "").toUpperCase(),
  lower: (text: Value): string => String(text ?? "").toLowerCase(),
  pascal: (text: Value): string => pascalCase(String(text ?? "")),
};

const BUILT_IN = ["each", "if", "unless", "with", "lookup", "log", "length", "table", "inline"];

/** The latest templates. One that has never looked at `tables` gives a text that depends on its own table alone. */
let last = new Map<string, { fill: Handlebars.TemplateDelegate; readsAll: boolean }>();

/** Fills in a user's template: once, or for each table if `out` has `{table}`. */
export async function fillTemplate(
  { template, place }: { template: string; place: Place },
  file: SourceFile | undefined,
  out: string,
  model: Model,
): Promise<Array<[string, string]>> {
  if (file === undefined) throw new SourceError("template", place, `there is no template ${quote(template)}`);
  const other = /\{(?!table\})[^}]*\}/.exec(out);
  if (other !== null) throw new SourceError("template", place, `out may hold {table}, but not ${other[0]}`);
  const { default: handlebars } = await import("handlebars");
  let whole: Description | undefined;
  const data = (): Description => (whole ??= describeSchema(model));
  const noEscape = !/\.(?:x?html?|xml|svg)$/i.test(out);
  try {
    const key = `${noEscape} ${model.package} ${file.text}`;
    if (!last.has(key) && model.tables.length > 0)
      checkNames(
        handlebars.parse(file.text),
        [
          ...BUILT_IN,
          ...Object.keys({ ...HELPERS, ...data(), ...data().tables[0], ...data().tables[0]?.fields[0] }),
        ],
        file,
      );
    const own = last.get(key) ?? {
      fill: handlebars.compile(file.text, { noEscape, strict: true }),
      readsAll: false,
    };
    if (model.tables.length > 0) last = new Map([...last].slice(-20)).set(key, own);
    const text = (context: object): string =>
      own.fill(context, { helpers: HELPERS }).replaceAll("\r\n", "\n");
    if (!out.includes("{table}")) return [[out, text(data())]];
    const textOf = (table: ReturnType<typeof describeTable>): string =>
      text({
        package: model.package ?? null,
        get tables(): Description["tables"] {
          own.readsAll = true;
          return data().tables;
        },
        ...table,
        table,
      });
    return model.tables.map((table) => {
      const make = (): string => textOf(describeTable(table));
      return [out.replaceAll("{table}", table.name), own.readsAll ? make() : textFor(table, key, make)];
    });
  } catch (error) {
    if (error instanceof SourceError) throw error;
    const { message, lineNumber, column = 0 } = error as Error & { lineNumber?: number; column?: number };
    const line = lineNumber ?? Number(/ on line (\d+)/.exec(message)?.[1] ?? 1);
    throw new SourceError(
      "template",
      placeIn(file, line, column),
      `the template is not valid: ${message
        .replace(/ - \d+:\d+$/, "")
        .replace(/ on line \d+:\n.*\n.*\n/, ": ")
        .replace(/Expecting .*got 'EOF'/, "a block or a {{ is never closed")
        .replace(" in [object Object]", " here")}`,
    );
  }
}

/** Handlebars takes a misspelt name in `#each` or `#if` for an empty value. */
function checkNames(node: unknown, known: readonly string[], file: SourceFile): void {
  if (typeof node !== "object" || node === null) return;
  const {
    type,
    data,
    parts = [],
    blockParams = [],
    loc,
  } = node as hbs.AST.Node & Partial<Omit<hbs.AST.PathExpression, "type"> & hbs.AST.Program>;
  const unknown =
    type === "PathExpression" && !data && parts.find((part) => !known.includes(part) && !/^\d+$/.test(part));
  if (unknown)
    throw new SourceError(
      "template",
      placeIn(file, loc.start.line, loc.start.column),
      `${quote(unknown)} is neither a helper nor a name in what gen schema prints${didYouMean(unknown, known)}`,
    );
  const { path } = node as { path?: hbs.AST.PathExpression };
  if (type === "BlockStatement" && path?.original !== "eq" && Object.hasOwn(HELPERS, path?.original ?? ""))
    throw new SourceError(
      "template",
      placeIn(file, loc.start.line, loc.start.column),
      `${path?.original} does not take a block; leave out the #`,
    );
  for (const [key, child] of Object.entries(node))
    if (key !== "name" || !type.startsWith("Partial")) checkNames(child, [...known, ...blockParams], file);
}

function placeIn(file: SourceFile, line: number, column: number): Place {
  const before = file.text.split("\n").slice(0, line - 1);
  return file.at(
    Math.min(
      file.text.length,
      before.reduce((sum, { length }) => sum + length + 1, column),
    ),
  );
}
