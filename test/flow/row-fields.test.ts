// A node's row holds only the fields that it reads. No node may be able to tell.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { rowReads } from "../../generator/project/bundle/row-reads.js";
import { assertHas, node, Playpen, schema } from "../support/playpen.js";

const HELPERS = `import { inspect } from "node:util"; import { keysOf } from "outside";
  const keys = (row) => Object.keys(row).join("");
  function second(_, row) { return row.c; }
  const deeper = (row) => second(0, row) + row.n;
  const change = (row) => { row.c = "new"; };
  let swapped = (row) => row.n; swapped = keys;
  const say = (self, seen) => self.out.OUT.post({ seen: String(seen) });`;

/** The members of a node, the `seen` of the one row that it posts, and that row's other cells if it changes them. */
const CASES: Array<[members: string, seen: string, cells?: string]> = [
  ["worker(row) { say(this, row.n); }", "2"],
  ["worker({ n, c: text }) { say(this, n + text); }", "2x"],
  ["worker(row) { say(this, deeper(row)); }", "x2"],
  ["worker() { say(this, 0); }", "0"],
  ["worker(row) { say(this, keys({ ...row })); }", "ncv"],
  ["worker({ n, ...rest }) { say(this, keys(rest)); }", "cv"],
  ["worker(row) { const { n, ...rest } = row; say(this, keys(rest)); }", "cv"],
  ["worker(row) { say(this, Object.keys(row).length); }", "3"],
  ["worker(row) { say(this, JSON.stringify(row).length); }", "23"],
  ["worker(row) { let all = ''; for (const name in row) all += name; say(this, all); }", "ncv"],
  ["worker(row) { say(this, 'c' in row); }", "true"],
  ["worker(row) { say(this, row.hasOwnProperty('c')); }", "true"],
  ["worker(row) { say(this, row?.valueOf().c); }", "x"],
  ["name = 'c'; worker(row) { say(this, row[this.name]); }", "x"],
  ["worker(row) { const n = 'c'; say(this, row[n]); }", "x"],
  ["worker(row) { const n = 'c'; const { [n]: text } = row; say(this, text); }", "x"],
  ["worker(row) { const other = row; say(this, other.c); }", "x"],
  ["worker(row) { let c; ({ c } = row); say(this, c); }", "x"],
  ["worker(row) { say(this, (row.n > 0 ? row : null).c); }", "x"],
  ["worker(row) { say(this, [row].map((each) => each.c)); }", "x"],
  ["worker(row) { this.last = row; say(this, this.last.c); }", "x"],
  ["worker(row) { say(this, inspect(row).includes('c:')); }", "true"],
  ["worker(row) { say(this, keys(row)); }", "ncv"],
  ["worker(row) { say(this, keysOf(row)); }", "ncv"],
  ["worker(row) { say(this, swapped(row)); }", "ncv"],
  ["worker(row) { const second = (_, each) => keys(each); say(this, second(0, row)); }", "ncv"],
  ["worker(row) { say(this, second(...[0], row)); }", "x"],
  ["read(row) { return row.c; } worker(row) { say(this, this.read(row)); }", "x"],
  ["worker(row) { say(this, arguments[0].c + row.n); }", "x2"],
  ["worker() { say(this, (() => arguments[0].c)()); }", "x"],
  ["worker(...all) { say(this, all[0].c); }", "x"],
  ["worker(row, text = row.c) { say(this, text); }", "x"],
  ["worker(row = {}) { say(this, keys(row)); }", "ncv"],
  ["async worker(row) { await null; say(this, row.c); }", "x"],
  ["worker = (row) => say(this, row.c);", "x"],
  ["worker(row) { row.c = 'new'; say(this, row.n); }", "2", "2,new,[3]"],
  ["worker(row) { row.n++; say(this, 0); }", "0", "3,x,[3]"],
  ["worker(row) { [row.c] = ['new']; say(this, 0); }", "0", "2,new,[3]"],
  ["worker(row) { ({ c: row.c } = { c: 'new' }); say(this, 0); }", "0", "2,new,[3]"],
  ["worker(row) { (row.c) = 'new'; say(this, 0); }", "0", "2,new,[3]"],
  ["worker(row) { for (row.c of ['new']); say(this, 0); }", "0", "2,new,[3]"],
  ["worker(row) { delete row?.c; say(this, 0); }", "0", "2,,[3]"],
  ["worker(row) { change(row); say(this, 0); }", "0", "2,new,[3]"],
  ["worker(row) { row.v[0] = 4; say(this, 0); }", "0", "2,x,[4]"],
  ["worker({ v }) { v.pop(); say(this, 0); }", "0", "2,x,[]"],
  ["worker(row) { say(this, row.n); } init() { this.worker = (row) => say(this, keys(row)); }", "ncv"],
  [
    "worker(row) { say(this, this.seen + row.n); } init() { const inner = this.worker; this.worker = (row) => { this.seen = keys(row); inner.call(this, row); }; }",
    "ncv2",
  ],
  [
    "worker(row) { say(this, this.seen + row.n); } init() { this.worker = new Proxy(this.worker, { apply: (inner, self, [row]) => { self.seen = keys(row); inner.call(self, row); } }); }",
    "ncv2",
  ],
  [
    "worker(row) { say(this, row.extra); } init() { Object.defineProperty(Object.prototype, 'extra', { get() { return this.c; } }); }",
    "x",
  ],
];

