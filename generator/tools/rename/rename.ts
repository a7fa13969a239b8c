import { didYouMean, PlaypenError, quote } from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostic, type Diagnostics } from "../../compiler/diagnostics.js";
import { fieldNameProblem, nameProblem, pascalCase } from "../../compiler/emit/names.js";
import { isUntouched } from "../../compiler/emit/seal.js";
import { generate, type Generation } from "../../compiler/generate.js";
import type { Lock } from "../../compiler/lock/lock-file.js";
import { byCodeUnit, NameMap } from "../../compiler/name-map.js";
import { DICTIONARY, LOCK, TABLES, type Sources } from "../../compiler/sources.js";
import { findChanges } from "../../project/changes.js";
import { readCode, readFile, userFiles } from "../../project/find.js";
import type { FileChange } from "../../project/replace-file.js";
import { playpenTypeErrors } from "../../project/typescript/check-playpen.js";
import { UserCode } from "../../project/typescript/project.js";
import { renameInLock } from "./lock.js";
import { checkNodeNames, renameNode } from "./node.js";
import { Plan, type Renaming } from "./plan.js";
import { listSheets, renameInProcesses, renameSignals } from "./processes.js";
import { renameInPython } from "./python.js";
import { renameInSchema } from "./schema.js";
import { renameInTypeScript } from "./typescript.js";

/** A rename that has been worked out in memory. With an error among its diagnostics, it cannot be made. */
export interface Rename {
  readonly diagnostics: Diagnostics;
  readonly files: readonly FileChange[];
  /** The lock as it must be afterwards, so that the table or field keeps its id or number. */
  readonly lock: Uint8Array;
  /** Whether a use that cannot be followed is among its errors. */
  readonly hasDoubts: boolean;
}

/** Checks both names against a playpen, and spells the old one as its definition does. */
export function checkNames(root: string, wanted: Renaming, generation: Generation): Renaming {
  const [{ kind, from, to }, { fields, tables }] = [wanted, generation];
  if (kind === "node") return checkNodeNames(root, wanted, generation);
  const names = (of: Renaming["kind"]): NameMap<string> =>
    new NameMap((of === "field" ? fields : tables).map(({ name }) => [name, name]));
  const other = kind === "field" ? "table" : "field";
  const [old, taken] = [names(kind).get(from), names(kind).get(to)];
  if (old === undefined) {
    const hint = names(other).has(from) ? `; it is a ${other}` : didYouMean(from, names(kind).names());
    throw new PlaypenError(`there is no ${kind} ${quote(from)}${hint}`);
  }
  const home = [...(kind === "field" ? fields : tables)].find(({ name }) => name === old)?.place.file.path;
  if (home !== DICTIONARY && home !== TABLES)
    throw new PlaypenError(`${old} is included from ${home}; rename it in that playpen`);
  if (taken !== undefined && (taken !== old || old === to))
    throw new PlaypenError(`there is a ${kind} ${taken} already`);
  const problem = kind === "field" && to !== "" ? fieldNameProblem(to) : nameProblem("table", to);
  if (problem !== undefined) throw new PlaypenError(problem);
  if (/^(?:nil|true|false)$/i.test(to))
    throw new PlaypenError(`${quote(to)} is a value in where and SQL; choose another name`);
  return { kind, from: old, to };
}

