import { dateFromDays, type IsoDate, type IsoDateTime } from "../../core/calendar.js";
import { instantOf, parseClear } from "../../core/date-text.js";
import { Decimal } from "../../core/decimal.js";
import { PlaypenError, quote, show } from "../../core/errors.js";
import { isInt } from "../../core/types.js";
import { attempt, didYouMean } from "../errors.js";
import type { Secrets } from "../secrets/masking.js";
import { isPlainObject, type JsonValue } from "../values/json.js";
import { ResolvedParams } from "./resolved.js";
import { parseParam, parseTemplate, type Param } from "./template.js";

/** Where parameters get their values. */
export interface ParamSources {
  readonly vars: Readonly<Record<string, string>>;
  readonly opts: JsonValue;
  readonly secrets: Secrets;
  readonly runId: string;
  readonly resolved: ResolvedParams;
  fact(name: string): JsonValue | undefined;
}

/** Text with its parameters filled in. */
export interface Expanded {
  readonly text: string;
  /** The same with `env` parameters left as written, for messages and records. */
  readonly shown: string;
  /** The values of the facts in it. */
  readonly facts?: readonly string[];
}

const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/**
 * The parameters of a run. `find` and `get` take one as written between `${` and `}`; the other
 * methods take text with parameters in it, such as `${var.month}-01`.
 */
export class Params {
  constructor(private readonly sources: ParamSources) {}

  /** The value, or nothing if no choice is set. */
  find(param: string): JsonValue | undefined {
    return this.choose(parseParam(param))?.value;
  }

  /** The value. If no choice is set, that is the fallback, or else an error. */
  get(param: string, fallback?: JsonValue): JsonValue {
    const parsed = parseParam(param);
    if (fallback === undefined || this.choose(parsed)) return this.require(parsed).value;
    this.sources.resolved.note(parsed.names[0] ?? "", fallback);
    return fallback;
  }

  char(template: string): string {
    return this.typed(template, "text", (text) => text);
  }

  /** A number. A whole one that a `number` would round comes as a `bigint`. */
  numeric(template: string): number | bigint {
    return this.typed(template, "a number", (text) => {
      const value = NUMBER.test(text.trim()) ? Number(text) : NaN;
      if (/^[+-]?\d+$/.test(text.trim()) && !Number.isSafeInteger(value)) return BigInt(text);
      return Number.isFinite(value) ? value : undefined;
    });
  }

  num(template: string): number {
    return Number(this.numeric(template));
  }

  decimal(template: string): Decimal {
    return this.typed(template, "a number", (text) => attempt(() => Decimal.from(text.trim())));
  }

  int(template: string): bigint {
    return this.typed(template, "a whole number", (text) =>
      /^[+-]?\d{1,19}$/.test(text.trim()) && isInt(BigInt(text)) ? BigInt(text) : undefined,
    );
  }

  bool(template: string): boolean {
    return this.typed(template, "true or false", (text) =>
      /^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined,
    );
  }

  date(template: string): IsoDate {
    return this.typed(template, "a date such as 2025-03-31", (text) => {
      const moment = parseClear(text.trim());
      return moment?.micros === 0 ? dateFromDays(moment.days) : undefined;
    });
  }

  datetime(template: string): IsoDateTime {
    return this.typed(template, "a time such as 2025-03-31T12:00:00Z", (text) => {
      const moment = parseClear(text.trim());
      return moment === undefined || moment.tooFine ? undefined : instantOf(moment);
    });
  }

  /** Fills in the parameters of an option's value. */
  expand(template: string): Expanded {
    return this.fill(template, false);
  }

  /** Fills in a path. A fact comes from data, so it may not lead the path out of its folder. */
  expandPath(template: string): Expanded {
    return this.fill(template, true);
  }

  private fill(template: string, isPath: boolean): Expanded {
    let [text, shown] = ["", ""];
    const facts: string[] = [];
    let firstFact: { name: string; folderEnd: number } | undefined;
    for (const part of parseTemplate(template)) {
      const name = typeof part === "string" ? "" : this.require(part).name;
      const piece = typeof part === "string" ? part : this.char(`\${${part.text}}`);
      if (name.startsWith("dyn.")) firstFact ??= { name, folderEnd: text.search(/[^/\\]*$/) };
      if (name.startsWith("dyn.")) facts.push(piece);
      text += piece;
      shown += name.startsWith("env.") ? `\${${name}}` : piece;
    }
    if (
      isPath &&
      firstFact &&
      /^(?:[/\\]|[a-z]\w*:[/\\])|(?:^|[/\\])\.\.(?:[/\\]|$)|\0/i.test(text.slice(firstFact.folderEnd))
    ) {
      throw new PlaypenError(`\${${firstFact.name}} would lead the path ${quote(shown)} out of its folder`);
    }
    return { text, shown, facts };
  }

  private typed<Value>(template: string, wanted: string, parse: (text: string) => Value | undefined): Value {
    const [first, ...rest] = parseTemplate(template);
    const isAlone = typeof first === "object" && rest.length === 0;
    const { name, value } = isAlone
      ? this.require(first)
      : { name: template, value: this.expand(template).text };
    const parsed = typeof value === "object" ? undefined : parse(String(value));
    if (parsed !== undefined) return parsed;
    const got = /(?:^|[ {.])env\./.test(name) ? "" : `, got ${show(value)}`;
    throw new PlaypenError(`the parameter ${name || template} must be ${wanted}${got}`);
  }

  private require(param: Param): { name: string; value: JsonValue } {
    const choice = this.choose(param);
    if (choice !== undefined) return choice;
    const [name = ""] = param.names;
    const key = name.slice("var.".length);
    const how: Record<string, string> = {
      var: `pass --var ${key}=… or set system.var.${key} in the job options${didYouMean(key, Object.keys(this.sources.vars))}`,
      env: "set it in the environment",
      opt: `set processoptions.${key} in the job options`,
      dyn: "the node that declares it set it to null, or not at all",
    };
    throw new PlaypenError(`the parameter ${param.text} has no value: ${how[name.slice(0, 3)]}`);
  }

  private choose({ names, fallback }: Param): { name: string; value: JsonValue } | undefined {
    const { resolved } = this.sources;
    for (const name of names) {
      const value = this.lookUp(name) ?? undefined;
      if (value === undefined) continue;
      resolved.note(name, name.startsWith("env.") ? `\${${name}}` : value);
      return { name, value };
    }
    if (fallback === undefined) return undefined;
    resolved.note(names[0] ?? "", fallback);
    return { name: "", value: fallback };
  }

  private lookUp(name: string): JsonValue | undefined {
    const [kind, ...keys] = name.split(".");
    const { vars, opts, secrets } = this.sources;
    if (kind === "run") return this.sources.runId;
    if (kind === "dyn") return this.sources.fact(keys.join());
    if (kind === "env") return secrets.readEnv(keys.join());
    if (kind === "var") this.sources.resolved.vars.add(keys.join("."));
    let value: unknown = kind === "var" ? vars : opts;
    for (const key of keys) {
      const holder: unknown = value;
      if (!isPlainObject(holder) && !Array.isArray(holder)) return undefined;
      value = Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
    }
    return structuredClone(value) as JsonValue | undefined;
  }
}
