import { didYouMean, PlaypenError, quote } from "../../runtime/errors.js";
import { lineOf, type Diagnostic, type Diagnostics } from "../diagnostics.js";
import { fieldNameProblem, nameProblem, pascalCase, pythonName } from "../emit/names.js";
import { generate, type Generation, type Sources } from "../generate.js";
import { byCodeUnit, NameMap } from "../name-map.js";
import { findChanges } from "../playpen/changes.js";
import { readCode, readFile, userFiles } from "../playpen/find.js";
import { UserCode } from "../typescript/project.js";
import { typeErrors } from "../typescript/type-errors.js";
import { Plan, type Renaming } from "./plan.js";
import { listSheets, renameInProcesses, renameSignals } from "./processes.js";
import { renameInSchema } from "./schema.js";
import { renameInTypeScript } from "./typescript.js";

/** A rename that has been worked out in memory. With an error among its diagnostics, it cannot be made. */
export interface Rename {
  readonly diagnostics: Diagnostics;
  readonly files: ReadonlyArray<{ readonly path: string; readonly before: Buffer; readonly after: Buffer }>;
}

/** Checks both names against a playpen, and spells the old one as its definition does. */
export function checkNames({ kind, from, to }: Renaming, { fields, tables }: Generation): Renaming {
  const names = (of: Renaming["kind"]): NameMap<string> =>
    new NameMap((of === "field" ? fields : tables).map(({ name }) => [name, name]));
  const other = kind === "field" ? "table" : "field";
  const [old, taken] = [names(kind).get(from), names(kind).get(to)];
  if (old === undefined) {
    const hint = names(other).has(from) ? `; it is a ${other}` : didYouMean(from, names(kind).names());
    throw new PlaypenError(`there is no ${kind} ${quote(from)}${hint}`);
  }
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
): Promise<Rename> {
  const plan = new Plan(renaming);
  const { diagnostics } = plan;
  const generateEdited = (): Promise<Generation> =>
    generate(new Map([...sources].map(([path, bytes]) => [path, plan.apply(path, bytes)])));
  renameInSchema(plan, before.fields, before.tables);
  await renameInProcesses(plan, before);
  const signals =
    renaming.kind === "table"
      ? renameSignals(plan, before, await generateEdited())
      : new Map<string, string>();
  if (renaming.kind === "table") listSheets(plan, before);
  const scripts = new Map(
    userFiles(root, /\.[cm]?ts$/)
      .filter((path) => !before.files.has(path))
      .map((path) => [path, readFile(root, path)]),
  );
  // The compiler takes seconds, and has nothing to find in code that never spells the name.
  const spelling = new RegExp(`${renaming.from}|${pascalCase(renaming.from)}`, "i");
  const code = [...scripts.values()].some((bytes) => spelling.test(bytes.toString()))
    ? new UserCode(root, before, scripts)
    : undefined;
  if (code !== undefined) renameInTypeScript(plan, code, signals);
  listUntyped(plan, root, before, signals);
  if (diagnostics.errorCount > 0) return { diagnostics, files: [] };

  const after = await generateEdited();
  if (after.diagnostics.errorCount === 0) findChanges(root, after);
  for (const { severity, place, message } of after.diagnostics.items)
    if (severity === "error") diagnostics.error(place, `after the rename: ${message}`);
  if (diagnostics.errorCount > 0) return { diagnostics, files: [] };

  const files = plan.paths.toSorted(byCodeUnit).map((path) => {
    const bytes = Buffer.from(sources.get(path) ?? scripts.get(path) ?? readFile(root, path));
    return { path, before: bytes, after: plan.apply(path, bytes) };
  });
  for (const { path, after: bytes } of files) if (!sources.has(path)) scripts.set(path, bytes);
  if (code !== undefined) listNewTypeErrors(diagnostics, code, new UserCode(root, after, scripts));
  return { diagnostics, files };
}

/** Python and JavaScript have no types to follow, so each line that spells the name is left to the user. */
function listUntyped(
  { renaming: { kind, from, to }, diagnostics }: Plan,
  root: string,
  { files }: Generation,
  signals: ReadonlyMap<string, string>,
): void {
  for (const path of userFiles(root, /^src\/.*\.(?:py|[cm]?js)$/).filter((each) => !files.has(each))) {
    const spell = path.endsWith(".py") ? pythonName : (name: string): string => name;
    const types =
      kind === "table"
        ? ["Row", "Queue"].map((ending) => [pascalCase(from) + ending, pascalCase(to) + ending] as const)
        : [];
    const names = new Map(
      [[from, to] as const, [spell(from), spell(to)] as const, ...types, ...signals].filter(
        ([old, name]) => old !== name,
      ),
    );
    const file = readCode(root, path);
    for (const { 0: word, index } of file.text.matchAll(/\w+/g)) {
      // In Python, `Input` alone is the row's type, whatever the queues are called.
      const isBare =
        path.endsWith(".py") &&
        [from, spell(from)].includes(word) &&
        !/[."']/.test(file.text.charAt(index - 1));
      if (names.has(word) && !isBare)
        diagnostics.warning(
          file.at(index),
          `only TypeScript is changed; if this means ${from}, write ${names.get(word)}`,
        );
    }
  }
}

/** Whatever the edits have missed, and the compiler can see, is listed too. */
function listNewTypeErrors(diagnostics: Diagnostics, before: UserCode, after: UserCode): void {
  const lineName = ({ place }: Diagnostic): string => (typeof place === "string" ? place : lineOf(place));
  const known = new Set([...typeErrors(before), ...diagnostics.items].map(lineName));
  for (const error of typeErrors(after)) {
    if (!known.has(lineName(error)))
      diagnostics.warning(error.place, `this no longer compiles: ${error.message}`);
  }
}
