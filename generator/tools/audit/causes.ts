import { count, sha256 } from "../../../runtime/entries/basics.js";
import { isWithheld, type InputRecord, type RunRecord } from "../../../runtime/entries/supervisor.js";
import { groupBy } from "../../compiler/name-map.js";

/** Something that two runs were given, and that differs. It is null for a run that was not given it. */
export interface Cause {
  readonly kind: string;
  readonly name: string;
  readonly old: string | null;
  readonly new: string | null;
}

type Given = (record: Partial<RunRecord>, other: Partial<RunRecord>) => Array<[name: string, value: string]>;

const KINDS: Readonly<Record<string, Given>> = {
  input: ({ inputs = [] }) =>
    [...groupBy(inputs, ({ node }) => node)].map(([node, files]) => {
      const [{ source, sha256: own }, another] = files as [InputRecord, InputRecord?];
      const hash = another ? sha256(files.map((file) => file.sha256).join()) : own;
      const rows = files.reduce((sum, file) => sum + (file.rows ?? 0), 0);
      return [node, `${another ? count(files.length, "file") : source} (${summary({ rows, sha256: hash })})`];
    }),
  parameter: ({ parameters = {}, options }) => {
    const { seed, output } =
      (options as { system?: { seed?: number; output?: { execwhen?: object } } } | undefined)?.system ?? {};
    const all = {
      ...parameters,
      "system.seed": seed,
      exec_when: Object.keys(output?.execwhen ?? {})
        .toSorted()
        .join(),
    };
    return Object.entries(all).flatMap(([name, value]) =>
      name === "run.id" ? [] : [[name, JSON.stringify(value)] as [string, string]],
    );
  },
  code: ({ code, version = "" }) => [
    ...Object.entries(code?.files ?? {}).map(([path, hash]): [string, string] => [path, hash.slice(0, 8)]),
    ...Object.entries(code?.packages ?? {}),
    ["Playpen", version],
  ],
  // A pattern's files are worth naming only if both runs have read some of the same names.
  file: ({ inputs = [] }, other) => {
    const patterns = [...groupBy([...inputs, ...(other.inputs ?? [])], ({ node }) => node)].filter(
      ([, files]) => {
        const names = new Set(files.map(({ source }) => source));
        return names.size > 1 && names.size < files.length;
      },
    );
    const nodes = new Set(patterns.map(([node]) => node));
    return inputs.filter(({ node }) => nodes.has(node)).map((file) => [file.source, summary(file)]);
  },
};

function summary({ rows = 0, sha256: hash }: { rows?: number; sha256?: string | undefined }): string {
  return count(rows, "row") + (hash ? `, ${hash.slice(0, 8)}` : "");
}

/** The inputs, parameters and code that differ between two runs, as far as both records tell. */
export function causesOf(a: Partial<RunRecord>, b: Partial<RunRecord>): Cause[] {
  if (a.id === undefined || b.id === undefined) return [];
  return Object.entries(KINDS).flatMap(([kind, given]) => {
    const [old, now] = [new Map(given(a, b)), new Map(given(b, a))];
    return [...new Set([...old.keys(), ...now.keys()])]
      .filter((name) => old.get(name) !== now.get(name))
      .map((name) => ({ kind, name, old: old.get(name) ?? null, new: now.get(name) ?? null }));
  });
}

/** What may differ between them all the same: the environment, values that a record withholds, and the tables that they have read. */
export function unknownsOf(...records: ReadonlyArray<Partial<RunRecord>>): string[] {
  const names = records.flatMap(({ id, code, parameters = {}, inputs = [] }) => [
    ...(code?.environment ?? []).map((name) => `env.${name}`),
    ...Object.entries(parameters).flatMap(([name, value]) =>
      name.startsWith("env.") || isWithheld(value) ? name : [],
    ),
    ...inputs.flatMap(({ source, sha256: hash }) => (id && hash === undefined ? `the table ${source}` : [])),
  ]);
  return [...new Set(names)];
}
