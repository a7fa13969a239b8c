import { ts } from "ts-morph";

const DEEPEST = 4;

/** A place in the user's code where a value with one declaration of a property meets another. */
export interface Link {
  readonly at: ts.Node;
  /** Nothing, if the value has no type. */
  readonly to: ts.Declaration | undefined;
}

/**
 * Finds which declarations of a property stand for the same thing. TypeScript's types are structural, so
 * an object that is passed to `post`, or a helper's parameter that takes a row, never names the row's type.
 */
export class PropertyLinks {
  private readonly links = new Map<ts.Declaration, Link[]>();

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly name: string,
    private readonly isOwn: (node: ts.Node) => boolean,
  ) {}

  of(declaration: ts.Declaration): readonly Link[] {
    return this.links.get(declaration) ?? [];
  }

  /** The declarations of a property in a type, or in any member of a union. */
  declarationsIn(type: ts.Type, name = this.name): ts.Declaration[] {
    return this.partsOf(type).flatMap(
      (part) => part.getProperties().find((property) => property.name === name)?.declarations ?? [],
    );
  }

  /** Notes each meeting of two types in some files. */
  scan(files: Iterable<ts.Node>): void {
    const nodes: ts.Node[] = [];
    const visit = (node: ts.Node): void => {
      nodes.push(node);
      node.forEachChild(visit);
    };
    for (const file of files) visit(file);
    for (const node of nodes)
      for (const [value, wanted] of this.meetingsAt(node)) this.link(value, wanted, node, 0);
    this.linkFacts(nodes);
  }

  /** A fact goes from node to node as JSON, and its reader says with a cast what type it has. */
  private linkFacts(nodes: readonly ts.Node[]): void {
    const typeOf = (node: ts.Node): ts.Type => this.checker.getTypeAtLocation(node);
    const setters = nodes.filter(ts.isCallExpression).filter((call) => factIn(call, "set") !== undefined);
    for (const cast of nodes.filter(ts.isAssertionExpression)) {
      const fact = factIn(withoutCasts(cast), "get");
      for (const setter of setters.filter((call) => factIn(call, "set") === fact))
        this.link(typeOf(setter.arguments[1] ?? setter), typeOf(cast), cast, 0);
    }
  }

  private *meetingsAt(node: ts.Node): Generator<[ts.Type, ts.Type]> {
    const { checker } = this;
    const typeOf = (each: ts.Node): ts.Type => checker.getTypeAtLocation(each);
    if (ts.isHeritageClause(node)) for (const base of node.types) yield [typeOf(node.parent), typeOf(base)];
    if (ts.isSpreadAssignment(node)) {
      for (const declaration of this.declarationsIn(typeOf(node.expression))) {
        for (const member of node.parent.properties)
          if (member.name?.getText().replaceAll(/["']/g, "") === this.name)
            this.join(declaration, member, node);
      }
      yield [typeOf(node.expression), typeOf(node.parent)];
    }
    if (ts.isConditionalExpression(node)) yield [typeOf(node.whenTrue), typeOf(node.whenFalse)];
    if (ts.isBinaryExpression(node) && ["??", "||"].includes(node.operatorToken.getText()))
      yield [typeOf(node.left), typeOf(node.right)];
    if (ts.isPropertyAccessExpression(node) && node.name.text === this.name) {
      // In an intersection, one property has several declarations.
      const [first, ...others] = this.declarationsIn(typeOf(node.expression));
      for (const other of others) this.join(other, first, node);
    }
    if (ts.isNewExpression(node) || ts.isExpressionWithTypeArguments(node) || ts.isTypeReferenceNode(node)) {
      const type = typeOf(node);
      const parameters = isReference(type) ? (type.target.typeParameters ?? []) : [];
      for (const [at, parameter] of parameters.entries())
        yield [this.argumentsOf(type)[at] ?? parameter, parameter];
    }
    if (ts.isCallExpression(node)) {
      const [first, ...others] = node.arguments;
      const callee = node.expression.getText();
      if (first && /deep\w*equal$|^Object\.assign$/i.test(callee))
        for (const other of others) yield [typeOf(other), typeOf(first)];
      // A generic parameter, such as that of `post`, takes the argument's own type. Its constraint has the row.
      for (const { parameters } of typeOf(node.expression).getCallSignatures()) {
        for (const [at, argument] of node.arguments.entries()) {
          if (parameters[at] !== undefined)
            yield [typeOf(withoutCasts(argument)), checker.getTypeOfSymbol(parameters[at])];
        }
      }
    }
    if (!ts.isExpression(node) || isCast(node.parent)) return;
    const value = withoutCasts(node);
    for (const wanted of [checker.getContextualType(node), value === node ? undefined : typeOf(node)]) {
      if (wanted !== undefined) yield [typeOf(value), wanted];
    }
  }

  private link(value: ts.Type, wanted: ts.Type, at: ts.Node, depth: number): void {
    const isUntyped = (value.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown)) !== 0;
    if (depth > DEEPEST || (value === wanted && !value.isUnion())) return;
    const given = this.declarationsIn(value);
    for (const declaration of this.declarationsIn(wanted)) {
      if (isUntyped) this.join(declaration, undefined, at);
      for (const other of given) this.join(declaration, other, at);
    }
    for (const target of this.partsOf(wanted)) {
      if (isUntyped)
        for (const [inner] of this.innerPairs(target, target)) this.link(value, inner, at, depth + 1);
      for (const part of this.partsOf(value)) {
        if (part !== target)
          for (const [a, b] of this.innerPairs(part, target)) this.link(a, b, at, depth + 1);
      }
    }
  }

  /** The types inside two types that meet when those do: elements, members, parameters and results. */
  private *innerPairs(value: ts.Type, wanted: ts.Type): Generator<[ts.Type, ts.Type]> {
    const { checker } = this;
    const [given, taken] = [this.argumentsOf(value), this.argumentsOf(wanted)];
    for (const [at, type] of given.entries()) {
      const other = taken[checker.isArrayType(wanted) ? 0 : at];
      if (other !== undefined) yield [type, other];
    }
    if (checker.isTupleType(wanted) && given[0] !== undefined)
      for (const type of taken.slice(given.length)) yield [given[0], type];
    for (const property of value.getProperties()) {
      const other = wanted.getProperty(property.name);
      const isUsers = [property, other].some((each) => each?.declarations?.some(this.isOwn));
      if (other !== undefined && isUsers)
        yield [checker.getTypeOfSymbol(property), checker.getTypeOfSymbol(other)];
    }
    const [[offered], [called]] = [value.getCallSignatures(), wanted.getCallSignatures()];
    if (offered === undefined || called === undefined) return;
    yield [offered.getReturnType(), called.getReturnType()];
    for (const [at, parameter] of offered.parameters.entries()) {
      if (called.parameters[at] !== undefined)
        yield [checker.getTypeOfSymbol(called.parameters[at]), checker.getTypeOfSymbol(parameter)];
    }
  }

  private argumentsOf(type: ts.Type): readonly ts.Type[] {
    return isReference(type) ? this.checker.getTypeArguments(type) : [];
  }

  private partsOf(type: ts.Type): ts.Type[] {
    const plain = this.checker.getBaseConstraintOfType(type) ?? type;
    if (plain.isUnion()) return plain.types.flatMap((part) => this.partsOf(part));
    return plain.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection) ? [plain] : [];
  }

  private join(one: ts.Declaration, other: ts.Declaration | undefined, at: ts.Node): void {
    if (one === other) return;
    this.links.set(one, [...this.of(one), { at, to: other }]);
    if (other !== undefined) this.links.set(other, [...this.of(other), { at, to: one }]);
  }
}

function isReference(type: ts.Type): type is ts.TypeReference {
  return "objectFlags" in type && ((type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference) !== 0;
}

/** The name of the fact that a call sets or gets. */
function factIn(node: ts.Node, method: "set" | "get"): string | undefined {
  const name =
    ts.isCallExpression(node) && node.expression.getText().endsWith(`facts.${method}`)
      ? node.arguments[0]
      : undefined;
  return name && ts.isStringLiteralLike(name) ? name.text.toLowerCase() : undefined;
}

function isCast(node: ts.Node): node is ts.AssertionExpression | ts.ParenthesizedExpression {
  return ts.isAssertionExpression(node) || ts.isParenthesizedExpression(node);
}

function withoutCasts(node: ts.Expression): ts.Expression {
  return isCast(node) ? withoutCasts(node.expression) : node;
}
