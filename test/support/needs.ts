import { test } from "uvu";
import { DATA } from "./playpen.js";

/** uvu's `test` where something is at hand, and otherwise a skip that says how to get it. */
export function testIf(isAtHand: boolean, remedy: string): typeof test.skip {
  if (isAtHand) return test;
  return (name, handler) => {
    console.log(`skipped: ${remedy}`);
    test.skip(name, handler);
  };
}

export const testWithData = testIf(
  DATA !== undefined,
  "set PLAYPEN_TEST_DATA to the folder of public test files",
);
