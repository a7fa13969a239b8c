import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { contract } from "../support/contract.js";
import { BUCKET, startMinio, startProxy, testWithMinio as check, type Passage } from "../support/minio.js";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

let s3: Awaited<ReturnType<typeof startMinio>>;
if (check === test) s3 = await startMinio();

const at = (key: string) => `s3://${BUCKET}/${key}`;
const appending = (key: string, options = "") => `in x -> a\nout a -> ${at(key)} mode=append ${options}`;
const reading = (key: string) => `in ${at(key)} -> a\nout a -> got.csv`;
/** More than one part's worth, in few rows. */
const LARGE = `n\n${Array.from({ length: 9000 }, (_, row) => `${row}${"x".repeat(1000)}\n`).join("")}`;

function playpen(process: string, input = "n\n6\n", files = {}) {
  const pen = new Playpen({ ...schema({ a: "n:char", b: "n:char" }), "input/x.csv": input, ...files });
  pen.env = { ...s3.env };
  return pen.write({ "src/p.strm": process });
}

/** Runs without blocking, so that a proxy in this process can answer. */
async function run(pen: Playpen, status: number, ...args: string[]) {
  const handle = pen.start("run", "p", ...args);
  assert.is(await handle.ended, status, handle.stderr);
  assert.not.match(handle.stderr, "internal error");
  return handle.stderr;
}

/** Sends a playpen's requests through a proxy, and hands the first `times` of one kind to `meddle`. */
async function meddled(
  pen: Playpen,
  kind: Passage["kind"],
  meddle: (passage: Passage) => unknown,
  times = 1,
) {
  let seen = 0;
  pen.env.AWS_ENDPOINT_URL_S3 = await startProxy(
    s3.port,
    (passage) => passage.kind === kind && ++seen <= times && meddle(passage),
  );
  return pen;
}

/** Passes back only the start of an answer, and hangs up after `meanwhile`. */
async function cutShort({ ask, response }: Passage, meanwhile = async (): Promise<unknown> => 0) {
  const answer = await ask();
  const start = (await buffer(answer)).subarray(0, 100_001);
  await new Promise((done) =>
    response.writeHead(answer.statusCode ?? 500, answer.headers).write(start, done),
  );
  await meanwhile();
  response.destroy();
  return true;
}

/** Lets the server act on a request, and hangs up after `meanwhile` with no answer. */
async function loseAnswer({ ask, response }: Passage, meanwhile = async (): Promise<unknown> => 0) {
  await buffer(await ask());
  await meanwhile();
  response.destroy();
  return true;
}

contract("S3 csv.gz", {
  target: (name) => at(`${name}.csv.gz`),
  source: (name) => [at(`${name}.csv.gz`)],
  prepare: (pen) => void (pen.env = s3.env),
  test: check,
});

check("every other format comes back, under the key as written, with no warning", async () => {
  const keys = ["f.json", "f.jsonl", "f.parquet", "f.xlsx", "f.tsv", "bare", "packed compress"];
  const pen = playpen(["in x -> a", ...keys.map((key, n) => `out a -> ${at(key)} name=o${n}`)].join("\n"));
  assert.not.match(pen.ok("run", "p").stderr, /warning/i);
  assert.is(await s3.text("bare"), "n\n6\n");
  assert.is(gunzipSync(await s3.get("packed")).toString(), "n\n6\n");
  const inputs = keys.map((key, n) => `in ${at(key)} -> a name=i${n}`);
  await pen.write({ "src/p.strm": [...inputs, "out a -> got.csv"].join("\n") }).runs();
  assert.is(pen.read("output/p/got.csv"), `n\n${"6\n".repeat(keys.length)}`);
});

