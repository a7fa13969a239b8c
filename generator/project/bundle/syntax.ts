import type { AnyNode, Function as AnyFunction } from "acorn";

/** These call their argument at once. */
export const ARRAY_METHOD = /^(?:forEach|map|flatMap|filter|reduce|some|every|find|push|bind|call|apply)$/;

/** The name under which a value is kept. */
export function givenName(
  node: AnyNode,
  parent: AnyNode | undefined,
): { name: string; isProperty: boolean } | undefined {
  const named = (holder: AnyNode | null | undefined, isProperty: boolean): ReturnType<typeof givenName> => {
    const name = holder ? nameOf(holder) : undefined;
    return name === undefined ? undefined : { name, isProperty };
  };
  if (node.type === "FunctionDeclaration") return named(node.id, false);
  if (parent?.type === "VariableDeclarator") return named(parent.id, false);
  if (parent?.type === "AssignmentExpression")
    return named(parent.left, parent.left.type === "MemberExpression");
  const isMember =
    parent?.type === "MethodDefinition" ||
    parent?.type === "PropertyDefinition" ||
    parent?.type === "Property";
  return isMember ? named(parent.key, true) : undefined;
}

/** The name of a variable, or of a property that is spelt out. */
export function nameOf(node: AnyNode): string | undefined {
  if (node.type === "MemberExpression")
    return node.computed && node.property.type !== "Literal" ? undefined : nameOf(node.property);
  if (node.type === "Literal") return String(node.value);
  return node.type === "Identifier" || node.type === "PrivateIdentifier" ? node.name : undefined;
}

export function isFunction(node: AnyNode): node is AnyNode & AnyFunction {
  return /^(?:FunctionDeclaration|(?:Arrow)?FunctionExpression)$/.test(node.type);
}

/** Adds an item to the list under a key. */
export function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  if (lists.get(key)?.push(item) === undefined) lists.set(key, [item]);
}

/** The bundle with spaces in place of its banner and of some files. esbuild starts each file with its path in a comment. */
export function withoutFiles(bundle: string, paths: readonly string[]): string {
  return bundle
    .split(/^(?=\/\/ \S)/m)
    .map((part, at) =>
      at === 0 || paths.includes(part.slice(3, part.indexOf("\n")))
        ? part.replaceAll(/.+/g, (line) => " ".repeat(line.length))
        : part,
    )
    .join("");
}
