import { withoutSecrets, type Secrets } from "../secrets/masking.js";
import type { JsonValue } from "../values/json.js";

const LONGEST_JSON = 2000;
/** A node may compute a name from each row. */
const MOST_VALUES = 10_000;

/** What one thread has asked of the parameters. It is plain data. */
export interface Asked {
  readonly vars: readonly string[];
  readonly values: ReadonlyArray<readonly [name: string, value: JsonValue]>;
}

/** Whether a record has a mask or a length in place of a parameter's value, or of a part of it. */
export function isWithheld(value: JsonValue): boolean {
  return /\*\*\*|\$\{env\.|^"\(\d+ characters of JSON\)"$/.test(JSON.stringify(value));
}

/** The parameters that a run has asked for, and what each came to. */
export class ResolvedParams {
  /** The names of the `var` parameters, whether or not they are set. */
  readonly vars = new Set<string>();

  /** A parameter that is not set has as many values as it has defaults. */
  private readonly values = new Map<string, Set<string>>();

  constructor(private readonly secrets: Secrets) {}

  note(name: string, value: JsonValue): void {
    const known = this.values.get(name) ?? new Set();
    if (this.values.size >= MOST_VALUES || known.size >= MOST_VALUES) return;
    const keys = name.split(".");
    const nested = withoutSecrets(keys.reduceRight((inner, key): JsonValue => ({ [key]: inner }), value));
    const json = JSON.stringify(
      keys.reduce<unknown>((outer, key) => Reflect.get(outer as object, key), nested),
    );
    this.values.set(
      name,
      known.add(json.length > LONGEST_JSON ? `"(${json.length} characters of JSON)"` : json),
    );
  }

  /** All of it, with nothing private. */
  list(): Asked {
    const conceal = (_: string, value: unknown): unknown =>
      typeof value === "string" ? this.secrets.conceal(value) : value;
    const values = [...this.values.keys()]
      .toSorted()
      .flatMap((name) =>
        [...(this.values.get(name) ?? [])]
          .toSorted()
          .map((json) => [name, JSON.parse(json, conceal) as JsonValue] as const),
      );
    return { vars: [...this.vars], values };
  }

  /** Adds what another thread has asked for. */
  add({ vars, values }: Asked): void {
    for (const name of vars) this.vars.add(name);
    for (const [name, value] of values) this.note(name, value);
  }

  /** For the record. A second value of one name is under `name (2)`. */
  byName(): Record<string, JsonValue> {
    let [last, number] = ["", 1];
    return Object.fromEntries(
      this.list().values.map(([name, value]) => {
        [last, number] = [name, name === last ? number + 1 : 1];
        return [number === 1 ? name : `${name} (${number})`, value];
      }),
    );
  }
}
