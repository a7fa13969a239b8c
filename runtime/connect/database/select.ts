import { PlaypenError } from "../../core/errors.js";
import type { Params } from "../params/params.js";
import { PARAM_TOKEN } from "../params/template.js";
import { sqlTokens, templateOf } from "../sql/tokens.js";
import type { Database, Query, SqlParam } from "./database.js";

const AFTER_FROM = /^(?:where|group|having|window|qualify|order|limit|offset|fetch|option)$/;

/** A `select=` option as one statement with bound parameters. With no `from`, it reads `ownTable`. */
export async function bindSelect(
  select: string,
  database: Database,
  params: Params,
  ownTable: () => Promise<string>,
): Promise<Pick<Query, "sql" | "params">> {
  const bound: SqlParam[] = [];
  const pieces: string[] = [];
  let [depth, previous, isOver] = [0, "", false];
  let [hasFrom, fromAt]: [boolean, number | undefined] = [false, undefined];
  for (const token of sqlTokens(select, 0, database.quote("a").startsWith("["))) {
    const { kind, text } = token;
    if (kind === "space" || kind === "comment") {
      pieces.push(" ");
      continue;
    }
    if (isOver && text !== ";") throw new PlaypenError("select= takes one statement");
    const word = text.toLowerCase();
    depth += text === "(" ? 1 : text === ")" ? -1 : 0;
    if (depth < 0 || kind === "unclosed") throw new PlaypenError(`select= has a ${text} that is not matched`);
    // `is distinct from` is a comparison.
    hasFrom ||= depth === 0 && word === "from" && previous !== "distinct";
    if (depth === 0 && AFTER_FROM.test(word) && previous !== "." && previous !== "as")
      fromAt ??= pieces.length;
    isOver ||= text === ";";
    // The N of SQL Server's N'text' has no place before a placeholder.
    if (PARAM_TOKEN.test(text) && pieces.at(-1)?.toLowerCase() === "n") pieces.pop();
    if (!PARAM_TOKEN.test(text)) pieces.push(isOver ? "" : text);
    else
      pieces.push(
        database.placeholder(
          bound.push({ text: params.char(templateOf(token)), isQuoted: kind === "string" }) - 1,
        ),
      );
    previous = word;
  }
  if (!hasFrom) pieces.splice(fromAt ?? pieces.length, 0, ` from ${await ownTable()} `);
  return { sql: pieces.join("").trim(), params: bound };
}
