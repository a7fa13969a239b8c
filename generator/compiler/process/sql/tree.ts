import { DuckError, type Session } from "../../../../runtime/entries/duckdb.js";

/** The parts of DuckDB's syntax tree that are read here. Any node may have more. */
export interface TreeNode {
  readonly type?: string;
  readonly alias?: string;
  readonly query_location?: number;
  readonly query_location_length?: number;
  readonly table_name?: string;
  readonly schema_name?: string;
  readonly function_name?: string;
  readonly arguments?: ReadonlyArray<{ readonly expression: TreeNode }>;
  readonly schema?: string;
  readonly ref_type?: string;
  readonly column_name_alias?: readonly string[];
  readonly column_names?: readonly string[];
  readonly select_list?: readonly TreeNode[];
  readonly group_expressions?: readonly TreeNode[];
  readonly aggregate_handling?: string;
  readonly modifiers?: readonly TreeNode[];
  readonly cte_map?: {
    readonly map: ReadonlyArray<{ readonly key: string; readonly value: { readonly query_node?: TreeNode } }>;
  };
}

/** One parsed query. */
export interface Tree {
  readonly node: TreeNode;
}

async function scalar(session: Session, sql: string, argument: string): Promise<string> {
  const reader = await session.use((connection) => connection.runAndReadAll(sql, [argument]));
  return String(reader.getRows()[0]?.[0]);
}

/** Parses a query. Anything but one `select` is an error. */
export async function parseQuery(session: Session, sql: string): Promise<Tree> {
  const json = await scalar(session, "select json_serialize_sql($1::varchar)", sql);
  // A node with no place has the largest 64-bit number there, which would not survive the way back.
  const parsed = JSON.parse(json, (key, value: unknown) =>
    key === "query_location" && !Number.isSafeInteger(value) ? undefined : value,
  ) as {
    statements?: Tree[];
    error_type?: string;
    error_message?: string;
    position?: string;
  };
  const [tree] = parsed.statements ?? [];
  if (tree !== undefined) return tree;
  if (parsed.error_type === "parser")
    throw new DuckError(parsed.error_message ?? "", "Parser", Number(parsed.position ?? 0));
  throw new DuckError(
    "a sql statement holds one select query; a pivot needs its values listed with in (…)",
    "Parser",
    0,
  );
}

/** Every node at or under a value of the tree. */
export function* nodesIn(value: unknown): Generator<TreeNode> {
  if (typeof value !== "object" || value === null) return;
  if (!Array.isArray(value)) yield value;
  for (const child of Object.values(value)) yield* nodesIn(child);
}

/** The tables that a query reads, leaving out its own `with` names. */
export function* tablesIn(value: unknown, hidden: readonly string[] = []): Generator<TreeNode> {
  if (typeof value !== "object" || value === null) return;
  const node: TreeNode = value;
  if (
    node.type === "BASE_TABLE" &&
    (node.schema_name || !hidden.includes(node.table_name?.toLowerCase() ?? ""))
  )
    yield node;
  const names = [...hidden];
  for (const { key, value: definition } of node.cte_map?.map ?? []) {
    // In `with loans as (select * from loans)` the inner name is still the queue's.
    const isRecursive = definition.query_node?.type === "RECURSIVE_CTE_NODE";
    yield* tablesIn(definition, isRecursive ? [...names, key.toLowerCase()] : names);
    names.push(key.toLowerCase());
  }
  for (const [key, child] of Object.entries(value)) if (key !== "cte_map") yield* tablesIn(child, names);
}

/**
 * Every name in a query, in lower case, or nothing if it could read a column without naming it: through a star,
 * a position, a natural join, a pivot, a list of new names or a whole row.
 */
export function namedColumns(tree: Tree): Set<string> | undefined {
  const nodes = [...nodesIn(tree)];
  const tables = nodes.filter(({ type }) => type === "BASE_TABLE");
  const rowNames = tables.flatMap(({ table_name = "", alias = "" }) => [
    table_name.toLowerCase(),
    alias.toLowerCase(),
  ]);
  const isOpenEnded = ({ type = "", ref_type, column_names, schema }: TreeNode): boolean =>
    ["STAR", "POSITIONAL_REFERENCE", "PIVOT", "SHOW_REF"].includes(type) ||
    ref_type === "NATURAL" ||
    [column_names?.at(-1), schema].some((name) => name && rowNames.includes(name.toLowerCase()));
  if (nodes.some(isOpenEnded) || tables.some(({ column_name_alias = [] }) => column_name_alias.length > 0))
    return undefined;
  return new Set(
    nodes.flatMap((node) =>
      Object.values(node)
        .flat()
        .flatMap((value: unknown) => (typeof value === "string" ? [value.toLowerCase()] : [])),
    ),
  );
}

/** The query with an `order by` of its keys, if it is grouped and has no order of its own. */
export async function orderedByKeys(session: Session, sql: string): Promise<string> {
  const tree = await parseQuery(session, sql);
  const { modifiers = [], group_expressions = [], aggregate_handling } = tree.node;
  if (modifiers.some(({ type }) => type === "ORDER_MODIFIER")) return sql;
  const keys =
    aggregate_handling === "FORCE_AGGREGATES"
      ? await keysOfGroupByAll(session, tree.node)
      : group_expressions;
  if (keys.length === 0) return sql;
  const orders = keys.map((expression) => ({
    type: "ORDER_DEFAULT",
    null_order: "ORDER_DEFAULT",
    expression,
  }));
  const isLimit = ({ type = "" }: TreeNode): boolean => type.startsWith("LIMIT");
  const ordered = [
    ...modifiers.filter((each) => !isLimit(each)),
    { type: "ORDER_MODIFIER", orders },
    ...modifiers.filter(isLimit),
  ];
  return sqlOf(session, { ...tree, node: { ...tree.node, modifiers: ordered } });
}

/** A tree as SQL. */
export function sqlOf(session: Session, tree: Tree): Promise<string> {
  return scalar(
    session,
    "select json_deserialize_sql($1::varchar::json)",
    JSON.stringify({ error: false, statements: [tree] }),
  );
}

async function keysOfGroupByAll(session: Session, { select_list = [] }: TreeNode): Promise<object[]> {
  const list =
    "select string_agg(distinct function_name, ' ') from duckdb_functions() where function_type = $1";
  const aggregates = new Set((await scalar(session, list, "aggregate")).split(" "));
  const isKey = (item: TreeNode): boolean =>
    ![...nodesIn(item)].some(
      ({ function_name = "", type = "" }) => aggregates.has(function_name) || type.startsWith("WINDOW"),
    );
  const hasStar = select_list.some(({ type }) => type === "STAR");
  // A position is the surest way to name an item, but a star shifts all that follow it.
  const position = (at: number): object => ({
    class: "CONSTANT",
    type: "VALUE_CONSTANT",
    literal: { kind: "INTEGER", text: String(at + 1) },
  });
  return select_list.flatMap((item, at) =>
    !isKey(item) ? [] : hasStar ? [{ ...item, alias: "" }] : [position(at)],
  );
}
