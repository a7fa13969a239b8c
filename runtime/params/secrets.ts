// Anything shorter would also match row counts and ordinary words.
const SHORTEST_SECRET = 6;

const URL_PASSWORD = /(\b[a-z][a-z\d+.-]{0,30}:\/\/[^\s:/@"]*):[^\s/"]*@/gi;

/** Remembers the private values that a run has read, to keep them out of all that it writes. */
export class Secrets {
  private readonly masks = new Map<string, string>();

  /** Reads an environment variable. From then on its value shows as `${env.NAME}`. */
  readEnv(name: string): string | undefined {
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (value !== undefined) this.add(value, `\${env.${name}}`);
    return value;
  }

  /** From now on, shows `mask` in place of `value`. */
  add(value: string, mask: string): void {
    if (value.length < SHORTEST_SECRET) return;
    for (const spelling of [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
    ]) {
      this.masks.set(spelling, mask);
    }
  }

  /** The text without any remembered value, or any password in a URL. */
  conceal(text: string): string {
    const longestFirst = [...this.masks].toSorted(([a], [b]) => b.length - a.length);
    return withoutPasswords(
      longestFirst.reduce((rest, [value, mask]) => rest.replaceAll(value, () => mask), text),
    );
  }
}

/** The text with the password of every URL in it hidden. */
export function withoutPasswords(text: string): string {
  return text.replaceAll(URL_PASSWORD, "$1:***@");
}
