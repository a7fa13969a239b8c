// `src/queues.lock` as text. Each line stands by itself, and keeps its place, so that branches merge.
import { Diagnostics, hasMergeMark, lineOf, SourceError, SourceFile, type Place } from "../diagnostics.js";
import { byCodeUnit, nameKey, NameMap } from "../name-map.js";
import { readOnce } from "../read-once.js";

/** A field that has left its table is `removed`. One whose name has gone to another type is `replaced`. */
const STATES = ["required", "optional", "removed", "replaced"] as const;
const MARKS = { required: "!", optional: "", removed: "-" } as const;

const HEADER = `# Kept by gen queues. Commit it: stored batches and other services depend on these ids and numbers.
# If branches conflict here, keep the lines of both.
`;

const TABLE = /^table (\S+) (0x[\da-f]{16})$/;
const FIELD = /^field (\S+) (\S+) ([1-9]\d{0,7}) (\S+) (required|optional|removed|replaced)$/;
const VERSION = /^version (\S+) (0x[\da-f]{16})((?: \d+[!-]?)+)$/;
const ORIGIN = /^(renamed|included) (\S+) (\S+)$/;
const OUTPUT = /^(folder|file) (.+)$/;

/** A number, and the field that it belongs to for good. */
export interface LockedField {
  readonly name: string;
  readonly number: number;
  readonly type: string;
  readonly state: (typeof STATES)[number];
}

/** A table's fields, by number, as they stood when it took or left an id. */
export interface Version {
  readonly id: string;
  readonly states: ReadonlyMap<number, keyof typeof MARKS>;
}

/** What a lock has of one table. Only a merge leaves it with other than one id. */
export interface LockedTable {
  readonly name: string;
  readonly ids: string[];
  readonly fields: LockedField[];
  readonly versions: Version[];
}

/** A lock. It also remembers where `emit` has written, so that what is no longer generated can be removed. */
export interface Lock {
  readonly tables: NameMap<LockedTable>;
  /** The origin of each own field that has been renamed, and of each included field that a table has. */
  readonly origins: Map<string, string>;
  readonly included: Map<string, string>;
  readonly folders: string[];
  readonly files: string[];
}

/** Reads a lock. With no file, it is empty. */
export function readLock(file: SourceFile | undefined, diagnostics: Diagnostics): Lock {
  return readLines(file ?? new SourceFile("", ""), diagnostics);
}

const readLines = readOnce((file, diagnostics): Lock => {
  const lock: Lock = {
    tables: new NameMap(),
    origins: new Map(),
    included: new Map(),
    folders: [],
    files: [],
  };
  if (hasMergeMark(file, "remove the marks, and keep the lines of both sides", diagnostics)) return lock;
  const reader = new Reader(lock);
  for (const { 0: line, index } of file.text.matchAll(/^[^#\n].*/gm))
    diagnostics.attempt(() => reader.read(line.trim(), file.at(index)));
  for (const { name, ids } of lock.tables.values())
    if (ids.length === 0)
      diagnostics.error(
        "lock",
        file.at(file.text.indexOf(` ${name} `) + 1),
        `the line with the id of ${name} is gone; restore it from version control`,
      );
  return lock;
});

class Reader {
  private last: { table: LockedTable; seen: Map<number | string, { at: number; place: Place }> } | undefined;
  private readonly opened = new Map<LockedTable, NonNullable<Reader["last"]>>();

  constructor(private readonly lock: Lock) {}

  read(line: string, place: Place): void {
    const [whole, first = "", second = "", third = "", type = "", state] =
      FIELD.exec(line) ??
      TABLE.exec(line) ??
      VERSION.exec(line) ??
      ORIGIN.exec(line) ??
      OUTPUT.exec(line) ??
      [];
    if (line === "") return;
    if (whole === undefined)
      throw new SourceError(
        "lock",
        place,
        "this is not a line of a lock; restore the file from version control",
      );
    if (state !== undefined)
      return this.addField(
        first,
        { name: second, number: Number(third), type, state: state as LockedField["state"] },
        place,
      );
    if (line.startsWith("table")) this.open(first).table.ids.push(second);
    else if (line.startsWith("version"))
      this.open(first).table.versions.push({ id: second, states: statesIn(third) });
    else if (third !== "") this.lock[first === "renamed" ? "origins" : "included"].set(second, third);
    else this.lock[first === "file" ? "files" : "folders"].push(second);
  }

  private addField(tableName: string, field: LockedField, place: Place): void {
    const { table, seen } = this.open(tableName);
    const identity = `${nameKey(field.name)} ${field.type}`;
    const earlier = seen.get(field.number) ?? seen.get(identity);
    const twin = earlier && table.fields[earlier.at];
    if (earlier === undefined || twin === undefined) {
      const entry = { at: table.fields.push(field) - 1, place };
      seen.set(field.number, entry).set(identity, entry);
    } else if (seen.get(field.number) !== seen.get(identity)) {
      const problem =
        twin.number === field.number
          ? `the number ${field.number} of ${table.name} is given twice: to ${field.name} here, and to ${twin.name}`
          : `${field.name} of ${table.name} has two numbers: ${field.number} here, and ${twin.number}`;
      throw new SourceError(
        "lock",
        place,
        `${problem} at ${lineOf(earlier.place)}. If a merge has kept a field's line from before gen rename, remove that line`,
      );
    } else if (STATES.indexOf(field.state) < STATES.indexOf(twin.state)) {
      table.fields[earlier.at] = field;
    }
  }

  private open(name: string): NonNullable<Reader["last"]> {
    if (this.last?.table.name === name) return this.last;
    const fresh = { name, ids: [], fields: [], versions: [] };
    const table = this.lock.tables.claim(name, fresh) ?? fresh;
    this.last = this.opened.get(table) ?? { table, seen: new Map() };
    this.opened.set(table, this.last);
    return this.last;
  }
}

function statesIn(text: string): Version["states"] {
  return new Map(
    text
      .trim()
      .split(" ")
      .map((word) => [
        Number.parseInt(word, 10),
        word.endsWith("!") ? "required" : word.endsWith("-") ? "removed" : "optional",
      ]),
  );
}

/** A version as the lock spells it. */
export function versionText({ id, states }: Version): string {
  return `${id} ${[...states]
    .toSorted(([a], [b]) => a - b)
    .map(([number, state]) => number + MARKS[state])
    .join(" ")}`;
}

/** A lock's text. */
export function lockText({ tables, origins, included, folders, files }: Lock): string {
  const block = (lines: readonly string[]): string =>
    lines.length === 0 ? "" : `\n${[...new Set(lines)].join("\n")}\n`;
  const blocks = tables.values().map(({ name, ids, fields, versions }) =>
    block([
      ...ids.map((id) => `table ${name} ${id}`),
      // A version that comes again keeps its latest place.
      ...[
        ...new Set(versions.map((version) => `version ${name} ${versionText(version)}`).toReversed()),
      ].toReversed(),
      ...fields.map((field) => `field ${name} ${field.name} ${field.number} ${field.type} ${field.state}`),
    ]),
  );
  return (
    HEADER +
    block([...folders.map((path) => `folder ${path}`), ...files.map((path) => `file ${path}`)]) +
    block([...origins].map((pair) => `renamed ${pair.join(" ")}`).toSorted(byCodeUnit)) +
    block([...included].map((pair) => `included ${pair.join(" ")}`).toSorted(byCodeUnit)) +
    blocks.join("")
  );
}
