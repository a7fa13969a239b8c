import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { generate, run, type RunOptions } from "playpen-gen";
import * as assert from "uvu/assert";

export const REPO = join(import.meta.dirname, "../..");
export const GEN = join(REPO, "dist/generator/cli/main.js");

/** The folder of public test files, if it has been given. */
export const DATA = process.env.PLAYPEN_TEST_DATA;

const OUR_FAULT = /internal error|dist[/\\](runtime|generator|chunks)/;
const PROGRESS = /^(?!error|warning).*: .*\d rows, .* (?:left|so far)\n/gm;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "playpen-test-")));
let bundles = 0;
const stores = new Map<string, string | undefined>();
const running = new Set<ReturnType<typeof spawn>>();
// No test may see the settings, secrets, certificates or cloud account of whoever runs it.
for (const name of Object.keys(process.env))
  if (/^(VAULT_|AWS_|PG|NODE_EXTRA_CA)/.test(name)) delete process.env[name];
Object.assign(process.env, {
  XDG_CONFIG_HOME: join(scratch, "config"),
  XDG_STATE_HOME: join(scratch, "state"),
  AWS_EC2_METADATA_DISABLED: "true",
});
process.on("exit", () => {
  stopRunning();
  rmSync(scratch, { recursive: true, force: true });
});

/** Ends what a failed test has left running, which would keep its file from ending. */
export function stopRunning() {
  for (const child of running) child.kill("SIGKILL");
}

export function tempFolder() {
  return mkdtempSync(join(scratch, "t"));
}

type Files = Record<string, string | Uint8Array>;
type Env = Record<string, string | undefined>;

/** A node's file, given the members of its class. */
export function node(name: string, members: string, imports = "") {
  const text = `import { BaseNode, type Input } from "./${name}.js"; ${imports}\nexport default class extends BaseNode {\n${members}\n}\n`;
  return { [`src/nodes/${name}/${name}U.ts`]: text };
}

/** The schema files for tables written as `{ loans: "id:char! amount:num" }`. A `!` is for required. */
export function schema(tables: Record<string, string>) {
  const fields = new Set(Object.values(tables).flatMap((text) => text.split(" ")));
  const dictionary = [...fields].map((field) => field.replace(":", ",").replace("!", ",true"));
  const blocks = Object.entries(tables).map(([name, text]) => {
    const [table, type = ""] = name.split(" ");
    return [`${table},${type},A table`, ...text.split(" ").map((field) => field.split(":")[0]), ""].join(
      "\n",
    );
  });
  return {
    "src/dictionary.csv": ["name,type,required", ...dictionary, ""].join("\n"),
    "src/tables.csv": ["name,type,descr,inherit", ...blocks].join("\n"),
  };
}

/** A CSV file of the column `n`, holding 1 to `last`. */
export function numbers(last: number) {
  return `n\n${Array.from({ length: last }, (_, at) => `${at + 1}\n`).join("")}`;
}

export async function until(what: string | (() => string), isDone: () => boolean) {
  for (let tries = 0; !isDone(); tries++) {
    if (tries > 3000) throw new Error(`gave up waiting for ${typeof what === "string" ? what : what()}`);
    await setTimeout(20);
  }
}

/** A playpen in a temporary folder, driven through the built API and `gen`. */
export class Playpen {
  /** The type check takes longer than a small run, so only the files of tests that are about it turn it on. */
  static checksTypes = false;

  readonly root = tempFolder();
  env: Env = {};

  constructor(files: Files = {}) {
    this.write(files);
  }

  path(path: string) {
    return join(this.root, path);
  }

  write(files: Files) {
    for (const [path, contents] of Object.entries(files)) {
      mkdirSync(dirname(this.path(path)), { recursive: true });
      writeFileSync(this.path(path), contents);
    }
    return this;
  }

  read(path: string) {
    return readFileSync(this.path(path), "utf8");
  }

  has(path: string) {
    return existsSync(this.path(path));
  }

