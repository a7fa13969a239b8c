import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { random } from "../bench/loans.js";
import { startNats, startWorker, stopWorkers } from "../support/nats.js";
import { assertHas, node, numbers, Playpen, schema, until } from "../support/playpen.js";
import { findProgram, freePort, testWithProgram } from "../support/servers.js";

const check = testWithProgram("nats-server", "apt-get install nats-server");
const broker = findProgram("nats-server") === undefined ? (undefined as never) : await startNats();

// Only a worker has PEN_QUICK unset, so the local run that gives the expected bytes is quick.
const WORK = `rate = Number(this.facts.get("base")) * Number(this.param("var.scale", "1"));
  async init() { for await (const row of this.in.side) this.rate += row.rate!; }
  async worker(input: Input) { const [n, c] = [input.n!, input.c!];
    const pause = this.param("env.PEN_QUICK", "") ? 0 : Number(this.param(n === 3 ? "var.long" : "var.pause", "0"));
    if (pause > 0) { writeFileSync("working", ""); await new Promise((done) => setTimeout(done, pause)); }
    if (n % 101 === 0) throw new Error("no " + n);
    if (n % 100 === 0) this.log("row", n);
    this.out.b.post({ rate: n / this.rate, c: c + c });
  }
  term() { if (this.param("var.late", "")) throw new Error("late"); }`;

const PYTHON = `class User:
    def init(self): self.rate = self.facts.get("base") + sum(row.Rate for row in self.Side)
    def worker(self, threadNum, input):
        self.B.Rate = input.N / self.rate
        self.B.Post()
`;

function playpen(rows: number, lang = "typescript") {
  const pen = new Playpen({
    ...schema({ a: "n:num c:char", side: "rate:num", b: "n:num c:char rate:num" }),
    ...(lang === "python"
      ? { "src/python/workU.py": PYTHON }
      : node("work", WORK, 'import { writeFileSync } from "node:fs";')),
    ...node("base", 'init() { this.facts.set("base", 2); }'),
    "src/p.strm": `in x -> a\nin side -> side\nnode base()() setdyn=base\nnode work(a, side)(b) lang=${lang} threads=1 getdyn=base on_error=reject\nout b -> y\nout b -> \${env.PEN_NAME}`,
    "input/x.csv": numbers(rows).replace("n", "n,c").replaceAll(/\d$/gm, "$&,text"),
    "input/side.csv": "rate\n2\n3\n",
    "placed.json": '{"system": {"nodes": {"work@big": 3}}}',
  });
  pen.env = { PEN_QUICK: "1", PEN_NAME: "hushed-name" };
  return pen;
}

function resultOf(pen: Playpen, name: string) {
  const { "_run/run.json": record, "_run/report.html": _report, ...files } = pen.tree(`output/${name}`);
  return JSON.stringify({
    files,
    nodes: JSON.parse(record, (key, value) => (key === "seconds" ? undefined : value)).nodes,
  });
}

const remote = (url = broker.url) => ["run", "p", "--options", "placed.json", "--broker", url];

/** Runs on the workers, does something meanwhile, and compares all that is left with a local run. */
async function assertAsLocal(
  pen: Playpen,
  vars: string[],
  meanwhile = async (_isOver: () => boolean) => {},
  name = "remote",
) {
  const args = vars.flatMap((pair) => ["--var", pair]);
  assert.is(await pen.start("run", "p", "--name", `local-${name}`, ...args).ended, 0);
  const run = pen.start(...remote(), "--name", name, ...args);
  await meanwhile(() => run.child.exitCode !== null);
  assert.is(await run.ended, 0, run.stderr);
  assert.ok(resultOf(pen, name) === resultOf(pen, `local-${name}`), "the results differ");
}

async function streams() {
  const client = await connect({ servers: broker.url });
  return (await jetstreamManager(client)).streams
    .names()
    .next()
    .finally(() => client.close());
}

const big = (pen: Playpen) => startWorker(pen, broker.url, "--as", "big");

for (const lang of ["typescript", "python"]) {
  check(
    `a ${lang} node on two workers gives a local run's rows, rejects, logs and counts, in two runs at once`,
    async () => {
      const pen = playpen(20_000, lang);
      pen.ok("queues");
      const workers = [await big(pen), await big(pen)];
      const spy = await connect({ servers: broker.url });
      let heard = "";
      spy.subscribe("playpen.>", {
        callback: (_, message) => void (heard += Buffer.from(message.data).toString("latin1")),
      });
      await Promise.all([
        assertAsLocal(pen, [], undefined, "one"),
        assertAsLocal(pen, lang === "python" ? [] : ["scale=7"], undefined, "two"),
      ]);
      await spy.close();
      assert.ok(heard.includes("19999,text") && !heard.includes("hushed-name"));
      assert.equal([await streams(), await Promise.all(workers.map(({ stop }) => stop()))], [[], [0, 0]]);
    },
  );
}

check("workers that are killed at random moments, and others that join, lose and double no row", async () => {
  const pen = playpen(1500);
  const next = random(77);
  let worker = await big(pen);
  await assertAsLocal(pen, ["pause=2"], async () => {
    for (let kills = 0; kills < 3; kills++) {
      await until("work to start", () => worker.pen.has("working"));
      await setTimeout(next() * 500);
      await worker.stop("SIGKILL");
      worker = await big(pen);
    }
  });
  await worker.stop();
});

check("a worker that is paused past its acknowledgement time, and then resumed, doubles no row", async () => {
  const pen = playpen(3000);
  const [sleeper, other] = [await big(pen), await big(pen)];
  await assertAsLocal(pen, ["pause=3"], async (isOver) => {
    await until("work to start", () => sleeper.pen.has("working"));
    sleeper.child.kill("SIGSTOP");
    await setTimeout(6500);
    assert.not(isOver());
    sleeper.child.kill("SIGCONT");
  });
  await Promise.all([sleeper.stop(), other.stop()]);
});

