import {
  PARAM_TOKEN,
  paramsIn,
  reasonOf,
  sqlTokens,
  templateOf,
  type SqlToken,
} from "../../../../runtime/entries/basics.js";
import { SourceError, type Place, type Word } from "../../diagnostics.js";
import type { ParamUse } from "../options.js";

/** A parameter, or a string with parameters in it, which becomes one bound value. */
export interface Slot {
  readonly template: string;
  readonly place: Place;
  readonly isQuoted: boolean;
  /** In lower case: the tokens on either side of it, and the function whose brackets it is in. */
  readonly before: string;
  readonly after: string;
  readonly call: string;
}

/** SQL that DuckDB can read, with the way back to the user's text. */
export interface Rendered {
  readonly sql: string;
  /** The token that a byte of `sql` came from, by its index. */
  tokenAt(byte: number): number;
}

/** What to put in place of the user's text. */
export interface Edits {
  /** The SQL for each slot. */
  readonly slot: (index: number) => string;
  /** Text to put before and after tokens, by their index. */
  readonly around?: ReadonlyMap<number, readonly [string, string]>;
  /** Text to put in place of tokens, by their index. */
  readonly instead?: ReadonlyMap<number, string>;
  /** A `//` comment to leave in, by its index, to see whether it also reads as a division. */
  readonly division?: number;
}

/** A `sql` statement's text, split into what DuckDB reads and what is ours: `into`, `//` and parameters. */
export class QueryText {
  readonly tokens: readonly SqlToken[];
  /** A check has none. */
  readonly into: Word | undefined;
  readonly slots: Slot[] = [];
  readonly params: ParamUse[] = [];

  private readonly slotOfToken = new Map<number, number>();
  private readonly intoTokens: readonly number[];

  constructor(
    private readonly query: Word,
    isCheck: boolean,
  ) {
    this.tokens = [...sqlTokens(query.text)];
    const solid = [...this.tokens.entries()].filter(
      ([, { kind }]) => !["space", "comment", "slashes"].includes(kind),
    );
    const words = solid.map(([, { text }]) => text.toLowerCase());
    const isUnpivots = (into: number): boolean =>
      words[into + 1] === "name" && /^values?$/.test(words[into + 3] ?? "");
    const at = solid.findIndex(
      ([, { kind, text }], index) =>
        kind === "word" &&
        text.toLowerCase() === "into" &&
        solid[index - 1]?.[1].text !== "." &&
        !isUnpivots(index),
    );
    const [keyword, name] = at < 0 ? [] : solid.slice(at, at + 2);
    if (isCheck && keyword !== undefined)
      throw new SourceError(
        "sql",
        this.placeOf(keyword[0]),
        "a check has no into; the rows that it finds go to _run/",
      );
    if (!isCheck && (name === undefined || !["word", "quoted"].includes(name[1].kind))) {
      throw new SourceError(
        "sql",
        this.placeOf(keyword?.[0] ?? 0),
        'the query needs "into <queue>", after its select list, its from or its where',
      );
    }
    this.intoTokens = keyword && name ? [keyword[0], name[0]] : [];
    this.into = name && { text: name[1].text.replaceAll('"', ""), place: this.placeOf(name[0]) };
    const calls: string[] = [];
    for (const [position, [index, token]] of solid.entries()) {
      const [before = "", after = ""] = [words[position - 1], words[position + 1]];
      if (token.text === "(") calls.push(before);
      if (token.text === ")") calls.pop();
      this.noteSlot(index, token, { before, after, call: calls.at(-1) ?? "" });
    }
  }

  placeOf(token: number): Place {
    return this.query.place.file.at(
      this.query.place.offset + (this.tokens[token]?.offset ?? this.query.text.length),
    );
  }

  render({ slot, around, instead, division }: Edits): Rendered {
    const ends: number[] = [];
    const pieces = this.tokens.map(({ kind, text }, index) => {
      const slotIndex = this.slotOfToken.get(index);
      const isOurs = this.intoTokens.includes(index) || (kind === "slashes" && index !== division);
      const [before, after] = around?.get(index) ?? ["", ""];
      const piece =
        before +
        (slotIndex !== undefined ? `(${slot(slotIndex)})` : isOurs ? "" : (instead?.get(index) ?? text)) +
        after;
      ends.push((ends.at(-1) ?? 0) + Buffer.byteLength(piece));
      return piece;
    });
    const tokenAt = (byte: number): number => {
      const index = ends.findIndex((end) => end > byte);
      return index < 0 ? ends.length : index;
    };
    return { sql: pieces.join(""), tokenAt };
  }

  private noteSlot(index: number, token: SqlToken, around: Pick<Slot, "before" | "after" | "call">): void {
    if (!PARAM_TOKEN.test(token.text)) return;
    const place = this.placeOf(index);
    let template: string;
    try {
      template = templateOf(token);
      this.params.push(...paramsIn(template).map((param) => ({ param, place })));
    } catch (error) {
      throw new SourceError("bad-parameter", place, reasonOf(error));
    }
    this.slotOfToken.set(
      index,
      this.slots.push({ template, place, isQuoted: token.kind === "string", ...around }) - 1,
    );
  }
}
