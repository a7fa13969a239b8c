// A run that publishes to two files, DuckDB, PostgreSQL and S3 is stopped at each step of its commit.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { random } from "../bench/loans.js";
import { duck } from "../support/duckdb.js";
import { BUCKET, startMinio, startProxy } from "../support/minio.js";
import { testIf } from "../support/needs.js";
import { assertHas, Playpen, schema } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { findProgram } from "../support/servers.js";
import { litter, stoppedAt } from "../support/steps.js";

const hasServers = ["initdb", "minio"].every((name) => findProgram(name) !== undefined);
const check = testIf(hasServers, "it needs both PostgreSQL and MinIO");
const [pg, s3] = hasServers ? [await startPostgres(), await startMinio()] : ([] as never);

const OUTPUTS = [
  "out a -> ${env.HERE}/one.csv",
  "out a -> ${env.HERE}/deep/two.jsonl",
  'out a -> added db=duckdb(file="o.duckdb") create',
  'out a -> swapped db=duckdb(file="p.duckdb") create mode=replace',
  "out a -> added db=pg(connection=pg) create",
  `out a -> s3://${BUCKET}/added.csv mode=append`,
  `out a -> s3://${BUCKET}/swapped.csv`,
];

async function playpen() {
  await pg.sql("drop table if exists added");
  await s3.put("added.csv", "n\n");
  const pen = new Playpen({ ...schema({ a: "n:int" }), "src/p.strm": ["in x -> a", ...OUTPUTS].join("\n") });
  pen.env = { ...s3.env, HERE: pen.path("files") };
  pen.secret("pg", pg.login);
  await pen.write({ "input/x.csv": "n\n0\n" }).runs();
  return pen;
}

/** For each output, how often it holds a value. */
async function counts(pen: Playpen, value: number) {
  const texts = [
    pen.read("files/one.csv"),
    pen.read("files/deep/two.jsonl"),
    JSON.stringify(await duck("from added", pen.path("o.duckdb"))),
    JSON.stringify(await duck("from swapped", pen.path("p.duckdb"))),
    (await pg.sql("select n from added")).join("\n"),
    await s3.text("added.csv"),
    await s3.text("swapped.csv"),
  ];
  return texts
    .map((text) => (text.match(/\d+/g) ?? []).filter((each) => Number(each) === value).length)
    .join("");
}

const [OLD, NEW] = ["0000000", "1111111"];

async function assertTidy(pen: Playpen) {
  assert.equal(litter(pen), []);
  assert.is(await s3.uploads(""), 0);
}

check(
  "after kill -9 at any step, the next run leaves the outputs all old or all new, and appends once",
  async () => {
    const [pen, next] = [await playpen(), random(12)];
    const { steps } = await stoppedAt(pen, 0, "SIGKILL");
    assertHas(steps.join("\n"), /commit\0[^]*POST[^]*rename .*one.csv[^]*run.json/);
    const seen = new Set<string>();
    for (let step = 1; step <= steps.length; step++) {
      const killed = await stoppedAt(pen.write({ "input/x.csv": `n\n${step}\n` }), step, "SIGKILL");
      const [where, left] = [`step ${step}: ${killed.steps.at(-1)}`, await counts(pen, step)];
      assert.is(killed.status, null, where);
      if (pen.has("output/p/_run/run.json"))
        assert.equal([pen.record().status, left], ["succeeded", NEW], where);

      const kind = ["retry", "bad input", "other name"][Math.floor(next() * 3)];
      if (kind !== "retry") pen.write({ "input/x.csv": "n\nbad\n" });
      const name = kind === "other name" ? "other" : "p";
      const { status, printed, error = "" } = await pen.run("p", { name });
      const stderr = printed + error;
      const now = await counts(pen, step);
      assert.is(
        now,
        kind === "retry" || left !== OLD ? NEW : OLD,
        `${where}, ${kind}, from ${left}\n${stderr}`,
      );
      assert.equal(
        [status, pen.record(name).status],
        kind === "retry" ? ["succeeded", "succeeded"] : ["failed", "failed"],
        `${where}\n${stderr}`,
      );
      if (left !== OLD) assertHas(stderr, "stopped while it was publishing; its commit is now complete");
      // What a run has kept stays until another of its name publishes.
      if (kind !== "retry") await pen.write({ "input/x.csv": "n\n0\n" }).runs();
      await assertTidy(pen);
      seen.add(left);
    }
    assert.is(seen.size, OUTPUTS.length + 1);
  },
);

