// Each folder in test/cases is a playpen. `command` holds the arguments of `gen`; `expected/` holds
// `stderr.txt` and the files that it must write. UPDATE_CASES=1 rewrites those that are there.
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Playpen } from "./support/playpen.js";

const CASES = join(import.meta.dirname, "cases");

for (const name of readdirSync(CASES)) {
  test(name, () => {
    const pen = new Playpen();
    cpSync(join(CASES, name), pen.root, { recursive: true });
    const before = pen.tree("src");
    const { status, stderr } = pen.gen(...pen.read("command").trim().split(" "));
    pen.write({ "stderr.txt": stderr });
    for (const [path, expected] of Object.entries(pen.tree("expected"))) {
      if (process.env.UPDATE_CASES)
        writeFileSync(join(CASES, name, "expected", path), readFileSync(pen.path(path)));
      else assert.fixture(pen.read(path), expected, `${path} differs; stderr was:\n${stderr}`);
    }
    assert.ok(existsSync(join(CASES, name, "expected/stderr.txt")));
    assert.is(status, /\berror: /.test(stderr) ? 1 : 0);
    if (stderr.includes("Nothing was written")) assert.equal(pen.tree("src"), before);
  });
}

test.run();
