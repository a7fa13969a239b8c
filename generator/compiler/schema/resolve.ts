import {
  didYouMean,
  grouped,
  headerOf,
  list,
  MAX_COLUMNS,
  MAX_NESTING,
  quote,
} from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostics, type Word } from "../diagnostics.js";
import { jsonName, nameProblem, pascalCase } from "../emit/names.js";
import { NameMap } from "../name-map.js";
import type { Block, Entry } from "./blocks.js";
import type { FieldDef, TableDef } from "./model.js";

/** Works out every table's fields from its parents and its own rows. */
export function resolveTables(
  blocks: readonly Block[],
  fields: NameMap<FieldDef>,
  diagnostics: Diagnostics,
): NameMap<TableDef> {
  const resolver = new Resolver(nameBlocks(blocks, diagnostics), fields, diagnostics);
  return new NameMap(blocks.map((block) => [block.name.text, resolver.resolve(block)]));
}

function nameBlocks(blocks: readonly Block[], diagnostics: Diagnostics): NameMap<Block> {
  const byName = new NameMap<Block>();
  const byClass = new Map<string, Block>();
  for (const block of blocks) {
    const { text, place } = block.name;
    const problem = nameProblem("table", text);
    if (problem !== undefined) diagnostics.error(place, problem);
    const [twin, rival] = [byName.claim(text, block), byClass.get(pascalCase(text))];
    if (twin !== undefined) {
      diagnostics.error(
        place,
        `the table ${quote(text)} is already defined, as ${quote(twin.name.text)} at ${lineOf(twin.name.place)}`,
      );
    } else if (rival !== undefined) {
      const other = `${quote(rival.name.text)} at ${lineOf(rival.name.place)}`;
      diagnostics.error(
        place,
        `the tables ${quote(text)} and ${other} would both be ${pascalCase(text)}Queue; rename one`,
      );
    }
    byClass.set(pascalCase(text), block);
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
    const origins = this.inherit(
      block,
      parents.filter((parent) => parent !== undefined),
      parentsAreSound,
    );
    const own = block.entries
      .filter(({ action }) => action === "add")
      .flatMap((entry) => this.field(entry) ?? []);
    const fields = [...new Set([...origins.keys(), ...own])];
    const isSound = (): boolean =>
      parentsAreSound && !block.isBroken && this.diagnostics.errorCount === errorsBefore;
    if (isSound()) this.check(block, fields);
    const { name, descr, nofanout } = block;
    if (block.parents.length === 0 && this.blocks.has(descr) && this.blocks.get(descr) !== block) {
      this.diagnostics.warning(
        name.place,
        `the description of ${name.text} is the name of a table; to inherit from ${descr}, move it to the inherit column`,
      );
    }
    const isBroken = !isSound() || fields.some((field) => field.isBroken);
    const table = { name: name.text, descr, nofanout, fields, origins, place: name.place, isBroken };
    this.resolved.set(block, table);
    return table;
  }

  private parent({ text, place }: Word): TableDef | undefined {
    const block = this.blocks.get(text);
    if (block === undefined) {
      const hint = /[\s,;]/.test(text)
        ? "; give each parent a cell of its own, and quote a description that has commas"
        : "";
      this.diagnostics.error(
        place,
        `unknown parent table ${quote(text)}${didYouMean(text, this.blocks.names()) || hint}`,
      );
    } else if (this.path.includes(block)) {
      const cycle = [...this.path.slice(this.path.indexOf(block)), block].map(({ name }) => name.text);
      this.diagnostics.error(place, `inheritance goes in a cycle: ${cycle.join(" -> ")}`);
    } else if (this.path.length > MAX_NESTING) {
      this.diagnostics.error(place, `inheritance is nested deeper than the limit of ${MAX_NESTING}`);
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
      for (const field of parent.fields)
        if (!offered.has(field)) offered.set(field, parent.origins.get(field) ?? parent.name);
    }
    const chosen = { keep: new Set<FieldDef>(), drop: new Set<FieldDef>() };
    for (const { text, place, action } of block.entries) {
      if (action === "add") continue;
      const field = this.fields.get(text);
      if (field !== undefined && offered.has(field)) {
        chosen[action].add(field);
        if (chosen.keep.has(field) && chosen.drop.has(field))
          this.diagnostics.error(place, `${quote(text)} is both kept and dropped`);
      } else if (parentsAreSound) {
        const why =
          parents.length === 0
            ? `${block.name.text} has no parent`
            : `no parent (${list(parents.map(({ name }) => name))}) has it`;
        const names = [...offered.keys()].map(({ name }) => name);
        this.diagnostics.error(place, `cannot ${action} ${quote(text)}: ${why}${didYouMean(text, names)}`);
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
    const [, name, action] = /^(\S+)\s+(\S+)$/.exec(text) ?? [];
    const near = didYouMean(
      text,
      action === undefined ? this.fields.names() : [`${name} keep`, `${name} drop`],
    );
    this.diagnostics.error(place, `unknown field ${quote(text)}${near || "; define it in dictionary.csv"}`);
    return undefined;
  }

  private check({ name }: Block, fields: readonly FieldDef[]): void {
    if (fields.length === 0)
      this.diagnostics.error(name.place, `the table ${quote(name.text)} has no fields`);
    if (fields.length > MAX_COLUMNS) {
      this.diagnostics.error(
        name.place,
        `the table ${quote(name.text)} has more than the limit of ${grouped(MAX_COLUMNS)} fields`,
      );
    }
    const clashes: Array<[string, (field: FieldDef) => string]> = [
      ["the same name in protobuf libraries", (field) => jsonName(field.name)],
      ["the same header", (field) => headerOf(field).toLowerCase()],
    ];
    for (const [what, keyOf] of clashes) {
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
          name.place,
          `the table ${quote(name.text)} has the fields ${both}, which would have ${what}`,
        );
      }
    }
  }
}
