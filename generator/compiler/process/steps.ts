import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import { rejectOptions, threadOptions } from "../../../runtime/entries/connectors.js";
import { lineOf, type Diagnostics, type Word } from "../diagnostics.js";
import { nameProblem } from "../emit/names.js";
import { NameMap } from "../name-map.js";
import { readEndpoint } from "./endpoint.js";
import { readGrouping } from "./grouping.js";
import type { QueueUse, StepDef } from "./model.js";
import { OptionSet } from "./options.js";
import type { Scope } from "./scope.js";
import type { IoStatement, NodeStatement, Value } from "./syntax.js";
import { compileWhere } from "./where/compile.js";

/** A step that may still need a name. */
export interface StepDraft extends Omit<StepDef, "name"> {
  readonly givenName: Word | undefined;
  /** Names to fall back on, the shortest first. */
  readonly autoNames: readonly string[];
}

type Shared = Pick<StepDraft, "givenName" | "label" | "descr" | "getsig" | "getdyn" | "params" | "where">;

/** What a step has when its statement does not say. */
export const EMPTY_STEP = {
  input: [],
  sides: [],
  outputs: [],
  setsig: [],
  setdyn: [],
  execWhen: [],
  autoNames: [],
  path: undefined,
  sql: undefined,
  grouping: undefined,
  takesTables: false,
  partitions: [],
} as const satisfies Partial<StepDraft>;

const LANGUAGES = new Map<string, StepDef["kind"]>([
  ["typescript", "node"],
  ["ts", "node"],
  ["python", "python"],
]);

/** Checks an `in` or `out` statement. */
export function ioStep(statement: IoStatement, scope: Scope, diagnostics: Diagnostics): StepDraft {
  const { kind, keyword, queue, path } = statement;
  const options = new OptionSet(statement.options, diagnostics);
  const uses = scope.useAll([queue]);
  const shared = sharedOptions(options, uses, diagnostics);
  const execWhen = kind === "out" ? options.takeNames("exec_when").map(({ text }) => text.toLowerCase()) : [];
  const stem = path.text
    .replace(/^.*[/\\]/, "")
    .replace(/(?:\.(?:csv|tsv|txt|jsonl?|parquet|xlsx|sas7bdat|gz))+$/i, "");
  return {
    ...EMPTY_STEP,
    ...shared,
    ...readEndpoint(statement, uses[0]?.queue.table, options, diagnostics),
    kind,
    place: keyword.place,
    within: scope.path,
    [kind === "in" ? "outputs" : "input"]: uses,
    execWhen,
    autoNames: autoNames(kind, uses[0], [stem, path.text]),
  };
}

/** Checks a `node` statement. */
export function nodeStep(statement: NodeStatement, scope: Scope, diagnostics: Diagnostics): StepDraft {
  const {
    name,
    inputs: [first = [], ...further],
  } = statement;
  const options = new OptionSet(statement.options, diagnostics);
  const merged = further.find((group) => group.length > 1)?.[1];
  if (merged !== undefined)
    diagnostics.error(
      "syntax",
      merged.place,
      "only the first input can merge queues; put a comma between the others",
    );
  const input = scope.useAll(first);
  checkThreads(options, first.length > 0, diagnostics);
  const whereValue = options.peek("where");
  if (whereValue !== undefined && first.length === 0)
    diagnostics.error(
      "bad-option",
      whereValue.place,
      "where filters the first input, and this node has none",
    );
  const shared = sharedOptions(options, input, diagnostics);
  if (shared.givenName !== undefined && shared.givenName.text.toLowerCase() !== name.text.toLowerCase()) {
    diagnostics.error(
      "bad-option",
      shared.givenName.place,
      `this node is already named ${name.text}; use label= for a display name`,
    );
  }
  const kind = kindOf(options.take("lang"), diagnostics);
  return {
    ...EMPTY_STEP,
    ...shared,
    ...readGrouping(options, input, kind === "python", diagnostics),
    kind,
    givenName: name,
    place: name.place,
    within: scope.path,
    input,
    sides: scope.useAll(further.flat()),
    outputs: scope.useAll(statement.outputs),
    setsig: options.takeNames("setsig"),
    setdyn: options.takeNames("setdyn"),
    options: options.takeRest([rejectOptions, threadOptions], "a node"),
  };
}

