// Random histories of a table. Each version writes a batch, and every other version reads it.
import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { transformSync } from "esbuild";
import * as core from "playpen-gen/core";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { renameInLock } from "../../generator/tools/rename/lock.js";
import { random } from "../bench/loans.js";
import { generated } from "../support/generate.js";
import { assertHas, messageOf, Playpen } from "../support/playpen.js";

const BUF = createRequire(import.meta.url).resolve("@bufbuild/buf/bin/buf");

/** `meaning` stays with a field when it is renamed. Two branches that add one name mean the same by it. */
interface Field {
  name: string;
  meaning: string;
  type: string;
  required: boolean;
}
interface Version {
  fields: Field[];
  meanings: Record<string, string>;
  lock?: string;
}
type Built = Version & {
  lock: string;
  proto: string;
  queue;
  id: bigint;
  rename(from: string, to: string): string;
};

const VALUES = {
  num: (seed: number) => seed + 0.5,
  int: (seed: number) => BigInt(seed),
  char: (seed: number) => `${seed}`,
  date: (seed: number) => `${2000 + (seed % 5000)}-01-01`,
  "decimal(9,2)": (seed: number) => core.Decimal.from(`${seed}.25`),
};
const TYPES = Object.keys(VALUES);
const valueOf = ({ meaning, type }: Field) =>
  VALUES[type](Array.from(meaning).reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 99_991, 7));

async function build(version: Version): Promise<Built> {
  const { files, messages, locks } = await generated({
    "src/dictionary.csv": `name,type,required\n${version.fields.map(({ name, type, required }) => `${name},${type},${required}\n`).join("")}`,
    "src/tables.csv": `name\nloans\n${version.fields.map(({ name }) => `${name}\n`).join("")}`,
    ...(version.lock && { "src/queues.lock": version.lock }),
  });
  assert.equal(
    messages.filter((message) => message.includes("error")),
    [],
  );
  const module = { exports: {} as { LoansQueue } };
  // oxlint-disable-next-line typescript/no-implied-eval -- thousands of versions are too many to bundle
  new Function(
    "module",
    "require",
    transformSync(String(files.get("src/queues/loans.ts")), { loader: "ts", format: "cjs" }).code,
  )(module, () => core);
  const queue = module.exports.LoansQueue;
  const rename = (from: string, to: string) =>
    renameInLock(locks?.after as never, { kind: "field", from, to });
  return {
    ...version,
    lock: String(files.get("src/queues.lock")),
    proto: String(files.get("src/queues/queues.proto")),
    queue,
    id: queue.table.id,
    rename,
  };
}

const rowOf = ({ fields }: Version) =>
  Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));

/** What a reader must give, if it gives anything. */
function expectedRow(reader: Version, writer: Version) {
  return Object.fromEntries(
    reader.fields.map((field) => [
      field.name,
      writer.fields.some(({ meaning }) => meaning === field.meaning)
        ? valueOf(writer.fields.find(({ meaning }) => meaning === field.meaning) as never)
        : null,
    ]),
  );
}

const read = (reader: Built, writer: Built) =>
  reader.queue.unmarshal(writer.queue.marshal([rowOf(writer)]))[0];