check("keys take parameters and any marks, and a large object is appended to by copying", async () => {
  const key = `it's "a"; b+c %41 ?#&=é/x.csv`;
  const path = at("${env.FOLDER}/${var.key}");
  let copies = 0;
  const pen = await meddled(playpen(`in x -> a\nout a -> ${path}`, LARGE), "copy", () => copies++, 9);
  pen.env.FOLDER = "hush";
  await run(pen, 0, "--var", `key=${key}`);
  assert.is(pen.record().outputs[0].target, at(`\${env.FOLDER}/${key}`));
  pen.write({ "src/p.strm": `in ${path} -> a\nout a -> ${path} mode=append` });
  await run(pen, 0, "--var", `key=${key}`);
  assert.ok((await s3.text(`hush/${key}`)) === LARGE + LARGE.slice(2));
  assert.is(copies, 1);
});

check("a missing bucket or key and wrong credentials stop the run at its start", async () => {
  const pen = playpen(
    `in ${at("none")} -> a\nin s3://nowhere/k -> a\nout a -> s3://nowhere/o\nout a -> ${at("d/")}`,
  );
  const { stderr } = pen.fails(`cannot read ${at("none")}: there is no such object`, "run", "p");
  assertHas(stderr, "cannot read s3://nowhere/k: there is no such bucket");
  assertHas(stderr, "cannot write s3://nowhere/o: there is no such bucket");
  assertHas(stderr, "does not name an object");
  pen.env.AWS_SECRET_ACCESS_KEY = "not-the-secret";
  const wrong = pen.fails("cannot write s3://nowhere/o: the secret key is wrong", "run", "p");
  assert.not.match(wrong.stderr + pen.read("output/p/_run/run.json"), "not-the-secret");
  pen.env.AWS_ACCESS_KEY_ID = "nobody";
  await pen.runFails("does not know the access key");
});

