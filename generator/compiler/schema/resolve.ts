import {
  closest,
  didYouMean,
  grouped,
  headerOf,
  list,
  MAX_COLUMNS,
  MAX_NESTING,
  memoized,
  quote,
} from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostics, type Word } from "../diagnostics.js";
import { jsonName, nameProblem, pascalCase, protoName } from "../emit/names.js";
import { nameKey, NameMap } from "../name-map.js";
import { MARKERS, type Block, type Entry } from "./blocks.js";
import type { FieldDef, TableDef } from "./model.js";

/** What two fields of a table must not share. A field is in many tables, so each key is worked out once. */
const CLASHES: ReadonlyArray<[string, (field: FieldDef) => string]> = [
  ["the same name in protobuf libraries", memoized((field: FieldDef) => jsonName(protoName(field.name)))],
  [
    "the same header, by their names or their column cells in dictionary.csv",
    memoized((field: FieldDef) => headerOf(field).toLowerCase()),
  ],
];

/** Works out every table's fields from its parents and its own rows. A parent may be among the `included` tables. */
export function resolveTables(
  blocks: readonly Block[],
  fields: NameMap<FieldDef>,
  included: NameMap<TableDef>,
  diagnostics: Diagnostics,
): TableDef[] {
  const named = nameBlocks(blocks, included, diagnostics);
  const resolver = new Resolver(named, fields, included, diagnostics);
  return blocks
    .map((block) => resolver.resolve(block))
    .filter((_, at) => named.get(blocks[at]?.name.text ?? "") === blocks[at]);
}

function nameBlocks(
  blocks: readonly Block[],
  included: NameMap<TableDef>,
  diagnostics: Diagnostics,
): NameMap<Block> {
  const byName = new NameMap<Block>();
  const byClass = new Map<string, Pick<Block, "name">>(
    included
      .values()
      .map(({ name, place }) => [pascalCase(protoName(name)), { name: { text: name, place } }]),
  );
  for (const block of blocks) {
    const { text, place } = block.name;
    const problem = nameProblem("table", text);
    if (problem !== undefined) diagnostics.error("bad-name", place, problem);
    const [twin, rival] = [byName.claim(text, block), byClass.get(pascalCase(protoName(text)))];
    if (twin !== undefined) {
      diagnostics.error(
        "duplicate",
        place,
        `the table ${quote(text)} is already defined, as ${quote(twin.name.text)} at ${lineOf(twin.name.place)}`,
      );
    } else if (rival !== undefined && nameKey(rival.name.text) !== nameKey(text)) {
      const other = `${quote(rival.name.text)} at ${lineOf(rival.name.place)}`;
      diagnostics.error(
        "bad-name",
        place,
        `the tables ${quote(text)} and ${other} would both be ${pascalCase(text)}Queue; rename one`,
      );
    }
    byClass.set(pascalCase(protoName(text)), block);
  }
  return byName;
}

class Resolver {
  private readonly resolved = new Map<Block, TableDef>();
  /** The tables being resolved, each a parent of the one before. */
  private readonly path: Block[] = [];

  constructor(
    private readonly blocks: NameMap<Block>,
    private readonly fields: NameMap<FieldDef>,
    private readonly included: NameMap<TableDef>,
    private readonly diagnostics: Diagnostics,
  ) {}

  resolve(block: Block): TableDef {
    const known = this.resolved.get(block);
    if (known !== undefined) return known;
    const errorsBefore = this.diagnostics.errorCount;
    this.path.push(block);
    const parents = block.parents.map((parent) => this.parent(parent));
    this.path.pop();
    const parentsAreSound = parents.every((parent) => parent !== undefined && !parent.isBroken);
    const inherited = this.inherit(
      block,
      parents.filter((parent) => parent !== undefined),
      parentsAreSound,
    );
    const own = block.entries
      .filter(({ markers }) => !markers.includes("keep") && !markers.includes("drop"))
      .flatMap((entry) => this.field(entry) ?? []);
    const marked = (marker: Entry["markers"][number]): FieldDef[] =>
      block.entries.flatMap(({ text, markers }) => (markers.includes(marker) && this.fields.get(text)) || []);
    const keys = new Set(marked("key"));
    const passedOn = parents.flatMap((parent) =>
      (parent?.marked ?? [])
        .flatMap((name) => this.fields.get(name) ?? [])
        .filter((field) => inherited.has(field)),
    );
    const required = new Set([...passedOn, ...marked("required")]);
    const fields = [...new Set([...inherited.keys(), ...own])].map((field): FieldDef =>
      keys.has(field)
        ? { ...field, required: true, key: true }
        : required.has(field)
          ? { ...field, required: true }
          : field,
    );
    const origins = new Map([...inherited].map(([field, origin]) => [field.name, origin]));
    const isSound = (): boolean =>
      parentsAreSound && !block.isBroken && this.diagnostics.errorCount === errorsBefore;
    if (isSound()) this.check(block, fields);
    const { name, descr, nofanout } = block;
    if (block.parents.length === 0 && this.blocks.has(descr) && this.blocks.get(descr) !== block) {
      this.diagnostics.warning(
        "ignored",
        name.place,
        `the description of ${name.text} is the name of a table; to inherit from ${descr}, move it to the inherit column`,
      );
    }
    const isBroken = !isSound() || fields.some((field) => field.isBroken);
    const table = {
      name: name.text,
      descr,
      nofanout,
      fields,
      origins,
      place: name.place,
      isBroken,
      marked: [...required].map((field) => field.name),
      id: "0x0",
      otherIds: [],
      reserved: [],
    };
    this.resolved.set(block, table);
    return table;
  }