function playpen(process: string, files: object, tables = {}) {
  return new Playpen({
    ...schema({ a: "n:num c:char v:array", b: "n:num c:char v:array seen:char", ...tables }),
    "src/p.strm": process,
    "input/x.csv": "n,c,v\n2,x,[3]\n",
    ...files,
  });
}

for (const option of ["", "threads=2"]) {
  test(`whatever a node does with its row, it sees every field ${option}`, async () => {
    const process = CASES.flatMap((_, at) => [`node n${at}(a)(b${at}) ${option}`, `out b${at} -> b${at}`]);
    const nodes = CASES.map(([members], at) => node(`n${at}`, members, HELPERS.replace("OUT", `b${at}`)));
    const pen = playpen(
      ["in x -> a", ...process].join("\n"),
      Object.assign({}, ...nodes, {
        "node_modules/outside/package.json": '{ "type": "module", "main": "main.js" }',
        "node_modules/outside/main.js": 'export const keysOf = (row) => Object.keys(row).join("");',
      }),
      Object.fromEntries(CASES.map((_, at) => [`b${at}`, "n:num c:char v:array seen:char"])),
    );
    assert.is((await pen.run()).error, undefined);
    for (const [at, [members, seen, cells = "2,x,[3]"]] of CASES.entries())
      assert.is(pen.read(`output/p/b${at}.csv`), `n,c,v,seen\n${cells},${seen}\n`, members);
  });
}

const GROUP_CASES: Array<[members: string, seen: string, cells?: string]> = [
  ["group(rows) { for (const row of rows) this.out.OUT.post({ seen: `${row.n}` }, row); }", "2"],
  ["group(rows) { rows.forEach((row) => this.out.OUT.post({ seen: row.c }, row)); }", "x"],
  ["group([row]) { this.out.OUT.post({ seen: deeper(row) }, row); }", "x2"],
  ["group(rows) { this.out.OUT.post({ seen: keys(rows[0]) }, rows.at(-1)); }", "ncv"],
  ["group(rows) { this.out.OUT.post({ seen: keys(rows.map((row) => row)[0]) }, rows[0]); }", "ncv"],
  [
    "group(rows) { this.out.OUT.post({ seen: rows.map((row, at, all) => keys(all[at]))[0] }, rows[0]); }",
    "ncv",
  ],
  ["group(rows) { this.out.OUT.post({ seen: keys(rows.reduce((last) => last)) }, rows[0]); }", "ncv"],
  ["group(rows) { this.out.OUT.post({ seen: keys(rows.find((row) => row.n)) }, rows[0]); }", "ncv"],
  ["group(rows) { const [...rest] = rows; this.out.OUT.post({ seen: keys(rest[0]) }, rows[0]); }", "ncv"],
  [
    "group(rows) { const all = rows; for (const row of all) { change(row); this.out.OUT.post({ seen: '0' }, row); } }",
    "0",
    "2,new,[3]",
  ],
  ["group(rows) { rows[0].c = 'new'; this.out.OUT.post({ seen: '0' }, rows[0]); }", "0", "2,new,[3]"],
  ["group(rows) { rows[0].v.push(4); this.out.OUT.post({ seen: '0' }, rows[0]); }", "0", '2,x,"[3,4]"'],
  ["group(rows) { this.out.OUT.post({ seen: `${rows.length}` }, { n: 5, c: null, v: [] }); }", "1", "5,,[]"],
  [
    "group(rows) { this.out.OUT.post({}, rows[0]); } init() { const { post } = this.out.OUT; Object.assign(this.out.OUT, { post: (_, row) => post({ seen: keys(row) }, row) }); }",
    "ncv",
  ],
];

