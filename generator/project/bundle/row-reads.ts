import { parse, type AnyNode, type Function as AnyFunction, type MemberExpression } from "acorn";
import { fullAncestor } from "acorn-walk";
import { append, givenName, isFunction, nameOf } from "./syntax.js";

/** A use of a variable, after the nodes around it. */
type Path = readonly AnyNode[];

/** The methods of an array that only show each row to a function, with the position of the row among its parameters. */
const VISITS: Readonly<Record<string, number>> = {
  forEach: 0,
  map: 0,
  flatMap: 0,
  some: 0,
  every: 0,
  findIndex: 0,
  reduce: 1,
};

/**
 * By the name and text of each function that is called `worker` or `group`, the only fields that it can read of its rows.
 * A function whose rows could be changed, stored or looked at in any other way is left out, and is then given every field.
 */
export function rowReads(code: string): Record<string, string[]> {
  const mentions = new Map<string, Path[]>();
  const methods: Array<{ method: AnyFunction; name: string; text: string }> = [];
  let replacesPost = false;
  fullAncestor(parse(code, { ecmaVersion: "latest", sourceType: "module" }), (node, _, path) => {
    if (node.type === "Identifier") append(mentions, node.name, [...path]);
    if (node.type === "AssignmentExpression") replacesPost ||= /^(?:out|post)$/.test(nameOf(node.left) ?? "");
    const parent = path.at(-2);
    const name = givenName(node, parent)?.name;
    if (!isFunction(node) || (name !== "worker" && name !== "group")) return;
    const { start, end } = parent?.type === "MethodDefinition" ? parent : node;
    methods.push({ method: node, name, text: code.slice(start, end) });
  });
  return Object.fromEntries(
    (mentions.has("eval") ? [] : methods).flatMap(({ method, name, text }) => {
      const search = new Search(mentions, name === "group" && !replacesPost ? method : undefined);
      return search.parameter(method, 0, name === "group") ? [[`${name} ${text}`, [...search.fields]]] : [];
    }),
  );
}

/** Follows a row through the user's functions. Each method says whether all its uses there are plain reads. */
class Search {
  readonly fields = new Set<string>();

  /** The variables that have been followed as a row, and as an array of rows. */
  private readonly followed = [new Set<AnyNode>(), new Set<AnyNode>()];

  constructor(
    private readonly mentions: ReadonlyMap<string, readonly Path[]>,
    /** The method in which `this.out.<queue>.post` may be given a row. */
    private readonly poster: AnyFunction | undefined,
  ) {}

  /** With `isList`, the parameter is an array of rows. */
  parameter(callee: AnyFunction, position: number, isList = false): boolean {
    if (
      this.within(callee, "arguments").length > 0 ||
      callee.params.some(({ type }) => type === "RestElement")
    )
      return false;
    const parameter = callee.params[position];
    return parameter === undefined || this.binding(parameter, callee, isList);
  }

  private within(scope: AnyFunction, name: string): Path[] {
    return (this.mentions.get(name) ?? []).filter((path) => path.includes(scope as AnyNode));
  }

  /** A parameter or a new variable of a function. */
  private binding(target: AnyNode, scope: AnyFunction, isList: boolean): boolean {
    if (this.followed[Number(isList)]?.has(target)) return true;
    this.followed[Number(isList)]?.add(target);
    if (isList && target.type === "ArrayPattern")
      return target.elements.every((each) => each === null || this.binding(each, scope, false));
    if (target.type !== "Identifier") return !isList && this.pattern(target);
    // Another variable of the same name is taken for this one, which can only make the result more careful.
    return this.within(scope, target.name).every((path) => declares(path) || this.use(path, isList));
  }

  private use(path: Path, isList: boolean): boolean {
    const [value, parent] = [path.at(-1) as AnyNode, path.at(-2) as AnyNode];
    const scope = path.findLast(isFunction) as AnyFunction;
    if (parent.type === "ChainExpression") return this.use(path.slice(0, -1), isList);
    if (parent.type === "MemberExpression" && parent.object !== value) return false;
    if (parent.type === "MemberExpression")
      return isList ? this.member(path.slice(0, -1)) : isRead(path.slice(0, -1)) && this.add(nameOf(parent));
    if (parent.type === "VariableDeclarator") return this.binding(parent.id, scope, isList);
    if (parent.type === "ForOfStatement" && parent.left.type === "VariableDeclaration")
      return isList && parent.left.declarations.every(({ id }) => this.binding(id, scope, false));
    if (parent.type !== "CallExpression" || parent.arguments.some(({ type }) => type === "SpreadElement"))
      return false;
    const position = parent.arguments.findIndex((each) => each === value);
    const self = path.findLast((node) => node === (this.poster as AnyNode) || hasOwnThis(node));
    if (position === 1 && !isList && self === this.poster && isPost(parent.callee)) return true;
    const helper =
      parent.callee.type === "Identifier" && position >= 0 ? this.helper(parent.callee.name) : undefined;
    return helper !== undefined && this.parameter(helper, position, isList);
  }

  /** A property of an array of rows. */
  private member(path: Path): boolean {
    const [member, call] = [path.at(-1) as MemberExpression, path.at(-2) as AnyNode];
    if (member.computed) return isRead(path) && this.use(path, false);
    const name = nameOf(member) ?? "";
    if (name === "length") return isRead(path);
    if (call.type !== "CallExpression" || call.callee !== member) return false;
    if (name === "at") return this.use(path.slice(0, -1), false);
    const [[visit], position] = [call.arguments, Object.hasOwn(VISITS, name) ? VISITS[name] : undefined];
    // With no first value `reduce` starts from a row, and a function's last parameter is the array.
    return (
      position !== undefined &&
      call.arguments.length === position + 1 &&
      visit?.type === "ArrowFunctionExpression" &&
      visit.params.length <= position + 2 &&
      this.parameter(visit, position)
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

/** Whether the name at the end of a path is being declared, as a plain parameter, variable or element of one. */
function declares(path: Path): boolean {
  const [node, parent] = [path.at(-1), path.at(-2) as AnyNode];
  if (parent.type === "ArrayPattern") return declares(path.slice(0, -1));
  if (parent.type === "VariableDeclarator") return parent.id === node;
  return isFunction(parent) && parent.params.some((each) => each === node);
}

function hasOwnThis(node: AnyNode): boolean {
  return /^(?:Function|Class)/.test(node.type);
}

function isPost(callee: AnyNode): boolean {
  if (
    callee.type !== "MemberExpression" ||
    nameOf(callee) !== "post" ||
    callee.object.type !== "MemberExpression"
  )
    return false;
  const out = callee.object.object;
  return out.type === "MemberExpression" && nameOf(out) === "out" && out.object.type === "ThisExpression";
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