/** Takes the options that every step has. `where` applies to the rows of `filtered`. */
export function sharedOptions(
  options: OptionSet,
  filtered: readonly QueueUse[],
  diagnostics: Diagnostics,
): Shared {
  const source = options.take("where");
  const tables = filtered.map(({ queue }) => queue.table);
  const canCheck = source !== undefined && tables.length > 0 && !tables.some(({ isBroken }) => isBroken);
  const where = canCheck ? diagnostics.attempt(() => compileWhere(source, tables)) : undefined;
  options.params.push(...(where?.params ?? []));
  return {
    givenName: options.take("name"),
    label: options.take("label")?.text ?? "",
    descr: options.take("descr")?.text ?? "",
    getsig: options.takeNames("getsig"),
    getdyn: options.takeNames("getdyn"),
    params: options.params,
    where,
  };
}

/** `in_loans`, and then the same with each of the `details` added. */
export function autoNames(prefix: string, use: QueueUse | undefined, details: readonly string[]): string[] {
  const base = `${prefix}_${use?.queue.name.replaceAll(".", "_") ?? "unknown"}`;
  const words = (detail: string): string => (detail.match(/[A-Za-z\d]+/g) ?? []).join("_").slice(-60);
  return [base, ...details.map((detail) => `${base}_${words(detail)}`)];
}

/** Gives each step its own name, or the shortest automatic one that no other step could have. */
export function nameSteps(drafts: readonly StepDraft[], diagnostics: Diagnostics): StepDef[] {
  const owners = new NameMap<Word>();
  for (const { givenName } of drafts) {
    if (givenName === undefined) continue;
    const problem = nameProblem("node", givenName.text);
    const first = owners.claim(givenName.text, givenName);
    if (problem !== undefined) diagnostics.error("bad-name", givenName.place, problem);
    else if (first !== undefined)
      diagnostics.error(
        "duplicate",
        givenName.place,
        `the name ${quote(givenName.text)} is already used at ${lineOf(first.place)}`,
      );
  }
  const wanted = new Map<string, number>();
  for (const { givenName, autoNames: names } of drafts) {
    const keys = new Set(givenName === undefined ? names.map((name) => name.toLowerCase()) : []);
    for (const key of keys) wanted.set(key, (wanted.get(key) ?? 0) + 1);
  }
  return drafts.map(({ givenName, autoNames: names, ...step }, at) => {
    const free = names.find((name) => !owners.has(name) && wanted.get(name.toLowerCase()) === 1);
    const name = givenName?.text ?? free ?? `${names[1] ?? names[0]}_${at + 1}`;
    // An output's name is its signal.
    return { ...step, name, setsig: step.kind === "out" ? [{ text: name, place: step.place }] : step.setsig };
  });
}

function checkThreads(options: OptionSet, hasInput: boolean, diagnostics: Diagnostics): void {
  const threads = options.peek("threads");
  if (threads === undefined) return;
  if (!hasInput)
    diagnostics.error(
      "bad-option",
      threads.place,
      "threads share a node's first input, and this node has none",
    );
  if (options.peek("setdyn") !== undefined)
    diagnostics.error("bad-option", threads.place, "a node with threads= cannot set facts");
  if (threads.text.includes("dyn."))
    diagnostics.error("bad-option", threads.place, "the number of threads is needed before any fact is set");
}

function kindOf(lang: Value | undefined, diagnostics: Diagnostics): StepDef["kind"] {
  const kind = LANGUAGES.get(lang?.text.toLowerCase() ?? "typescript");
  if (kind !== undefined || lang === undefined) return kind ?? "node";
  const problem = /^go(?:lang)?$/i.test(lang.text)
    ? "Go nodes are not supported"
    : `unknown language ${quote(lang.text)}`;
  diagnostics.error(
    "bad-option",
    lang.place,
    `${problem}${didYouMean(lang.text, LANGUAGES.keys()) || "; a node is in TypeScript (the default) or lang=python"}`,
    ["python", "typescript"],
  );
  return "node";
}
