import { isPlainObject, type JsonValue } from "../values/json.js";

// Anything shorter would also match row counts and ordinary words.
const SHORTEST_SECRET = 6;
const HIDDEN = "***";

const URL_PASSWORD = /(\b[a-z][a-z\d+.-]{0,30}:\/\/[^\s:/@"]*):[^\s/"]*@/gi;
const INLINE_SECRET = /(?<=(?:^|[;&?\s])(?:\w*password|pwd|\w*secret|\w*token|api_?key|sig)=)[^\s;&"'…]+/gi;
/** Matches a name whose words have been set apart by spaces. */
const SECRET_NAME =
  /pass ?(?:word|wd|phrase)|secret|credential|(?:api|access|private|account|encryption|signing|auth) ?key|tokens?$|\b(?:pwd|pass|auth|authorization)$/;
/** What follows a value that a message has cut short. */
const CUT_MARK = /["'`]?(?:…|\.\.\.)/y;

/** Remembers the private values of a run, to keep them out of all that it writes. */
export class Secrets {
  /** The longest value first, so that one which holds another is hidden whole. */
  private masks: Array<[value: string, mask: string]> = [];

  /** Starts with each job option and environment variable whose name says that it is secret. */
  constructor(options: JsonValue = null) {
    withoutSecrets(options, (value) => this.add(value, HIDDEN));
    for (const name of Object.keys(process.env)) if (name !== "PWD" && isSecretName(name)) this.readEnv(name);
  }

  /** Reads an environment variable. From then on its value shows as `${env.NAME}`. */
  readEnv(name: string): string | undefined {
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (value !== undefined) this.add(value, `\${env.${name}}`);
    return value;
  }

  /** From now on, shows `mask` in place of `value`. */
  add(value: string, mask: string): void {
    if (value.length < SHORTEST_SECRET || this.masks.some(([known]) => known === value)) return;
    // A log takes a value of several lines a line at a time.
    const lines = value.split(/\r?\n/).filter((line) => line.trim().length >= SHORTEST_SECRET);
    const spellings = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
      encodeURI(value.toWellFormed()),
      new URL(`x://x/?${value.replaceAll("#", "%23")}`).search.slice(1),
      new URLSearchParams({ "": value }).toString().slice(1),
      ...lines,
    ];
    for (const spelling of new Set(spellings)) this.masks.push([spelling, mask]);
    this.masks.sort(([a], [b]) => b.length - a.length);
  }

  /** The text without any remembered value, whole or cut short, or any password in a URL or connection string. */
  conceal(text: string): string {
    return withoutPasswords(this.masks.reduce((rest, [value, mask]) => masked(rest, value, mask), text));
  }
}

/** The text with the password of every URL and connection string in it hidden. */
export function withoutPasswords(text: string): string {
  return text
    .replaceAll(URL_PASSWORD, `$1:${HIDDEN}@`)
    .replaceAll(INLINE_SECRET, (value) => (value.startsWith("${") ? value : HIDDEN));
}

/** Options with all that stands under a secret's name hidden. `hear` gets each such value. */
export function withoutSecrets(
  value: JsonValue,
  hear?: (secret: string) => void,
  isSecret = false,
): JsonValue {
  if (Array.isArray(value)) return value.map((item: JsonValue) => withoutSecrets(item, hear, isSecret));
  if (isPlainObject(value)) {
    return Object.fromEntries(
      Object.entries(value as Record<string, JsonValue>).map(([name, item]) => [
        name,
        withoutSecrets(item, hear, isSecret || (isSecretName(name) && !isCount(name, item))),
      ]),
    );
  }
  if (!isSecret || (typeof value !== "string" && typeof value !== "number")) return value;
  hear?.(String(value));
  return HIDDEN;
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.replaceAll(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, " ").toLowerCase());
}

function isCount(name: string, value: JsonValue): boolean {
  return typeof value === "number" && /tokens$/i.test(name);
}

function masked(text: string, value: string, mask: string): string {
  const start = value.slice(0, SHORTEST_SECRET);
  let [result, done] = ["", 0];
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, Math.max(at + 1, done))) {
    let length = start.length;
    while (length < value.length && text[at + length] === value[length]) length++;
    CUT_MARK.lastIndex = at + length;
    if (length < value.length && !CUT_MARK.test(text)) continue;
    [result, done] = [result + text.slice(done, at) + mask, at + length];
  }
  return result + text.slice(done);
}
