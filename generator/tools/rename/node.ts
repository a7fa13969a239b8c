import { existsSync, readdirSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { didYouMean, JOB_OPTIONS, PlaypenError, quote } from "../../../runtime/entries/basics.js";
import { Diagnostics } from "../../compiler/diagnostics.js";
import { hasHeader } from "../../compiler/emit/header.js";
import { nameProblem, paths, pythonNodeModule } from "../../compiler/emit/names.js";
import { isUntouched } from "../../compiler/emit/seal.js";
import type { Generation } from "../../compiler/generate.js";
import { parseProcess } from "../../compiler/process/parse.js";
import { withBodies } from "../../compiler/process/syntax.js";
import { readCode, userFiles } from "../../project/find.js";
import { nodeOfStub, stubsOnDisk } from "../../project/stubs.js";
import type { Plan, Renaming } from "./plan.js";

const PATH_IN_CODE = /(?<=(["'`]))[^"'`\n]*\/[^"'`\n]*(?=\1)/g;

/** Checks both names of a node. The old one may be gone from the processes already, as long as its code is there. */
export function checkNodeNames(root: string, { from, to }: Renaming, { nodes }: Generation): Renaming {
  const named = (name: string): string | undefined =>
    nodes.find((node) => node.name.toLowerCase() === name.toLowerCase())?.name;
  const [old, taken] = [named(from), named(to)];
  if (
    old === undefined &&
    (taken === undefined || !stubsOnDisk(root).some((path) => nodeOfStub(path) === from.toLowerCase()))
  )
    throw new PlaypenError(
      `there is no node ${quote(from)}${didYouMean(
        from,
        nodes.map(({ name }) => name),
      )}`,
    );
  if (old !== undefined && taken !== undefined && (taken !== old || old === to))
    throw new PlaypenError(`there is a node ${taken} already`);
  const problem = nameProblem("node", to);
  if (problem !== undefined) throw new PlaypenError(problem);
  return { kind: "node", from: old ?? from, to };
}

/** Renames a node in the processes and the job options, and moves its code. */
export function renameNode(plan: Plan, root: string, { processFiles, files }: Generation): void {
  for (const statement of processFiles.flatMap((file) => withBodies(parseProcess(file, new Diagnostics())))) {
    if (statement.kind !== "node" || !plan.isOld(statement.name.text)) continue;
    plan.respell(statement.name);
    for (const { name, value } of statement.options)
      if (/^name$/i.test(name.text) && value) plan.respell(value);
  }
  if (existsSync(join(root, JOB_OPTIONS))) {
    const file = readCode(root, JOB_OPTIONS);
    for (const { 0: name, index } of file.text.matchAll(
      /(?<="nodes"\s*:\s*\{[^{}]*")\w+(?=(?:@[\w-]+)?"\s*:)/g,
    ))
      if (plan.isOld(name)) plan.replace(file.at(index), name.length, plan.renaming.to);
  }
  const [from, to] = [plan.renaming.from.toLowerCase(), plan.renaming.to.toLowerCase()];
  if (from === to) return;
  moveCode(plan, root, from, to);
  for (const path of userFiles(root, /\.(?:[cm]?[jt]sx?|py)$/).filter((each) => !files.has(each))) {
    const file = readCode(root, path);
    if (hasHeader(file.text)) continue;
    const words = new Map([
      [`${from}U`, `${to}U`],
      [pythonNodeModule(from), pythonNodeModule(to)],
    ]);
    for (const { 0: text, index } of file.text.matchAll(
      path.endsWith(".py") ? /\p{XIDC}+/gu : PATH_IN_CODE,
    )) {
      const renamed = path.endsWith(".py") ? (words.get(text) ?? text) : reference(text, path, from, to);
      if (renamed !== text) plan.replace(file.at(index), text.length, renamed);
    }
  }
}

function moveCode(plan: Plan, root: string, from: string, to: string): void {
  const folder = join(root, posix.dirname(paths.nodeStub(from)));
  const inFolder = (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)).replaceAll("\\", "/"))
    .filter((path) => path !== paths.nodeBase(from));
  const moves = [
    ...inFolder.map((path) => [path, moved(path, from, to)] as const),
    [paths.pythonStub(from), paths.pythonStub(to)] as const,
  ];
  for (const [path, target] of moves.filter(([each]) => existsSync(join(root, each)))) {
    // Generation writes an untouched stub again under the new name.
    if (isUntouched(readCode(root, path).text)) continue;
    if (existsSync(join(root, target)) && !isUntouched(readCode(root, target).text))
      plan.diagnostics.error(
        "rename",
        target,
        `${path} would take the place of this file; move one of them away`,
      );
    plan.moves.set(path, target);
  }
}

/** A path once the node's folder and its two files have their new names. */
function moved(path: string, from: string, to: string): string {
  const pattern = new RegExp(String.raw`(?<=(?:^|/)nodes/)${from}/(${from}(?=U?(?:\.[jt]s)?$))?`);
  return path.replace(pattern, (_, file: string | undefined) => `${to}/${file === undefined ? "" : to}`);
}

/** A path as the file at `holder` has to write it after the move. */
function reference(text: string, holder: string, from: string, to: string): string {
  if (!text.startsWith(".")) return moved(text, from, to);
  const target = posix.join(posix.dirname(holder), text);
  if (moved(target, from, to) === target) return text;
  const way = posix.relative(posix.dirname(moved(holder, from, to)), moved(target, from, to));
  const path = way.startsWith("../") ? way : `./${way}`;
  return text.endsWith("/") && !path.endsWith("/") ? `${path}/` : path;
}
