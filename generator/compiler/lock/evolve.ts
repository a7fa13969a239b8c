// Gives a table its id and its fields their numbers, from what the lock has of it.
import {
  FIRST_ADDED,
  sha256,
  typeName,
  type Field,
  type FieldType,
  type TableShape,
} from "../../../runtime/entries/basics.js";
import { nameKey } from "../name-map.js";
import type { Numbering } from "../schema/model.js";
import { versionText, type LockedField, type LockedTable, type Version } from "./lock-file.js";

/** Numbers below this take a tag of four bytes. */
const NUMBER_LIMIT = 2 ** 25;

/** These are a part of the numbers, so their order is fixed. */
const TYPE_CODES: readonly FieldType[] = [
  "num",
  "int",
  "decimal",
  "char",
  "bool",
  "date",
  "datetime",
  "array",
];

/** A table's new entry in the lock. */
export interface Evolution {
  readonly locked: LockedTable;
  readonly numbering: Numbering;
  readonly numbers: readonly number[];
}

/** Works out a table's entry. `isTaken` knows the ids of all tables. */
export function evolve(
  table: TableShape,
  before: LockedTable | undefined,
  isTaken: (id: string) => boolean,
): Evolution {
  if (before !== undefined && isAsLocked(table, before)) {
    const numbering = { id: before.ids.join(), otherIds: [], reserved: [] };
    return { locked: before, numbering, numbers: before.fields.map(({ number }) => number) };
  }
  const { fields, numbers } = numberFields(table, before);
  const now = statesOf(fields);
  const { id, versions } =
    before === undefined
      ? { id: freeId(shapeOf(table), isTaken), versions: [] }
      : chooseId(before, fields, isTaken);
  const others = [...new Set(versions.map((version) => version.id))].filter((other) => other !== id);
  return {
    locked: { name: table.name, ids: [id], fields, versions },
    numbers,
    numbering: {
      id,
      otherIds: others.map((other) => ({
        id: other,
        reason: obstacles(versions, other, now, fields).join("; "),
      })),
      reserved: fields
        .flatMap(({ number, state }) => (isLive(state) ? [] : number))
        .toSorted((a, b) => a - b),
    },
  };
}

/** Whether a table has never lost a field or an id, and is just as the lock has it. Most are. */
function isAsLocked({ name, fields }: TableShape, locked: LockedTable): boolean {
  const isSame = (field: Field, own: LockedField | undefined): boolean =>
    own?.name === field.name &&
    own.type === typeName(field) &&
    own.state === (field.required ? "required" : "optional");
  const isPlain = locked.name === name && locked.ids.length === 1 && locked.versions.length === 0;
  return (
    isPlain &&
    fields.length === locked.fields.length &&
    fields.every((field, at) => isSame(field, locked.fields[at]))
  );
}

/** Whether a field in this state is in its table. */
export function isLive(state: LockedField["state"] | undefined): boolean {
  return state === "required" || state === "optional";
}

/** A table's first id is the hash of this, as it was before there were locks. */
function shapeOf({ name, fields }: TableShape): string {
  return `${name}(${fields.map((field) => `${field.name}:${typeName(field)}`).join(",")})`.toLowerCase();
}

function hashOf(text: string, attempt: number): string {
  return sha256(attempt === 0 ? text : `${text} ${attempt}`);
}

function freeId(text: string, isTaken: (id: string) => boolean): string {
  for (let attempt = 0; ; attempt++) {
    const id = `0x${hashOf(text, attempt).slice(0, 16)}`;
    if (!isTaken(id)) return id;
  }
}

/** The number of a field that is added comes from its name and type, so two branches need not know of each other's. */
function freeNumber({ name, type }: Field, fields: readonly LockedField[]): number {
  for (let attempt = 0; ; attempt++) {
    const stem =
      FIRST_ADDED / 8 +
      (Number.parseInt(hashOf(nameKey(name), attempt).slice(0, 12), 16) % ((NUMBER_LIMIT - FIRST_ADDED) / 8));
    const number = stem * 8 + TYPE_CODES.indexOf(type);
    if (
      !fields.some(
        (other) =>
          other.number === number || (other.number >> 3 === stem && nameKey(other.name) !== nameKey(name)),
      )
    )
      return number;
  }
}

