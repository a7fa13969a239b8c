import { createTable, DuckError, Session } from "../../../../runtime/entries/duckdb.js";
import { SourceError, type Diagnostics } from "../../diagnostics.js";
import { RecentAnswers } from "../../recent-answers.js";
import { declarationOf, type TableDef } from "../../schema/model.js";
import type { QueueUse, StepDef } from "../model.js";
import { OptionSet } from "../options.js";
import type { Scope } from "../scope.js";
import { autoNames, EMPTY_STEP, type StepDraft } from "../steps.js";
import type { SqlStatement } from "../syntax.js";
import { locate, QueryCheck } from "./check.js";
import { readQueryOptions } from "./options.js";
import { QueryText } from "./text.js";
import { namedColumns, parseQuery, tablesIn } from "./tree.js";

/** A table that a query reads, and the index of the token that names it. */
interface InputName {
  readonly name: string;
  readonly token: number;
}

type CheckedQuery = Omit<NonNullable<StepDef["sql"]>, "isCheck" | "source">;

// DuckDB takes some 25 ms for each query, and most keystrokes and saves change none.
const inputNames = new RecentAnswers<InputName[]>();
const checkedQueries = new RecentAnswers<CheckedQuery>();

/** Checks a `sql` statement. Gives nothing if it cannot tell which queues the statement links. */
export async function sqlStep(
  statement: SqlStatement,
  scope: Scope,
  diagnostics: Diagnostics,
): Promise<StepDraft | undefined> {
  const isCheck = statement.check !== undefined;
  const text = diagnostics.attempt(() => new QueryText(statement.query, isCheck));
  if (text === undefined) return undefined;
  const outputs = scope.useAll(text.into ? [text.into] : []);
  const options = new OptionSet(statement.options, diagnostics);
  options.params.push(...text.params);
  const { shared, rest } = readQueryOptions(options, isCheck, outputs, diagnostics);

  let opening: Promise<Session> | undefined;
  const session = (): Promise<Session> => (opening ??= Session.open());
  let sides: QueueUse[] | undefined;
  let sql: StepDef["sql"];
  try {
    const source = statement.query.text;
    const names = await inputNames.get(`${isCheck} ${source}`, async () => findInputs(await session(), text));
    const uses = names.flatMap(
      ({ name, token }) => scope.use({ text: name, place: text.placeOf(token) }) ?? [],
    );
    sides = uses.filter(({ queue }, at) => uses.findIndex((use) => use.queue === queue) === at);
    const [target, tables] = [outputs[0]?.queue.table, sides.map(({ queue }) => queue.table)];
    if (
      scope.isSound &&
      (isCheck || target?.isBroken === false) &&
      !tables.some(({ isBroken }) => isBroken)
    ) {
      const shapes = [target, ...tables].map(
        (table) => table && [table.name, table.fields.map(declarationOf)],
      );
      const before = diagnostics.items.length;
      const checked = await checkedQueries.get(
        JSON.stringify([source, shapes]),
        async () => checkQuery(await session(), text, target, tables, scope, diagnostics),
        () => diagnostics.items.length === before,
      );
      sql = { ...checked, isCheck, source: source.trim() };
    }
  } catch (error) {
    if (error instanceof SourceError) diagnostics.error(error.code, error.place, error.message);
    else if (error instanceof DuckError) diagnostics.error("sql", statement.query.place, error.message);
    else throw error;
  } finally {
    await (await opening)?.close();
  }
  if (sides === undefined) return undefined;
  const names = autoNames("sql", outputs[0], [sides.map(({ queue }) => queue.table.name).join("_")]);
  return {
    ...EMPTY_STEP,
    ...shared,
    ...(isCheck && { givenName: statement.check }),
    kind: "sql",
    within: scope.path,
    place: statement.keyword.place,
    sides,
    outputs,
    sql,
    options: rest,
    autoNames: names,
  };
}

async function findInputs(session: Session, text: QueryText): Promise<InputName[]> {
  const rendered = text.render({ slot: () => "null" });
  const tree = await parseQuery(session, rendered.sql).catch((error: unknown) => {
    throw error instanceof DuckError ? locate(error, text, rendered) : error;
  });
  return [...tablesIn(tree)].map(({ table_name = "", query_location = 0 }) => ({
    name: table_name,
    token: rendered.tokenAt(query_location),
  }));
}

async function checkQuery(
  session: Session,
  text: QueryText,
  target: TableDef | undefined,
  tables: readonly TableDef[],
  { schema }: Scope,
  diagnostics: Diagnostics,
): Promise<CheckedQuery> {
  for (const table of tables) await session.run(createTable(table));
  const hasDecimals = tables.some(({ fields }) => fields.some(({ type }) => type === "decimal"));
  const checked = await new QueryCheck(session, text, target, schema, hasDecimals, diagnostics).run();
  const named = namedColumns(await parseQuery(session, checked.query));
  const all = new Set(tables.flatMap(({ fields }) => fields.map(({ name }) => name)));
  return { ...checked, fields: named && [...all].filter((name) => named.has(name.toLowerCase())) };
}
