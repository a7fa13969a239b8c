import { ts, type Node, type SourceFile as CodeFile } from "ts-morph";
import type { UserCode } from "../typescript/project.js";
import type { Plan } from "./plan.js";

/** Lists the places where a property's name is data: in a template's placeholder, or read from an object's keys. */
export function listNamesAsText(
  { renaming: { from, to }, diagnostics }: Plan,
  code: UserCode,
  hasProperty: (type: ts.Type) => boolean,
): void {
  const placeholder = new RegExp(String.raw`[{$%]\s*${from}\b`);
  for (const file of code.ownFiles()) {
    for (const text of file.getDescendantsOfKind(ts.SyntaxKind.StringLiteral)) {
      if (placeholder.test(text.getLiteralText()))
        diagnostics.warning(code.placeOf(text), `this ${from} is left as it is, since it is in a string`);
    }
    for (const value of valuesReadByKey(file)) {
      const type = value.getType().compilerType;
      if (hasProperty(type) || hasProperty(type.getNumberIndexType() ?? type))
        diagnostics.warning(
          code.placeOf(value),
          `the names in this become text, which will say ${to} and not ${from}`,
        );
    }
  }
}

/** The values whose property names are turned into text. */
function valuesReadByKey(file: CodeFile): Node[] {
  const calls = file
    .getDescendantsOfKind(ts.SyntaxKind.CallExpression)
    .filter((call) => /^(?:Object\.(?:keys|entries)|JSON\.stringify)$/.test(call.getExpression().getText()));
  return [
    ...calls.flatMap((call) => call.getArguments().slice(0, 1)),
    ...file.getDescendantsOfKind(ts.SyntaxKind.ForInStatement).map((loop) => loop.getExpression()),
  ];
}
