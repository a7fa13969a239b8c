import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { chmodSync, statSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { loginOf } from "../../runtime/connect/secrets/login.js";
import { Vault } from "../../runtime/connect/secrets/vault.js";
import { assertHas, GEN, numbers, Playpen, schema, tempFolder } from "../support/playpen.js";
import { startPostgres } from "../support/postgres.js";
import { findProgram, freePort, startServer, testWithProgram } from "../support/servers.js";

const LOGIN = { host: "127.0.0.1", user: "etl", password: "hushed word" };

test("the local store sets, lists and removes, in a file that only its owner can read", () => {
  const pen = new Playpen().secret("risk/pg", LOGIN).secret("/other/", LOGIN).ownStore();
  const file = `${pen.env.XDG_CONFIG_HOME}/playpen/secrets.json`;
  assert.is(statSync(file).mode & 0o777, 0o600);
  assert.equal(
    [pen.ok("secret", "list").stdout, pen.ok("secret", "list", "risk").stdout],
    ["other\nrisk/pg\n", "risk/pg\n"],
  );
  pen.ok("secret", "rm", "other");
  pen.fails("there is no secret other", "secret", "rm", "other");
  chmodSync(file, 0o644);
  pen.fails("can be read by others", "secret", "list");
});

test("a password is never taken from the command line, or echoed", () => {
  const pen = new Playpen();
  for (const args of [
    ["x", "host=h", "user=u", "password=hushed"],
    ["x", "host=h", "user=u", "hushed"],
    ["x", "hots=hushed"],
    ["pg://u:hushed@h/d", "host=h"],
    ["x", "host=h", "user=u"],
  ]) {
    const { status, stderr } = pen.gen("secret", "set", ...args);
    assert.ok(status !== 0 && !stderr.includes("hushed"), stderr);
  }
  assert.is(pen.ok("secret", "list").stdout, "");
});

test("the prompt hides what is typed", () => {
  const pen = new Playpen();
  pen.env.XDG_CONFIG_HOME = pen.root;
  const terminal = `import os, pty, sys
pid, fd = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
seen = b""
while b"Password" not in seen: seen += os.read(fd, 99)
os.write(fd, b"hushed word\\r")
while b"Stored" not in seen: seen += os.read(fd, 99)
print(seen)`;
  const { stdout } = pen.exec("python3", [
    "-c",
    terminal,
    process.execPath,
    GEN,
    "secret",
    "set",
    "x",
    "host=h",
    "user=u",
  ]);
  assert.ok(stdout.includes("Stored") && !stdout.includes("hushed"), stdout);
  assertHas(pen.read("playpen/secrets.json"), '"password": "hushed word"');
});

test("TLS is needed everywhere but on loopback, unless it is turned off", async () => {
  const needs = (host: string, sslmode?: string) =>
    loginOf({ host, user: "u", ...(sslmode && { sslmode }) }, "it").needsTls;
  assert.equal(
    [
      needs("db.example"),
      needs("db.example", "prefer"),
      needs("127.0.0.1.example"),
      needs("localhost", "require"),
    ],
    [true, true, true, true],
  );
  assert.equal(
    [needs("localhost"), needs("127.0.0.1"), needs("::1"), needs("db.example", "disable")],
    [false, false, false, false],
  );
  assert.throws(() => new Vault("http://vault.example:8200"), /clear text/);
});

const withVault = testWithProgram("vault", "micromamba create -y -p DIR -c conda-forge vault");

const withBoth = findProgram("initdb") ? withVault : testWithProgram("initdb", "apt-get install postgresql");

withBoth("Vault's KV engines, 1 and 2, hold a login that a run uses", async () => {
  const VAULT_ADDR = `http://127.0.0.1:${await freePort()}`;
  const api = (path: string, body?: object) =>
    fetch(`${VAULT_ADDR}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { "X-Vault-Token": "root" },
      ...(body && { body: JSON.stringify(body) }),
    });
  const flags = [
    "-dev",
    "-dev-root-token-id=root",
    `-dev-listen-address=${VAULT_ADDR.slice(7)}`,
    "-dev-no-store-token",
  ];
  const vault = await startServer(
    [String(findProgram("vault")), "server", ...flags],
    { env: { HOME: tempFolder() } },
    async () => (await api("secret/config")).ok,
  );
  const postgres = await startPostgres();
  await api("sys/mounts/team/old", { type: "kv", options: { version: "1" } });
  await api("sys/policy/reader", { policy: 'path "secret/data/risk/*" { capabilities = ["read"] }' });
  const reader = (await (await api("auth/token/create", { policies: ["reader"] })).json()).auth.client_token;

  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "in x -> a\nout a -> public.t create connection=${var.path}",
    "input/x.csv": numbers(1),
  });
  pen.env = { VAULT_ADDR, VAULT_TOKEN: "root" };
  pen.secret("risk/pg", postgres.login).secret("team/old/pg", postgres.login);
  await api("secret/data/by/hand", { data: postgres.login });
  assert.is((await (await api("team/old/pg")).json()).data.user, "etl");
  assert.equal(
    [pen.ok("secret", "list").stdout, pen.ok("secret", "list", "team/old").stdout],
    ["by/hand\nrisk/pg\n", "team/old/pg\n"],
  );
  for (const path of ["risk/pg", "secret/by/hand", "team/old/pg"]) await pen.runs("p", { vars: { path } });
  pen.ok("secret", "rm", "team/old/pg");
  await pen.runFails("there is no secret team/old/pg in Vault", "p", { vars: { path: "team/old/pg" } });

  await api("secret/config", { cas_required: true });
  pen.secret("by/hand", LOGIN).secret("by/us", LOGIN).ok("secret", "rm", "by/us");
  assert.is(pen.ok("secret", "list", "by").stdout, "by/hand\n");
  await api("secret/undelete/by/us", { versions: [1] });
  assert.is(pen.ok("secret", "list", "by").stdout, "by/hand\nby/us\n");

  let active = VAULT_ADDR;
  const standby = createServer(({ url }, response) =>
    response.writeHead(307, { location: active + url }).end(),
  );
  await once(standby.listen(0, "127.0.0.1").unref(), "listening");
  const redirected = new Playpen();
  redirected.env = { ...pen.env, VAULT_ADDR: `http://127.0.0.1:${(standby.address() as AddressInfo).port}` };
  const listing = redirected.start("secret", "list", "risk");
  assert.equal([await listing.ended, listing.stdout], [0, "risk/pg\n"]);
  active = "http://vault.invalid";
  const refused = redirected.start("secret", "list", "risk");
  assert.is(await refused.ended, 1);
  assertHas(refused.stderr, "would get the token in clear text");

  pen.env.VAULT_TOKEN = reader;
  await pen.runs("p", { vars: { path: "risk/pg" } });
  assert.equal(await postgres.sql("select count(*) from t"), [["4"]]);
  await pen.runFails("permission denied", "p", { vars: { path: "by/hand" } });
  pen.env.VAULT_TOKEN = "hushed-token";
  assert.not.match(
    pen.fails("check VAULT_TOKEN", "run", "p", "--var", "path=risk/pg").stderr +
      Object.values(pen.tree("output")).join(),
    "hushed",
  );
  await vault.stop();
  pen.fails("cannot reach Vault", "secret", "list");
  await postgres.stop();
});

test.run();
