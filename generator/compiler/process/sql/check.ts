import { DuckDBTypeId } from "@duckdb/node-api";
import { didYouMean, quote, sqlName, sqlText, type SqlBinding } from "../../../../runtime/entries/basics.js";
import { DuckError, type Session } from "../../../../runtime/entries/duckdb.js";
import { lineOf, SourceError, type Diagnostics } from "../../diagnostics.js";
import type { FieldDef, Schema, TableDef } from "../../schema/model.js";
import { KEYWORDS } from "../cursor.js";
import { withExactDecimals } from "./exact.js";
import { resultProblems, type ResultColumn } from "./result.js";
import { evidentType, SAMPLES, typeOfSlot, type BindingType } from "./slot-type.js";
import type { Edits, QueryText, Rendered, Slot } from "./text.js";
import { nodesIn, orderedByKeys, parseQuery } from "./tree.js";

/** Binds a query against empty tables, and works out the SQL and parameter types that a run will use. */
export class QueryCheck {
  private readonly around = new Map<number, readonly [string, string]>();
  private readonly types: Array<BindingType | undefined>;

  constructor(
    private readonly session: Session,
    private readonly text: QueryText,
    private readonly target: TableDef | undefined,
    private readonly schema: Schema,
    private readonly hasDecimals: boolean,
    private readonly diagnostics: Diagnostics,
  ) {
    this.types = text.slots.map(evidentType);
  }

  async run(): Promise<{ query: string; bindings: SqlBinding[] }> {
    const { text, diagnostics } = this;
    await this.guardUngrouped();
    for (const [index, slot] of text.slots.entries())
      this.types[index] ??= await this.typeOfSlot(slot, index);
    const rendered = this.render();
    const columns = await this.describe(rendered);
    if (columns instanceof DuckError) throw locate(columns, text, rendered);
    for (const problem of this.problems(columns))
      diagnostics.error("type-mismatch", text.into?.place ?? text.placeOf(0), problem);
    await this.refuseAmbiguousSlashes();
    this.warnOfValues();
    const ordered = (edits: Partial<Edits>): Promise<string> =>
      orderedByKeys(this.session, this.render(edits).sql.trim());
    const written = await ordered({ slot: (index) => `$${index + 1}` });
    const query = this.hasDecimals
      ? await withExactDecimals(this.session, written, await ordered({}))
      : written;
    return {
      query,
      bindings: text.slots.map(({ template }, index) => ({ template, type: this.types[index] ?? "char" })),
    };
  }

  /** Makes each bare, ungrouped `num` column its group's only value. DuckDB's own errors show which they are. */
  private async guardUngrouped(): Promise<void> {
    for (;;) {
      const rendered = this.render();
      const error = await this.describe(rendered);
      if (!(error instanceof DuckError) || !error.message.includes("must appear in the GROUP BY")) return;
      const column = [...nodesIn(await parseQuery(this.session, rendered.sql))]
        .flatMap(({ select_list = [], group_expressions = [] }) =>
          group_expressions.length > 0 ? select_list : [],
        )
        .find(({ type, query_location }) => type === "COLUMN_REF" && query_location === error.position);
      if (column === undefined) throw locate(error, this.text, rendered);
      const {
        query_location: start = 0,
        query_location_length: length = 1,
        column_names = [],
        alias,
      } = column;
      const [first, last] = [rendered.tokenAt(start), rendered.tokenAt(start + length - 1)];
      const name = column_names.at(-1) ?? "";
      const place = this.text.placeOf(first);
      if (this.schema.fields.get(name)?.type !== "num") {
        throw new SourceError(
          "sql",
          place,
          `${quote(name)} is not grouped; add it to group by, or put it in an aggregate such as any_value(${name})`,
        );
      }
      const mend = `write sum(${name}) as ${alias || name}, or any_value(${name}) as ${alias || name}`;
      this.diagnostics.warning(
        "sql",
        place,
        `${quote(name)} is not grouped, so a group with two values in it will stop the run; ${mend}`,
      );
      const same = column_names.map(sqlName).join(".");
      const refusal = sqlText(`${lineOf(place)}: ${quote(name)} is not grouped, and a group has `);
      const [open, close] = [
        "case when count(",
        `) > 1 then error(${refusal} || count(${same}) || ${sqlText(` values in it; ${mend}`)}) else any_value(${same}) end`,
      ];
      this.around.set(first, [open, ""]);
      this.around.set(last, [first === last ? open : "", alias ? close : `${close} as ${sqlName(name)}`]);
    }
  }

