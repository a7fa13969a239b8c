import { existsSync } from "node:fs";
import { extname } from "node:path";
import type { TextDocumentEdit, TextEdit, WorkspaceEdit } from "vscode-languageserver";
import { isWithin, PlaypenError } from "../../runtime/entries/basics.js";
import { Diagnostics, SourceFile } from "../compiler/diagnostics.js";
import { problemsOf } from "../compiler/format-diagnostics.js";
import { generate } from "../compiler/generate.js";
import { LOCK } from "../compiler/sources.js";
import { readCode } from "../project/find.js";
import type { Renaming } from "../tools/rename/plan.js";
import { checkNames, planRename } from "../tools/rename/rename.js";
import { rangeOf } from "./ranges.js";
import type { Site, Workspace } from "./workspace.js";

/** The edits that `gen rename` would make, for the editor to apply, and the places that it leaves to the user. */
export async function renameEdits(
  workspace: Workspace,
  { playpen, analysis: { sources } }: Site,
  wanted: Renaming,
): Promise<{ edit: WorkspaceEdit; warnings: string[] }> {
  const { root } = playpen;
  const before = await generate(sources);
  if (before.diagnostics.errorCount > 0)
    throw new PlaypenError(`mend the playpen's errors first:\n${summaryOf(before.diagnostics).join("\n")}`);
  refuseUnsaved(workspace, root);
  const { diagnostics, files, lock, hasDoubts } = await planRename(
    root,
    sources,
    before,
    checkNames(root, wanted, before),
    false,
  );
  const advice = hasDoubts
    ? [`To rename all the same, run: gen rename ${wanted.kind} ${wanted.from} ${wanted.to} --force`]
    : [];
  if (diagnostics.errorCount > 0) throw new PlaypenError([...summaryOf(diagnostics), ...advice].join("\n"));

  const edit = (path: string, old: Uint8Array, now: Uint8Array): TextDocumentEdit => ({
    textDocument: {
      uri: workspace.uriOf(playpen, path),
      version: workspace.open.get(playpen.realPath(path))?.version ?? null,
    },
    edits: lineEdits(
      ...([old, now].map((bytes) => new SourceFile(path, new TextDecoder().decode(bytes))) as [
        SourceFile,
        SourceFile,
      ]),
    ),
  });
  const edits = [
    ...files.map(({ path, before: old, after }) => edit(path, old, after)),
    edit(LOCK, sources.get(LOCK) ?? Buffer.alloc(0), lock),
  ];
  const documentChanges = [
    ...(sources.has(LOCK) ? [] : [{ kind: "create", uri: workspace.uriOf(playpen, LOCK) } as const]),
    ...edits.filter((each) => each.edits.length > 0),
    ...files.flatMap(({ path, movesTo }) =>
      movesTo === undefined
        ? []
        : ({
            kind: "rename",
            oldUri: workspace.uriOf(playpen, path),
            newUri: workspace.uriOf(playpen, movesTo),
            options: { overwrite: true },
          } as const),
    ),
  ];
  return { edit: { documentChanges }, warnings: summaryOf(diagnostics) };
}

/** Code is read from the disk, so its edits would land in the wrong places of an unsaved file. */
function refuseUnsaved({ open }: Workspace, root: string): void {
  for (const [file, document] of open) {
    if (!isWithin(root, file) || !/^\.(?:[cm]?[jt]sx?|py|json)$/.test(extname(file))) continue;
    if (!existsSync(file) || readCode("", file).text !== new SourceFile(file, document.getText()).text)
      throw new PlaypenError(`save ${file} first`);
  }
}

function summaryOf(diagnostics: Diagnostics): string[] {
  const problems = problemsOf(diagnostics);
  const worst =
    diagnostics.errorCount > 0 ? problems.filter(({ severity }) => severity === "error") : problems;
  return worst.slice(0, 10).map(({ file, line, message }) => `${file}${line ? `:${line}` : ""}: ${message}`);
}

/** An edit for each line that differs, so that line ends stay as they are. Only the lock can gain or lose lines. */
function lineEdits(old: SourceFile, now: SourceFile): TextEdit[] {
  const [before, after] = [old.text.split("\n"), now.text.split("\n")];
  if (before.length !== after.length)
    return [{ range: rangeOf(old.at(0, old.text.length)), newText: now.text }];
  return after.flatMap((newText, line) =>
    newText === before[line]
      ? []
      : {
          range: { start: { line, character: 0 }, end: { line, character: before[line]?.length ?? 0 } },
          newText,
        },
  );
}
