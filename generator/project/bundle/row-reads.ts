import { parse, type AnyNode, type Function as AnyFunction } from "acorn";
import { fullAncestor } from "acorn-walk";
import { append, givenName, isFunction, nameOf } from "./syntax.js";

/** A use of a variable, after the nodes around it. */
type Path = readonly AnyNode[];

/**
 * By the text of each function that is called `worker`, the only fields that it can read of its row. A function whose
 * row could be changed, stored or looked at in any other way is left out, and is then given every field.
 */
export function rowReads(code: string): Record<string, string[]> {
  const mentions = new Map<string, Path[]>();
  const workers: Array<{ worker: AnyFunction; text: string }> = [];
  fullAncestor(parse(code, { ecmaVersion: "latest", sourceType: "module" }), (node, _, path) => {
    if (node.type === "Identifier") append(mentions, node.name, [...path]);
    const parent = path.at(-2);
    if (!isFunction(node) || givenName(node, parent)?.name !== "worker") return;
    const { start, end } = parent?.type === "MethodDefinition" ? parent : node;
    workers.push({ worker: node, text: code.slice(start, end) });
  });
  return Object.fromEntries(
    (mentions.has("eval") ? [] : workers).flatMap(({ worker, text }) => {
      const search = new Search(mentions);
      return search.parameter(worker, 0) ? [[text, [...search.fields]]] : [];
    }),
  );
}

/** Follows a row through the user's functions. Each method says whether all its uses there are plain reads. */
class Search {
  readonly fields = new Set<string>();

  private readonly followed = new Set<AnyNode>();

  constructor(private readonly mentions: ReadonlyMap<string, readonly Path[]>) {}

  parameter(callee: AnyFunction, position: number): boolean {
    const within = (name: string): Path[] =>
      (this.mentions.get(name) ?? []).filter((path) => path.includes(callee as AnyNode));
    if (within("arguments").length > 0 || callee.params.some(({ type }) => type === "RestElement"))
      return false;
    const parameter = callee.params[position];
    if (parameter === undefined || this.followed.has(parameter)) return true;
    this.followed.add(parameter);
    if (parameter.type !== "Identifier") return this.pattern(parameter);
    // Another variable of the same name is taken for the row, which can only make the result more careful.
    return within(parameter.name).every((path) => path.at(-1) === parameter || this.use(path));
  }

  private use(path: Path): boolean {
    const [row, parent] = [path.at(-1) as AnyNode, path.at(-2) as AnyNode];
    if (parent.type === "MemberExpression")
      return parent.object === row && isRead(path.slice(0, -1)) && this.add(nameOf(parent));
    if (parent.type === "VariableDeclarator") return parent.init === row && this.pattern(parent.id);
    if (parent.type !== "CallExpression" || parent.arguments.some(({ type }) => type === "SpreadElement"))
      return false;
    const helper =
      parent.callee.type === "Identifier" && parent.callee !== row
        ? this.helper(parent.callee.name)
        : undefined;
    return (
      helper !== undefined &&
      this.parameter(
        helper,
        parent.arguments.findIndex((each) => each === row),
      )
    );
  }

  private pattern(node: AnyNode): boolean {
    return (
      node.type === "ObjectPattern" &&
      node.properties.every(
        (each) => each.type === "Property" && !each.computed && this.add(nameOf(each.key)),
      )
    );
  }

  private add(field: string | undefined): boolean {
    if (field !== undefined) this.fields.add(field);
    return field !== undefined;
  }

  /** The function that a name must mean: it is declared at the top, and the name is otherwise only ever called. */
  private helper(name: string): AnyFunction | undefined {
    const isCall = (path: Path): boolean => {
      const parent = path.at(-2);
      return parent?.type === "CallExpression" && parent.callee === path.at(-1);
    };
    const [path = [], other] = (this.mentions.get(name) ?? []).filter((each) => !isCall(each));
    const [, top, next] = path;
    if (other !== undefined) return undefined;
    if (top?.type === "FunctionDeclaration" && next === top.id) return top;
    const value = next?.type === "VariableDeclarator" && next.id === path.at(-1) ? next.init : undefined;
    return value && isFunction(value) ? value : undefined;
  }
}

/** Whether the property at the end of a path is only read: not set, deleted, or called with the row as its `this`. */
function isRead(path: Path): boolean {
  const [node, parent, holder] = [path.at(-1), path.at(-2), path.at(-3)];
  if (parent?.type === "ChainExpression") return isRead(path.slice(0, -1));
  if (parent?.type === "CallExpression") return parent.callee !== node;
  if (parent?.type === "UnaryExpression") return parent.operator !== "delete";
  if (parent?.type === "Property") return holder?.type === "ObjectExpression";
  if (parent && /^(?:Assignment|For(?:In|Of))/.test(parent.type)) return Reflect.get(parent, "left") !== node;
  return !/^(?:Update|TaggedTemplate|Rest|\w+Pattern)/.test(parent?.type ?? "Update");
}
