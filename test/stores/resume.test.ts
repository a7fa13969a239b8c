// `gen run --resume`, after a constraint has failed at publishing.
import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { BUCKET, startMinio } from "../support/minio.js";
import { testIf } from "../support/needs.js";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { findProgram } from "../support/servers.js";
import { litter, stoppedAt } from "../support/steps.js";

const hasServers = ["initdb", "minio"].every((name) => findProgram(name) !== undefined);
const check = testIf(hasServers, "it needs both PostgreSQL and MinIO");
const [pg, s3] = hasServers ? [await startPostgres(), await startMinio()] : ([] as never);

const PROCESS = `in parts/*.csv -> a on_error=reject name=read
node slow(a)(b)
out b -> y.csv
out b -> "by/{n}.csv" others=remove name=by
out b -> w.xlsx name=book
out b -> added db=pg(connection=pg) name=table
out b -> s3://${BUCKET}/added.csv mode=append name=object`;
const SLOW = `init() { appendFileSync("calls", "x"); this.param("var.month", "03"); this.param("env.PLACE", ""); }
  worker() { this.out.b.post({ run: this.param("run.id") }); }`;

/** A playpen whose run has just failed on a constraint. */
async function failed(pen?: Playpen) {
  await pg.sql(
    "drop table if exists added; create table added (n bigint constraint small check (n < 2), run text)",
  );
  await s3.put("added.csv", "n,run\n");
  if (pen === undefined) {
    pen = new Playpen({
      ...schema({ a: "n:int", b: "n:int run:char" }),
      "src/p.strm": PROCESS,
      ...node("slow", SLOW, 'import { appendFileSync } from "node:fs";'),
    });
    pen.env = { ...s3.env };
    pen.secret("pg", pg.login);
  }
  pen.write({
    calls: "",
    "input/parts/1.csv": "n\n1\nbad\n2\n",
    "output/p/y.csv": "old",
    "output/p/by/9.csv": "old",
  });
  const { id, startedAt, resumable, error } = await pen.run();
  assertHas(error ?? "", "small");
  assert.equal([resumable, pen.read("output/p/y.csv")], [true, "old"]);
  return { pen, id, startedAt };
}

const mend = () => pg.sql("alter table added drop constraint small");

async function assertPublishedOnce(pen: Playpen, id: string | undefined, where = "") {
  const text = `n,run\n1,${id}\n2,${id}\n`;
  assert.equal(
    [
      pen.read("output/p/y.csv"),
      await s3.text("added.csv"),
      String(await pg.sql("select n, run from added order by n")),
      readdirSync(pen.path("output/p/by")),
    ],
    [text, text, `1,${id},2,${id}`, ["1.csv", "2.csv"]],
    where,
  );
  assert.equal([pen.read("calls"), litter(pen), await s3.uploads("")], ["x", [], 0], where);
}

check(
  "it publishes what was kept, after a second failure too, and the record is the first run's",
  async () => {
    const { pen, id, startedAt } = await failed();
    assertHas(pen.fails("small", "run", "p", "--resume").stderr, "add --resume to publish them");
    await pen.runFails(`cannot resume the run of ${startedAt}`, "p", { resume: true, vars: { month: "04" } });
    await mend();
    const record = await pen.runs("p", { resume: true });
    await assertPublishedOnce(pen, id);
    assert.equal(
      [record.id, record.nodes.slow.rowsOut, record.parameters?.["var.month"], record.resumable],
      [id, 2, "03", undefined],
    );
    assert.is(pen.rejects("read")[0].row, "bad");
    const { sha256, version, rows } = record.outputs.find((output) => output.node === "object") ?? {};
    assert.equal(
      [sha256, version, rows],
      [undefined, (await s3.client.headObject({ Bucket: BUCKET, Key: "added.csv" })).ETag, 2],
    );
    assertHas(pen.ok("verify", "p").stdout, /added.csv +matches/);

    await pen.runFails("there is nothing to resume", "p", { resume: true });
    assert.is(pen.record().status, "succeeded");
    await s3.put("added.csv", "n,run\n");
    assertHas(pen.gen("verify", "p").stdout, /added.csv +changed/);
  },
);

check("it is refused while an input, the code or a parameter differs", async () => {
  const { pen, id } = await failed();
  await mend();
  const refused = (what: string, options = {}) =>
    pen.runFails(`since ${what} is not the same`, "p", { resume: true, ...options });
  await refused('var.month (it was "03")', { vars: { month: "04" } });
  await refused("env.PLACE", { env: { ...process.env, ...pen.env, PLACE: "elsewhere" } });
  for (const path of ["input/parts/1.csv", "src/nodes/slow/slowU.ts", "src/p.strm"]) {
    const before = pen.read(path);
    pen.write({ [path]: `${before}\n` });
    await refused(path);
    pen.write({ [path]: before });
  }
  pen.write({ "input/parts/2.csv": "n\n3\n" });
  await refused("input/parts/2.csv");
  rmSync(pen.path("input/parts/2.csv"));
  await pen.runs("p", { resume: true });
  await assertPublishedOnce(pen, id);
});

check("a staged file that has changed is refused, and a new run drops what was kept", async () => {
  const { pen } = await failed();
  await mend();
  appendFileSync(pen.path(litter(pen).find((path) => /table-/.test(path)) ?? ""), "3\tx\n");
  await pen.runFails("the staged copy of added has been changed", "p", { resume: true });
  const { id, printed } = await pen.write({ calls: "" }).runs();
  assertHas(printed, "This one starts afresh");
  await pen.runFails("there is nothing to resume", "p", { resume: true });
  await assertPublishedOnce(pen, id);
});

check("after kill -9 at any step of a resume, the next one appends once", async () => {
  const { pen } = await failed();
  await mend();
  const { steps } = await stoppedAt(pen, 0, "SIGKILL", "--resume");
  assertHas(steps.join("\n"), /commit\0[^]*POST[^]*rename .*y.csv/);
  for (let step = 1; step <= steps.length; step++) {
    const { id } = await failed(pen);
    await mend();
    const where = `step ${step}: ${steps[step - 1]}`;
    assert.is((await stoppedAt(pen, step, "SIGKILL", "--resume")).status, null, where);
    const { error } = await pen.run("p", { resume: true });
    assert.is(error, undefined, where);
    await assertPublishedOnce(pen, id, where);
    assert.equal([pen.record().id, pen.record().outputs.length], [id, 6], where);
  }
});

test("a run of files that is killed at any step of publishing can be resumed", async () => {
  const pen = new Playpen({
    ...schema({ a: "n:int" }),
    "src/p.strm": "in x -> a\nout a -> one\nout a -> two name=two",
    "input/x.csv": "n\n0\n",
  });
  await pen.runs();
  const { steps } = await stoppedAt(pen, 0, "SIGKILL");
  // The first step writes the journal.
  for (let step = 2; step <= steps.length; step++) {
    await stoppedAt(pen.write({ "input/x.csv": `n\n${step}\n` }), step, "SIGKILL");
    await pen.runs("p", { resume: true });
    assert.equal(
      [pen.read("output/p/one.csv"), pen.read("output/p/two.csv"), litter(pen)],
      [`n\n${step}\n`, `n\n${step}\n`, []],
      steps[step - 1],
    );
  }
});

test.run();
