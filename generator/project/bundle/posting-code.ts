import { parse, type AnyNode, type CallExpression, type Function as AnyFunction, type Position } from "acorn";
import { fullAncestor } from "acorn-walk";
import { append, ARRAY_METHOD, givenName, isFunction, nameOf } from "./syntax.js";
import { unawaitedCalls } from "./unawaited.js";

/** Text to put in a bundle. Its `SITE` stands for the user's file and line. */
export interface Insertion {
  readonly at: number;
  readonly text: string;
  readonly site?: Position | undefined;
}

/** A use of a name, as a variable or as a property. */
interface Mention {
  readonly name: string;
  readonly isProperty: boolean;
  /** The nodes around it, the outermost first. */
  readonly path: readonly AnyNode[];
}

/**
 * The calls to `pendingWork` that JavaScript needs, in the order of their places: around the body of each async
 * function that leads to `post`, around each call that is handed such a function, and around each call that lacks its `await`.
 */
export function trackingFor(code: string): Insertion[] {
  const insertions: Insertion[] = [];
  const wrap = (node: AnyNode, from: number, open: string, to: number, close: string): void => {
    insertions.push({ at: from, text: open, site: node.loc?.start });
    insertions.unshift({ at: to, text: close });
  };
  const program = parse(code, {
    ecmaVersion: "latest",
    sourceType: "module",
    preserveParens: true,
    locations: true,
  });
  const { functions, calls, declared } = new PostingCode(program);
  const unawaited = unawaitedCalls(program, declared, functions);
  // Outer ones come first, so where two meet, the outer opens first and closes last.
  for (const node of [...new Set([...functions, ...calls, ...unawaited.keys()])].toSorted(
    (a, b) => a.start - b.start || b.end - a.end,
  )) {
    const [begin, end] = ["const __token = __work.begin(SITE); try {", "} finally { __work.end(__token); }"];
    if (node.type === "CallExpression" && unawaited.has(node))
      wrap(node, node.start, "__work.unawaited(SITE, ", node.end, `, ${unawaited.get(node)})`);
    else if (node.type === "CallExpression") wrap(node, node.start, "__work.handed(SITE, ", node.end, ")");
    else if (node.async && !node.generator && node.body.type === "BlockStatement")
      wrap(node, node.body.start + 1, begin, node.body.end - 1, end);
    else if (node.async && !node.generator)
      wrap(node, node.body.start, `{ ${begin} return `, node.body.end, `; ${end} }`);
  }
  return insertions.toSorted((a, b) => a.at - b.at);
}

/** Follows `post` by name to every function that leads to it. Erring on the side of too many costs only time. */
class PostingCode {
  readonly functions = new Set<AnyNode & AnyFunction>();
  /** The calls of other people's functions that are handed one of those. */
  readonly calls = new Set<CallExpression>();

  private readonly mentions = new Map<string, Mention[]>();
  /** The user's functions, by name. */
  readonly declared = new Map<string, AnyFunction[]>();
  private readonly followed = new Set<Mention>();

  constructor(program: AnyNode) {
    fullAncestor(program, (node, _, path) => {
      const name =
        node.type === "Identifier" ? node.name : node.type === "MemberExpression" ? nameOf(node) : undefined;
      if (name !== undefined)
        append(this.mentions, name, { name, isProperty: node.type !== "Identifier", path: [...path] });
      const given = isFunction(node) ? givenName(node, path.at(-2)) : undefined;
      if (given !== undefined) append(this.declared, given.name, node as AnyFunction);
    });
    for (const mention of this.mentions.get("post") ?? []) if (!isOtherPost(mention)) this.follow(mention);
  }

  private follow(mention: Mention): void {
    if (this.followed.has(mention)) return;
    this.followed.add(mention);
    const { path } = mention;
    // Whether the node at hand may be a function that posts, and not just the result of one.
    let isCallable = true;
    for (let at = path.length - 1; at > 0; at--) {
      const [node, parent] = [path[at], path[at - 1]] as [AnyNode, AnyNode];
      if (isFunction(node)) this.functions.add(node);
      isCallable ||= isFunction(node);
      if (!isCallable) continue;
      const given = givenName(node, parent);
      if (given !== undefined)
        this.followName(
          given.name,
          given.isProperty ? undefined : (path.slice(0, at).findLast(isFunction) ?? path[0]),
        );
      if (parent.type === "CallExpression" && parent.callee !== node)
        this.hand(parent, node, path.slice(0, at - 1));
      isCallable = keepsFunction(node, parent);
    }
  }

  /** Follows a property anywhere, or else a variable within a scope. */
  private followName(name: string, scope: AnyNode | AnyFunction | undefined): void {
    for (const mention of this.mentions.get(name) ?? []) {
      const isSame =
        scope === undefined
          ? mention.isProperty
          : !mention.isProperty && mention.path.includes(scope as AnyNode);
      if (isSame) this.follow(mention);
    }
  }

  private hand(call: CallExpression, argument: AnyNode, above: readonly AnyNode[]): void {
    const name = nameOf(call.callee) ?? "";
    for (const callee of this.declared.get(name) ?? []) {
      const parameter = callee.params[call.arguments.findIndex((each) => each === argument)];
      if (parameter?.type === "Identifier") this.followName(parameter.name, callee);
    }
    // Inside an optional chain, a call may be skipped together with what follows it.
    const isChained = above.some(
      (node) => node.type === "ChainExpression" && node.start === call.start && node.end > call.end,
    );
    if (!ARRAY_METHOD.test(name) && !isChained) this.calls.add(call);
  }
}

/** An output's `post` takes one object at most, where that of an HTTP client takes an address. */
function isOtherPost({ path }: Mention): boolean {
  const [call, node] = path.slice(-2);
  if (call?.type !== "CallExpression" || call.callee !== node) return false;
  return call.arguments.length > 1 || ["Literal", "TemplateLiteral"].includes(call.arguments[0]?.type ?? "");
}

/** Whether an expression gives the function that is part of it, or one that is bound to it. */
function keepsFunction(node: AnyNode, parent: AnyNode): boolean {
  if (parent.type === "MemberExpression") return nameOf(parent) === "bind";
  if (parent.type === "CallExpression")
    return parent.callee === node && node.type === "MemberExpression" && nameOf(node) === "bind";
  return /^(?:Parenthesized|Chain|Conditional|Logical)Expression$/.test(parent.type);
}
