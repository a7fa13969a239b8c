import { DIVIDE, DuckError, MACROS, type Session } from "../../../../runtime/entries/duckdb.js";
import { nodesIn, parseQuery, sqlOf, type Tree, type TreeNode } from "./tree.js";

const EXACT = /^(?:DECIMAL.*|U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER(?:_LITERAL)?)$/;

/**
 * Keeps a query's arithmetic on decimals exact. DuckDB would divide and average them as doubles, and give a product
 * only 18 digits. `sample` is the same query with a value in place of each parameter.
 */
export async function withExactDecimals(session: Session, query: string, sample: string): Promise<string> {
  const trees = [await parseQuery(session, sample), await parseQuery(session, query)] as const;
  const [probes = [], nodes = []] = trees.map((tree) => [...nodesIn(tree)].filter(isArithmetic).toReversed());
  const expression = async (sql: string, ...operands: readonly TreeNode[]): Promise<TreeNode> => {
    const [made = {}] = (await parseQuery(session, `select ${sql}`)).node.select_list ?? [];
    for (const slot of [...nodesIn(made)].filter(({ column_names }) => column_names))
      become(slot, operands[Number(slot.column_names?.[0]?.slice(1))] ?? {});
    return made;
  };
  let hasChanged = false;
  if (probes.length > 0) await session.run(MACROS);
  for (const [at, probe] of probes.entries()) {
    const types = await operandTypes(
      session,
      trees[0],
      probe,
      await expression(
        `chr(${operandsOf(probe)
          .map((_, index) => `x${index}, `)
          .join("")}null)`,
        ...operandsOf(probe),
      ),
    );
    const scale = types.map((type) => /^DECIMAL\(\d+,(\d+)\)$/.exec(type)?.[1]);
    const first = scale.findIndex(Boolean);
    if (first < 0 || !types.every((type) => EXACT.test(type))) continue;
    for (const node of [probe, nodes[at] ?? {}]) {
      const operands = operandsOf(node);
      const aggregate = (function_name: string): TreeNode =>
        structuredClone({ ...node, function_name, qualified_name: { path: [function_name] }, alias: "" });
      if (node.function_name === "*")
        become(
          operands[first] ?? {},
          await expression(`x0::decimal(38, ${scale[first]})`, { ...operands[first] }),
        );
      else
        become(
          node,
          await expression(
            `${DIVIDE}(x0, x1)`,
            ...(node.function_name === "/" ? operands : [aggregate("sum"), aggregate("count")]),
          ),
        );
    }
    hasChanged = true;
  }
  return hasChanged ? sqlOf(session, trees[1]) : query;
}

function isArithmetic({ function_name: name = "", arguments: given }: TreeNode): boolean {
  return given?.length === (/^(?:avg|mean)$/i.test(name) ? 1 : /^[*/]$/.test(name) ? 2 : -1);
}

function operandsOf(node: TreeNode): TreeNode[] {
  return (node.arguments ?? []).map(({ expression }) => expression);
}

/** Turns a node into another where it stands, under its own alias. */
function become(node: TreeNode, other: TreeNode): void {
  const { alias = "" } = node;
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, other, { alias });
}

/** DuckDB names the types of an expression's parts only when it refuses them, so they are put in a call that no function takes. */
async function operandTypes(session: Session, tree: Tree, node: TreeNode, call: TreeNode): Promise<string[]> {
  const own = { ...node };
  become(node, call);
  const sql = await sqlOf(session, tree);
  become(node, own);
  const message = await session.run(`describe ${sql}`).then(
    () => "",
    (error: unknown) => (error instanceof DuckError ? error.message : Promise.reject(error)),
  );
  return /'chr\((.*), [^,]*\)'/.exec(message)?.[1]?.split(", ") ?? [];
}
