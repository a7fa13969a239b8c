import { PlaypenError, quote } from "../../core/errors.js";
import { PARAM_TOKEN } from "../params/template.js";

const KINDS = [
  "space",
  "comment",
  "slashes",
  "param",
  "string",
  "quoted",
  "word",
  "unclosed",
  "mark",
] as const;

/** A piece of SQL. `slashes` is a `//` comment, which DuckDB would take for whole-number division. */
export interface SqlToken {
  readonly kind: (typeof KINDS)[number];
  readonly text: string;
  readonly offset: number;
}

const QUOTED = /"(?:""|[^"])*"/;
const BRACKETED = /\[(?:\]\]|[^\]])*\]/;

const TOKEN = [
  /\s+/,
  /--.*|\/\*[^]*?\*\//,
  /(?<=\s)\/\/.*/,
  PARAM_TOKEN,
  new RegExp(String.raw`[eE]'(?:\\[^]|''|[^'\\])*'|'(?:${PARAM_TOKEN.source}|''|[^'])*'|\$\$[^]*?\$\$`),
  QUOTED,
  /[\p{L}\p{N}\p{XIDC}]+/u,
  /['"]|\/\*/,
  /[^]/,
]
  .map(({ source }) => `(${source})`)
  .join("|");

/** Splits SQL into tokens, from `start` to the end of the text. In SQL Server, `[brackets]` quote a name. */
export function* sqlTokens(text: string, start = 0, bracketsQuote = false): Generator<SqlToken> {
  const pattern = new RegExp(
    bracketsQuote ? TOKEN.replace(QUOTED.source, () => `${QUOTED.source}|${BRACKETED.source}`) : TOKEN,
    "uy",
  );
  pattern.lastIndex = start;
  for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
    const kind = KINDS[match.slice(1).findIndex((group) => group !== undefined)] ?? "mark";
    yield { kind, text: match[0], offset: match.index };
  }
}

/** The text, with its parameters, that a token holding a parameter stands for. Throws if it is not a value. */
export function templateOf({ kind, text }: SqlToken): string {
  if (kind === "param") return text;
  if (kind === "quoted")
    throw new PlaypenError(`a parameter is always a value, so it cannot be the name ${text}`);
  if (!text.startsWith("'")) throw new PlaypenError(`a parameter needs a plain string, not ${quote(text)}`);
  return text
    .slice(1, -1)
    .replaceAll(new RegExp(`${PARAM_TOKEN.source}|''`, "g"), (part) => (part === "''" ? "'" : part));
}
