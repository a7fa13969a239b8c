import { sqlName } from "../../../runtime/entries/basics.js";
import { DuckError, Session } from "../../../runtime/entries/duckdb.js";
import type { Word } from "../../compiler/diagnostics.js";
import { QueryText } from "../../compiler/process/sql/text.js";
import { parseQuery, tablesIn, type Tree } from "../../compiler/process/sql/tree.js";
import type { SqlStatement } from "../../compiler/process/syntax.js";
import type { Plan } from "./plan.js";

const MARKER = "playpen_marker";

/** Words that choose columns by their names as text, or turn those names into values. */
const NAME_READERS = ["columns", "pivot", "unpivot", "to_json", "row_to_json"];

/** The keys of DuckDB's syntax tree under which a name is a column's, and those under which it is a table's. */
const ROLES = {
  field:
    /^(?:column_names|alias|using_columns|column_name_alias|aliases|exclude_list|column|schema|rename_list|replace_list|unpivot_names)$/,
  table: /^(?:table_name|relation_name|table|cte_name|cte_map|table_alias)$/,
} as const;

/**
 * Renames a field or a table in a query, and gives the query's `into`. Every column of the old name is
 * renamed, aliases too, or else every table. That keeps the meaning, unless the new name is in use as well.
 */
export async function renameInSql(
  plan: Plan,
  { query, check }: SqlStatement,
  concerns: (queue: string) => boolean,
): Promise<Word | undefined> {
  const { kind, from, to } = plan.renaming;
  const text = new QueryText(query, check !== undefined);
  const session = await Session.open();
  try {
    const parse = (instead?: [number, string]): Promise<Tree> =>
      parseQuery(session, text.render({ slot: () => "null", instead: new Map(instead && [instead]) }).sql);
    const tree = await parse();
    const queues = [...tablesIn(tree)].map(({ table_name = "" }) => table_name);
    if (![...queues, ...(kind === "field" && text.into ? [text.into.text] : [])].some(concerns))
      return text.into;
    const keywords = await session.use((connection) =>
      connection.runAndReadAll("from duckdb_keywords() where keyword_name = lower($1)", [to]),
    );

    for (const [index, token] of text.tokens.entries()) {
      const place = text.placeOf(index);
      const name = token.text.replace(/^"(.*)"$|^'(.*)'$/s, "$1$2").toLowerCase();
      const isText =
        token.kind === "string" ? plan.isOld(name) : token.kind === "word" && NAME_READERS.includes(name);
      if (kind === "field" && isText)
        plan.doubt(place, `this is left as it is, but may depend on the name ${from}`);
      if (!["word", "quoted"].includes(token.kind) || !(plan.isOld(name) || name === to.toLowerCase()))
        continue;
      // Only DuckDB's parser can tell a name from a keyword, a function or a type, so it is shown a marker there.
      const marked = await parse([index, MARKER]).catch((error: unknown) =>
        error instanceof DuckError ? undefined : Promise.reject(error),
      );
      if (
        marked === undefined ||
        shapeOf(marked).replaceAll(MARKER, name) !== shapeOf(tree) ||
        !ROLES[kind === "field" ? "field" : "table"].test(keyOfMarker(marked) ?? "")
      )
        continue;
      if (plan.isOld(name))
        plan.replace(
          place,
          token.text.length,
          token.kind === "quoted" || keywords.currentRowCount > 0 ? sqlName(to) : to,
        );
      else
        plan.diagnostics.error(
          "rename",
          place,
          `this query already has a ${kind === "field" ? "column" : "table"} ${to}; call that something else first`,
        );
    }
    return text.into;
  } finally {
    await session.close();
  }
}

function shapeOf(tree: Tree): string {
  return JSON.stringify(tree, (key, value: unknown) =>
    key.startsWith("query_location") ? undefined : value,
  ).toLowerCase();
}

/** The key under which the marker stands. Where one key serves both columns and tables, a table's gets another. */
function keyOfMarker(value: unknown, key = ""): string | undefined {
  if (value === MARKER) return key;
  if (typeof value !== "object" || value === null) return undefined;
  if (key === "column_names" && Array.isArray(value) && value.slice(0, -1).includes(MARKER)) return "table";
  if ("alias" in value && value.alias === MARKER && !("class" in value)) return "table_alias";
  return Object.entries(value)
    .map(([inner, child]) =>
      keyOfMarker(child, Array.isArray(value) || ["map", "key", "value"].includes(inner) ? key : inner),
    )
    .find((found) => found !== undefined);
}
