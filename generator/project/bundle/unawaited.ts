import type { AnyNode, CallExpression, Function as AnyFunction } from "acorn";
import { full, fullAncestor } from "acorn-walk";
import { ARRAY_METHOD, isFunction, nameOf } from "./syntax.js";

const TESTING_METHOD = /^(?:filter|some|every|find(?:Last)?(?:Index)?|sort|toSorted)$/;
const CHANGING_METHOD = /^(?:set|add|push|unshift|assign)$/;
const PAUSE = /^(?:setTimeout|sleep|wait|delay|pause)$/;

/**
 * The calls whose missing `await` can change a result: a promise that is tested as if it were its value, and one that
 * is dropped while its function has yet to change shared state or to throw. `void` says that this is meant. Functions
 * that lead to `post` are watched until they end, and need no rule here. Each comes with whether it is an array's method.
 */
export function unawaitedCalls(
  program: AnyNode,
  declared: ReadonlyMap<string, readonly AnyFunction[]>,
  posting: ReadonlySet<AnyFunction>,
): Map<CallExpression, boolean> {
  const meant = (node: AnyNode | undefined): readonly AnyFunction[] =>
    node === undefined ? [] : isFunction(node) ? [node] : (declared.get(nameOf(node) ?? "") ?? []);
  const isAsync = (all: readonly AnyFunction[]): boolean =>
    all.length > 0 && all.every((each) => each.async && !each.generator);
  const matters = (all: readonly AnyFunction[], from?: number): boolean =>
    all.length > 0 && all.every((each) => !posting.has(each) && hasLateEffect(each, from));

  const calls = new Map<CallExpression, boolean>();
  fullAncestor(program, (node, _, path) => {
    if (node.type !== "CallExpression") return;
    const { callee } = node;
    const method = callee.type === "MemberExpression" ? (nameOf(callee) ?? "") : "";
    const [own, handed] = [meant(callee), meant(node.arguments[0])];
    const parent = path.at(-2) as AnyNode;
    const isDropped = parent.type === "ExpressionStatement" && !isInCallback(path);
    const startsWork = callee.type === "MemberExpression" && callee.object.type === "CallExpression";
    if (isAsync(own) && (isTested(node, parent) || (isDropped && matters(own)))) calls.set(node, false);
    else if (isDropped && method === "then" && startsWork && matters(handed, 0)) calls.set(node, false);
    else if (isFunction(node.arguments[0] ?? node) && isAsync(handed)) {
      const isLost = isDropped && /^(?:forEach|map)$/.test(method) && matters(handed);
      if (isLost || TESTING_METHOD.test(method)) calls.set(node, true);
    }
  });
  return calls;
}

function isTested(node: AnyNode, parent: AnyNode): boolean {
  if (parent.type === "UnaryExpression") return parent.operator === "!";
  if (parent.type === "LogicalExpression") return parent.left === node && parent.operator !== "??";
  return "test" in parent && parent.test === node;
}

/** A timer's or an event's callback has nobody to wait for it. */
function isInCallback(path: readonly AnyNode[]): boolean {
  const call = path[path.findLastIndex(isFunction) - 1];
  if (call?.type === "NewExpression") return true;
  return call?.type === "CallExpression" && !ARRAY_METHOD.test(nameOf(call.callee) ?? "");
}

/** Whether a function throws, or changes what is not its own, once it has waited. One that polls is background work. */
function hasLateEffect(code: AnyFunction, from = Infinity): boolean {
  const nodes: AnyNode[] = [];
  full(code.body, (node) => nodes.push(node));
  const locals = new Set(
    nodes.map((node) => (node.type === "VariableDeclarator" ? nameOf(node.id) : undefined)),
  );
  const isShared = (node: AnyNode): boolean =>
    node.type === "MemberExpression"
      ? isShared(node.object)
      : node.type !== "Identifier" || !locals.has(node.name);
  const waits = nodes.filter((node) => node.type === "AwaitExpression" || ("await" in node && node.await));
  const firstWait = Math.min(from, ...waits.map(({ start }) => start));
  const polls =
    nodes.some(({ type }) => /^(?:(?:Do)?While|For)Statement$/.test(type)) &&
    nodes.some((node) => node.type === "CallExpression" && PAUSE.test(nameOf(node.callee) ?? ""));
  const hasEffect = (node: AnyNode): boolean => {
    if (node.type === "AssignmentExpression") return isShared(node.left);
    if (node.type === "UpdateExpression") return isShared(node.argument);
    if (node.type !== "CallExpression") return node.type === "ThrowStatement";
    return (
      node.callee.type === "MemberExpression" &&
      CHANGING_METHOD.test(nameOf(node.callee) ?? "") &&
      isShared(node.callee)
    );
  };
  return !polls && nodes.some((node) => node.end > firstWait && hasEffect(node));
}
