// `gen lsp`, over the protocol.
import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CURSOR, Editor } from "../support/editor.js";
import { assertHas, messageOf, node, Playpen, stopRunning, tempFolder } from "../support/playpen.js";

const DICTIONARY =
  'name,type,descr,required,values\nloan_id,char,Account,true\ngrade,char,"![x](http://a/b) <b>|",,A|B\nbalance,num,Owed\ngröße,num\necl,num\n';
const TABLES =
  "name,type,descr,inherit\nloans,,The book\nloan_id key\ngrade\nbalance\ngröße\n\nscored,,,loans\ngröße drop\necl\n\ntotals\ngrade\necl\n";
const PROCESS = `descr "😀 Month end"
in loans.csv -> loans where="balance > 0 && größe != nil"
node score(loans)(scored) setdyn=total by=grade descr="Scores them"
subprocess report(scored)() {
  sql select s.grade, sum(s.balance) as ecl from scored s into totals group by s.grade;
  out totals -> "by/{grade}.csv" getdyn=total name=written
}
check positive select loan_id from scored where balance < 0;
`;
const SCORE =
  "override group(rows: readonly Input[]) { for (const row of rows) this.out.scored.post({ ecl: row.balance }, row); this.facts.set('total', 1); }";
const crlf = (text: string) => text.replaceAll("\n", "\r\n");

function playpen(spell = (text: string) => text) {
  const files = {
    "src/dictionary.csv": DICTIONARY,
    "src/tables.csv": TABLES,
    "src/p.strm": PROCESS,
    ...node("score", SCORE),
    "input/loans.csv": "",
  };
  return new Playpen(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, spell(text)])));
}

/** A test with an editor on a playpen, after which the server must have written nothing and said nothing. */
function editing(
  name: string,
  work: (editor: Editor, pen: Playpen) => Promise<void>,
  spell?: (text: string) => string,
) {
  test(name, async () => {
    const pen = playpen(spell);
    const [before, editor] = [pen.tree(""), await Editor.start(pen)];
    await work(editor, pen).finally(async () => assert.equal([await editor.stop(), editor.stderr], [0, ""]));
    assert.equal(pen.tree(""), before);
  });
}

for (const [ends, spell] of Object.entries({ LF: (text: string) => text, CRLF: crlf })) {
  editing(
    `each mistake in unsaved text has its code, its range and its fix, with ${ends}`,
    async (editor) => {
      for (const [path, good, wrong, typed, code] of [
        ["src/p.strm", PROCESS, "score(loans)", "score(lons)", "unknown-table"],
        ["src/p.strm", PROCESS, "größe !=", "grösse !=", "unknown-field"],
        ["src/p.strm", PROCESS, "balance > 0", "'😀' != '' && balanse > 0", "unknown-field"],
        ["src/p.strm", PROCESS, "balance > 0", "balance = 0", "syntax"],
        ["src/p.strm", PROCESS, "node score", "nod score", "unknown-statement"],
        ["src/p.strm", PROCESS, "setdyn=", "threds=1 setdyn=", "unknown-option"],
        ["src/p.strm", PROCESS, "getdyn=total", "getdyn=totl", "unknown-signal"],
        ["src/p.strm", PROCESS, "select loan_id", "select loan_idd", "sql"],
        ["src/tables.csv", TABLES, "größe drop", "größee drop", "unknown-field"],
        ["src/tables.csv", TABLES, "loan_id key", "loan_id kye", "unknown-field"],
        ["src/tables.csv", TABLES, ",,,loans", ',,,"lons"', "unknown-table"],
        ["src/dictionary.csv", DICTIONARY, "größe,num", "größe, float ", "unknown-type"],
      ]) {
        const { textDocument } = editor.type(path, spell(good.replace(wrong, typed)));
        const problem = (await editor.problems(path)).find((each) => each.code === code);
        assert.ok(problem, typed);
        const marked = editor.textAt(textDocument.uri, problem.range);
        assert.ok(marked !== "" && typed.includes(marked), `${marked} for ${typed}`);
        const [fix] = await editor.ask("codeAction", {
          textDocument,
          range: problem.range,
          context: { diagnostics: [] },
        });
        const [{ range, newText }] = fix.edit.changes[textDocument.uri];
        const mended = typed.replace(
          new RegExp(`(.*)${editor.textAt(textDocument.uri, range)}`),
          `$1${newText}`,
        );
        editor.type(path, spell(good.replace(wrong, mended)));
        assert.equal(
          (await editor.problems(path)).filter((each) => each.code === code),
          [],
          mended,
        );
        editor.type(path, spell(good));
        assert.equal(await editor.problems(path), []);
      }
    },
    spell,
  );
}