  /** Every file under a folder, with its text. */
  tree(folder: string) {
    const entries = this.has(folder)
      ? readdirSync(this.path(folder), { recursive: true, withFileTypes: true })
      : [];
    const paths = entries
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.path(folder), join(entry.parentPath, entry.name)));
    return Object.fromEntries(
      paths.toSorted().map((path) => [path.replaceAll("\\", "/"), this.read(join(folder, path))]),
    );
  }

  record(name = "p") {
    return JSON.parse(this.read(`output/${name}/_run/run.json`));
  }

  /** The rows that a step of a run has rejected. */
  rejects(step: string, name = "p") {
    const path = `output/${name}/_run/${step}.rejects.jsonl`;
    const lines = this.has(path) ? this.read(path).trim().split("\n") : [];
    return lines.map((line) => JSON.parse(line));
  }

  /** Runs a process through the API, and gives its record with all that it printed. */
  async run(name = "p", options: RunOptions = {}) {
    let printed = "";
    const onOutput = (text: string) => void (printed += text);
    const env = { ...process.env, ...this.env };
    const record = await run(name, {
      playpen: this.root,
      env,
      check: Playpen.checksTypes,
      onOutput,
      ...options,
    });
    return { ...record, printed };
  }

  /** Runs a process, which must succeed. */
  async runs(name?: string, options?: RunOptions) {
    const record = await this.run(name, options);
    assert.is(record.status, "succeeded", `${record.error}\n${record.printed}`);
    return record;
  }

  /** Runs a process, which must fail with this message and no stack trace of ours. */
  async runFails(message: RegExp | string, name?: string, options?: RunOptions) {
    const { status, error = "", printed } = await this.run(name, options);
    assertHas(`${printed}${error}\n`, message);
    assert.is(status, "failed");
    assert.not.match(printed + error, OUR_FAULT, error);
    return printed + error;
  }

  gen(...args: string[]) {
    return this.exec(process.execPath, this.command(args));
  }

  /** Gives it a copy of its secret store, which it can then change. */
  ownStore(folder = tempFolder()) {
    if (this.env.XDG_CONFIG_HOME) cpSync(this.env.XDG_CONFIG_HOME, folder, { recursive: true });
    this.env.XDG_CONFIG_HOME = folder;
    return this;
  }

  /** Stores a login. Playpens with the same logins share a store. */
  secret(path: string, { password = "", ...values }: Record<string, string | number>) {
    const args = ["secret", "set", path, ...Object.entries(values).map(([key, value]) => `${key}=${value}`)];
    const key = JSON.stringify([this.env, args, password]);
    if (stores.has(key)) return ((this.env.XDG_CONFIG_HOME = stores.get(key)), this);
    stores.set(key, this.ownStore().env.XDG_CONFIG_HOME);
    const { status, stderr } = this.exec(
      process.execPath,
      [GEN, ...args, "--password-stdin"],
      `${password}\n`,
    );
    assert.is(status, 0, stderr);
    return this;
  }

  exec(command: string, args: string[], input = "") {
    const env = { ...process.env, ...this.env };
    const { status, stdout, stderr } = spawnSync(command, args, {
      cwd: this.root,
      env,
      input,
      encoding: "utf8",
      timeout: 120_000,
      killSignal: "SIGKILL",
    });
    // Whether a run lasts long enough to say how it is going is down to the machine.
    return { status, stdout, stderr: stderr?.replaceAll(PROGRESS, "") };
  }

  /** Has `gen queues` write the stubs that are missing. */
  withStubs() {
    this.ok("queues");
    return this;
  }

  /** Runs `gen`, which must succeed. */
  ok(...args: string[]) {
    const result = this.gen(...args);
    assert.is(result.status, 0, result.stderr);
    return result;
  }

  /** Runs `gen`, which must fail with this message and no stack trace of ours. */
  fails(message: RegExp | string, ...args: string[]) {
    const result = this.gen(...args);
    assertHas(result.stderr, message);
    assert.is(result.status, 1, result.stderr);
    assert.not.match(result.stderr, OUR_FAULT, result.stderr);
    return result;
  }

  /** Starts `gen` in the background. */
  start(...args: string[]) {
    return this.spawn(process.execPath, this.command(args));
  }

  spawn(command: string, args: string[], env: Env = {}) {
    const child = spawn(command, args, {
      cwd: this.root,
      env: { ...process.env, ...this.env, ...env },
    });
    running.add(child);
    const ended = once(child, "close").then(([status]) => (running.delete(child), status));
    const handle = { child, ended, stdout: "", stderr: "" };
    child.stdout.on("data", (chunk) => (handle.stdout += chunk));
    child.stderr.on("data", (chunk) => (handle.stderr += chunk));
    return handle;
  }

  /** Compiles the playpen with the scaffold's settings, and gives the compiler's errors. */
  typeErrors(...flags: string[]) {
    for (const file of ["tsconfig.json", "package.json"])
      this.write({ [file]: readFileSync(join(REPO, "playpen-template", file)) });
    return this.exec(process.execPath, [join(REPO, "node_modules/typescript/bin/tsc"), "-p", ".", ...flags])
      .stdout;
  }

  /** Generates, and loads the queue classes as a user's own program would. */
  async queues() {
    const { status, problems } = await generate({ playpen: this.root });
    assert.is(status, "succeeded", JSON.stringify(problems));
    const outfile = this.path(`queues${bundles++}.mjs`);
    buildSync({
      entryPoints: [this.path("src/queues/index.ts")],
      outfile,
      bundle: true,
      format: "esm",
      packages: "external",
    });
    return import(pathToFileURL(outfile).href);
  }

  private command(args: string[]) {
    const isRun = args.find((arg) => arg !== "-q") === "run";
    return [GEN, ...args, ...(isRun && !Playpen.checksTypes ? ["--no-check"] : [])];
  }
}

/** Like uvu's `match`, but shows the text when it fails. */
export function assertHas(text: string, wanted: RegExp | string) {
  assert.match(text, wanted, `expected ${String(wanted)} in:\n${text}`);
}

/** The message that a call throws or rejects with. */
export async function messageOf(call: () => unknown) {
  try {
    await call();
  } catch (error) {
    return (error as Error).message;
  }
  throw new Error("expected an error, but there was none");
}