  /** In a query over decimals, a number is bound exactly, as its literal would be. */
  private async typeOfSlot(slot: Slot, index: number): Promise<BindingType> {
    const withSlot = (sql: string): Rendered =>
      this.render({ slot: (at) => (at === index ? sql : this.sample(at)) });
    const type = await typeOfSlot(slot, {
      inferred: () =>
        this.session
          .use(
            async (connection) =>
              DuckDBTypeId[(await connection.prepare(withSlot("$1").sql)).parameterTypeId(1)],
          )
          .catch(() => ""),
      problemsWith: async (sample) => {
        const columns = await this.describe(withSlot(sample));
        return columns instanceof DuckError ? Infinity : this.problems(columns).length;
      },
    });
    return type === "numeric" && this.hasDecimals ? "decimal" : type;
  }

  /** Points out text that a field's `values` rule out. It is no error, since the name may be the query's own. */
  private warnOfValues(): void {
    let [field, isCompared]: [FieldDef | undefined, boolean] = [undefined, false];
    for (const [at, { kind, text }] of this.text.tokens.entries()) {
      const value = kind === "string" && !text.includes("$") && text.slice(1, -1).replaceAll("''", "'");
      if (value !== false && isCompared && field?.values?.includes(value) === false)
        this.diagnostics.warning(
          "unknown-value",
          this.text.placeOf(at),
          `${quote(value)} is not a value of ${field.name}${didYouMean(value, field.values)}`,
        );
      if (/^(?:=|>|in)$/i.test(text)) isCompared = true;
      else if (
        kind !== "space" &&
        kind !== "string" &&
        !/^(?:[<!(]|not)$/i.test(text) &&
        !(text === "," && isCompared)
      )
        [field, isCompared] = [this.schema.fields.get(text.replaceAll('"', "")), false];
    }
  }

  private async refuseAmbiguousSlashes(): Promise<void> {
    for (const [division, { kind }] of this.text.tokens.entries()) {
      if (kind !== "slashes" || (await this.describe(this.render({ division }))) instanceof DuckError)
        continue;
      this.diagnostics.error(
        "sql",
        this.text.placeOf(division),
        "this // could be a comment or a division; write a//b to divide, or -- for a comment",
      );
    }
  }

  private problems(columns: readonly ResultColumn[]): string[] {
    return this.target ? resultProblems(columns, this.target) : [];
  }

  private sample(index: number): string {
    const type = this.types[index];
    return (type && (type === "decimal" ? "0.5" : SAMPLES.get(type))) ?? "null";
  }

  private render(edits: Partial<Edits> = {}): Rendered {
    return this.text.render({ slot: (index) => this.sample(index), around: this.around, ...edits });
  }

  private async describe({ sql }: Rendered): Promise<ResultColumn[] | DuckError> {
    const prefix = "describe ";
    try {
      const reader = await this.session.use((connection) => connection.runAndReadAll(prefix + sql));
      return (reader.getRows() as string[][]).map(([name = "", type = ""]) => ({ name, type }));
    } catch (error) {
      if (!(error instanceof DuckError)) throw error;
      return new DuckError(
        error.message,
        error.kind,
        error.position === undefined ? undefined : error.position - prefix.length,
      );
    }
  }
}

/** A DuckDB error as a mistake at its place in the user's text. */
export function locate(
  { message, kind, position = 0 }: DuckError,
  text: QueryText,
  rendered: Rendered,
): SourceError {
  const token = rendered.tokenAt(position);
  const hasSlashes = kind === "Parser" && text.tokens.some((each) => each.kind === "slashes");
  const hint = KEYWORDS.includes(/^syntax error at or near "(\w+)"/.exec(message)?.[1]?.toLowerCase() ?? "")
    ? "; if the next statement starts here, end this query with ;"
    : hasSlashes
      ? "; note that // after a space starts a comment, and a//b divides"
      : "";
  return new SourceError(
    "sql",
    text.placeOf(token),
    kind === "Permission" ? "a query reads only queues; read the file with an in statement" : message + hint,
  );
}
