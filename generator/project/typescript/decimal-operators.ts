import {
  isBinaryExpression,
  isCallExpression,
  isCaseClause,
  isLiteralExpression,
  isPropertyAccessExpression,
  SyntaxKind,
  type Expression,
  type Node,
} from "typescript/ast";
import type { Program, Type } from "typescript/sync";

const COMPARISONS = new Set(["===", "!==", "==", "!=", "<", "<=", ">", ">="]);
const SEARCHES = /^(?:includes|indexOf|lastIndexOf)$/;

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
    if (isCallExpression(node) && isPropertyAccessExpression(node.expression)) {
      const [method, { length }] = [node.expression.name.getText(), node.arguments];
      const isByValue = SEARCHES.test(method)
        ? length === 1
        : /^(?:sort|toSorted)$/.test(method) && length === 0;
      if (isByValue)
        pairs.push({
          operator: method,
          at: node.expression.name,
          operands: length === 0 ? [node] : [...node.arguments],
        });
    }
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
        (COMPARISONS.has(operator) || /^(?!in(?:stanceof)?$)\w+$/.test(operator)) &&
        operands.every(mayBeDecimal),
    )
    .filter(({ operator, operands }) =>
      operands.every((operand) => {
        const type = checker.getTypeAtLocation(operand);
        return /sort/i.test(operator)
          ? type !== undefined && /^\(?Decimal\b[^{]*\[\]$/.test(checker.typeToString(type))
          : isDecimal(type);
      }),
    )
    .map(({ operator, at }) => ({
      position: at.getStart(),
      message: `${operator} does not compare the values of two Decimals; use ${/sort/i.test(operator) ? "(a, b) => a.compare(b)" : /[<>]/.test(operator) ? `a.compare(b) ${operator} 0` : `${operator.startsWith("!") ? "!" : ""}a.equals(b)`}`,
    }));
}