function editor(next: () => number) {
  const pick = <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)];
  let renames = 0;
  /** One edit and a save. It also says whether the edit is a compatible one, where that is certain. */
  return async (from: Built, mayRename: boolean): Promise<[Built, boolean | undefined]> => {
    const { fields, meanings } = from;
    const [chosen, name] = [pick(fields), pick(Array.from("abcdefgh"))];
    const changed = (change: Partial<Field>) =>
      fields.map((field) => (field === chosen ? { ...field, ...change } : field));
    const edit = pick(["add", "add", "remove", "reorder", "retype", "require", "rename"]);
    if (edit === "add" && !fields.some((field) => field.name === name)) {
      const field = { name, meaning: meanings[name] ?? name, type: pick(TYPES), required: next() < 0.2 };
      const isNew = !from.lock.includes(`loans ${name} `);
      return [
        await build({ ...from, fields: fields.toSpliced(Math.floor(next() * fields.length), 0, field) }),
        isNew ? !field.required : undefined,
      ];
    }
    if (edit === "remove" && fields.length > 1)
      return [
        await build({ ...from, fields: fields.filter((field) => field !== chosen) }),
        from.lock.split(`loans ${chosen.name} `).length > 2 ? undefined : !chosen.required,
      ];
    if (edit === "retype")
      return [
        await build({
          ...from,
          fields: changed({ type: pick(TYPES.filter((type) => type !== chosen.type)) }),
        }),
        false,
      ];
    if (edit === "require")
      return [await build({ ...from, fields: changed({ required: !chosen.required }) }), true];
    if (edit === "rename" && mayRename) {
      const to = `r${renames++}`;
      return [
        await build({
          fields: changed({ name: to }),
          meanings: { ...meanings, [chosen.name]: `${to} was here`, [to]: chosen.meaning },
          lock: from.rename(chosen.name, to),
        }),
        true,
      ];
    }
    return [await build({ ...from, fields: fields.toReversed() }), true];
  };
}

function merged(base: Built, ours: Built, theirs: Built, next: () => number) {
  const pen = new Playpen({ ours: ours.lock, base: base.lock, theirs: theirs.lock });
  const { stdout } = pen.exec("git", [
    "merge-file",
    "-p",
    next() < 0.8 ? "--union" : "--ours",
    "ours",
    "base",
    "theirs",
  ]);
  const fields = [
    ...ours.fields,
    ...theirs.fields.filter(({ name }) => !ours.fields.some((field) => field.name === name)),
  ];
  return build({ fields, meanings: base.meanings, lock: stdout });
}

const compatible: Array<[Built, Built]> = [];

test("for every pair of versions, bytes give the right values or a refusal with its reason", async () => {
  const tally = { read: 0, refused: 0 };
  for (let seed = 1; seed <= Number(process.env.EVOLUTION_HISTORIES ?? 60); seed++) {
    const next = random(seed * 7919);
    const edit = editor(next);
    const first = await build({
      fields: Array.from("abc", (name) => ({
        name,
        meaning: name,
        type: TYPES[Math.floor(next() * 3)],
        required: next() < 0.3,
      })),
      meanings: {},
    });
    const versions = [first];
    // After a rename, a first version made afresh could be the very first one again, with other meanings.
    const losesLock = seed % 3 === 0;
    const step = async (from: Built, mayRename: boolean) => {
      const [to, isCompatible] = await edit(from, mayRename && !losesLock);
      versions.push(to);
      if (isCompatible !== undefined) assert.is(to.id === from.id, isCompatible, `${from.lock}\n${to.lock}`);
      if (isCompatible) compatible.push([from, to]);
      if (isCompatible)
        for (const [reader, writer] of [
          [from, to],
          [to, from],
        ])
          deepStrictEqual(read(reader, writer), expectedRow(reader, writer));
      return to;
    };
    for (let [now, turn] = [first, 0]; turn < 10; turn++) {
      const chance = next();
      if (chance < 0.2) {
        const halfWay = await step(now, false);
        const undone = await build({ ...now, lock: halfWay.lock });
        deepStrictEqual(read(undone, now), rowOf(now), `${now.lock}\n${undone.lock}`);
        if (halfWay.id !== now.id) assert.is(undone.id, now.id, `${now.lock}\n${undone.lock}`);
        now = undone;
      } else if (chance < 0.4)
        now = await merged(
          now,
          await step(await step(now, false), false),
          await step(await step(now, false), false),
          next,
        );
      else if (chance < 0.5 && losesLock) now = await build({ fields: now.fields, meanings: {} });
      else now = await step(now, true);
      assert.is((await build(now)).lock, now.lock);
      versions.push(now);
    }
    for (const [reader, writer] of versions.flatMap((each) => versions.map((other) => [each, other]))) {
      let row: unknown;
      try {
        row = read(reader, writer);
      } catch (error) {
        assertHas(
          `${error.code}: ${error.message}`,
          /^(?:wrong_schema: .*(?:type|required field)|required: .* is required)/,
        );
        tally.refused++;
        continue;
      }
      deepStrictEqual(row, expectedRow(reader, writer), `seed ${seed}\n${reader.lock}\n${writer.lock}`);
      tally.read++;
    }
  }
  assert.ok(tally.read > 5000 && tally.refused > 5000, JSON.stringify(tally));
});