test("whatever a group node does with its rows, it sees every field", async () => {
  const process = GROUP_CASES.flatMap((_, at) => [`node n${at}(a)(b${at}) by=n`, `out b${at} -> b${at}`]);
  const nodes = GROUP_CASES.map(([members], at) =>
    node(
      `n${at}`,
      members.replaceAll("OUT", `b${at}`),
      HELPERS.replace("let swapped = (row) => row.n; swapped = keys;", "").replace(/import .*/, ""),
    ),
  );
  const pen = playpen(
    ["in x -> a", ...process].join("\n"),
    Object.assign({}, ...nodes),
    Object.fromEntries(GROUP_CASES.map((_, at) => [`b${at}`, "n:num c:char v:array seen:char"])),
  );
  assert.is((await pen.run()).error, undefined);
  for (const [at, [members, seen, cells = "2,x,[3]"]] of GROUP_CASES.entries())
    assert.is(pen.read(`output/p/b${at}.csv`), `n,c,v,seen\n${cells},${seen}\n`, members);
  const code = "class A { group(rows) { for (const row of rows) this.out.b.post({ x: rows[0].c }, row); } }";
  assert.equal(Object.values(rowReads(code)), [["c"]]);
  assert.equal(rowReads(`${code} a.out.b.post = other;`), {});
});

test("a worker that is inherited, or that calls the one it overrides, sees every field", async () => {
  const base = `class Base extends BaseNode { worker(row) { this.out.b.post({ seen: row.c }); } }`;
  for (const members of ["", "worker(row) { if (row.n > 0) super.worker(row); }"]) {
    const code = `import { BaseNode } from "./one.js"; ${base} export default class extends Base { ${members} }`;
    const pen = playpen("in x -> a\nnode one(a)(b)\nout b -> y", { "src/nodes/one/oneU.ts": code });
    await pen.run();
    assert.is(pen.read("output/p/y.csv"), "n,c,v,seen\n2,x,[3],x\n");
  }
});

test("a row that is logged, kept for term or rejected is whole", async () => {
  const pen = playpen(
    "in x -> a\nnode logs(a)()\nnode keeps(a)(b)\nnode throws(a)() on_error=reject\nout b -> y",
    {
      ...node("logs", "worker(row) { this.log(row); console.log(row); }"),
      ...node(
        "keeps",
        "rows = []; worker(row) { if (row.n) this.rows.push(row); } term() { this.out.b.post(this.rows[0]); }",
      ),
      ...node("throws", "worker(row) { throw new Error(row.n); }"),
    },
  );
  const { printed } = await pen.run();
  for (const text of [printed, pen.read("output/p/_run/logs.log")])
    assertHas(text, "{ n: 2, c: 'x', v: [ 3 ] }");
  assert.is(pen.read("output/p/y.csv"), "n,c,v,seen\n2,x,[3],\n");
  assert.equal(pen.rejects("throws")[0].row, { n: 2, c: "x", v: [3] });
});

test("a bad value in a field that nobody reads is a bad row", async () => {
  const pen = playpen("in x -> a\nnode one(a)()", {
    ...node("one", "worker(row) { this.log(row.c); }"),
    "input/x.csv": "n,c,v\n2,x,[3]\n3,y,[z]\n",
  });
  assertHas((await pen.run()).error ?? "", 'input/x.csv:3:3: column "v"');
});

test("the fields are found where a row is only read, and nowhere once the code uses eval", () => {
  const code =
    "const tax = (r) => r.c; class A { worker(row) { const { n } = row; use(n + row['v'][0], tax(row)); } }";
  assert.equal(Object.values(rowReads(code)), [["n", "v", "c"]]);
  assert.equal(rowReads(`${code} eval("")`), {});
});

test.run();
