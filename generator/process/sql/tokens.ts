import { PARAM_TOKEN } from "../../../runtime/params/template.js";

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

const TOKEN = [
  /\s+/,
  /--.*|\/\*[^]*?\*\//,
  /(?<=\s)\/\/.*/,
  PARAM_TOKEN,
  new RegExp(String.raw`[eE]'(?:\\[^]|''|[^'\\])*'|'(?:${PARAM_TOKEN.source}|''|[^'])*'|\$\$[^]*?\$\$`),
  /"(?:""|[^"])*"/,
  /[\p{L}\p{N}_]+/u,
  /['"]|\/\*/,
  /[^]/,
]
  .map(({ source }) => `(${source})`)
  .join("|");

/** Splits SQL into tokens, from `start` to the end of the text. */
export function* sqlTokens(text: string, start = 0): Generator<SqlToken> {
  const pattern = new RegExp(TOKEN, "uy");
  pattern.lastIndex = start;
  for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
    const kind = KINDS[match.slice(1).findIndex((group) => group !== undefined)] ?? "mark";
    yield { kind, text: match[0], offset: match.index };
  }
}