check(
  "after SIGTERM at any step, the status and the record say whether all or nothing was published",
  async () => {
    const pen = await playpen();
    const { steps } = await stoppedAt(pen, 0, "SIGTERM");
    const firstChange = steps.findLastIndex((step) => step.startsWith("writeFileSync")) + 2;
    for (let step = 1; step <= steps.length; step++) {
      const { status, stderr } = await stoppedAt(
        pen.write({ "input/x.csv": `n\n${step}\n` }),
        step,
        "SIGTERM",
      );
      const wanted = status === 0 || step >= firstChange ? [0, "succeeded", NEW] : [1, "failed", OLD];
      assert.equal(
        [status, pen.record().status, await counts(pen, step)],
        wanted,
        `${steps[step - 1]}\n${stderr}`,
      );
      if (pen.record().resumable) {
        await pen.runs("p", { resume: true });
        assert.is(await counts(pen, step), NEW);
      }
      await assertTidy(pen);
    }
  },
);

check("a run that is killed while it settles a commit leaves that to the next", async () => {
  const pen = await playpen();
  const { steps } = await stoppedAt(pen, 0, "SIGKILL");
  await stoppedAt(
    pen.write({ "input/x.csv": "n\n5\n" }),
    steps.findIndex((step) => step.includes("commit\0")),
    "SIGKILL",
  );
  for (let tries = 0; (await stoppedAt(pen, 4, "SIGKILL")).status !== 0; tries++) assert.ok(tries < 9);
  assert.is(await counts(pen, 5), NEW);
  await assertTidy(pen);
});

check(
  "a server that refuses the last append leaves a message that names each output, until it can be finished",
  async () => {
    const pen = await playpen();
    let isRefusing = true;
    pen.env.AWS_ENDPOINT_URL_S3 = await startProxy(s3.port, ({ kind, response }) => {
      if (kind !== "complete" || !isRefusing) return false;
      response.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>");
      return true;
    });
    const run = async (status: number) => {
      const handle = pen.start("run", "p");
      assert.is(await handle.ended, status, handle.stderr);
      return handle.stderr;
    };
    pen.write({ "input/x.csv": "n\n5\n" });
    assertHas(
      await run(1),
      /access is denied\np failed. Already published: swapped, added. Not yet published: s3:.*two.jsonl. The next run/,
    );
    assert.equal(
      [pen.record().outputs.length, pen.record().unsettled.length, await counts(pen, 5)],
      [3, 4, "0011100"],
    );
    assertHas(
      await run(1),
      /cannot be put back: swapped, added. Not published: s3:.*to give it up, delete output\/p\/_run\/live-/,
    );
    isRefusing = false;
    assertHas(await run(0), "This run repeats that one");
    assert.is(await counts(pen, 5), NEW);
    await assertTidy(pen);
  },
);

check("a run in another playpen, and gen load, settle a commit to a table of theirs", async () => {
  const pen = await playpen();
  const { steps } = await stoppedAt(pen, 0, "SIGKILL");
  const other = new Playpen({
    ...schema({ a: "n:int" }),
    "src/q.strm": `in x -> a\n${OUTPUTS[4]}`,
    "input/x.csv": "n\n9\n",
  });
  other.env = pen.env;
  for (const [value, command] of [
    [5, "run q"],
    [6, `load input/x.csv --file ${pen.path("o.duckdb")} --table added --mode append`],
  ] as const) {
    await stoppedAt(
      pen.write({ "input/x.csv": `n\n${value}\n` }),
      steps.findIndex((step) => step.includes("commit\0")),
      "SIGKILL",
    );
    const { status, stdout, stderr } = other.gen(...command.split(" "));
    assertHas(stdout + stderr, "its commit is now complete");
    assert.equal([status, await counts(pen, value), await counts(pen, 9)], [1, NEW, OLD]);
    assert.is(pen.record().outputs.length, OUTPUTS.length);
  }
});

test.run();