check("append creates, adds no second header, and mends a missing line end", async () => {
  const cases: Array<[string, string | undefined, string, string?]> = [
    ["new.csv", undefined, "n\n6\n"],
    ["old.csv", "n\n5\n", "n\n5\n6\n"],
    ["open.csv", '\ufeff"n"\r\n5', '\ufeff"n"\r\n5\n6\n'],
    ["void.csv", "", "n\n6\n"],
    ["plain.csv", "5\n", "5\n6\n", "header=false"],
    ["new.csv.gz", undefined, "n\n6\n"],
    ["open.csv.gz", "n\n5", "n\n5\n6\n"],
    ["void.csv.gz", "", "n\n6\n"],
    ["open.jsonl", '{"n":"5"}', '{"n":"5"}\n{"n":"6"}\n'],
    ["large.csv", `${LARGE}5`, `${LARGE}5\n6\n`],
    ["none.csv", "n\n5", "n\n5", `where="n == 'none'"`],
    ["none.jsonl", undefined, "", `where="n == 'none'"`],
  ];
  const own = { ContentType: "text/csv", Metadata: { owner: "risk" } };
  for (const [key, old] of cases)
    if (old !== undefined) await s3.put(`a/${key}`, key.endsWith(".gz") ? gzipSync(old) : old, own);
  const outputs = cases.map(
    ([key, , , more = ""], n) => `out a -> ${at(`a/${key}`)} name=o${n} mode=append ${more}`,
  );
  await playpen(["in x -> a", ...outputs].join("\n")).runs();
  for (const [key, , wanted] of cases) {
    const bytes = await s3.get(`a/${key}`);
    assert.ok((key.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString() === wanted, key);
  }
  const { ContentType, Metadata } = await s3.client.headObject({ Bucket: BUCKET, Key: "a/old.csv" });
  assert.equal([ContentType, Metadata?.owner], ["text/csv", "risk"]);
});

check("append refuses an object that its rows do not fit", async () => {
  const cases: Array<[string, string | Buffer, string, string?]> = [
    ["order.csv", "m,n\n", 'its header is "m,n", and this output\'s is "n,m"'],
    ["delim.csv", "n;m\n", 'its header is "n;m"'],
    ["bare.csv", "1;2\n", "its first row is not 2 cells", "header=false"],
    ["packed.csv", gzipSync("n,m\n"), "it is gzipped"],
    ["plain.csv.gz", "n,m\n", "it is not gzipped"],
    ["latin.csv", Buffer.from("n,m\né,1\n", "latin1"), "it is not UTF-8"],
    ["array.jsonl", '[{"n":1}]\n', "its first line is not a JSON object"],
    ["keys.jsonl", '{"z":1}\n', 'this output lacks its keys "z"'],
  ];
  for (const [key, old] of cases) await s3.put(key, old);
  const outputs = cases.map(
    ([key, , , more = ""], n) => `out a -> ${at(key)} name=o${n} mode=append ${more}`,
  );
  const pen = playpen(["in x -> a", ...outputs].join("\n"), "n,m\n1,2\n", schema({ a: "n:char m:char" }));
  const stderr = await run(pen, 1);
  for (const [key, , message] of cases) assertHas(stderr, `cannot append to ${at(key)}: ${message}`);
  await pen.write({ "src/p.strm": appending("x.parquet") }).runFails("CSV and JSON Lines");
  await s3.put("padded.gz", Buffer.concat([gzipSync("n,m\n"), Buffer.alloc(9)]));
  await pen.write({ "src/p.strm": appending("padded.gz") }).runFails("other bytes follow its end");
});

check("runs that commit appends at the same moment neither lose nor double a row", async () => {
  await s3.put("race.csv", LARGE);
  for (const [key, old] of [
    ["race.csv.gz", "n\n"],
    ["race.csv", LARGE],
  ]) {
    const rows = ["1", "2", "3", "4"];
    const held: Array<(value: unknown) => void> = [];
    const together = () =>
      new Promise((go) => held.push(go) === rows.length && held.forEach((release) => release(false)));
    await Promise.all(
      rows.map(async (row) =>
        run(await meddled(playpen(appending(key), `n\n${row}\n`), "complete", together), 0),
      ),
    );
    const bytes = await s3.get(key);
    const text = (key.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString();
    assert.ok(text.startsWith(old));
    assert.equal(text.slice(old.length, -1).split("\n").toSorted(), rows);
    assert.is(await s3.uploads(key), 0);
  }
});

check("a commit whose answer is lost counts once, also when another run appends meanwhile", async () => {
  const other = () => run(playpen(appending("lost.csv"), "n\n7\n"), 0);
  await run(await meddled(playpen(appending("lost.csv")), "complete", (it) => loseAnswer(it, other)), 0);
  assert.is(await s3.text("lost.csv"), "n\n6\n7\n");
  await run(await meddled(playpen(`in x -> a\nout a -> ${at("lost.csv")}`), "complete", loseAnswer), 0);
  assert.is(await s3.text("lost.csv"), "n\n6\n");
  const drop = ({ response }: Passage) => Boolean(response.destroy());
  await run(await meddled(playpen(appending("lost.csv"), "n\n8\n"), "complete", drop, 3), 0);
  assert.is(await s3.text("lost.csv"), "n\n6\n8\n");
  const overwrite = (it: Passage) => loseAnswer(it, () => s3.put("lost.csv", "n\n0\n"));
  const pen = await meddled(playpen(appending("lost.csv")), "complete", overwrite);
  assertHas(await run(pen, 1), `cannot tell whether ${at("lost.csv")} was appended to`);
  assert.is(await s3.text("lost.csv"), "n\n0\n");
  assert.is(await s3.uploads("lost.csv"), 0);
});

check("an append does not bring back an object that was deleted during its upload", async () => {
  await s3.put("gone.csv", "n\n5\n");
  const remove = () => s3.client.deleteObject({ Bucket: BUCKET, Key: "gone.csv" });
  await run(await meddled(playpen(appending("gone.csv")), "part", remove), 0);
  assert.is(await s3.text("gone.csv"), "n\n6\n");
});

check("a read that is cut short resumes, but never in another version", async () => {
  await s3.put("cut.csv", numbers(100_000));
  const pen = await meddled(playpen(reading("cut.csv")), "read", cutShort, 4);
  await run(pen, 0);
  assert.ok(pen.read("output/p/got.csv") === numbers(100_000));
  await meddled(pen, "read", (it) => cutShort(it, () => s3.put("cut.csv", numbers(100_001))));
  assertHas(await run(pen, 1), `cannot read ${at("cut.csv")}: it was changed`);
});

check("a run that fails leaves the old object, and no upload of an output already prepared", async () => {
  await s3.put("kept.csv", "n\n5\n");
  const blocker = node(
    "block",
    "worker() { this.out.b.post(); } term() { mkdirSync('output/p/late.csv'); }",
    'import { mkdirSync } from "node:fs";',
  );
  const process = `in x -> a\nnode block(a)(b)\nout b -> ${at("kept.csv")}\nout b -> late.csv`;
  await playpen(process, "n\n6\n", blocker).runFails("not a regular file");
  assert.equal([await s3.text("kept.csv"), await s3.uploads("kept.csv")], ["n\n5\n", 0]);
});

for (const signal of ["SIGINT", "SIGKILL"] as const) {
  check(`${signal} during an upload changes nothing, and the upload is cleared`, async () => {
    await s3.put(signal, "n\n5\n");
    const pen = await meddled(playpen(appending(signal)), "part", () => handle.child.kill(signal));
    const handle = pen.start("run", "p");
    assert.is.not(await handle.ended, 0);
    assert.equal([await s3.text(signal), await s3.uploads(signal)], ["n\n5\n", signal === "SIGKILL" ? 1 : 0]);
    await run(pen, 0);
    assert.equal([await s3.text(signal), await s3.uploads(signal)], ["n\n5\n6\n", 0]);
  });
}

check(
  "a server that stops half-way fails a read and a write, and a later run clears the upload",
  async () => {
    await s3.put("stop.csv", LARGE);
    const reader = await meddled(playpen(reading("stop.csv")), "read", (it) => cutShort(it, s3.stop));
    assertHas(await run(reader, 1), `cannot read ${at("stop.csv")}: the connection was lost`);
    assert.not.ok(reader.has("output/p/got.csv"));
    await s3.restart();
    const pen = await meddled(
      playpen(`in x -> a\nout a -> ${at("stop.csv")}`, `${LARGE}1\n`),
      "part",
      s3.stop,
    );
    assertHas(await run(pen, 1), `cannot write ${at("stop.csv")}: the connection was lost`);
    pen.write({ "src/p.strm": "in x -> a\nout a -> local.csv" });
    assertHas(await run(pen, 0), `warning: cannot clear an unfinished upload to ${at("stop.csv")}`);
    await s3.restart();
    assert.is(await s3.uploads("stop.csv"), 1);
    assert.not.match(await run(pen, 0), "warning");
    assert.is(await s3.uploads("stop.csv"), 0);
    assert.ok((await s3.text("stop.csv")) === LARGE);
  },
);

check("an object that is stored with Content-Encoding: gzip is read", async () => {
  await s3.put("encoded.csv", gzipSync("n\n1\n"), { ContentEncoding: "gzip" });
  const pen = playpen(reading("encoded.csv"));
  await pen.runs();
  assert.is(pen.read("output/p/got.csv"), "n\n1\n");
});

check("an append keeps an object's lock", async () => {
  const object = { Bucket: "locked", Key: "x.csv" };
  await s3.client.createBucket({ Bucket: "locked", ObjectLockEnabledForBucket: true });
  const lock = {
    ObjectLockMode: "GOVERNANCE",
    ObjectLockRetainUntilDate: new Date("2200-01-01"),
    ObjectLockLegalHoldStatus: "ON",
  };
  await s3.put("x.csv", "n\n1\n", { ...object, ...lock });
  assertHas(
    playpen("in x -> a\nout a -> s3://locked/x.csv mode=append").ok("run", "p").stdout,
    "Appended 1 row to s3://locked/x.csv",
  );
  const now = await s3.client.headObject(object);
  assert.equal(
    [now.ContentLength, ...Object.keys(lock).map((name) => now[name])],
    [6, ...Object.values(lock)],
  );
});

check("an append that is denied a look at its object names the permission", async () => {
  const denial = ({ response }: Passage) => (
    response.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>"),
    true
  );
  assertHas(
    await run(await meddled(playpen(appending("unlisted.csv")), "other", denial), 1),
    "s3:ListBucket",
  );
});

test.run();