test("after a compatible change, buf finds nothing, and protobuf-es reads new bytes with the old .proto", () => {
  const pairs = compatible.slice(0, 300);
  const protos = (side: number) =>
    pairs.map((pair, at) => [
      `${side}/v${at}/queues.proto`,
      pair[side].proto.replace(";", `;\npackage v${at};`),
    ]);
  const pen = new Playpen(Object.fromEntries([...protos(0), ...protos(1)]));
  pen.write({ "1/buf.yaml": "version: v2\nbreaking:\n  use: [WIRE]\n" });
  assert.equal(pen.exec(process.execPath, [BUF, "breaking", "1", "--against", "0"]), {
    status: 0,
    stdout: "",
    stderr: "",
  });
  const { stdout } = spawnSync(process.execPath, [BUF, "build", "0", "-o", "-", "--as-file-descriptor-set"], {
    cwd: pen.root,
    maxBuffer: 1 << 26,
  });
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, stdout));
  for (const [at, [old, changed]] of pairs.entries()) {
    const { rows } = fromBinary(
      registry.getMessage(`v${at}.LoansBatch`) as never,
      changed.queue.marshal([rowOf(changed)]),
    ) as never as { rows: object[] };
    const values = old.fields.map(({ name }) => (Object.hasOwn(rows[0], name) ? rows[0][name] : null));
    assert.equal(values.map(String), Object.values(expectedRow(old, changed)).map(String));
  }
});

test("a batch of the first release opens, before and after compatible changes", async () => {
  const bytes = readFileSync(`${import.meta.dirname}/../stored/batch-v1.bin`);
  const row = {
    id: 9007199254740993n,
    price: 1.5,
    cost: -0.25,
    note: "Łódź",
    open: true,
    day: "2025-03-01",
    at: "2025-03-01T01:02:03.000004Z",
    curve: [1, NaN],
  };
  const dictionary =
    "name,type,required\nid,int,true\nprice,num\ncost,num\nnote,char\nopen,bool\nday,date\nat,datetime\ncurve,array\nextra,num\n";
  const pen = new Playpen({
    "src/dictionary.csv": dictionary,
    "src/tables.csv": `name\ntrades\n${Object.keys(row).join("\n")}`,
  });
  const { TradesQueue } = await pen.queues();
  deepStrictEqual(TradesQueue.unmarshal(bytes)[0], row);
  assert.ok(bytes.equals(TradesQueue.marshal(TradesQueue.unmarshal(bytes))));

  pen.write({ "src/tables.csv": "name\ntrades\ncost\nextra\nprice\nid\n" }).ok("queues");
  pen.ok("rename", "field", "price", "quote");
  pen.ok("rename", "table", "trades", "deals");
  deepStrictEqual((await pen.queues()).DealsQueue.unmarshal(bytes)[0], {
    cost: -0.25,
    extra: null,
    quote: 1.5,
    id: row.id,
  });
  assertHas(pen.read("src/queues/queues.proto"), "reserved 4, 5, 6, 7, 8;");

  pen.write({ "src/dictionary.csv": pen.read("src/dictionary.csv").replace("cost,num", "cost,int") });
  const { DealsQueue } = await pen.queues();
  assertHas(
    await messageOf(() => DealsQueue.unmarshal(bytes)),
    "since they were written, cost has changed its type from num to int",
  );
});

test.run();
