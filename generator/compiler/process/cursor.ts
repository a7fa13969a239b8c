import { PARAM_TOKEN, quote } from "../../../runtime/entries/basics.js";
import { SourceError, type Place, type SourceFile, type Word } from "../diagnostics.js";
import type { Value } from "./syntax.js";

/** The words that start a statement. */
export const KEYWORDS = [
  "name",
  "descr",
  "label",
  "type",
  "in",
  "input",
  "out",
  "output",
  "node",
  "sql",
  "check",
  "subprocess",
  "sas",
  "model",
];

const KEYWORD = new RegExp(String.raw`(?:${KEYWORDS.join("|")})(?![^\s"'(])(?!\s*=)`, "iy");
/** Comments, and quotes that open a value and are closed at the end of one. */
const PASSED_OVER = /(?<=^|\s|\*\/)(?:\/\/.*|\/\*[^]*?\*\/)|(?<=[\s=])"(?:\\.|[^"\\])*(?<![\s=])"(?!\S)/;
const PARAM = new RegExp(PARAM_TOKEN.source, "y");

/** A position in a `.strm` file, and the ways to read a token there. */
export class Cursor {
  at = 0;
  private readonly text: string;
  private lastTokenEnd = 0;

  constructor(readonly file: SourceFile) {
    this.text = file.text;
  }

  /** Where the next token starts. */
  get place(): Place {
    this.skipSpace();
    return this.file.at(this.at);
  }

  get atEnd(): boolean {
    this.skipSpace();
    return this.at >= this.text.length;
  }

  /** Whether the next token is the first on its line. */
  get atLineStart(): boolean {
    this.skipSpace();
    return this.lastTokenEnd === 0 || this.text.slice(this.lastTokenEnd, this.at).includes("\n");
  }

  /** Whether the current statement is over: the next line starts another, or its block or file ends. */
  get atStatementEnd(): boolean {
    return this.atEnd || this.sees(/\}/y) || (this.atLineStart && this.sees(KEYWORD));
  }

  /** Whether a sticky pattern matches the next token. */
  sees(pattern: RegExp): boolean {
    this.skipSpace();
    return this.matchHere(pattern) !== undefined;
  }

  /** Takes the next token if a sticky pattern matches it. */
  take(pattern: RegExp): Word | undefined {
    const { offset } = this.place;
    const text = this.matchHere(pattern);
    if (text === undefined) return undefined;
    this.moveTo(this.at + text.length);
    return { text, place: this.file.at(offset, this.at) };
  }

  /** Takes the next token of the current statement, which must match. */
  expect(pattern: RegExp, what: string): Word {
    return (this.atStatementEnd ? undefined : this.take(pattern)) ?? this.fail(what);
  }

  /** Reads quoted text, or else bare text up to white space or a match of `stop`. */
  value(what: string, stop: RegExp): Value {
    if (this.atStatementEnd) this.fail(what);
    if (this.sees(/["']/y)) return this.quoted();
    const start = this.at;
    while (
      this.at < this.text.length &&
      this.matchHere(/\s/y) === undefined &&
      this.matchHere(stop) === undefined
    ) {
      if (this.matchHere(/\$\{|\{\{/y) === undefined)
        this.at += this.matchHere(/\{\p{XIDC}+\}/uy)?.length ?? 1;
      else this.at += (this.matchHere(PARAM) ?? this.refuse("this parameter is not closed")).length;
    }
    if (this.at === start) this.fail(what);
    this.moveTo(this.at);
    return {
      text: this.text.slice(start, this.at),
      place: this.file.at(start, this.at),
      placeOf: (index) => this.file.at(start + index),
    };
  }

  /** Moves past a token that ends at `offset`. */
  moveTo(offset: number): void {
    this.at = this.lastTokenEnd = offset;
  }

  /** After a mistake, moves to the next line that starts a statement or ends a block, outside comments and quotes. */
  recover(): void {
    const next = new RegExp(
      String.raw`${PASSED_OVER.source}|^(?<start>[ \t]*(?:${KEYWORD.source}|\}))`,
      "gim",
    );
    const from = (next.lastIndex = this.lastTokenEnd);
    this.at = this.text.length;
    for (const { groups, index } of this.text.matchAll(next)) {
      if (groups?.start === undefined || index === from) continue;
      this.at = index;
      break;
    }
    this.lastTokenEnd = Math.max(0, this.at - 1);
  }

  /** Throws "expected …", with what is there instead. */
  fail(what: string): never {
    if (this.atEnd || (this.atStatementEnd && this.atLineStart)) {
      throw new SourceError(
        "syntax",
        this.file.at(this.lastTokenEnd),
        `expected ${what} before the statement ends`,
      );
    }
    return this.refuse(`expected ${what}, got ${quote(this.matchHere(/\S+/y) ?? "")}`);
  }

  private refuse(message: string): never {
    const place = this.file.at(this.at);
    this.moveTo(this.at);
    throw new SourceError("syntax", place, message);
  }

  /** Only the quote itself can be escaped, so that a Windows path needs no doubled backslashes. */
  private quoted(): Value {
    const open = this.at;
    const mark = this.text.charAt(open);
    const dropped: number[] = [];
    let text = "";
    for (this.at++; this.text[this.at] !== mark;) {
      if (this.at >= this.text.length) {
        this.at = open;
        this.refuse("this quote is never closed");
      }
      const piece = this.matchHere(PARAM) ?? this.matchHere(/\\.|[^]/y) ?? "";
      this.at += piece.length;
      if (piece === `\\${mark}`) dropped.push(text.length);
      text += piece === `\\${mark}` ? mark : piece;
    }
    this.moveTo(this.at + 1);
    const placeOf = (index: number): Place =>
      this.file.at(open + 1 + index + dropped.filter((at) => at < index).length);
    return { text, place: this.file.at(open, this.at), placeOf };
  }

  private skipSpace(): void {
    for (;;) {
      this.at += this.matchHere(/\s+/y)?.length ?? 0;
      const opener = this.matchHere(/(?<!\S)\/[/*]|(?<=\*\/)\/[/*]/y);
      if (opener === undefined) return;
      const end = this.text.indexOf(opener === "//" ? "\n" : "*/", this.at + 2);
      if (end < 0 && opener === "/*") {
        const place = this.file.at(this.at);
        this.moveTo(this.text.length);
        throw new SourceError("syntax", place, "this comment is never closed");
      }
      this.at = end < 0 ? this.text.length : end + (opener === "//" ? 0 : 2);
    }
  }

  private matchHere(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text)?.[0];
  }
}
