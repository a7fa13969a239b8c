import { MAX_NESTING, PARAM_TOKEN, quote } from "../../../../runtime/entries/basics.js";
import { SourceError, type Place } from "../../diagnostics.js";
import type { Value } from "../syntax.js";

/** A `where` expression. An operator is a call whose name is its symbol. */
export type Expression =
  | { readonly kind: "number" | "string" | "param" | "name"; readonly text: string; readonly place: Place }
  | {
      readonly kind: "call";
      readonly text: string;
      readonly place: Place;
      readonly operands: Expression[];
      readonly depth: number;
    };

const KINDS = ["number", "string", "param", "name", "mark"] as const;

interface Token {
  readonly kind: (typeof KINDS)[number] | "end";
  readonly text: string;
  readonly index: number;
}

const TOKEN = [
  String.raw`(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`,
  [`"`, `'`].map((mark) => String.raw`${mark}(?:${PARAM_TOKEN.source}|\\[^]|[^\\${mark}])*${mark}`).join("|"),
  String.raw`${PARAM_TOKEN.source}|(?:var|env|dyn|opt|run)(?:\.\w+)+`,
  String.raw`[\p{XIDS}_]\p{XIDC}*`,
  String.raw`[=!<>]=|&&|\|\||<>|\S`,
]
  .map((source) => `(${source})`)
  .join("|");

/** Operators from the loosest to the tightest, as in Go. */
const LEVELS = [["||"], ["&&"], ["==", "!=", "<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]];

const SPELLINGS = new Map(
  Object.entries({
    "=": "==",
    "<>": "!=",
    and: "&&",
    "&": "&&",
    or: "||",
    "|": "||",
    not: "!",
    is: "== nil",
  }),
);
const ESCAPES = new Map(Object.entries({ n: "\n", t: "\t", r: "\r", "\\": "\\", '"': '"', "'": "'" }));

/** Reads the text of a `where` option. */
export function parseWhere(source: Value): Expression {
  const parser = new Parser(source);
  const expression = parser.binary(0, 0);
  parser.expect("", "an operator");
  return expression;
}

class Parser {
  private readonly tokens: Token[];
  private at = 0;

  constructor(private readonly source: Value) {
    this.tokens = [...source.text.matchAll(new RegExp(TOKEN, "gu"))].map((match) => ({
      kind: KINDS[match.slice(1).findIndex((group) => group !== undefined)] ?? "mark",
      text: match[0],
      index: match.index,
    }));
  }

  binary(level: number, depth: number): Expression {
    const operators = LEVELS[level];
    if (operators === undefined) return this.unary(depth);
    let left = this.binary(level + 1, depth);
    while (operators.includes(this.next.text)) {
      const operator = this.take();
      const operands = [left, this.binary(level + 1, depth)];
      // A long list of alternatives is one call, not a deep nest.
      while (level <= 1 && this.accept(operator.text)) operands.push(this.binary(level + 1, depth));
      left = this.call(operator, operands);
    }
    return left;
  }

  expect(text: string, what: string): void {
    if (!this.accept(text)) this.fail(this.next, what);
  }

  private get next(): Token {
    return this.tokens[this.at] ?? { kind: "end", text: "", index: this.source.text.length };
  }

  private unary(depth: number): Expression {
    const token = this.take();
    if (depth > MAX_NESTING) throw this.tooDeep(token);
    if (token.text === "!" || token.text === "-") return this.call(token, [this.unary(depth + 1)]);
    if (token.text === "(") {
      const inner = this.binary(0, depth + 1);
      this.expect(")", '")"');
      return inner;
    }
    if (token.kind === "mark" || token.kind === "end") return this.fail(token, "a value");
    if (token.kind === "name" && this.accept("(")) {
      const operands: Expression[] = [];
      while (!this.accept(")")) {
        if (operands.length > 0) this.expect(",", '"," or ")"');
        operands.push(this.binary(0, depth + 1));
      }
      return this.call(token, operands);
    }
    return {
      kind: token.kind,
      text: token.kind === "string" ? this.unquote(token) : token.text,
      place: {
        ...this.source.placeOf(token.index),
        end: this.source.placeOf(token.index + token.text.length).offset,
      },
    };
  }

  private call(token: Token, operands: Expression[]): Expression {
    const depth =
      1 + operands.reduce((most, each) => Math.max(most, each.kind === "call" ? each.depth : 0), 0);
    if (depth > MAX_NESTING) throw this.tooDeep(token);
    return { kind: "call", text: token.text, place: this.source.placeOf(token.index), operands, depth };
  }

  private unquote({ text, index }: Token): string {
    return text.slice(1, -1).replaceAll(/\\([^])/g, (escape, letter: string, at: number) => {
      const character = ESCAPES.get(letter);
      if (character !== undefined) return character;
      throw new SourceError(
        "syntax",
        this.source.placeOf(index + 1 + at),
        `unknown escape ${escape}; write a backslash as \\\\`,
      );
    });
  }

  private take(): Token {
    const token = this.next;
    this.at++;
    return token;
  }

  private accept(text: string): boolean {
    if (this.next.text !== text) return false;
    this.at++;
    return true;
  }

  private tooDeep({ index }: Token): SourceError {
    return new SourceError(
      "limit",
      this.source.placeOf(index),
      `the expression is nested deeper than the limit of ${MAX_NESTING}`,
    );
  }

  private fail({ kind, text, index }: Token, what: string): never {
    const spelling = SPELLINGS.get(text.toLowerCase());
    const hint = spelling === undefined ? "" : `; did you mean "${spelling}"?`;
    const problem = /^["']$/.test(text)
      ? "this quote is never closed"
      : `expected ${what}, got ${kind === "end" ? "the end" : quote(text)}${hint}`;
    throw new SourceError("syntax", this.source.placeOf(index), problem);
  }
}