check(
  "a batch slower than the acknowledgement time, and a row larger than a message, come through",
  async () => {
    const pen = playpen(5);
    pen.write({ "input/x.csv": `${pen.read("input/x.csv")}6,${"x".repeat(3_000_000)}\n7,last\n` });
    const worker = await big(pen);
    await assertAsLocal(pen, ["long=6500"]);
    const late = pen.start(...remote(), "--var", "late=1");
    assert.is(await late.ended, 1);
    assertHas(late.stderr, /node work failed in term: late\n.*workU.ts/);
    await worker.stop();
  },
);

check(
  "a broker that restarts fails the run cleanly, the worker carries on, and a killed run's stream goes",
  async () => {
    const pen = playpen(5000);
    const worker = await big(pen);
    const first = pen.start(...remote(), "--var", "pause=5");
    await until("work to start", () => worker.pen.has("working"));
    await broker.restart();
    assert.is(await first.ended, 1);
    assertHas(first.stderr, /broker[^]*No output was changed/);
    const second = pen.start(...remote(), "--var", "pause=5");
    await until("the worker to join again", () => worker.stderr.split("Joined").length === 3);
    second.child.kill("SIGKILL");
    for (let tries = 0; (await streams()).length > 0; tries++)
      await setTimeout(tries < 100 ? 200 : assert.unreachable("the stream stays"));
    await worker.stop();
  },
);

check("an unreachable broker, no worker, and a worker with other code each say so", async () => {
  const pen = playpen(1);
  pen.fails(/cannot use the broker at .*refused/, ...remote(`nats://127.0.0.1:${await freePort()}`));
  pen.fails("no worker has the alias big", ...remote());
  const worker = await big(pen);
  pen
    .write(node("work", "worker() {}"))
    .fails("refuses the run: its code differs in src/nodes/work/workU.ts", ...remote());
  assert.equal(await streams(), []);
  await worker.stop();
});

const rates = (version: string) => ({
  "node_modules/rates/package.json": '{"version": "1.0.0", "dependencies": {"curves": "*"}}',
  "node_modules/rates/index.js": "",
  "node_modules/curves/package.json": JSON.stringify({ version }),
});

check("a worker refuses a run whose packages or files are not its own", async () => {
  const pen = playpen(1).write({
    ...node("work", "worker() {}", 'import "rates";'),
    "src/k.json": "1",
    ...rates("1.0.0"),
  });
  const worker = await big(pen);
  pen.fails("differs in the package rates;", ...remote());
  worker.pen.write({ ...rates("2.0.0"), "src/k.json": "2" });
  pen.fails("differs in src/k.json, the package rates;", ...remote());
  worker.pen.write({ ...rates("1.0.0"), "src/k.json": "1" });
  pen.ok(...remote());
  worker.pen.write({ "node_modules/rates/index.js": 'throw new Error("no licence");' });
  pen.fails(/on the worker .*no licence/, ...remote());
  await worker.stop();
});

check("a worker refuses a run whose Python helpers or packages are not its own", async () => {
  const helpers = (version: string) => ({
    "shared/k.py": `import curves\nK = "${version}"`,
    "curves-1.dist-info/METADATA": `Name: curves\nVersion: ${version}\n`,
    "curves-1.dist-info/top_level.txt": "curves\n",
  });
  const pen = playpen(1, "python").write(helpers("1"));
  const worker = await big(pen);
  worker.pen.write(helpers("2"));
  pen.fails("differs in shared/k.py, the Python package curves;", ...remote());
  await worker.stop();
});

check("the broker's login and certificate come from the secret store", async () => {
  const pen = playpen(3);
  execFileSync(
    "openssl",
    "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:localhost".split(
      " ",
    ),
    { cwd: pen.root, stdio: "ignore" },
  );
  const secure = await startNats(
    "--user",
    "etl",
    "--pass",
    "hushed-word",
    "--tls",
    "--tlscert",
    pen.path("cert.pem"),
    "--tlskey",
    pen.path("key.pem"),
  );
  const login = { host: "127.0.0.1", user: "etl", password: "hushed-word", sslmode: "require" };
  pen
    .secret("nats", { ...login, sslrootcert: "cert.pem" })
    .secret("untrusted", login)
    .secret("wrong", { ...login, sslrootcert: "cert.pem", password: "hushed-slip" });
  const worker = await startWorker(pen, secure.url, "--as", "big", "--connection", "nats");
  pen.ok(...remote(secure.url), "--connection", "nats");
  pen.fails("self-signed certificate", ...remote(secure.url), "--connection", "untrusted");
  pen.fails(/tls/i, ...remote(), "--connection", "nats");
  assert.not.match(
    pen.fails(/authorization/i, ...remote(secure.url), "--connection", "wrong").stderr,
    "hushed",
  );
  await worker.stop();
  await secure.stop();
});

test.after.each(stopWorkers);
check("an account that requires each stream's size is given one that fits", async () => {
  const limits =
    "accounts { A { jetstream { max_bytes_required: true, max_file: 100MB }, users: [{ user: u }] } }\nno_auth_user: u";
  const strict = await startNats("-c", new Playpen({ "nats.conf": limits }).path("nats.conf"));
  const pen = playpen(50).withStubs();
  const worker = await startWorker(pen, strict.url, "--as", "big");
  const run = pen.start(...remote(strict.url));
  assert.is(await run.ended, 0, run.stderr);
  assert.is(pen.record().nodes.work.rowsOut, 50);
  await worker.stop();
  await strict.stop();
});

test.run();
