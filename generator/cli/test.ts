import { spawnSync } from "node:child_process";
import { relative } from "node:path";
import { PlaypenError } from "../../runtime/errors.js";
import { Diagnostics } from "../diagnostics.js";
import { bundleFile } from "../playpen/bundle.js";
import { findPlaypen, userFiles } from "../playpen/find.js";
import { printDiagnostics } from "./print.js";
import { generateForUse } from "./queues.js";

/** `gen test`. Node 20 cannot run TypeScript, so each test file is bundled as a process is. */
export async function testCommand(words: readonly string[]): Promise<number> {
  const root = findPlaypen(process.cwd());
  if ((await generateForUse(root)) === undefined) return 1;
  const files = userFiles(root, /\.test\.ts$/).filter(
    (path) => words.length === 0 || words.some((word) => path.includes(word)),
  );
  if (files.length === 0) {
    const wanted = words.length === 0 ? "" : ` with ${words.join(" or ")} in its path`;
    throw new PlaypenError(`the playpen has no test${wanted}; a test is a file such as test/score.test.ts`);
  }
  const problems = new Diagnostics();
  const bundles: string[] = [];
  for (const file of files) {
    const bundle = await bundleFile(root, file, `tests/${file}`, problems);
    // Later versions of Node take each path for a pattern, which the root's name could spoil.
    if (bundle !== undefined) bundles.push(relative(root, bundle.path));
  }
  printDiagnostics(problems);
  if (problems.errorCount > 0) return 1;
  const { status } = spawnSync(
    process.execPath,
    ["--enable-source-maps", "--test", "--test-reporter=spec", ...bundles],
    {
      cwd: root,
      // Started by another run of Node's test runner, it would pass without running a test.
      env: { ...process.env, TZ: "UTC", NODE_TEST_CONTEXT: undefined },
      stdio: "inherit",
    },
  );
  return status === 0 ? 0 : 1;
}
