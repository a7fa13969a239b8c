// Code that is made for one table or type.

let compiled = 0;

/**
 * Compiles a function. An object literal and plain property names are many times quicker than a loop over names, and
 * V8 can inline what a loop calls if that is always the same. The number keeps V8 from sharing two equal functions.
 */
export function compile<Made>(parameters: readonly string[], body: string): Made {
  // oxlint-disable-next-line typescript/no-implied-eval -- callers write every name as a JSON string
  return new Function(...parameters, `"use strict"; ${body} // ${compiled++}`) as Made;
}

/** A function that works out its result once for each key. It keeps no object alive. */
export function memoized<Key, Result>(make: (key: Key) => Result): (key: Key) => Result {
  const [objects, values] = [new WeakMap<object, Result>(), new Map<Key, Result>()];
  return (key) => {
    const known = (typeof key === "object" && key !== null ? objects : values) as Map<Key, Result>;
    return known.get(key) ?? (known.set(key, make(key)).get(key) as Result);
  };
}