function numberFields(
  table: TableShape,
  before: LockedTable | undefined,
): { fields: LockedField[]; numbers: number[] } {
  const names = new Set(table.fields.map(({ name }) => nameKey(name)));
  const fields = (before?.fields ?? []).map((field): LockedField => ({
    ...field,
    state: field.state === "replaced" || names.has(nameKey(field.name)) ? "replaced" : "removed",
  }));
  const known = new Map(fields.map((field) => [`${nameKey(field.name)} ${field.type}`, field]));
  let previous: LockedField | undefined;
  const numbers = table.fields.map((field, index) => {
    const [{ name }, type] = [field, typeName(field)];
    const old = known.get(`${nameKey(name)} ${type}`);
    const number = old?.number ?? (before === undefined ? index + 1 : freeNumber(field, fields));
    const own = Object.assign(old ?? {}, {
      name,
      number,
      type,
      state: field.required ? "required" : "optional",
    } as const);
    // A new line goes where its row is in `tables.csv`, so the lock conflicts only where that does.
    if (old === undefined)
      fields.splice(previous === undefined ? 0 : fields.lastIndexOf(previous) + 1, 0, own);
    previous = own;
    return number;
  });
  return { fields, numbers };
}

function statesOf(fields: readonly LockedField[]): Version["states"] {
  const states = new Map<number, "required" | "optional" | "removed">();
  for (const { number, state } of fields) if (state !== "replaced") states.set(number, state);
  return states;
}

/** The present id if the change allows, or else an earlier one that fits again, or else a new one. */
function chooseId(
  before: LockedTable,
  fields: readonly LockedField[],
  isTaken: (id: string) => boolean,
): { id: string; versions: Version[] } {
  const [now, then] = [statesOf(fields), statesOf(before.fields)];
  const left = before.ids.map((id) => ({ id, states: then }));
  const versions = [...before.versions, ...left];
  const unmet = requirements(then, now, fields);
  const kept = undoesRetyping(before, fields)
    ? undefined
    : before.ids.find((id) => unmet.length + retypings(versions, id, now, fields).length === 0);
  if (kept !== undefined)
    return { id: kept, versions: [...before.versions, ...left.filter(({ id }) => id !== kept)] };
  const resumed = before.versions.findLast(
    ({ id }) => !before.ids.includes(id) && obstacles(versions, id, now, fields).length === 0,
  )?.id;
  const [present = ""] = before.ids;
  const id = resumed ?? freeId(versionText({ id: present, states: now }), isTaken);
  return {
    id,
    versions: [...versions, { id, states: now }],
  };
}

/** Whether the last change gave a removed field's name to another type, and this one takes that field out again. */
function undoesRetyping({ versions, fields: before }: LockedTable, fields: readonly LockedField[]): boolean {
  const [[left, entered], now] = [versions.slice(-2), statesOf(fields)];
  if (
    left === undefined ||
    entered === undefined ||
    versionText(entered) !== versionText({ ...entered, states: statesOf(before) })
  )
    return false;
  const hasRetyped = [...left.states].some(([number, state]) => state === "removed" && !now.has(number));
  const hasChanged = before.some(({ number, state }) => isLive(state) && !isLive(now.get(number)));
  return (
    hasRetyped &&
    hasChanged &&
    fields.every(({ number, state }) => isLive(state) === isLive(left.states.get(number)))
  );
}

/** Why bytes that have an id cannot be read as the table is now. */
function obstacles(
  versions: readonly Version[],
  id: string,
  now: Version["states"],
  fields: readonly LockedField[],
): string[] {
  const unmet = versions.flatMap((version) =>
    version.id === id ? [requirements(version.states, now, fields)] : [],
  );
  return [
    ...retypings(versions, id, now, fields),
    ...(unmet.some(({ length }) => length === 0) ? [] : (unmet.at(-1) ?? [])),
  ];
}

/** The fields that have ever had another type under an id, or may have. */
function retypings(
  versions: readonly Version[],
  id: string,
  now: Version["states"],
  fields: readonly LockedField[],
): string[] {
  const numbers = new Set(fields.map(({ number }) => number));
  if (
    versions.some(
      (version) => version.id === id && [...version.states.keys()].some((number) => !numbers.has(number)),
    )
  )
    return ["the lock has lost a field's line, so its type is not known"];
  return fields.flatMap(({ name, number, type }) => {
    const isGone =
      !isLive(now.get(number)) && versions.some((version) => version.id === id && version.states.has(number));
    const heir =
      isGone && fields.find((other) => isLive(other.state) && nameKey(other.name) === nameKey(name));
    return heir ? `${name} has changed its type from ${type} to ${heir.type}` : [];
  });
}

/** The required fields that only one of two versions has. */
function requirements(
  then: Version["states"],
  now: Version["states"],
  fields: readonly LockedField[],
): string[] {
  const hasName = (states: Version["states"], name: string): boolean =>
    fields.some((field) => isLive(states.get(field.number)) && nameKey(field.name) === nameKey(name));
  return fields.flatMap(({ name, number }) => {
    const [was, is] = [then.get(number), now.get(number)];
    if (is === "required" && !isLive(was) && !hasName(then, name))
      return `the required field ${name} has been added`;
    return was === "required" && !isLive(is) && !hasName(now, name)
      ? `the required field ${name} has been removed`
      : [];
  });
}