  private parent({ text, place }: Word): TableDef | undefined {
    const block = this.blocks.get(text);
    if (block === undefined) {
      if (this.included.has(text)) return this.included.get(text);
      const hint = /[\s,;]/.test(text)
        ? "; give each parent a cell of its own, and quote a description that has commas"
        : "";
      this.diagnostics.error(
        "unknown-table",
        place,
        `unknown parent table ${quote(text)}${didYouMean(text, [...this.blocks.names(), ...this.included.names()]) || hint}`,
      );
    } else if (this.path.includes(block)) {
      const cycle = [...this.path.slice(this.path.indexOf(block)), block].map(({ name }) => name.text);
      this.diagnostics.error("cycle", place, `inheritance goes in a cycle: ${cycle.join(" -> ")}`);
    } else if (this.path.length > MAX_NESTING) {
      this.diagnostics.error("limit", place, `inheritance is nested deeper than the limit of ${MAX_NESTING}`);
    } else {
      return this.resolve(block);
    }
    return undefined;
  }

  private inherit(
    block: Block,
    parents: readonly TableDef[],
    parentsAreSound: boolean,
  ): Map<FieldDef, string> {
    const offered = new Map<FieldDef, string>();
    for (const parent of parents) {
      for (const { name } of parent.fields) {
        const field = this.fields.get(name) as FieldDef;
        if (!offered.has(field)) offered.set(field, parent.origins.get(name) ?? parent.name);
      }
    }
    const chosen = { keep: new Set<FieldDef>(), drop: new Set<FieldDef>() };
    for (const { text, place, markers } of block.entries) {
      const action = markers.find((marker) => marker === "keep" || marker === "drop");
      if (action === undefined) continue;
      const field = this.fields.get(text);
      if (field !== undefined && offered.has(field)) {
        chosen[action].add(field);
        if (chosen.keep.has(field) && chosen.drop.has(field))
          this.diagnostics.error("bad-table", place, `${quote(text)} is both kept and dropped`);
      } else if (parentsAreSound) {
        const why =
          parents.length === 0
            ? `${block.name.text} has no parent`
            : `no parent (${list(parents.map(({ name }) => name))}) has it`;
        const names = [...offered.keys()].map(({ name }) => name);
        this.diagnostics.error(
          "unknown-field",
          place,
          `cannot ${action} ${quote(text)}: ${why}${didYouMean(text, names)}`,
        );
      }
    }
    return new Map(
      [...offered].filter(
        ([field]) => !chosen.drop.has(field) && (chosen.keep.size === 0 || chosen.keep.has(field)),
      ),
    );
  }

  private field({ text, place }: Entry): FieldDef | undefined {
    const field = this.fields.get(text);
    if (field !== undefined) return field;
    const [name = "", ...words] = text.split(/\s+/);
    const markers = new Set(
      words.map((word) => (/^(?:primary|unique|pk)$/i.test(word) ? "key" : closest(word, MARKERS))),
    );
    const near =
      words.length === 0 || !this.fields.has(name)
        ? didYouMean(text, this.fields.names())
        : markers.has(undefined)
          ? `; a field's markers are ${list(MARKERS)}`
          : `; did you mean "${[name, ...markers].join(" ")}"?`;
    this.diagnostics.error(
      "unknown-field",
      place,
      `unknown field ${quote(text)}${near || "; define it in dictionary.csv"}`,
    );
    return undefined;
  }

  private check({ name }: Block, fields: readonly FieldDef[]): void {
    if (fields.length === 0)
      this.diagnostics.error("bad-table", name.place, `the table ${quote(name.text)} has no fields`);
    if (fields.length > MAX_COLUMNS) {
      this.diagnostics.error(
        "limit",
        name.place,
        `the table ${quote(name.text)} has more than the limit of ${grouped(MAX_COLUMNS)} fields`,
      );
    }
    for (const { name: key } of fields.filter((field) => field.key && field.type === "array"))
      this.diagnostics.error(
        "bad-table",
        name.place,
        `the array ${quote(key)} cannot be a key of ${name.text}`,
      );
    for (const [what, keyOf] of CLASHES) {
      const seen = new Map<string, FieldDef>();
      for (const field of fields) {
        const key = keyOf(field);
        const rival = seen.get(key);
        seen.set(key, field);
        if (rival === undefined) continue;
        const both = [rival, field]
          .map((each) => `${quote(each.name)} (${lineOf(each.place)})`)
          .join(" and ");
        this.diagnostics.error(
          "bad-name",
          name.place,
          `the table ${quote(name.text)} has the fields ${both}, which would have ${what}`,
        );
      }
    }
  }
}
