import type { z } from "zod";
import { didYouMean, list, paramsIn, quote, reasonOf, type Param } from "../../../runtime/entries/basics.js";
import type { Diagnostics, Place, Word } from "../diagnostics.js";
import type { Option, Value } from "./syntax.js";

const ALIASES = new Map([
  ["desc", "descr"],
  ["getfact", "getdyn"],
  ["get_dyn", "getdyn"],
  ["setfact", "setdyn"],
  ["set_dyn", "setdyn"],
]);

/** A statement's mention of a parameter. */
export interface ParamUse {
  readonly param: Param;
  readonly place: Place;
}

/** The options of one statement. Each is taken once, and any that is left over is an error. */
export class OptionSet {
  /** The parameters in all that has been taken. */
  readonly params: ParamUse[] = [];

  private readonly options = new Map<string, Option>();
  private readonly known = new Set<string>();
  private readonly flags = new Set<string>();

  constructor(
    options: readonly Option[],
    private readonly diagnostics: Diagnostics,
  ) {
    for (const option of options) {
      const written = option.name.text.toLowerCase();
      const name = ALIASES.get(written) ?? written;
      if (this.options.has(name))
        diagnostics.error("duplicate", option.name.place, `the option ${name} is given twice`);
      else this.options.set(name, option);
    }
  }

  /** An option's value, without taking it. */
  peek(name: string): Value | undefined {
    return this.options.get(name)?.value;
  }

  /** Takes an option that needs a value. */
  take(name: string): Value | undefined {
    const option = this.options.get(name);
    this.known.add(name);
    this.options.delete(name);
    if (option !== undefined && option.value === undefined)
      this.diagnostics.error("bad-option", option.name.place, `${name} needs a value: ${name}=…`);
    return option?.value;
  }

  /** Takes a flag that shapes the code, and so is no parameter. It may also have one of some `words`. Nothing if it is off. */
  takeFlag(name: string, words: readonly string[]): Word | undefined {
    const option = this.options.get(name);
    this.known.add(name);
    this.options.delete(name);
    this.flags.add(name);
    const text = option?.value?.text.toLowerCase() ?? "true";
    if (option === undefined || text === "false") return undefined;
    if (text !== "true" && !words.includes(text))
      this.diagnostics.error(
        "bad-option",
        option.name.place,
        `${name} stands alone, or takes ${list(["true", "false", ...words])}`,
      );
    return { text, place: option.name.place };
  }

  /** Takes an option whose value does not matter, and gives its place. */
  skip(name: string): Place | undefined {
    const place = this.options.get(name)?.name.place;
    this.options.delete(name);
    return place;
  }

  /** Takes a list of names. They shape the graph, so they cannot be parameters. */
  takeNames(name: string): Word[] {
    const value = this.take(name);
    if (value === undefined) return [];
    return [...value.text.matchAll(/(?<=^|,)(\s*)([^,]*)/g)].flatMap(
      ({ 1: space = "", 2: item = "", index }) => {
        const [text, place] = [item.trim(), value.placeOf(index + space.length)];
        if (/^\w[\w-]*$/.test(text)) return [{ text, place }];
        this.diagnostics.error(
          "bad-option",
          place,
          `${name} takes names with commas between, got ${quote(text)}`,
        );
        return [];
      },
    );
  }

  /** Notes the parameters in a value, and says whether it has any. */
  noteParams({ text, place }: Word): boolean {
    try {
      const params = paramsIn(text);
      this.params.push(...params.map((param) => ({ param, place })));
      return params.length > 0;
    } catch (error) {
      this.diagnostics.error("bad-parameter", place, reasonOf(error));
      return true;
    }
  }

  /** Takes all the other options, which the runtime reads with these schemas. `what` names the statement. */
  takeRest(schemas: readonly z.ZodObject[], what: string): Record<string, string> {
    const shapes = new Map(schemas.flatMap((schema) => Object.entries<z.ZodType>(schema.shape)));
    const rest: Record<string, string> = {};
    for (const [name, { name: written, value }] of this.options) {
      const schema = shapes.get(name);
      if (schema === undefined) {
        const near = didYouMean(name, [...this.known, ...shapes.keys()]);
        this.diagnostics.error(
          "unknown-option",
          written.place,
          `${what} has no option ${quote(written.text)}${near}`,
          this.spellings(shapes),
        );
      } else if (value === undefined) {
        if (schema.meta()?.flag !== true)
          this.diagnostics.error("bad-option", written.place, `${name} needs a value: ${name}=…`);
        rest[name] = "true";
      } else {
        const issue = this.noteParams(value) ? undefined : schema.safeParse(value.text).error?.issues[0];
        if (issue !== undefined)
          this.diagnostics.error(
            "bad-option",
            value.place,
            `the option ${name} ${issue.message}`,
            "values" in issue ? issue.values.map(String) : undefined,
          );
        rest[name] = value.text;
      }
    }
    return rest;
  }

  /** Each option that the statement takes, with an `=` unless it is a flag. */
  private spellings(shapes: ReadonlyMap<string, z.ZodType>): string[] {
    const isFlag = (name: string): boolean => this.flags.has(name) || shapes.get(name)?.meta()?.flag === true;
    return [...new Set([...this.known, ...shapes.keys()])].map((name) => (isFlag(name) ? name : `${name}=`));
  }
}
