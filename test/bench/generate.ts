import { once } from "node:events";
import { appendFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";
import { node, until } from "../support/playpen.js";
import { manyTables } from "./many-tables.js";
import { race, report, timeGen, timeNode } from "./measure.js";

const pen = manyTables();
const pbjs = createRequire(import.meta.url).resolve("protobufjs-cli/bin/pbjs");

const results = await race({
  "gen queues": () => {
    rmSync(pen.path("src/queues"), { recursive: true, force: true });
    return timeGen(["queues"], pen.root);
  },
  pbjs: () => timeNode([pbjs, "-t", "static-module", "-o", "peer.js", "src/queues/queues.proto"], pen.root),
});
report("Generating 500 tables of 30 fields", results);

pen.write({
  "src/p.strm": "in x -> table0\nnode one(table0)(table1)\nout table1 -> y",
  ...node("one", "worker(input: Input) { this.out.table1.post({ field7: input.field0 }); }"),
});
pen.ok("queues");
report("Checking them, with a node", await race({ "gen check": () => timeGen(["check"], pen.root) }));

pen.write({
  "page.hbs": "# {{name}}\n{{#each fields}}\n- {{name}} ({{typeName}}): {{descr}}\n{{/each}}\n",
  "config.yaml": `emit:
    - { target: typescript, out: out/model }
    - { target: zod, out: out/zod }
    - { target: json-schema, out: out/json }
    - { target: sql, dialect: pg, out: out/ddl }
    - { template: page.hbs, out: "out/docs/{table}.md" }`,
});
const afresh = () => {
  for (const path of ["src/queues", "src/queues.lock", "out"])
    rmSync(pen.path(path), { recursive: true, force: true });
  return timeGen(["queues"], pen.root);
};
report("Generating them with every target", await race({ "gen queues": afresh }));

const watch = pen.start("watch");
const builds = () => watch.stdout.split("Generated").length - 1;
await until("the first build", () => builds() === 1);
const save = async () => {
  await setTimeout(2500);
  const started = performance.now();
  const built = once(watch.child.stdout, "data");
  appendFileSync(pen.path("src/tables.csv"), `\nextra${builds()}\nfield1\n`);
  await built;
  return { seconds: (performance.now() - started) / 1000 };
};
report("Watch, from a save to the files written, with every target", await race({ "gen watch": save }, 7));
watch.child.kill();
