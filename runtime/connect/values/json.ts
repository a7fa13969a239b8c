import { show, ValueError } from "../../core/errors.js";
import { MAX_NESTING } from "../limits.js";

/** Anything that JSON holds exactly. */
export type JsonValue =
  | null
  | boolean
  | number
  | string
  | readonly JsonValue[]
  | { readonly [key: string]: JsonValue };

/** Writes a value as JSON, and refuses what `JSON.stringify` would drop or change. */
export function exactJson(value: unknown): string {
  checkJson(value, "the value", 0);
  return JSON.stringify(value);
}

function checkJson(value: unknown, path: string, depth: number): void {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
    return;
  if (depth >= MAX_NESTING)
    throw new ValueError(`the value is nested deeper than the limit of ${MAX_NESTING}`);
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) checkJson(item, `${path}[${index}]`, depth + 1);
  } else if (isPlainObject(value)) {
    for (const [key, item] of Object.entries(value)) checkJson(item, `${path}.${key}`, depth + 1);
  } else {
    throw new ValueError(`${path} is ${show(value)}, which JSON cannot hold`);
  }
}

/** Whether a value is an object literal, rather than an array or a class's instance. */
export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}
