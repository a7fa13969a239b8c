import {
  isBinaryExpression,
  isCaseClause,
  isLiteralExpression,
  SyntaxKind,
  type Expression,
  type Node,
} from "typescript/ast";
import type { Program, Type } from "typescript/sync";

const COMPARISONS = new Set(["===", "!==", "==", "!=", "<", "<=", ">", ">="]);

/** Where a file compares two `Decimal`s with an operator. The compiler allows that, but it would compare the objects. */
export function decimalComparisons(
  program: Program,
  path: string,
): Array<{ position: number; message: string }> {
  const pairs: Array<{ operator: string; at: Node; operands: Expression[] }> = [];
  const visit = (node: Node): void => {
    if (isBinaryExpression(node))
      pairs.push({
        operator: node.operatorToken.getText(),
        at: node.operatorToken,
        operands: [node.left, node.right],
      });
    if (isCaseClause(node)) pairs.push({ operator: "case", at: node, operands: [node.expression] });
    node.forEachChild(visit);
  };
  program.getSourceFile(path)?.forEachChild(visit);
  const { checker } = program.getProject();
  const mayBeDecimal = (operand: Expression): boolean =>
    !isLiteralExpression(operand) &&
    operand.kind !== SyntaxKind.NullKeyword &&
    operand.getText() !== "undefined";
  const isDecimal = (type: Type | undefined): boolean =>
    type?.isUnionType()
      ? type.getTypes().some(isDecimal)
      : type?.getSymbol()?.name === "Decimal" && checker.getPropertyOfType(type, "units") !== undefined;
  return pairs
    .filter(
      ({ operator, operands }) =>
        (COMPARISONS.has(operator) || operator === "case") && operands.every(mayBeDecimal),
    )
    .filter(({ operands }) => operands.every((operand) => isDecimal(checker.getTypeAtLocation(operand))))
    .map(({ operator, at }) => ({
      position: at.getStart(),
      message: `${operator} does not compare the values of two Decimals; use ${/[<>]/.test(operator) ? `a.compare(b) ${operator} 0` : `${operator.startsWith("!") ? "!" : ""}a.equals(b)`}`,
    }));
}
