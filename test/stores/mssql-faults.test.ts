import { setTimeout } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { logIn } from "../../runtime/connectors/mssql/driver.js";
import { Client } from "../../runtime/connectors/mssql/client.js";
import { numbers, tempFolder } from "../support/playpen.js";
import { freePort, testWithProgram } from "../support/servers.js";
import { server, TablePen } from "../support/tds/fixture.js";
import { certificate } from "../support/tds/start.js";

const MANY = numbers(12_000).slice(2, -1);
const logins = () => server.log().filter((entry) => "login" in entry);

async function withSecret(changes: object) {
  const pen = await TablePen.of("n int", "n:int");
  pen.env.XDG_CONFIG_HOME = tempFolder();
  return pen.secret("ms", { ...server.login, ...changes }).loading("1");
}

test("a wrong password and a server that is not there are errors", async () => {
  await (await withSecret({ password: "hunter2-wrong" })).runFails("Login failed for user 'loader'", "write");
  await (
    await withSecret({ port: await freePort() })
  ).runFails("cannot connect to SQL Server at 127.0.0.1", "write");
});

test("a server that declines encryption gets no login", async () => {
  await (await withSecret({ sslmode: "verify-full" })).runFails("declined to encrypt", "write");
  assert.is(logins().length, 1, "only the login that made the table");
});

testWithProgram("openssl", "apt-get install openssl")(
  "a login needs a trusted certificate for the host",
  async () => {
    const [own, other] = [certificate("localhost"), certificate("elsewhere.test")];
    const secure = { host: "localhost", sslmode: "verify-full" };
    for (const [served, changes, message] of [
      [own, secure, /self.signed certificate/],
      [other, { ...secure, sslrootcert: other.path }, /altnames/],
      [own, { sslmode: "verify-full", sslrootcert: own.path }, /altnames/],
    ] as const) {
      const pen = await withSecret(changes);
      pen.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";
      server.set({ tls: served.tls });
      await pen.runFails(message, "write");
      assert.equal(logins(), []);
    }
    for (const changes of [{ ...secure, sslrootcert: own.path }, {}]) {
      const pen = await withSecret(changes);
      server.set({ tls: own.tls });
      assert.is(await (await pen.load(MANY)).rows(), MANY);
      assert.ok(logins().every(({ isEncrypted }) => isEncrypted));
    }
  },
);

test("a write that fails leaves the table whole", async () => {
  const pen = await (await TablePen.of("n int not null primary key", "n:int")).load("7");
  await pen.loading(`${MANY}\n1`, "mode=replace").runFails("SQL Server: Violation of PRIMARY KEY", "write");
  pen.loading(MANY, "mode=replace");
  for (const [settings, message] of [
    [{ cutAfter: 25_000 }, "the connection to SQL Server was lost"],
    [{ cutAt: "commit transaction" }, "cannot tell whether the commit went through"],
    [{ lockResult: -1 }, "gave up waiting for another run"],
  ] as const) {
    server.set(settings);
    await pen.runFails(message, "write");
  }
  server.set();
  assert.is(await pen.rows(), "7");
});

test("rows that the server drops without a word are an error", async () => {
  const pen = await TablePen.of("n int not null primary key ignore_dup_key", "n:int");
  await pen.loading("1\n1").runFails("stored 1 of 2 rows", "write");
  assert.is(await pen.rows(), "");
});

test("a read that is cut short is an error, and the older output stays", async () => {
  const pen = await (await TablePen.of("n int", "n:int")).load(MANY);
  assert.is(await pen.rows(), MANY);
  server.set({ cutAfter: 36_000 });
  await pen.runFails("the connection to SQL Server was lost", "read");
  assert.is(pen.read("output/read/x.csv"), `n\n${MANY}\n`);
});

test("a reader that waits holds the server back", async () => {
  const pen = await (await TablePen.of("c nvarchar(max)", "c:char")).load("x".repeat(10_000));
  server.set({ repeat: 2500 });
  const client = new Client(await logIn({ ...server.login, needsTls: false, ca: undefined }));
  let count = 0;
  for await (const { rows } of client.stream(`select * from ${pen.name}`)) {
    if (count === 0) {
      await setTimeout(3000);
      assert.not.ok(server.log().some(({ isSent }) => isSent));
    }
    count += rows.length;
  }
  client.close();
  assert.is(count, 2500);
});

test("a query may take longer than the driver's usual 15 s", async () => {
  const pen = await (await TablePen.of("n int", "n:int")).load("1");
  server.set({ delayMs: 16_000 });
  assert.is(await pen.rows(), "1");
});

test.run();
