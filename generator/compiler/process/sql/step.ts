import { checkOptions, sqlOptions } from "../../../../runtime/entries/connectors.js";
import { createTable, DuckError, Session } from "../../../../runtime/entries/duckdb.js";
import { SourceError, type Diagnostics } from "../../diagnostics.js";
import type { QueueUse, StepDef } from "../model.js";
import { OptionSet } from "../options.js";
import type { Scope } from "../scope.js";
import { autoNames, EMPTY_STEP, sharedOptions, type StepDraft } from "../steps.js";
import type { SqlStatement } from "../syntax.js";
import { locate, QueryCheck } from "./check.js";
import { QueryText } from "./text.js";
import { namedColumns, parseQuery, tablesIn } from "./tree.js";

const IDLE_OPTIONS = ["predict", "minimize", "syntax_version"];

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
  for (const name of IDLE_OPTIONS) {
    const place = options.skip(name);
    if (place !== undefined) diagnostics.warning(place, `the option ${name} is accepted, but does nothing`);
  }
  for (const name of isCheck ? ["where", "name"] : []) {
    const place = options.skip(name);
    if (place !== undefined) diagnostics.error(place, `a check has no option ${name}`);
  }
  const shared = { ...sharedOptions(options, outputs, diagnostics), setsig: options.takeNames("setsig") };
  const rest = isCheck
    ? options.takeRest([checkOptions], "a check")
    : options.takeRest([sqlOptions], "a sql statement");

  const session = await Session.open();
  let sides: QueueUse[] | undefined;
  let sql: StepDef["sql"];
  try {
    sides = await findInputs(session, text, scope);
    const [target, tables] = [outputs[0]?.queue.table, sides.map(({ queue }) => queue.table)];
    if (
      scope.isSound &&
      (isCheck || target?.isBroken === false) &&
      !tables.some(({ isBroken }) => isBroken)
    ) {
      for (const table of tables) await session.run(createTable(table));
      const hasDecimals = tables.some(({ fields }) => fields.some(({ type }) => type === "decimal"));
      const checked = await new QueryCheck(
        session,
        text,
        target,
        scope.schema,
        hasDecimals,
        diagnostics,
      ).run();
      const named = namedColumns(await parseQuery(session, checked.query));
      const all = new Set(tables.flatMap(({ fields }) => fields.map(({ name }) => name)));
      const fields = named && [...all].filter((name) => named.has(name.toLowerCase()));
      sql = { ...checked, fields, isCheck, source: statement.query.text.trim() };
    }
  } catch (error) {
    if (error instanceof SourceError) diagnostics.error(error.place, error.message);
    else if (error instanceof DuckError) diagnostics.error(statement.query.place, error.message);
    else throw error;
  } finally {
    await session.close();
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

async function findInputs(session: Session, text: QueryText, scope: Scope): Promise<QueueUse[]> {
  const rendered = text.render({ slot: () => "null" });
  const tree = await parseQuery(session, rendered.sql).catch((error: unknown) => {
    throw error instanceof DuckError ? locate(error, text, rendered) : error;
  });
  const uses = [...tablesIn(tree)].flatMap(
    ({ table_name = "", query_location = 0 }) =>
      scope.use({ text: table_name, place: text.placeOf(rendered.tokenAt(query_location)) }) ?? [],
  );
  return uses.filter(({ queue }, at) => uses.findIndex((use) => use.queue === queue) === at);
}
