// Runs each page of the manual. A block under "`path`:" is a file to write or, outside src/,
// input/ and test/, a result to compare. The `gen` and `cp` lines of `sh` blocks are run in between.
// A `console` block is one command and all that it prints, where "…" stands for any text in a line.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CONNECTORS } from "../runtime/builtins.js";
import { dialectsOf } from "../runtime/connect/dialects.js";
import { FRAMES_PATH, testWithFrames } from "./support/frames.js";
import { startNats, startWorker, stopWorkers } from "./support/nats.js";
import { assertHas, node, Playpen, REPO, schema } from "./support/playpen.js";
import { testWithProgram } from "./support/servers.js";

Playpen.checksTypes = true;

const PAGES = readdirSync(join(REPO, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => join(REPO, "docs", name));
const BLOCK = /(?:^`([^`\n]+)`:\n\n)?^```(\w*)\n([^]*?)^```$/gm;

const requests: Array<string | undefined> = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  response.end('[{"grade": "A", "rate": 0.25}]');
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");

async function follow(page: string) {
  const markdown = readFileSync(page, "utf8");
  const pen = new Playpen(/^gen new \. /m.test(markdown) ? {} : { "package.json": '{ "type": "module" }' });
  pen.env = { PATH: FRAMES_PATH, RATES_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  for (const [, path, language, text] of markdown.matchAll(BLOCK)) {
    if (language === "console") {
      const [, line, printed] = /^\$ gen (.*)\n([^]*)/.exec(text) ?? [];
      const { stdout, stderr } = pen.gen(
        ...[...line.matchAll(/"(.*?)"|\S+/g)].map(([word, quoted]) => quoted ?? word),
      );
      const pattern = printed.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&").replaceAll("…", ".*");
      assertHas(stdout + stderr, new RegExp(`^${pattern}$`));
    } else if (path === undefined) {
      for (const line of language === "sh" ? (text.match(/^(?:gen|cp) .*/gm) ?? []) : []) {
        const [command, ...args] = line.split(" ");
        const run = command === "gen" ? pen.start(...args) : pen.spawn(command, args);
        assert.is(await run.ended, 0, `${line}\n${run.stdout}${run.stderr}`);
      }
    } else if (/^(src|input|test)\/|^config/.test(path)) {
      pen.write({ [path]: text });
      if (/^src\/\w+\.ts$/.test(path))
        assert.is(pen.exec(process.execPath, ["--import", import.meta.resolve("tsx"), path]).stderr, "");
    } else {
      assert.fixture(pen.read(path), text);
    }
  }
  if (pen.has("src/queues")) assert.is(pen.typeErrors(), "");
  return pen;
}

for (const page of PAGES.filter((each) => /^`[^`\n]+`:$/m.test(readFileSync(each, "utf8")))) {
  (page.endsWith("tutorial.md") ? testWithFrames : test)(
    `the examples of ${page.slice(REPO.length + 1)} run`,
    async () => {
      const pen = await follow(page);
      if (page.endsWith("nodes.md")) {
        assert.equal(
          [requests, pen.read("output/rates/rates.csv")],
          [["/rates?day=2025-03-31"], "grade,rate\nA,0.25\n"],
        );
      } else if (page.endsWith("running.md")) {
        pen
          .write({
            ...schema({ a: "n:num" }),
            ...node("none", ""),
            "src/p.strm": "node none()(a)\nout a -> ${var.month}_${opt.stress.factor} exec_when=audit",
          })
          .ok("run", "p");
        assert.ok(pen.has("output/p/2025-03_1.5.csv"));
      }
    },
  );
}

testWithProgram("nats-server", "apt-get install nats-server")(
  "the example of docs/workers.md runs on a worker",
  async () => {
    const page = join(REPO, "docs/workers.md");
    const [pen, broker] = [await follow(page), await startNats()];
    const [serve, run] = [...readFileSync(page, "utf8").matchAll(/^gen (.*)nats:\S+(.*)$/gm)].map(
      ([, before, after]) => `${before}${broker.url}${after}`.split(" "),
    );
    const worker = await startWorker(pen, broker.url, ...serve.slice(3));
    pen.ok(...run, "--name", "far");
    await worker.stop();
    await broker.stop();
    assert.match(worker.stderr, "Joined a run of simulate");
    assert.is(pen.read("output/far/losses.csv"), "loss\n250\n");
  },
);