editing(
  "a change to the schema shows in the processes, and closing it unsaved takes that back",
  async (editor) => {
    editor.type("src/new.strm", "in x -> loans");
    assertHas((await editor.problems("src/new.strm"))[0].message, "nothing reads the queue loans");
    editor.type("src/tables.csv", TABLES.replace("totals", "sums"));
    assertHas((await editor.problems("src/p.strm", 2))[0].message, 'unknown queue "totals"');
    editor.close("src/tables.csv");
    await editor.problems("src/p.strm", 0);
    editor.close("src/new.strm");
    await editor.problems("src/new.strm", 0);
  },
);

editing("it completes half-typed text", async (editor) => {
  const [FIELDS, QUEUES] = ["loan_id grade balance größe", "loans scored totals"];
  const cases: Array<[path: string, text: string, all: string | RegExp]> = [
    ["p.strm", "‸", /^in out node sql check/],
    ["p.strm", "in x -> loans\nno‸", /^in out node .* where=/],
    ["p.strm", "in x -> ‸\nout loans -> y", QUEUES],
    ["p.strm", "out sc‸", QUEUES],
    ["p.strm", "node f(loans, ‸", QUEUES],
    ["p.strm", "node f(loans)(‸) threads=2", QUEUES],
    ["p.strm", "subprocess s(loans)() {\r\n  out ‸\r\n}", QUEUES],
    ["p.strm", "node f(loans)() th‸", /by= order= sorted batch .*threads=/],
    ["p.strm", "node f(loans)() lang=‸", "python typescript"],
    ["p.strm", "node f(loans)() by=grade,‸", FIELDS],
    ["p.strm", "in x.xlsx -> loans ‸", /^(?!.*delim).*sheet=/],
    ["p.strm", "out loans -> t db=pg(‸", /^(?!.*db=).*connection=.* create /],
    ["p.strm", "out loans -> t db=‸", /csv.*duckdb/],
    ["p.strm", "out loans -> t db=pg mode=‸", "append replace"],
    ["p.strm", "out loans -> by/{‸", FIELDS],
    ["p.strm", 'in x -> loans where="balance > 1 && grö‸', new RegExp(`^${FIELDS} lower .* nil`)],
    ["p.strm", 'in x where="‸ > 1" -> loans', new RegExp(`^${FIELDS}`)],
    ["p.strm", `in x -> loans where="grade == '‸`, "A B"],
    ["p.strm", PROCESS.replace("getdyn=total", "getdyn=‸"), "total"],
    ["p.strm", "sql select * from ‸", QUEUES],
    ["p.strm", "sql select 1 from loans, ‸ into totals;", QUEUES],
    ["p.strm", "sql select ‸\n  from loans into totals\nout totals -> y", FIELDS],
    ["p.strm", "sql select sum(balance) as ‸ from loans into totals;", "grade ecl"],
    ["p.strm", "sql select t.‸ from loans l join totals as t using (grade) into scored;", "grade ecl"],
    ["p.strm", "check c select extract(year from ‸) from loans;", FIELDS],
    ["p.strm", "check c from loans where grade in ('A', '‸');", "A B"],
    ["p.strm", "check c from loans; sev‸", /severity=/],
    ["p.strm", "in x -> loans // ‸", ""],
    ["p.strm", 'in x -> loans label="a"‸', ""],
    ["p.strm", 'descr "a ‸"', ""],
    ["tables.csv", TABLES.replace("\necl", "\nba‸"), `${FIELDS} ecl`],
    ["tables.csv", TABLES.replace("drop", "‸"), "keep drop required key"],
    ["tables.csv", `${TABLES}\nfresh,,"a, b",loans,‸`, QUEUES],
    ["tables.csv", `${TABLES}\nfresh,‸`, "fanout nofanout"],
    ["tables.csv", `${TABLES}\nfr‸`, ""],
    ["dictionary.csv", "Fields\r\ntype;name\r\n‸;rate", /^num .*decimal\(18,2\)/],
    ["dictionary.csv", `${DICTIONARY}rate,num,"‸`, ""],
    ["dictionary.csv", `${DICTIONARY}rate,num,,‸`, "true false"],
  ];
  for (const [name, text, all] of cases) {
    for (const path of ["src/p.strm", "src/tables.csv", "src/dictionary.csv"]) editor.type(path);
    await editor.problems("src/p.strm", 0);
    const { items } = await editor.ask("completion", editor.type(`src/${name}`, text));
    const labels = items.map(({ label }) => label).join(" ");
    assert.ok(typeof all === "string" ? labels === all : all.test(labels), `${text}\ngave: ${labels}`);
  }
});

