import { count, didYouMean, notAValue, quote, type Field } from "../../../../runtime/entries/basics.js";
import { SourceError, type Place } from "../../diagnostics.js";
import type { WhereType } from "../../schema/spellings.js";

/** A compiled piece of an expression. */
export interface Term {
  /** Nothing for a parameter, which takes the type that its place needs. */
  readonly type: WhereType | undefined;
  /** A second type that it can take: quoted text that spells a date has one. */
  readonly alsoType?: WhereType | undefined;
  readonly place: Place;
  /** The field that it is, or the quoted text. */
  readonly field?: Field;
  readonly text?: string;
  /** For a parameter: hears of a field with `values` that it is tested for equality with. */
  readonly onCompared?: (field: Field) => void;
  /** Its code as a value of `type`, or nothing if it cannot be one. */
  as(type: WhereType): string | undefined;
}

type NumberType = "number" | "decimal";

type Signature = readonly [runtimeName: string, operands: readonly WhereType[], result: WhereType];

const NUMBERS: readonly WhereType[] = ["number", "number"];
const TEXTS: readonly WhereType[] = ["text", "text"];
const ARITHMETIC = { "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder" };
const COMPARISONS = new Map(
  Object.entries({ "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge" }),
);

/** What each operator and function takes and gives. The first signature that fits is used. */
const SIGNATURES: ReadonlyArray<readonly [string, Signature]> = [
  ["+", ["add", NUMBERS, "number"]],
  ["+", ["concat", TEXTS, "text"]],
  ...Object.entries(ARITHMETIC).map(([symbol, name]) => [symbol, [name, NUMBERS, "number"]] as const),
  ["-", ["negate", ["number"], "number"]],
  ["!", ["not", ["bool"], "bool"]],
  ...["lower", "upper", "trim"].map((name) => [name, [name, ["text"], "text"]] as const),
  ...["contains", "hasPrefix", "hasSuffix"].map((name) => [name, [name, TEXTS, "bool"]] as const),
  ...["abs", "round", "floor", "ceil"].map((name) => [name, [name, ["number"], "number"]] as const),
  ...(["text", "array"] as const).map((type) => ["len", ["len", [type], "number"]] as const),
  ...["year", "month", "day"].map((name) => [name, [name, ["datetime"], "number"]] as const),
];

/** The names of the functions. */
export const FUNCTIONS = [...new Set(SIGNATURES.map(([name]) => name)), "min", "max"].filter((name) =>
  /\w/.test(name),
);

const TITLES: Readonly<Record<WhereType, string>> = {
  number: "a number",
  decimal: "a number",
  text: "text",
  bool: "true or false",
  date: "a date",
  datetime: "a datetime",
  array: "an array",
  nil: "nil",
};

/** A term of one fixed type. A date can also stand for the instant at which it starts, and a number for a decimal. */
export function term(type: WhereType, code: string, place: Place): Term {
  if (isNumber(type)) return numberTerm(type, place, () => code);
  const widened = type === "date" ? `op.startOfDay(${code})` : undefined;
  return {
    type,
    place,
    as: (wanted) => (wanted === type ? code : wanted === "datetime" ? widened : undefined),
  };
}

/** A number whose code depends on whether it meets a decimal, beside which literals and parameters are read exactly. */
export function numberTerm(type: NumberType, place: Place, code: (type: NumberType) => string): Term {
  return {
    type,
    place,
    as: (wanted) => (isNumber(wanted) ? code(type === "decimal" ? type : wanted) : undefined),
  };
}

function isNumber(type: WhereType | undefined): type is NumberType {
  return type === "number" || type === "decimal";
}

/** A term's code as a value of `type`, which it must be able to take. */
export function demand(operand: Term, type: WhereType): string {
  const code = operand.as(type);
  if (code !== undefined) return code;
  const hint = type.startsWith("date") && operand.type === "text" ? "; write a date as '2025-03-31'" : "";
  throw new SourceError(
    "type-mismatch",
    operand.place,
    `expected ${TITLES[type]}, got ${operand.type ? TITLES[operand.type] : "a parameter"}${hint}`,
  );
}

