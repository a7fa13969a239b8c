import { didYouMean, MAX_NESTING, quote, sqlTokens } from "../../../runtime/entries/basics.js";
import { SourceError, type Diagnostics, type Place, type SourceFile, type Word } from "../diagnostics.js";
import { Cursor, KEYWORDS } from "./cursor.js";
import type {
  IoStatement,
  Option,
  Ports,
  SqlStatement,
  Statement,
  SubprocessStatement,
  Value,
} from "./syntax.js";

const NAME = /[^\s(){},;="']+/y;
const QUEUE = /(?:(?!->)[^\s(){},;="'])+/y;
const OPTION = /[A-Za-z_]\w*(?![^\s=(),{}-])/y;
const ARROW = /->/y;
const MISSPELT_STATEMENT = /\w+[ \t]+(?:\w+[ \t]*\(|\S+[ \t]*->|select\b|with\b|")/iy;
const LIST_OPTIONS = /^(?:[gs]et_?(?:sig|dyn|fact)|exec_when|key|order|predict|minimize)$/i;

/** Reads a `.strm` file. A statement with a mistake is reported and left out. `starts` gets the offset of every one. */
export function parseProcess(file: SourceFile, diagnostics: Diagnostics, starts: number[] = []): Statement[] {
  return new Parser(new Cursor(file), diagnostics, starts).statements(0);
}

class Parser {
  constructor(
    private readonly cursor: Cursor,
    private readonly diagnostics: Diagnostics,
    private readonly starts: number[],
  ) {}

  statements(depth: number): Statement[] {
    const { cursor } = this;
    const statements: Statement[] = [];
    for (;;) {
      const statement = this.diagnostics.attempt(() =>
        cursor.atEnd || (depth > 0 && cursor.sees(/\}/y)) ? "end" : this.statement(depth),
      );
      if (statement === "end") return statements;
      if (statement === undefined) cursor.recover();
      else statements.push(statement);
    }
  }

  private statement(depth: number): Statement {
    const keyword = this.cursor.take(/\w+|\S/y) as Word;
    this.starts.push(keyword.place.offset);
    const word = keyword.text.toLowerCase();
    switch (word) {
      case "name":
      case "descr":
      case "label":
      case "type": {
        const value = this.cursor.value(`the process's ${word}`, /\}/y);
        this.expectEnd(word === "name" || word === "type" ? "the next statement" : "the text in quotes");
        return { kind: "about", keyword, value };
      }
      case "in":
      case "input":
        return this.io("in", keyword);
      case "out":
      case "output":
        return this.io("out", keyword);
      case "node":
        return { kind: "node", keyword, ...this.ports("node"), options: this.lastOptions() };
      case "subprocess":
        return this.subprocess(keyword, depth);
      case "sql":
        return this.sql(keyword, undefined);
      case "check":
        return this.sql(
          keyword,
          this.cursor.expect(/(?!(?:select|with|from)\b)\p{XIDC}+/iuy, "the check's name"),
        );
      case "sas":
      case "model":
        throw new SourceError(
          "unknown-statement",
          keyword.place,
          `${word} statements are not supported; write the step as a node or in sql`,
        );
      default:
        throw unknownStatement(keyword);
    }
  }

  private io(kind: "in" | "out", keyword: Word): IoStatement {
    const { cursor } = this;
    const readPath = (): Value =>
      cursor.value(kind === "in" ? "what to read" : "where to write", /->|\}(?!\S)/y);
    const readQueue = (): Word => cursor.expect(QUEUE, "a queue's name");
    const first = kind === "in" ? readPath() : readQueue();
    const early = this.options();
    const arrow =
      kind === "in" ? '"->" after the source (a path with spaces needs quotes)' : '"->" after the queue';
    cursor.expect(ARROW, arrow);
    const [path, queue] = kind === "in" ? [first as Value, readQueue()] : [readPath(), first];
    return { kind, keyword, path, queue, options: [...early, ...this.lastOptions()] };
  }

  private ports(kind: string): Ports {
    const name = this.cursor.expect(NAME, `the ${kind}'s name`);
    const inputs = this.queueGroups("the inputs in brackets");
    return { name, inputs, outputs: this.queueGroups("the outputs in brackets, or (null),").flat() };
  }

  /** Reads `(a b, c)` or `((a b), c)`. Keywords are plain names inside the brackets. */
  private queueGroups(what: string): Word[][] {
    const { cursor } = this;
    const open = cursor.expect(/\(/y, what);
    const groups: Word[][] = [[]];
    for (let depth = 1; depth > 0;) {
      const token = cursor.take(/[(),]/y) ?? cursor.take(QUEUE);
      if (token === undefined || token.text.includes(".") || depth > 2) {
        cursor.moveTo(open.place.offset + 1);
        throw new SourceError(
          "syntax",
          open.place,
          "expected only queue names between this bracket and its )",
        );
      }
      if (token.text === "(") depth++;
      else if (token.text === ")") depth--;
      else if (token.text !== ",") groups.at(-1)?.push(token);
      else if (depth === 1) groups.push([]);
    }
    return groups.map((group) => group.filter(({ text }) => text.toLowerCase() !== "null"));
  }

  private subprocess(keyword: Word, depth: number): SubprocessStatement {
    const ports = this.ports("subprocess");
    const early = this.options();
    const open = this.cursor.take(/\{/y);
    if (open !== undefined && depth >= MAX_NESTING) {
      this.cursor.moveTo(this.cursor.file.text.length);
      throw new SourceError(
        "limit",
        open.place,
        `subprocesses are nested deeper than the limit of ${MAX_NESTING}`,
      );
    }
    const body = open && this.statements(depth + 1);
    if (open !== undefined && this.cursor.take(/\}/y) === undefined)
      throw new SourceError("syntax", open.place, "this { is never closed");
    return { kind: "subprocess", keyword, ...ports, body, options: [...early, ...this.lastOptions()] };
  }

  private sql(keyword: Word, check: Word | undefined): SqlStatement {
    const { file, offset } = this.cursor.place;
    for (const token of sqlTokens(file.text, offset)) {
      if (token.kind === "unclosed")
        throw new SourceError("syntax", file.at(token.offset), `this ${token.text} is never closed`);
      if (token.text !== ";") continue;
      this.cursor.moveTo(token.offset + 1);
      const query = { text: file.text.slice(offset, token.offset), place: file.at(offset) };
      return { kind: "sql", keyword, check, query, options: this.lastOptions() };
    }
    throw new SourceError("syntax", keyword.place, 'this query has no ";" at its end');
  }

  private lastOptions(): Option[] {
    const options = this.options();
    const isBareWhere = options.some(
      ({ name, value }) => /^where$/i.test(name.text) && value?.placeOf(0).offset === value?.place.offset,
    );
    this.expectEnd(
      isBareWhere
        ? 'an option (a test with spaces needs quotes: where="x > 1")'
        : "an option such as name=value",
    );
    return options;
  }

  /** Reads options. Those in brackets, as in `db=pg(connection="x")`, count like the rest. */
  private options(): Option[] {
    const { cursor } = this;
    const options: Option[] = [];
    while (!cursor.atStatementEnd && !this.seesMisspeltKeyword()) {
      if (cursor.sees(OPTION)) {
        options.push(this.option(false));
      } else if (cursor.take(/\(/y)) {
        while (cursor.take(/\)/y) === undefined) {
          if (!cursor.sees(OPTION)) cursor.fail('an option or ")"');
          options.push(this.option(true));
          cursor.take(/,/y);
        }
      } else {
        break;
      }
    }
    return options;
  }

  private option(inBrackets: boolean): Option {
    const { cursor } = this;
    const name = cursor.take(OPTION) as Word;
    if (cursor.take(/=/y) === undefined) return { name, value: undefined };
    const what = `a value for ${name.text}`;
    if (!LIST_OPTIONS.test(name.text))
      return { name, value: cursor.value(what, inBrackets ? /[,)]/y : /\(|\}(?!\S)/y) };
    const items = [cursor.value(what, /[,)}]/y)];
    while (cursor.take(/,(?!\s*\w+\s*=)/y)) items.push(cursor.value(what, /[,)}]/y));
    return { name, value: joined(items) };
  }

  /** A line such as `nod score(a)(b)` would otherwise be taken for options of the statement above. */
  private seesMisspeltKeyword(): boolean {
    return this.cursor.atLineStart && this.cursor.sees(MISSPELT_STATEMENT);
  }

  /** What stands on a later line is reported as a statement of its own. */
  private expectEnd(what: string): void {
    if (!this.cursor.atStatementEnd && !this.cursor.atLineStart) this.cursor.fail(what);
  }
}

/** The items of a list as one value, with a comma between each two. */
function joined(items: readonly Value[]): Value {
  const placeOf = (index: number, at = 0): Place => {
    const item = items[at] as Value;
    return index <= item.text.length || at === items.length - 1
      ? item.placeOf(index)
      : placeOf(index - item.text.length - 1, at + 1);
  };
  return { text: items.map(({ text }) => text).join(","), place: (items[0] as Value).place, placeOf };
}

function unknownStatement({ text, place }: Word): SourceError {
  if (text === "#" || text === "-") return new SourceError("syntax", place, "a comment starts with // or /*");
  const hint =
    didYouMean(text, KEYWORDS) || "; a statement starts with name, in, out, node, sql or subprocess";
  return new SourceError("unknown-statement", place, `unknown statement ${quote(text)}${hint}`);
}