editing(
  "it hovers, goes to definitions, finds references and gives an outline",
  async (editor) => {
    const at = (before: string) => editor.type("src/p.strm", crlf(PROCESS.replace(before, before + CURSOR)));
    const hover = async (before: string) => (await editor.ask("hover", at(before))).contents.value;
    assertHas(
      await hover("(scor"),
      /\*\*scored\*\*[^]*\| loan_id \| char, required \| loans \| Account \|[^]*\| ecl \| num \| {2}\|/,
    );
    assertHas(await hover("s.gra"), "\\!\\[x\\](http\\://a/b) \\<b\\>\\|\n\nIn loans, scored, totals");
    assertHas(await hover("node sc"), /TypeScript node\n\nScores them/);
    assert.is(await editor.ask("hover", at("descr")), null);

    const found = async (method: string, params: object) =>
      (await editor.ask(method, params)).map((each) => editor.show(each));
    for (const [before, place] of [
      ["into tot", "src/tables.csv:12 totals"],
      ["&& grö", "src/dictionary.csv:5 größe"],
      ["node score", "src/nodes/score/scoreU.ts:1"],
      ["in loa", "input/loans.csv:1"],
      ["getdyn=t", "src/p.strm:3 total"],
    ])
      assert.equal(await found("definition", at(before)), [place]);
    assert.equal(
      await found("references", { ...at("by=gr"), context: { includeDeclaration: true } }),
      [
        "dictionary.csv:3",
        "tables.csv:4",
        "tables.csv:13",
        "p.strm:3",
        "p.strm:5",
        "p.strm:5",
        "p.strm:6",
      ].map((place) => `src/${place} grade`),
    );
    assert.equal(
      await found("references", {
        ...editor.type("src/tables.csv", TABLES.replace("loans", "‸loans")),
        context: { includeDeclaration: false },
      }),
      ["tables.csv:8", "p.strm:2", "p.strm:3"].map((place) => `src/${place} loans`),
    );

    const names = (symbols) =>
      symbols.map(({ name, children }) => (children ? `${name}(${names(children)})` : name)).join(" ");
    assert.is(
      names(await editor.ask("documentSymbol", at("descr"))),
      "loans.csv score report(totals by/{grade}.csv) positive",
    );
    assertHas(
      names(await editor.ask("documentSymbol", editor.type("src/tables.csv"))),
      "scored(größe ecl) totals(grade ecl)",
    );
  },
  crlf,
);