/** Applies an operator or a function. */
export function apply(written: string, operands: readonly Term[], place: Place): Term {
  const name = FUNCTIONS.find((known) => known.toLowerCase() === written.toLowerCase()) ?? written;
  const call = (runtimeName: string, types: readonly WhereType[]): string =>
    `op.${runtimeName}(${operands.map((operand, at) => demand(operand, types[at % types.length] ?? "nil")).join(", ")})`;

  const exactness = operands.some(({ type }) => type === "decimal") ? "decimal" : "number";
  const calculation = (runtimeName: string, types: readonly WhereType[]): Term =>
    numberTerm(exactness, place, (type) =>
      call(
        runtimeName,
        types.map((each) => (isNumber(each) ? type : each)),
      ),
    );

  if (name === "&&" || name === "||")
    return term("bool", call(name === "&&" ? "and" : "or", ["bool"]), place);
  const comparison = COMPARISONS.get(name);
  if (comparison !== undefined) {
    const isEquality = name === "==" || name === "!=";
    if (isEquality) checkValues(operands);
    const other = operands.some(({ type }) => type === "nil")
      ? operands.find(({ type }) => type !== "nil")
      : undefined;
    if (!isEquality || other === undefined)
      return term("bool", call(comparison, [commonType(operands, isEquality, place)]), place);
    return term("bool", `${name === "!=" ? "!" : ""}op.isNil(${demand(other, other.type ?? "text")})`, place);
  }
  if (name === "min" || name === "max") {
    if (operands.length < 2)
      throw new SourceError("type-mismatch", place, `${name} takes two or more values`);
    const type = commonType(operands, false, place);
    return isNumber(type)
      ? calculation(`${name}<rt.Numeric>`, [type])
      : term(type, call(name, [type]), place);
  }
  const [runtimeName, types, result] = signatureOf(name, operands, place);
  return result === "number"
    ? calculation(runtimeName, types)
    : term(result, call(runtimeName, types), place);
}

/** Refuses text that a field's `values` rule out, since the test would have the same answer for every row. */
function checkValues(operands: readonly Term[]): void {
  const { field } = operands.find((operand) => operand.field?.values) ?? {};
  if (field?.values === undefined) return;
  for (const { text, place, onCompared } of operands) {
    onCompared?.(field);
    if (text !== undefined && !field.values.includes(text))
      throw new SourceError("unknown-value", place, notAValue(text, field.name, field.values));
  }
}

function signatureOf(name: string, operands: readonly Term[], place: Place): Signature {
  const named = SIGNATURES.filter(([known]) => known === name).map(([, signature]) => signature);
  if (named[0] === undefined)
    throw new SourceError(
      "unknown-function",
      place,
      `unknown function ${quote(name)}${didYouMean(name, FUNCTIONS)}`,
    );
  const sized = named.filter(([, types]) => types.length === operands.length);
  if (sized[0] === undefined)
    throw new SourceError(
      "type-mismatch",
      place,
      `${name} takes ${count(named[0][1].length, "value")}, got ${operands.length}`,
    );
  const leader = operands.findIndex(({ type }) => type !== undefined);
  return (
    sized.find(([, types]) => types[leader] === operands[leader]?.type?.replace("decimal", "number")) ??
    sized[0]
  );
}

/** The type in which some terms are compared with each other. */
function commonType(operands: readonly Term[], isEquality: boolean, place: Place): WhereType {
  const types = operands.flatMap(({ type }) => type ?? []);
  const hasTime = operands.some(({ type, alsoType }) => type === "datetime" || alsoType === "datetime");
  const type = types.some((each) => each.startsWith("date"))
    ? hasTime
      ? "datetime"
      : "date"
    : (types[0] ?? (isEquality ? "text" : undefined));
  if (type === undefined)
    throw new SourceError(
      "bad-parameter",
      place,
      "parameters alone could be ordered as numbers or as text; add 0 or '' to one",
    );
  if (type === "array" || types.includes("nil") || (type === "bool" && !isEquality)) {
    throw new SourceError(
      "type-mismatch",
      place,
      `${TITLES[types.includes("nil") ? "nil" : type]} cannot be compared this way`,
    );
  }
  return type === "number" && types.includes("decimal") ? "decimal" : type;
}
