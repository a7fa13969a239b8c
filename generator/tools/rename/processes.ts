import { PARAM_TOKEN } from "../../../runtime/entries/basics.js";
import { CONNECTORS, formatOf } from "../../../runtime/entries/connectors.js";
import { Diagnostics, type Word } from "../../compiler/diagnostics.js";
import type { Generation } from "../../compiler/generate.js";
import { NameMap } from "../../compiler/name-map.js";
import { PARTITION } from "../../compiler/process/endpoint.js";
import { parseProcess } from "../../compiler/process/parse.js";
import type { Option, SqlStatement, Statement, Value } from "../../compiler/process/syntax.js";
import { parseWhere, type Expression } from "../../compiler/process/where/parse.js";
import type { Plan } from "./plan.js";

const LIST_ITEM = /(?<=(?:^|,)\s*)\p{XIDC}+(?=\s*(?:,|$))/gu;

/** The options that name fields, and how to find those names in each. */
const FIELD_LISTS = new Map([
  ["by", LIST_ITEM],
  ["filename", LIST_ITEM],
  ["order", /(?<=(?:^|,)\s*-?)\p{XIDC}+(?=\s*(?:,|$))/gu],
  ["columns", /(?<=(?:^|,)\s*)\p{XIDC}+(?=\s*=)/gu],
  ["key", LIST_ITEM],
]);

/** Renames a field or a table in every `.strm` file, which must have no errors. */
export async function renameInProcesses(plan: Plan, { processFiles, tables }: Generation): Promise<void> {
  const isField = plan.renaming.kind === "field";
  const holders = new NameMap(
    tables.map(({ name, fields }) => [
      name,
      isField ? fields.some((field) => plan.isOld(field.name)) : plan.isOld(name),
    ]),
  );
  const concerns = (queue: string): boolean => holders.get(queue) ?? false;
  for (const statement of processFiles.flatMap((file) => withBodies(parseProcess(file, new Diagnostics())))) {
    if (statement.kind === "about") continue;
    const queues =
      statement.kind === "sql"
        ? [(await renameInQuery(plan, statement, concerns)) ?? []].flat()
        : "queue" in statement
          ? [statement.queue]
          : [...statement.inputs.flat(), ...statement.outputs];
    if (!isField) for (const queue of queues) if (concerns(queue.text)) plan.respell(queue);
    if (isField && concerns(queues[0]?.text ?? ""))
      for (const option of statement.options) renameInOption(plan, option);
    if (isField && statement.kind === "out" && concerns(statement.queue.text))
      for (const { 1: text = "", index } of statement.path.text.matchAll(PARTITION))
        if (plan.isOld(text)) plan.respell({ text, place: statement.path.placeOf(index + 1) });
  }
}

/**
 * Follows the names that steps get from their queues, since an output's name is its signal. Gives the
 * new name of each signal that changes.
 */
export function renameSignals(plan: Plan, before: Generation, after: Generation): Map<string, string> {
  const all = new Map<string, string>();
  for (const [index, { steps }] of before.processes.entries()) {
    const outputs = steps.flatMap((step, at) =>
      step.kind === "out" ? [{ step, name: after.processes[index]?.steps[at]?.name ?? step.name }] : [],
    );
    const changed = outputs
      .filter(({ step, name }) => step.name !== name)
      .map(({ step, name }) => [step.name, name] as const);
    const names = new NameMap(changed);
    for (const signal of steps.flatMap(({ getsig }) => getsig)) {
      const name = names.get(signal.text);
      if (name !== undefined) plan.respell(signal, name);
    }
    for (const [old, name] of changed) all.set(old, name);
  }
  return all;
}

/** Lists the workbook outputs whose sheet gets a new name with its table. */
export function listSheets(plan: Plan, { processes }: Generation): void {
  for (const { kind, path = "", options, input, place } of processes.flatMap(({ steps }) => steps)) {
    const isUnnamedSheet =
      kind === "out" && formatOf(CONNECTORS, path, options.db).writer?.parts && options.sheet === undefined;
    if (isUnnamedSheet && plan.isOld(input[0]?.queue.table.name ?? ""))
      plan.diagnostics.warning(
        place,
        `this output's sheet is named after its table; to keep the name, add sheet=${plan.renaming.from}`,
      );
  }
}

/** The statements, with those inside each subprocess. */
export function withBodies(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((each) => [each, ...withBodies((each.kind === "subprocess" && each.body) || [])]);
}

/** DuckDB is slow to load, and only a playpen with SQL needs it. */
async function renameInQuery(
  plan: Plan,
  statement: SqlStatement,
  concerns: (queue: string) => boolean,
): Promise<Word | undefined> {
  return (await import("./sql.js")).renameInSql(plan, statement, concerns);
}

function renameInOption(plan: Plan, { name, value }: Option): void {
  if (value === undefined) return;
  const option = name.text.toLowerCase();
  const words = option === "where" ? namesIn(parseWhere(value)) : listed(value, FIELD_LISTS.get(option));
  for (const word of words) if (plan.isOld(word.text)) plan.respell(word);
  if (FIELD_LISTS.has(option) && PARAM_TOKEN.test(value.text))
    plan.diagnostics.warning(
      value.place,
      `this parameter is left as it is; its value may name ${plan.renaming.from}`,
    );
}

function namesIn(expression: Expression): Word[] {
  if (expression.kind === "call") return expression.operands.flatMap(namesIn);
  return expression.kind === "name" && expression.text !== "nil" ? [expression] : [];
}

function listed(value: Value, pattern: RegExp | undefined): Word[] {
  return pattern === undefined
    ? []
    : [...value.text.matchAll(pattern)].map(({ 0: text, index }) => ({ text, place: value.placeOf(index) }));
}
