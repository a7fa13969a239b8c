import { ts } from "ts-morph";

const DEEPEST = 3;

/** These take a row whole, and no result of theirs depends on its names. */
const HARMLESS =
  /(?:^|\.)(?:log|post|runNode|marshal|writeCsv|structuredClone)$|^(?:console|assert)\b|^Object\.(?:assign|freeze|values)$|^Array\.(?:from|isArray)$|^Promise\./;
const READS_NAMES = /^(?:Object\.(?:keys|entries)|JSON\.stringify)$/;
const STANDARD_LIBRARY = /\/lib\.[\w.]*d\.ts$/;

/** A place where a row gets a type that no longer shows the renamed property. */
export interface Escape {
  readonly at: ts.Node;
  /** What can happen there that cannot be seen. Without it, the row stays in code that has to spell any name that it uses. */
  readonly danger?: "names" | "untyped" | "computed" | undefined;
}

/** Finds where rows leave the sight of the types. */
export class EscapeFinder {
  private readonly escapes: Escape[] = [];

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly name: string,
    /** Whether a type has the property that is being renamed. */
    private readonly hasProperty: (type: ts.Type) => boolean,
    private readonly isOwn: (node: ts.Node) => boolean,
  ) {}

  find(files: Iterable<ts.Node>): Escape[] {
    const generic: Escape[] = [];
    const visit = (node: ts.Node): void => {
      node.forEachChild(visit);
      if (!ts.isExpression(node) || isWrapper(node.parent) || isName(node)) return;
      const type = this.checker.getTypeAtLocation(unwrapped(node));
      const isRow = this.carries(type, 0);
      const escape = isRow || type.isTypeParameter() ? this.escapeAt(node, type) : undefined;
      this.escapes.push(...this.intoCallback(node, type));
      if (escape !== undefined) (isRow ? this.escapes : generic).push(escape);
    };
    for (const file of files) visit(file);
    // A value of a type parameter can be a row only if one has lost its own type.
    return this.escapes.length === 0 ? [] : [...this.escapes, ...generic];
  }

  private escapeAt(at: ts.Expression, type: ts.Type): Escape | undefined {
    const { checker } = this;
    const { parent } = at;
    const outer = checker.getTypeAtLocation(at);
    if (outer !== type && !this.carries(outer, 0) && !outer.isTypeParameter()) return this.into(at, outer);
    const isBare = this.hasProperty(type) || type.isTypeParameter();
    if (ts.isForInStatement(parent) && isBare) return { at, danger: "names" };
    const key = isBare ? keyAppliedTo(at) : undefined;
    if (key !== undefined) return this.mayBeName(key) ? { at: key, danger: "computed" } : undefined;
    const argument = ts.isSpreadElement(parent) ? parent : at;
    const call = argument.parent;
    if ((ts.isCallExpression(call) || ts.isNewExpression(call)) && call.expression !== at)
      return this.intoCall(at, call, argument);
    // What is part of a literal goes where that does, and `this` goes nowhere by itself.
    if (ts.isSpreadAssignment(parent) || ts.isPropertyAccessExpression(parent) || ts.isCallExpression(parent))
      return undefined;
    const wanted = checker.getContextualType(at);
    const isInLiteral = ts.isArrayLiteralExpression(parent) || ts.isObjectLiteralElement(parent);
    const isTaken =
      ts.isVariableDeclaration(parent) && !ts.isIdentifier(parent.name) && parent.type === undefined;
    const isResult = ts.isArrowFunction(parent) || ts.isReturnStatement(parent);
    if (
      wanted === undefined ||
      isInLiteral ||
      isTaken ||
      this.carries(wanted, 0) ||
      wanted.flags & ts.TypeFlags.TypeParameter
    )
      return undefined;
    return isResult && wanted.flags & ts.TypeFlags.Void ? undefined : this.into(at, wanted);
  }

  private intoCall(
    at: ts.Node,
    call: ts.CallExpression | ts.NewExpression,
    argument: ts.Node,
  ): Escape | undefined {
    const { checker } = this;
    const callee = call.expression.getText();
    if (READS_NAMES.test(callee)) return { at, danger: "names" };
    if (callee.endsWith("facts.set")) return { at };
    const declaration = checker.getResolvedSignature(call)?.declaration;
    if (declaration === undefined || ts.isJSDocSignature(declaration)) return { at, danger: "untyped" };
    const isTypeScript =
      this.isOwn(declaration) && /(?<!\.d)\.[cm]?tsx?$/.test(declaration.getSourceFile().fileName);
    if (!isTypeScript && HARMLESS.test(callee)) return undefined;
    const index = call.arguments?.findIndex((each) => each === argument) ?? 0;
    const parameter = declaration.parameters[Math.min(index, declaration.parameters.length - 1)];
    const wanted = parameter && checker.getTypeAtLocation(parameter);
    // The standard containers keep the type of what they hold.
    if (
      STANDARD_LIBRARY.test(declaration.getSourceFile().fileName) &&
      !/^(?:Object|Reflect|Proxy)\b/.test(callee)
    ) {
      const given = checker.getContextualType(at as ts.Expression);
      return given === undefined || this.carries(given, 0) || ts.isFunctionLike(at)
        ? undefined
        : this.into(at, given);
    }
    if (!isTypeScript || wanted === undefined) return { at, danger: "untyped" };
    return this.carries(wanted, 0) ? undefined : this.into(at, wanted);
  }

  /** A function that is handed to another, such as `map`, gets rows with no call to show it. */
  private intoCallback(at: ts.Expression, type: ts.Type): Escape[] {
    const { checker } = this;
    const [own] = type.getCallSignatures();
    if (own === undefined && !(type.flags & ts.TypeFlags.Any)) return [];
    const [wanted] = checker.getContextualType(at)?.getNonNullableType().getCallSignatures() ?? [];
    return (wanted?.parameters ?? []).flatMap((given, index) => {
      const taker = own?.parameters[index];
      if (!this.carries(checker.getTypeOfSymbol(given), 0) || (own !== undefined && taker === undefined))
        return [];
      const taken = taker === undefined ? type : checker.getTypeOfSymbol(taker);
      return this.carries(taken, 0) || HARMLESS.test(ts.isFunctionLike(at) ? "" : at.getText())
        ? []
        : this.into(at, taken);
    });
  }

  private into(at: ts.Node, wanted: ts.Type): Escape {
    return { at, danger: this.isOpaque(wanted, 0) ? "untyped" : undefined };
  }

  /** Whether a type lets any name be read, or says nothing of its value. */
  private isOpaque(type: ts.Type, depth: number): boolean {
    if (type.isUnion()) return type.types.some((part) => this.isOpaque(part, depth));
    if (type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.NonPrimitive)) return true;
    if (!(type.flags & ts.TypeFlags.Object)) return false;
    const isEmpty = type.getProperties().length === 0 && type.getCallSignatures().length === 0;
    if (isEmpty || type.getStringIndexType() !== undefined) return true;
    return depth < DEEPEST && this.innerTypes(type).some((inner) => this.isOpaque(inner, depth + 1));
  }

  /** Whether a value is a row, or holds one. */
  private carries(type: ts.Type, depth: number): boolean {
    if (this.hasProperty(type)) return true;
    if (type.isUnionOrIntersection()) return type.types.some((part) => this.carries(part, depth));
    return depth < DEEPEST && this.innerTypes(type).some((inner) => this.carries(inner, depth + 1));
  }

  /** A container's elements, and the members of the user's own plain objects. */
  private innerTypes(type: ts.Type): ts.Type[] {
    const { checker } = this;
    if (!(type.flags & ts.TypeFlags.Object)) return [];
    const { objectFlags } = type as ts.ObjectType;
    const isInstance = ((type.getSymbol()?.flags ?? 0) & ts.SymbolFlags.Class) !== 0;
    const parameters =
      objectFlags & ts.ObjectFlags.Reference && !isInstance
        ? checker.getTypeArguments(type as ts.TypeReference).slice(0, 2)
        : [];
    const members = isInstance
      ? []
      : type.getProperties().filter(({ declarations }) => declarations?.some(this.isOwn));
    // The later parameters of an iterable are `any`, and hold nothing.
    const elements = /Itera|Generator/.test(type.getSymbol()?.name ?? "")
      ? parameters.slice(0, 1)
      : parameters;
    return [
      ...elements,
      ...members.map((member) => checker.getTypeOfSymbol(member)),
      ...[type.getStringIndexType() ?? []].flat(),
    ];
  }

  private mayBeName(key: ts.Expression): boolean {
    if (ts.isStringLiteralLike(key)) return false;
    const type = this.checker.getTypeAtLocation(unwrapped(key));
    return (type.isUnion() ? type.types : [type]).some(
      (part) => !part.isStringLiteral() || part.value === this.name,
    );
  }
}

/** The key with which a value is read or tested, as in `row[key]` and `key in row`. */
function keyAppliedTo(value: ts.Expression): ts.Expression | undefined {
  const { parent } = value;
  if (ts.isElementAccessExpression(parent) && parent.expression === value) return parent.argumentExpression;
  const isTest =
    ts.isBinaryExpression(parent) &&
    parent.operatorToken.kind === ts.SyntaxKind.InKeyword &&
    parent.right === value;
  return isTest ? parent.left : undefined;
}

function isName(node: ts.Node): boolean {
  const { parent } = node;
  return (
    ("name" in parent && parent.name === node && !ts.isShorthandPropertyAssignment(parent)) ||
    ts.isTypeNode(parent) ||
    ts.isImportSpecifier(parent) ||
    ts.isQualifiedName(parent)
  );
}

function isWrapper(
  node: ts.Node,
): node is ts.AssertionExpression | ts.ParenthesizedExpression | ts.NonNullExpression {
  return ts.isAssertionExpression(node) || ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node);
}

function unwrapped(node: ts.Expression): ts.Expression {
  return isWrapper(node) ? unwrapped(node.expression) : node;
}