test("the README's table generates the code beside it, and its process and node compile and run", () => {
  const [, tables, generated, statements, stub] = [
    ...readFileSync(join(REPO, "README.md"), "utf8").matchAll(BLOCK),
  ].map(([, , , text]) => text);
  const pen = new Playpen({
    "src/dictionary.csv":
      "name,type,required,descr\nbalance,num,true\npd,num,true\necl,num,,Expected credit loss\n",
    "src/tables.csv": tables,
    "src/p.strm": statements,
    "src/nodes/score/scoreU.ts": `import { BaseNode, type Input } from "./score.js";\n${stub}`,
    "input/loans.csv": "balance,pd\n200,0.5\n",
  });
  pen.ok("run", "p");
  assert.equal([pen.read("output/p/scored.csv"), pen.typeErrors()], ["balance,ecl\n200,100\n", ""]);
  const [config, service] = [...readFileSync(join(REPO, "README.md"), "utf8").matchAll(BLOCK)]
    .slice(5)
    .map(([, , , text]) => text);
  pen
    .write({
      "config.yaml": config.replace("../", ""),
      "serve.ts": `import { ScoredQueue } from "./api/model/index.js";
      const [request, broker] = [{ body: { balance: 1 } }, { publish: (bytes) => console.log(ScoredQueue.unmarshal(bytes)) }];\n${service}`,
    })
    .ok("queues");
  assert.is(
    pen.exec(process.execPath, ["--import", import.meta.resolve("tsx"), "serve.ts"]).stdout,
    "[ { balance: 1, ecl: null } ]\n",
  );
  for (const line of generated.split("\n").filter((each) => !each.includes("…")))
    assertHas(pen.read("src/queues/scored.ts"), line);
});

test("the page of connector options has exactly those that each connector takes", () => {
  const rows = readFileSync(join(REPO, "docs/options.md"), "utf8").matchAll(
    /^\| `(\w+)` +\|(?: (`[\w` ]+`) +\| (\w+) +\|)?/gm,
  );
  const listed = [...rows].map(([, option, kinds, on = "in"]) => ({
    option,
    kinds: kinds?.match(/\w+/g),
    on,
  }));
  for (const { name: db, kind } of CONNECTORS.filter((each) => each.kind !== "store")) {
    for (const direction of db === "sas" ? (["in"] as const) : (["in", "out"] as const)) {
      const stores = kind === "format" ? [db, "s3"] : [db];
      const documented = listed.filter(
        ({ kinds, on }) =>
          [direction, "both"].includes(on) && (kinds?.some((kind) => stores.includes(kind)) ?? true),
      );
      const taken = dialectsOf(CONNECTORS, direction, "s3://bucket/key", db)[0].schemas.flatMap(({ shape }) =>
        Object.keys(shape),
      );
      assert.equal(documented.map(({ option }) => option).toSorted(), taken.toSorted(), `${db} ${direction}`);
    }
  }
});

test("every link in the manual leads to a page and a heading", () => {
  for (const page of [join(REPO, "README.md"), ...PAGES]) {
    for (const [link, file, anchor] of readFileSync(page, "utf8").matchAll(
      /\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g,
    )) {
      const target = file === "" ? page : join(dirname(page), file);
      assert.ok(existsSync(target), `${link} in ${page}`);
      const anchors = readFileSync(target, "utf8")
        .match(/(?<=^#+ ).*/gm)
        ?.map((heading) =>
          heading
            .toLowerCase()
            .replaceAll(/[^\w -]/g, "")
            .replaceAll(" ", "-"),
        );
      assert.ok(anchor === undefined || anchors?.includes(anchor), `${link} in ${page}`);
    }
  }
});

test.after.each(stopWorkers);
test.run();
