import {
  dayOf,
  didYouMean,
  instantOf,
  list,
  midnight,
  paramsIn,
  parseClear,
  quote,
  reasonOf,
  type Field,
} from "../../../../runtime/entries/basics.js";
import { SourceError, type Place } from "../../diagnostics.js";
import { literal } from "../../emit/escape.js";
import { NameMap } from "../../name-map.js";
import { hasField, type FieldDef, type TableDef } from "../../schema/model.js";
import { SPELLINGS, type WhereType } from "../../schema/spellings.js";
import type { ParamUse } from "../options.js";
import type { Value } from "../syntax.js";
import { apply, demand, numberTerm, term, type Term } from "./operations.js";
import { parseWhere, type Expression } from "./parse.js";

/** A `where` option as TypeScript. */
export interface CompiledWhere {
  readonly source: string;
  readonly tables: readonly TableDef[];
  /** Statements that read and check the parameters and exact numbers, once for each run. */
  readonly constants: readonly string[];
  /** A boolean expression over `row`, those constants and the functions of `op`. */
  readonly test: string;
  /** The fields that it reads. */
  readonly fields: readonly string[];
  readonly params: readonly ParamUse[];
}

/** The method of `Params` that reads each type. */
const READERS: Readonly<Partial<Record<WhereType, string>>> = {
  number: "numeric",
  decimal: "decimal",
  text: "char",
  bool: "bool",
  date: "date",
  datetime: "datetime",
};

/** Type-checks a `where` option against the fields that all the tables have, and compiles it. */
export function compileWhere(source: Value, tables: readonly TableDef[]): CompiledWhere {
  const compiler = new Compiler(tables);
  const expression = parseWhere(source);
  const code = demand(compiler.compile(expression), "bool");
  compiler.requireValues();
  // A missing result drops the row.
  const test = /^(?:!|true$|false$|op\.(?:eq|ne|[lg][te]|isNil)\()/.test(code) ? code : `${code} === true`;
  const { constants, used, params } = compiler;
  return { source: source.text, tables, constants, test, fields: [...used], params };
}

class Compiler {
  readonly constants: string[] = [];
  readonly params: ParamUse[] = [];
  readonly used = new Set<string>();

  private readonly fields: NameMap<FieldDef>;
  /** Each parameter that is tested for equality with a field that has `values`. */
  private readonly compared: Array<[template: string, field: Field]> = [];

  constructor(private readonly tables: readonly TableDef[]) {
    const common = tables[0]?.fields.filter((field) => tables.every((table) => hasField(table, field)));
    this.fields = new NameMap(common?.map((field) => [field.name, field]));
  }

  compile(expression: Expression): Term {
    const { kind, text, place } = expression;
    if (kind === "call")
      return apply(
        text,
        expression.operands.map((operand) => this.compile(operand)),
        place,
      );
    if (kind === "name") return this.name(text, place);
    if (kind === "number") {
      const code = numberCode(text, place);
      return numberTerm("number", place, (type) =>
        type === "number" ? code : this.define(`op.decimal(${literal(text)})`),
      );
    }
    const template = kind === "param" && /^\w/.test(text) ? `\${${text}}` : text;
    if (!this.noteParams(template, place)) return textTerm(text, place);
    return {
      type: kind === "string" ? "text" : undefined,
      place,
      as: (type) => this.constant(template, type),
      onCompared: (field) => this.compared.push([template, field]),
    };
  }

  /** Holds parameters to the values of their fields. One that has another use may mean something there, such as 'ALL', and a default may be meant to match nothing. */
  requireValues(): void {
    for (const [template, { name, values = [] }] of this.compared) {
      const params = paramsIn(template);
      const uses = this.params.filter(({ param }) => params.some(({ names }) => names[0] === param.names[0]));
      const alike = this.compared.filter(([each, field]) => each === template && field.name === name);
      // Each comparison like this one accounts for one use of each of its parameters.
      const hasOtherUse = uses.length > alike.length * params.length;
      if (hasOtherUse) continue;
      const defaults = params.flatMap(({ fallback }) =>
        fallback === undefined || (fallback && didYouMean(fallback, values)) ? [] : fallback,
      );
      const allowed = [...values, ...defaults].map(literal).join(", ");
      const line = `op.requireValue(params.char(${literal(template)}), ${literal(name)}, [${allowed}]);`;
      if (!this.constants.includes(line)) this.constants.push(line);
    }
  }

  private name(text: string, place: Place): Term {
    if (text === "nil") return term("nil", "null", place);
    const field = this.fields.get(text);
    if (field === undefined && /^(?:true|false)$/i.test(text)) return term("bool", text.toLowerCase(), place);
    if (field === undefined) {
      const near = /^null$/i.test(text) ? '; did you mean "nil"?' : didYouMean(text, this.fields.names());
      const owner =
        this.tables.length === 1
          ? this.tables[0]?.name
          : `all of ${list(this.tables.map(({ name }) => name))}`;
      throw new SourceError(
        "unknown-field",
        place,
        `${quote(text)} is not a field of ${owner}${near || "; put text in quotes"}`,
      );
    }
    this.used.add(field.name);
    return { ...term(SPELLINGS[field.type].where, `row.${field.name}`, place), field };
  }

  private noteParams(template: string, place: Place): boolean {
    try {
      const found = paramsIn(template);
      this.params.push(...found.map((param) => ({ param, place })));
      return found.length > 0;
    } catch (error) {
      throw new SourceError("bad-parameter", place, reasonOf(error));
    }
  }

  private constant(template: string, type: WhereType): string | undefined {
    const reader = READERS[type];
    return reader && this.define(`params.${reader}(${literal(template)})`);
  }

  private define(code: string): string {
    const name = `${code.startsWith("op.") ? "number" : "param"}${this.constants.length + 1}`;
    this.constants.push(`const ${name} = ${code};`);
    return name;
  }
}

function numberCode(text: string, place: Place): string {
  const value = Number(text);
  if (!Number.isFinite(value))
    throw new SourceError("limit", place, `${quote(text)} is too large for a number`);
  return /^\d+$/.test(text) && !Number.isSafeInteger(value) ? `${BigInt(text)}n` : String(value);
}

/** Quoted text, which beside a date is an ISO date or time. */
function textTerm(text: string, place: Place): Term {
  const moment = /^\d{4}-/.test(text) ? parseClear(text) : undefined;
  const instant = moment === undefined || moment.tooFine ? undefined : instantOf(moment);
  const date = instant !== undefined && midnight(dayOf(instant)) === instant ? dayOf(instant) : undefined;
  const spellings: Partial<Record<WhereType, string | undefined>> = { text, date, datetime: instant };
  return {
    type: "text",
    text,
    alsoType: date ? "date" : instant && "datetime",
    place,
    as(type: WhereType): string | undefined {
      const spelling = spellings[type];
      return spelling === undefined ? undefined : literal(spelling);
    },
  };
}