/** Works out every edit, and proves that the playpen would still generate. It writes nothing. */
export async function planRename(
  root: string,
  sources: Sources,
  before: Generation,
  renaming: Renaming,
  isForced: boolean,
): Promise<Rename> {
  const plan = new Plan(renaming, isForced);
  const { diagnostics } = plan;
  const result = (files: readonly FileChange[] = []): Rename => ({
    diagnostics,
    files,
    lock,
    hasDoubts: plan.hasDoubts,
  });
  const lock = Buffer.from(renameInLock(before.locks?.after as Lock, renaming));
  const generateEdited = (): Promise<Generation> =>
    generate(new Map([...sources].map(([path, bytes]) => [path, plan.apply(path, bytes)])).set(LOCK, lock));
  if (renaming.kind === "node") {
    renameNode(plan, root, before);
  } else {
    renameInSchema(
      plan,
      before.fields,
      before.tables.find(({ place }) => place.file.path === TABLES)?.place.file,
    );
    await renameInProcesses(plan, before);
    const signals =
      renaming.kind === "table"
        ? renameSignals(plan, before, await generateEdited())
        : new Map<string, string>();
    if (renaming.kind === "table") listSheets(plan, before);
    renameInCode(plan, root, before, signals);
  }
  if (diagnostics.errorCount > 0) return result();

  const after = await generateEdited();
  if (after.diagnostics.errorCount === 0) findChanges(root, after);
  for (const { severity, place, message } of after.diagnostics.items)
    if (severity === "error") diagnostics.error("rename", place, `after the rename: ${message}`);
  if (diagnostics.errorCount > 0) return result();

  const files = [...new Set([...plan.paths, ...plan.moves.keys()])].toSorted(byCodeUnit).flatMap((path) => {
    const bytes = Buffer.from(sources.get(path) ?? readFile(root, path));
    // An untouched stub is written afresh, and so stays one.
    return isUntouched(bytes.toString())
      ? []
      : { path, before: bytes, after: plan.apply(path, bytes), movesTo: plan.moves.get(path) };
  });
  listNewTypeErrors(plan, root, before, after, files);
  return result(diagnostics.errorCount > 0 ? [] : files);
}

function renameInCode(
  plan: Plan,
  root: string,
  before: Generation,
  signals: ReadonlyMap<string, string>,
): void {
  const { kind, from, to } = plan.renaming;
  const own = (pattern: RegExp): string[] =>
    userFiles(root, pattern).filter((path) => !before.files.has(path));
  const scripts = new Map(own(/\.[cm]?tsx?$/).map((path) => [path, readFile(root, path)]));
  if (scripts.size > 0) renameInTypeScript(plan, new UserCode(root, before, scripts), signals);
  if (before.nodes.some((node) => node.kind === "python"))
    for (const path of own(/\.py$/)) renameInPython(plan, readCode(root, path), before.nodes, signals);
  const types =
    kind === "table"
      ? ["Row", "Queue"].map((ending) => [pascalCase(from) + ending, pascalCase(to) + ending] as const)
      : [];
  const names = new Map([[from, to], ...types, ...signals]);
  // Outside src/, JavaScript may be any build's output. One that a node imports shows where the row goes in.
  for (const file of own(/^src\/.*\.[cm]?jsx?$/).map((path) => readCode(root, path))) {
    for (const { 0: word, index } of file.text.matchAll(/\p{XIDC}+/gu))
      if (names.has(word))
        plan.doubt(
          file.at(index),
          `JavaScript has no types to follow; if this means ${from}, write ${names.get(word)}`,
        );
  }
}

/** Whatever the edits have missed, and the compiler can see, is listed too. */
function listNewTypeErrors(
  plan: Plan,
  root: string,
  before: Generation,
  after: Generation,
  files: readonly FileChange[],
): void {
  const lineName = ({ place }: Diagnostic): string => (typeof place === "string" ? place : lineOf(place));
  const edited = files.flatMap(({ path, movesTo, after: bytes }) => [
    [path, undefined] as const,
    [movesTo ?? path, new TextDecoder().decode(bytes)] as const,
  ]);
  const errors = playpenTypeErrors(root, after, edited);
  if (errors.length === 0) return;
  const known = new Set([...playpenTypeErrors(root, before), ...plan.diagnostics.items].map(lineName));
  for (const error of errors)
    if (!known.has(lineName(error))) plan.doubt(error.place, `this no longer compiles: ${error.message}`);
}
