import { ts } from "ts-morph";
import type { Place } from "../../compiler/diagnostics.js";
import type { UserCode } from "../../project/typescript/project.js";
import { EscapeFinder } from "./escapes.js";
import { PropertyLinks } from "./links.js";
import type { Plan } from "./plan.js";

type Spelling = ts.Identifier | ts.StringLiteralLike;

/** Renames the generated property that `seeds` declare, and each property of the user's that stands for it. */
export function renameProperty(plan: Plan, code: UserCode, seeds: readonly ts.Declaration[]): void {
  const { kind, from, to } = plan.renaming;
  const checker = code.project.getTypeChecker().compilerObject;
  const files = new Map(code.ownFiles().map((file) => [file.compilerNode, file]));
  const isOwn = (node: ts.Node): boolean => files.has(node.getSourceFile());
  const placeOf = (node: ts.Node): Place =>
    code.placeAt(code.project.getSourceFileOrThrow(node.getSourceFile().fileName), node.getStart());
  const links = new PropertyLinks(checker, from, isOwn);
  links.scan(files.keys());
  const renamed = follow(plan, links, seeds, isOwn, placeOf);
  const hasProperty = (type: ts.Type): boolean =>
    links.declarationsIn(type).some((declaration) => renamed.has(declaration));
  const escapes =
    kind === "field" ? new EscapeFinder(checker, from, hasProperty, isOwn).find(files.keys()) : [];
  const dangers = {
    names: `the names in this become text, which will say ${to} and not ${from}`,
    untyped: `a row goes where no type shows whether its ${from} is used`,
    computed: `this key is computed, and may be ${from}`,
  };
  for (const { at, danger } of escapes) if (danger !== undefined) plan.doubt(placeOf(at), dangers[danger]);

  // Only a row that has lost its type can reach another property of the name.
  const leave = (node: ts.Node, why: string): void => {
    const message = `this ${from} is left as it is, since ${why}`;
    if (escapes.length > 0) plan.doubt(placeOf(node), message);
    else plan.diagnostics.warning("rename", placeOf(node), message);
  };
  const placeholder = new RegExp(String.raw`[{$%]\s*${from}\b`);
  for (const text of [...files.values()].flatMap((file) =>
    file.getDescendantsOfKind(ts.SyntaxKind.StringLiteral),
  ))
    if (placeholder.test(text.getLiteralText())) leave(text.compilerNode, "it is in a string");
  for (const node of [...files.keys()].flatMap((file) => spellingsIn(file, from))) {
    const holder = holderOf(node, checker);
    const declarations = holder
      ? [...links.declarationsIn(holder), ...(isDeclaration(node) ? [node.parent as ts.Declaration] : [])]
      : [];
    if (holder === undefined || !declarations.some((declaration) => renamed.has(declaration))) {
      // Types cannot follow every way that a row can take, so nothing of the name is left unsaid.
      if (
        kind === "field" &&
        (isDeclaration(node) || ts.isParameterPropertyDeclaration(node.parent, node.parent.parent))
      )
        leave(node, "no row was seen to reach it; if one does, rename it too");
      else if (declarations.length === 0 && (holder !== undefined || !ts.isIdentifier(node)))
        leave(node, `no type says whether it means the ${kind}`);
    } else if (links.declarationsIn(holder, to).length > 0) {
      plan.diagnostics.error(
        "rename",
        placeOf(node),
        `this object already has a property ${to}; call that something else first`,
      );
    } else {
      const { length, text } = editOf(node, to);
      plan.replace(placeOf(node), length, text);
    }
  }
}

/** The declarations that are linked to the seeds, and may change with them. */
function follow(
  plan: Plan,
  links: PropertyLinks,
  seeds: readonly ts.Declaration[],
  isOwn: (node: ts.Node) => boolean,
  placeOf: (node: ts.Node) => Place,
): Set<ts.Declaration> {
  const { from, to } = plan.renaming;
  // A type that also describes data from outside must keep the name that the data has.
  const canFollow = (declaration: ts.Declaration): boolean =>
    isOwn(declaration) &&
    !ts.isParameter(declaration) &&
    links.of(declaration).every((link) => link.to !== undefined);
  const renamed = new Set(seeds);
  for (const declaration of renamed) {
    for (const { at, to: other } of links.of(declaration)) {
      if (other === undefined)
        plan.doubt(placeOf(at), `this value has no type, so it may still have ${from} and not ${to}`);
      else if (canFollow(other)) renamed.add(other);
      else if (!renamed.has(other))
        plan.doubt(
          placeOf(at),
          `a row meets a type here that keeps ${from}, since it is also a library's or has untyped data; pass it { ${from}: row.${to} }`,
        );
    }
  }

  return renamed;
}

/** Every identifier and string under a node that is spelt like a name. */
export function spellingsIn(node: ts.Node, name: string): Spelling[] {
  const found: Spelling[] = [];
  const visit = (each: ts.Node): void => {
    if ((ts.isIdentifier(each) || ts.isStringLiteralLike(each)) && each.text === name) found.push(each);
    each.forEachChild(visit);
  };
  visit(node);
  return found;
}

function isDeclaration(node: Spelling): boolean {
  const { parent } = node;
  return (
    (ts.isObjectLiteralElement(parent) || ts.isTypeElement(parent) || ts.isClassElement(parent)) &&
    parent.name === node
  );
}

/** The type whose property a name or a string is, if it stands where a property does. */
function holderOf(node: Spelling, checker: ts.TypeChecker): ts.Type | undefined {
  const { parent } = node;
  const typeOf = (each: ts.Node | undefined): ts.Type | undefined => each && checker.getTypeAtLocation(each);
  if (isDeclaration(node)) return typeOf(parent.parent);
  if (ts.isPropertyAccessExpression(parent))
    return parent.name === node ? typeOf(parent.expression) : undefined;
  if (ts.isBindingElement(parent)) {
    const isKey =
      ts.isObjectBindingPattern(parent.parent) &&
      !parent.dotDotDotToken &&
      (parent.propertyName ?? parent.name) === node;
    return isKey ? typeOf(parent.parent) : undefined;
  }
  if (ts.isIdentifier(node)) return undefined;
  if (ts.isElementAccessExpression(parent)) return typeOf(parent.expression);
  if (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InKeyword)
    return typeOf(parent.right);
  if (!ts.isLiteralTypeNode(parent)) return undefined;
  const user = ts.isUnionTypeNode(parent.parent) ? parent.parent.parent : parent.parent;
  if (ts.isIndexedAccessTypeNode(user)) return typeOf(user.objectType);
  return ts.isTypeReferenceNode(user) && ["Pick", "Omit"].includes(user.typeName.getText())
    ? typeOf(user.typeArguments?.[0])
    : undefined;
}

/** In `{ amount }` the name is also a variable's, which stays. */
function editOf(node: Spelling, to: string): { length: number; text: string } {
  const { parent } = node;
  const length = node.getWidth();
  if (!ts.isIdentifier(node)) return { length, text: node.getText().replace(/(?<=^.).*(?=.$)/, to) };
  if (
    ts.isShorthandPropertyAssignment(parent) ||
    (ts.isBindingElement(parent) && parent.propertyName === undefined)
  )
    return { length, text: `${to}: ${node.text}` };
  const value = ts.isPropertyAssignment(parent)
    ? parent.initializer
    : ts.isBindingElement(parent)
      ? parent.name
      : undefined;
  const long = `${node.text}: ${to}`;
  return {
    length: value?.getText() === to && parent.getText().startsWith(long) ? long.length : length,
    text: to,
  };
}
