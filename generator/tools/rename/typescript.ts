import { Node, ts, type SourceFile as CodeFile } from "ts-morph";
import { paths, tableNames } from "../../compiler/emit/names.js";
import type { UserCode } from "../../project/typescript/project.js";
import type { Plan } from "./plan.js";
import { renameProperty, spellingsIn } from "./properties.js";

/** Renames a field or a table, and the signals that change with it, in the user's TypeScript. */
export function renameInTypeScript(plan: Plan, code: UserCode, signals: ReadonlyMap<string, string>): void {
  const { kind, from } = plan.renaming;
  const declarations = [...code.generation.files.keys()]
    .flatMap((path) => code.fileAt(path)?.compilerNode ?? [])
    .flatMap((file) => spellingsIn(file, from))
    .map(({ parent }) => parent);
  renameProperty(plan, code, declarations.filter(kind === "field" ? isFieldOfRow : isQueueOfNode));
  if (kind === "field") return;
  renameImports(plan, code);
  for (const text of code
    .ownFiles()
    .flatMap((file) => file.getDescendantsOfKind(ts.SyntaxKind.StringLiteral))) {
    const [signal, call] = [signals.get(text.getLiteralValue()), text.getParent()];
    if (signal === undefined) continue;
    if (Node.isCallExpression(call) && call.getExpression().getText().endsWith(".waitSignals"))
      plan.respell({ text: text.getLiteralValue(), place: code.placeOf(text) }, signal);
    else
      plan.diagnostics.warning(
        "rename",
        code.placeOf(text),
        `this is left as it is, but the step of that name is now ${signal}`,
      );
  }
}

function isFieldOfRow(node: ts.Node): node is ts.Declaration {
  return (
    ts.isPropertySignature(node) &&
    ts.isInterfaceDeclaration(node.parent) &&
    node.parent.name.text.endsWith("Row")
  );
}

/** A node's base names each queue under `in` or `out`, and again in its `statement`. */
function isQueueOfNode(node: ts.Node): node is ts.Declaration {
  return ts.isPropertySignature(node)
    ? ts.isTypeLiteralNode(node.parent)
    : ts.isPropertyAssignment(node) && /^\p{XIDC}+Queue\.table$/u.test(node.initializer.getText());
}

/** Follows a table's file, row type and queue class to their new names. */
function renameImports(plan: Plan, code: UserCode): void {
  const [before, after] = [tableNames(plan.renaming.from), tableNames(plan.renaming.to)];
  const queueFile = code.fileAt(paths.queue(plan.renaming.from)) as CodeFile;
  for (const specifier of queueFile.getReferencingLiteralsInOtherSourceFiles()) {
    if (!code.isOwn(specifier.getSourceFile())) continue;
    const text = specifier.getLiteralText();
    plan.respell(
      { text, place: code.placeOf(specifier) },
      text.replace(/\p{XIDC}+(?=(?:\.[jt]s)?$)/u, after.file),
    );
  }
  const declarations = [
    [queueFile.getInterfaceOrThrow(before.row), after.row],
    [queueFile.getClassOrThrow(before.queue), after.queue],
  ] as const;
  for (const [declaration, name] of declarations.filter(([each, newName]) => each.getName() !== newName)) {
    const locations = code.project
      .getLanguageService()
      .findRenameLocations(declaration.getNameNode() as Node);
    for (const location of locations.filter((each) => code.isOwn(each.getSourceFile()))) {
      const [file, span] = [location.getSourceFile(), location.getTextSpan()];
      const rival = spellingsIn(file.compilerNode, name).find(ts.isIdentifier);
      if (rival === undefined) plan.replace(code.placeAt(file, span.getStart()), span.getLength(), name);
      else
        plan.diagnostics.error(
          "rename",
          code.placeAt(file, rival.getStart()),
          `this file already has a ${name}; call that something else first`,
        );
    }
  }
}
