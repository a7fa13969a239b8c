import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";

const IMPORTS = `import { exec } from "node:child_process"; import { connect, createServer, type AddressInfo } from "node:net";
  import { setTimeout as wait } from "node:timers/promises"; import { later, send } from "../../helper.js"; const HOUR = 3_600_000;`;

function playpen(members: string, options = "") {
  return new Playpen({
    ...schema({ a: "n:num", b: "n:num m:num" }),
    "src/p.strm": `in x -> a\nnode one(a)(b) ${options}\nout b -> y`,
    "input/x.csv": numbers(2),
    "src/helper.ts": `import { setTimeout as wait } from "node:timers/promises";
      export const later = (action: () => void) => void setTimeout(action, 3_600_000);
      export async function send(out: { post(row: { n: number }): void }, ms: number) { await wait(ms); out.post({ n: 1 }); }`,
    ...node("one", members, IMPORTS),
  });
}

const POST = "this.out.b.post({ n: 1 })";

const LATE = [
  `worker() { [1].forEach(async () => { await wait(HOUR); ${POST}; }); }`,
  `worker() { [1].forEach(async () => { await wait(300); ${POST}; }); }`,
  `term() { const all = [1].map(async () => (await wait(HOUR), ${POST})); this.log(all); }`,
  `init() { setTimeout(() => ${POST}, HOUR).unref(); }`,
  `worker() { void wait(HOUR).then(() => this.#emit()); } #emit() { ${POST}; }`,
  `emit() { ${POST}; } worker() { setTimeout(this.emit.bind(this), HOUR); }`,
  "worker() { void send(this.out.b, HOUR); }",
  `worker() { later(() => ${POST}); }`,
  `worker() { const { post } = this.out.b; void (async () => { await new Promise(() => {}); post({ n: 1 }); })(); }`,
  `term() { exec("sleep 5", () => ${POST}); }`,
  `term() { setTimeout(() => { try { ${POST}; } catch {} }, 20); }`,
  `sum = 0; async add() { await wait(1); this.sum++; } worker() { this.add(); } term() { this.out.b.post({ n: this.sum }); }`,
  `worker() { let n = 0; [1].forEach(async (one) => { n += await wait(1, one); }); this.out.b.post({ n }); }`,
  `factor = 1; init() { wait(300, 2).then((factor) => (this.factor = factor)); } worker() { this.out.b.post({ n: this.factor }); }`,
  `async check() { await wait(HOUR); throw new Error("off"); } term() { this.check(); }`,
  `async isBad() { return true; } worker() { if (!this.isBad()) return; ${POST}; }`,
  `worker() { if ([1].filter(async () => false).length > 0) ${POST}; }`,
];

/** Each case waits out a moment of grace, inline and on threads, so several go at once. */
async function each(cases: string[], check: (pen: Playpen) => Promise<void>) {
  const left = cases.flatMap((members) => ["", "threads=2"].map((options) => [members, options]));
  const work = async () => {
    for (let next = left.shift(); next !== undefined; next = left.shift())
      await check(playpen(next[0], next[1])).catch((error) =>
        assert.unreachable(`${next.join(" ")}\n${error}`),
      );
  };
  await Promise.all([work(), work(), work(), work()]);
}

test("work that could still post fails the run, whatever the delay", () =>
  each(LATE, async (pen) => {
    await pen.runFails("is an await missing?");
    assert.not(pen.has("output/p/y.csv"));
  }));

const OPEN_CONNECTION = `const server = createServer().listen(0, "127.0.0.1"); await wait(20); connect((server.address() as AddressInfo).port, "127.0.0.1");`;

const IN_TIME = [
  `async init() { ${OPEN_CONNECTION} setInterval(() => this.log("alive"), 50); setTimeout(() => {}, HOUR); void wait(HOUR); } worker() { ${POST}; }`,
  `async worker() { await Promise.race([wait(1), wait(HOUR).then(() => Promise.reject(new Error("slow")))]); ${POST}; }`,
  `async worker() { await Promise.all([1].map(async () => { await wait(1); ${POST}; })); later(() => this.log("never")); }`,
  `async worker() { await send(this.out.b, 1); clearTimeout(setTimeout(() => ${POST}, HOUR)); }`,
  `async worker() { await new Promise<void>((done) => setTimeout(() => done(${POST}), 1)); }`,
  `http = { post: async (url: string) => void (await wait(HOUR, url)) }; worker() { void (async () => this.http.post("/alive"))(); ${POST}; }`,
  `beats = 0; async beat() { await wait(1); this.beats++; } async poll() { for (;;) { await wait(50); this.beats++; } }
  init() { this.poll(); void this.beat(); setInterval(() => { this.beat(); }, 20); } worker() { new Set().add(1); ${POST}; }
  async add() { await wait(1); this.beats++; }`,
];

test("work that is awaited, or that never posts, does no harm", () =>
  each(IN_TIME, async (pen) => {
    await pen.runs();
    assert.is(pen.read("output/p/y.csv"), "n,m\n1,\n1,\n");
  }));

test("the place of the work is named, and an output that is waited for is not published", async () => {
  const pen = playpen(`\n${LATE[0]}`).write({
    "src/p.strm": "in x -> a\nnode one(a)(b)\nout b -> y name=w\nin x -> b2 getsig=w\nout b2 -> z",
    ...schema({ a: "n:num", b: "n:num", b2: "n:num" }),
  });
  await pen.runFails("the code at src/nodes/one/oneU.ts:5 could still post");
  assert.not(pen.has("output/p/y.csv"));
});

test("gen test notices it too", () => {
  const pen = playpen(LATE[8]).write({
    "test/one.test.ts":
      'import { runNode } from "playpen-gen/testing"; import One from "../src/nodes/one/oneU.js"; await runNode(One, { a: [{ n: 1 }] });',
  });
  const { status, stdout } = pen.gen("test");
  assertHas(stdout, "could still post");
  assert.is(status, 1);
});

for (const method of ["init", "term"]) {
  test(`in ${method}, a field that worker would copy must be given`, async () => {
    await playpen(`${method}() { this.out.b.post({ m: 1 }); }`).runFails(
      `failed in ${method}: cannot post to b: outside worker there is no row to copy n from; give each its value, or null`,
    );
    const pen = playpen(`${method}() { this.out.b.post({ n: null }); }`);
    await pen.runs();
    assert.is(pen.read("output/p/y.csv"), "n,m\n,\n");
  });
}

test.run();
