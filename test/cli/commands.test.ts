import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen, REPO, schema, until } from "../support/playpen.js";

Playpen.checksTypes = true;

test("a new playpen runs, compiles, and takes the new field that its README describes", () => {
  const pen = new Playpen();
  pen.ok("new", ".");
  assert.is(pen.typeErrors(), "");
  pen.ok("-C", "src/nodes", "run", "example");
  assertHas(pen.read("output/example/watchlist.csv"), '00103,"Sample Tools, Ltd",45,3525.00\n');

  const readme = pen.read("README.md");
  const edit = (path: string, from: string | RegExp, to: string) =>
    pen.write({ [path]: pen.read(path).replace(from, to) });
  edit("src/dictionary.csv", /$/, `${/row `(stage,.*?)`/.exec(readme)?.[1]}\n`);
  edit("src/tables.csv", "\necl\n", "\necl\nstage\n");
  edit("src/nodes/score/scoreU.ts", "{ pd, lgd, ecl }", String(/`(\{ pd.*?)`/.exec(readme)?.[1]));
  assertHas(pen.typeErrors(), "stage");
  pen.ok("queues");
  assert.is(pen.typeErrors(), "");
  pen.ok("run", "example");
  assertHas(pen.read("output/example/scored.csv"), /ecl,stage\n[^]*30000.00,3\n/);
});

test("git would commit only the user's files, and none holds a path of the machine", () => {
  const pen = new Playpen();
  pen.exec("git", ["init"]);
  pen.ok("new", ".");
  pen.ok("run", "example");
  const files = pen.exec("git", ["ls-files", "--others", "--exclude-standard"]).stdout.trim().split("\n");
  assert.equal(
    files.filter((file) => /\.ts$|^output|^node_modules/.test(file)),
    ["src/nodes/score/score.ts", "src/nodes/score/scoreU.ts", "test/score.test.ts"],
  );
  for (const text of [...files.map((file) => pen.read(file)), ...Object.values(pen.tree("src"))]) {
    assert.not(text.includes(REPO) || text.includes(pen.root));
  }
});

test("gen new --empty has no example, and gen new refuses a folder with files", () => {
  const pen = new Playpen({ "taken/notes.txt": "mine" });
  pen.ok("new", "--empty", "bare");
  assert.equal(Object.keys(pen.tree("bare/src")), [
    "dictionary.csv",
    "queues.lock",
    "queues/index.ts",
    "queues/queues.proto",
    "tables.csv",
  ]);
  pen.fails("there is no process", "-C", "bare", "run", "example");
  pen.fails("taken already has files", "new", "taken");
  assert.equal(pen.tree("taken"), { "notes.txt": "mine" });
});

test("wrong usage has status 2, and a folder outside any playpen status 1", () => {
  const pen = new Playpen();
  for (const args of [[], ["quues"], ["run"], ["queues", "--fast"], ["-C", "nowhere", "queues"]])
    assert.is(pen.gen(...args).status, 2, args.join());
  pen.fails("is not in a playpen", "queues");
});

test("every command's --help has an example of that command, and the manual has each of its options", () => {
  const pen = new Playpen();
  const manual = readFileSync(join(REPO, "docs/commands.md"), "utf8");
  const check = (...words: string[]) => {
    const help = pen.ok(...words, "--help").stdout;
    assertHas(help, `Example:\n  ${["gen", ...words].join(" ")}`);
    const section =
      words.length === 0 ? manual : manual.split(/^## /m).find((each) => each.startsWith(`gen ${words[0]}`));
    for (const option of help.split("Global Options")[0].match(/(?<= )--(?!help|version)[a-z-]+(?= [ <])/g) ??
      [])
      assertHas(String(section), option);
    const commands =
      help
        .split("Commands:")[1]
        ?.split("Example:")[0]
        .match(/(?<=^  )(?!help)[a-z]+/gm) ?? [];
    return 1 + commands.reduce((sum, command) => sum + check(...words, command), 0);
  };
  assert.is(check(), 21);
});

test("only changed files are written, and only generated ones are removed", () => {
  const pen = new Playpen({ ...schema({ a: "n:num", b: "n:num" }), "src/queues/notes.ts": "// mine" });
  pen.ok("queues");
  pen.write({ "src/queues/a.ts": pen.read("src/queues/a.ts").replaceAll("\n", "\r\n") });
  const before = statSync(pen.path("src/queues/a.ts"));
  assertHas(pen.ok("queues").stdout, "up to date");
  pen.write(schema({ a: "n:num" })).ok("queues");
  assert.equal(Object.keys(pen.tree("src/queues")), ["a.ts", "index.ts", "notes.ts", "queues.proto"]);
  assert.is(statSync(pen.path("src/queues/a.ts")).mtimeMs, before.mtimeMs);

  const tree = pen.write(schema({ a: "n:num m:num", notes: "n:num" })).tree("src");
  pen.fails("src/queues/notes.ts: error: a generated file belongs here", "queues");
  assert.equal(pen.tree("src"), tree);
});

test("a stub is never changed, and is reported once it is unused", () => {
  const stub = "src/nodes/one/oneU.ts";
  const pen = new Playpen({ ...schema({ a: "n:num" }), "src/p.strm": "in x -> a\nnode One(a)()" });
  pen.ok("queues");
  const edited = `${pen.read(stub)}// mine\r\n`;
  pen.write({ [stub]: edited, ...schema({ a: "n:num m:num" }) }).ok("queues");
  assert.is(pen.read(stub), edited);
  assertHas(
    pen.write({ "src/p.strm": "in x -> a\nout a -> y" }).ok("queues").stderr,
    `${stub}: warning: this stub is unused`,
  );
  assert.equal(pen.tree("src/nodes"), { "one/oneU.ts": edited });
});

test("a run that skips generation still sees every change", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "node one()(a)\nout a -> y",
    "src/rate.ts": "export const rate = 1;",
    ...node("one", "init() { this.out.a.post({ n: rate }); }", 'import { rate } from "../../rate.js";'),
  });
  const afterSaving = async (files: Record<string, string>) => {
    await until("a run that is remembered", () => (pen.ok("run", "p"), pen.has(".playpen/p.json")));
    pen.ok("run", "p");
    pen.write(files).ok("run", "p");
    return pen.read("output/p/y.csv");
  };
  assert.is(await afterSaving({ "src/rate.ts": "export const rate = 2;" }), "n\n2\n");
  assert.is(await afterSaving(schema({ a: "n:num m:num" })), "n,m\n2,\n");
  const queue = pen.read("src/queues/index.ts");
  await afterSaving({ "src/queues/index.ts": `${queue}// edited`, "src/q.strm": "node two()()" });
  assert.equal([pen.read("src/queues/index.ts"), pen.has("src/processes/q.ts")], [queue, true]);
});

test.run();
