import { spawnSync } from "node:child_process";
import { relative } from "node:path";
import { PlaypenError } from "../../runtime/entries/basics.js";
import { Diagnostics } from "../compiler/diagnostics.js";
import { DiagnosticsError } from "../compiler/format-diagnostics.js";
import { BuildFolder } from "../project/bundle/build-folder.js";
import { bundleFile } from "../project/bundle/bundle.js";
import { DiskView } from "../project/disk-view.js";
import { findPlaypen, readSources, userFiles } from "../project/find.js";
import { regenerateToRun } from "../project/regenerate.js";
import { typeErrorsUnlessPassed } from "../project/typescript/verdict.js";
import { printDiagnostics } from "./print.js";

/** `gen test`. Node 20 cannot run TypeScript, so each test file is bundled as a process is. */
export async function testCommand(words: readonly string[], { check }: { check: boolean }): Promise<number> {
  const root = findPlaypen(process.cwd());
  const generation = await regenerateToRun(root, await readSources(root));
  printDiagnostics(generation.diagnostics);
  if (generation.changes === undefined) return 1;
  const files = userFiles(root, /\.test\.ts$/).filter(
    (path) => words.length === 0 || words.some((word) => path.includes(word)),
  );
  if (files.length === 0) {
    const wanted = words.length === 0 ? "" : ` with ${words.join(" or ")} in its path`;
    throw new PlaypenError(`the playpen has no test${wanted}; a test is a file such as test/score.test.ts`);
  }
  const view = new DiskView(root, generation.files);
  const problems = Diagnostics.of(
    check ? await typeErrorsUnlessPassed(view, "the tests", { stubs: [], entries: files }) : [],
  );
  if (problems.errorCount > 0) throw new DiagnosticsError(problems);
  const folder = new BuildFolder(root);
  try {
    const bundles = await Promise.all(files.map((file) => bundleFile(view, file, folder, problems)));
    if (problems.errorCount > 0) throw new DiagnosticsError(problems);
    // Later versions of Node take each path for a pattern, which the root's name could spoil.
    return runTests(
      root,
      bundles.flatMap((bundle) => (bundle ? relative(root, bundle.path) : [])),
    );
  } finally {
    folder.remove();
  }
}

function runTests(root: string, bundles: readonly string[]): number {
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
