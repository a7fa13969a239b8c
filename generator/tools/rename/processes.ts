import { PARAM_TOKEN } from "../../../runtime/entries/basics.js";
import { CONNECTORS, formatOf } from "../../../runtime/entries/connectors.js";
import { Diagnostics, type Word } from "../../compiler/diagnostics.js";
import type { Generation } from "../../compiler/generate.js";
import { NameMap } from "../../compiler/name-map.js";
import { FIELD_LISTS, fieldsIn, queuesIn } from "../../compiler/process/mentions.js";
import { parseProcess } from "../../compiler/process/parse.js";
import { withBodies, type SqlStatement } from "../../compiler/process/syntax.js";
import type { Plan } from "./plan.js";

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
        : queuesIn(statement);
    if (!isField) for (const queue of queues) if (concerns(queue.text)) plan.respell(queue);
    if (!isField || !concerns(queues[0]?.text ?? "")) continue;
    for (const field of fieldsIn(statement)) if (plan.isOld(field.text)) plan.respell(field);
    for (const { name, value } of statement.options) {
      if (value !== undefined && FIELD_LISTS.has(name.text.toLowerCase()) && PARAM_TOKEN.test(value.text))
        plan.diagnostics.warning(
          "rename",
          value.place,
          `this parameter is left as it is; its value may name ${plan.renaming.from}`,
        );
    }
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
        "rename",
        place,
        `this output's sheet is named after its table; to keep the name, add sheet=${plan.renaming.from}`,
      );
  }
}

/** DuckDB is slow to load, and only a playpen with SQL needs it. */
async function renameInQuery(
  plan: Plan,
  statement: SqlStatement,
  concerns: (queue: string) => boolean,
): Promise<Word | undefined> {
  return (await import("./sql.js")).renameInSql(plan, statement, concerns);
}