editing("no request fails, wherever the text is cut and the cursor is", async (editor) => {
  const files = Object.entries({
    "src/p.strm": PROCESS,
    "src/tables.csv": TABLES,
    "src/dictionary.csv": DICTIONARY,
  });
  const edits = fc.tuple(
    fc.constantFrom(...files),
    fc.nat(400),
    fc.nat(30),
    fc.constantFrom("", '"', "(", "${", "/*", "\n", "'", "😀", "}"),
  );
  for (const [[path, text], at, cut, put] of fc.sample(edits, { seed: 20, numRuns: 120 })) {
    const params = editor.type(
      path,
      text.slice(0, at % text.length) + put + CURSOR + (cut > 25 ? "" : text.slice((at % text.length) + cut)),
    );
    const range = { start: params.position, end: params.position };
    for (const method of [
      "completion",
      "hover",
      "definition",
      "references",
      "documentSymbol",
      "codeAction",
      "prepareRename",
    ])
      await editor.ask(method, { ...params, range, context: { includeDeclaration: true, diagnostics: [] } });
    for (const { code, message } of await editor.problems(path))
      assert.not.match(`${code} ${message}`, /internal error|^undefined/);
    editor.type(path, text);
  }
});

test("a rename is that of gen rename, from unsaved text, and the editor makes it", async () => {
  for (const [kind, from, to, before] of [
    ["field", "balance", "exposure", '"bal'],
    ["table", "scored", "rated", "report(sc"],
    ["node", "score", "rate", "node sc"],
  ]) {
    const [pen, twin] = [playpen(crlf), playpen(crlf)];
    const unsaved = crlf(`// A new line\n${PROCESS}`);
    if (kind !== "field") pen.ok("queues");
    twin.write({ "src/p.strm": unsaved }).ok("rename", kind, from, to);
    const [editor, disk] = [await Editor.start(pen), pen.tree("src")];
    const params = editor.type("src/p.strm", unsaved.replace(before, before + CURSOR));
    assert.is(editor.textAt(params.textDocument.uri, await editor.ask("prepareRename", params)), from);
    assertHas(await messageOf(() => editor.ask("rename", { ...params, newName: "a b" })), "a b");
    const edit = await editor.ask("rename", { ...params, newName: to });
    assert.equal(pen.tree("src"), disk);
    editor.type("src/helper.ts", "unsaved");
    assertHas(
      await messageOf(() => editor.ask("rename", { ...params, newName: to })),
      /save .*helper.ts first/,
    );
    editor.apply(edit);
    await editor.stop();
    pen.ok("queues");
    assert.equal(pen.tree("src"), twin.tree("src"));
  }
});

test("it serves several playpens, one through a link, and follows an included file and the disk", async () => {
  const [shared, link] = [playpen(), `${tempFolder()}/a link`];
  const pen = new Playpen({
    "src/dictionary.csv": "name,type\n",
    "src/tables.csv": "name\n",
    "config.yaml": `include: [${shared.root}]`,
    "src/q.strm": "in x -> totals\nout totals -> y",
  });
  symlinkSync(shared.root, link);
  const editor = await Editor.start(pen);
  editor.type("src/q.strm");
  editor.type(`${tempFolder()}/tables.csv`, "not,a\nplaypen");
  assert.equal(await editor.problems("src/q.strm"), []);
  editor.type(`${link}/src/tables.csv`, TABLES.replace("totals", "sums"));
  await editor.problems("src/q.strm", 2);
  await editor.problems(`${link}/src/p.strm`, 2);
  shared.write({ "src/p.strm": "in x -> sums\nout sums -> y" });
  editor.notify("workspace/didChangeWatchedFiles", {
    changes: [{ uri: editor.uri(`${link}/src/p.strm`), type: 2 }],
  });
  await editor.problems(`${link}/src/p.strm`, 0);
  assert.equal([await editor.stop(), editor.stderr], [0, ""]);
});

test.after.each(stopRunning);
test.run();
