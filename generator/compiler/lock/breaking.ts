import { typeName } from "../../../runtime/entries/basics.js";
import { Diagnostics, type Place } from "../diagnostics.js";
import { byCodeUnit, NameMap } from "../name-map.js";
import type { FieldDef, TableDef } from "../schema/model.js";

const RULES = ["required", "values", "min", "max", "arraylen"] as const;

/** Reports each change since some earlier tables that breaks their bytes or their readers. `since` names those. */
export function reportBreaking(
  before: readonly TableDef[],
  after: readonly TableDef[],
  since: string,
  diagnostics: Diagnostics,
): void {
  const byId = new Map(
    after.flatMap((table) => [table, ...table.otherIds].map(({ id }) => [id, table] as const)),
  );
  const byName = new NameMap(after.map((table) => [table.name, table]));
  for (const old of before) {
    const table = byId.get(old.id) ?? byName.get(old.name);
    if (table === undefined)
      diagnostics.error(
        "breaking-change",
        old.place.file.path,
        `the table ${old.name} has been removed since ${since}`,
      );
    else
      for (const [place, change] of changes(old, table))
        diagnostics.error("breaking-change", place, `since ${since}, ${change}`);
  }
}

function* changes(old: TableDef, table: TableDef): Generator<[Place, string]> {
  const known = table.otherIds.find(({ id }) => id === old.id);
  if (old.id !== table.id) {
    const reason =
      known === undefined
        ? "the lock does not have its old one"
        : known.reason || "old code does not know it";
    yield [table.place, `${table.name} has a new id: ${reason}`];
    if (known === undefined) return;
  }
  const byNumber = new Map(table.fields.map((field, at) => [field.number ?? at + 1, field]));
  const byName = new NameMap(table.fields.map((field) => [field.name, field]));
  for (const [at, was] of old.fields.entries()) {
    const [field, namesake] = [byNumber.get(was.number ?? at + 1), byName.get(was.name)];
    if (field !== undefined) yield* ruleChanges(table, was, field);
    else if (namesake !== undefined && typeName(namesake) !== typeName(was) && old.id !== table.id) continue;
    else if (!was.required || old.id === table.id)
      yield [
        table.place,
        `the field ${was.name} has been removed from ${table.name}${namesake ? ", and its name has another number" : ""}; old readers would take it for missing`,
      ];
  }
}

function* ruleChanges({ name }: TableDef, was: FieldDef, field: FieldDef): Generator<[Place, string]> {
  if (typeName(was) !== typeName(field))
    yield [
      field.place,
      `the number of ${was.name} in ${name} has gone to the ${typeName(field)} field ${field.name}`,
    ];
  for (const rule of RULES) {
    const [then, now] = [was[rule], field[rule]].map((value) =>
      typeof value === "object" ? value.toSorted(byCodeUnit).join("|") : String(value ?? "not set"),
    );
    if (then !== now)
      yield [field.place, `the rule ${rule} of ${field.name} in ${name} has changed from ${then} to ${now}`];
  }
}
