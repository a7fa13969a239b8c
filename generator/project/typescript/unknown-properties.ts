import { getTokenAtPosition, isObjectLiteralExpression, isSpreadAssignment } from "typescript/ast";
import type { Program } from "typescript/sync";

/** The compiler stops at an object's first unknown property, which is at `position`, but each has to go. */
export function unknownProperties(
  program: Program,
  path: string,
  position: number,
): Array<{ name: string; position: number }> {
  const file = program.getSourceFile(path);
  const literal = file && getTokenAtPosition(file, position).parent.parent;
  if (literal === undefined || !isObjectLiteralExpression(literal)) return [];
  const { checker } = program.getProject();
  const expected = checker.getContextualType(literal);
  const wanted = expected && checker.getNonNullableType(expected);
  const known = (wanted?.isUnionType() ? wanted.getTypes() : [wanted])
    .flatMap((type) => (type === undefined ? [] : checker.getPropertiesOfType(type)))
    .map(({ name }) => name);
  return literal.properties
    .flatMap((member) =>
      isSpreadAssignment(member)
        ? []
        : { name: member.name.getText().replaceAll(/["']/g, ""), position: member.name.getStart() },
    )
    .filter(({ name }) => !known.includes(name) && !name.startsWith("["));
}
