// The lines for Neovim, and the VS Code extension with its grammar.
import { chmodSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { CODES } from "../../generator/compiler/codes.js";
import { Editor } from "../support/editor.js";
import { GEN, Playpen, REPO, stopRunning } from "../support/playpen.js";
import { findProgram, testWithProgram } from "../support/servers.js";

const PAGE = readFileSync(join(REPO, "docs/editors.md"), "utf8");

const SESSION = `
local function wait(test) assert(vim.wait(30000, test, 20), "timed out") end
local function ask(method, line, character, more)
  local params = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = line, character = character } }
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, vim.tbl_extend("force", params, more or {}), 60000)[1].result
end
vim.cmd.edit("input/loans.csv")
vim.cmd.edit("src/p.strm")
wait(function() return #vim.diagnostic.get(0) == 1 end)
print(vim.diagnostic.get(0)[1].code, vim.diagnostic.get(0)[1].col, vim.diagnostic.get(0)[1].end_col)
vim.lsp.buf.code_action({ apply = true, range = { start = { 1, 0 }, ["end"] = { 1, 5 } } })
wait(function() return #vim.diagnostic.get(0) == 0 end)
print(ask("completion", 1, 4).items[1].label, vim.fs.basename(ask("definition", 1, 4)[1].uri))
vim.lsp.util.apply_workspace_edit(ask("rename", 1, 4, { newName = "book" }), "utf-16")
print(#vim.lsp.get_clients({ bufnr = vim.fn.bufnr("input/loans.csv") }))
vim.cmd("silent wall | qall")
`;

testWithProgram("nvim", "micromamba create -p <folder> -c conda-forge nvim")(
  "the manual's lines make Neovim diagnose, fix, complete and rename",
  () => {
    const pen = new Playpen({
      "src/dictionary.csv": "name,type\r\nn,num\r\n",
      "src/tables.csv": "name\r\nloans\r\nn\r\n",
      "src/p.strm": "in größe😀.csv -> lons\r\nout loans -> y\r\n",
      "input/loans.csv": "n\n",
      "init.lua": /```lua\n([^]*?)```/.exec(PAGE)?.[1] ?? "",
      "session.lua": SESSION,
      "bin/gen": `#!/bin/sh\nexec "${process.execPath}" "${GEN}" "$@"\n`,
    });
    chmodSync(pen.path("bin/gen"), 0o755);
    pen.env = {
      PATH: pen.path("bin") + delimiter + process.env.PATH,
      XDG_DATA_HOME: pen.path(".data"),
      XDG_CACHE_HOME: pen.path(".cache"),
    };
    const { stderr } = pen.exec(findProgram("nvim") ?? "", [
      "--headless",
      "-n",
      "-u",
      "init.lua",
      "-c",
      "luafile session.lua",
      "-c",
      "cquit",
    ]);
    assert.is(stderr.replaceAll("\r", "").trim(), "unknown-table 22 26\nloans tables.csv\n0");
    assert.equal(
      [pen.read("src/p.strm"), pen.read("src/tables.csv")],
      ["in größe😀.csv -> book\r\nout book -> y\r\n", "name\r\nbook\r\nn\r\n"],
    );
    pen.ok("queues");
  },
);

test("the packed extension's server checks SQL and renames, with nothing else installed", async () => {
  const pen = new Playpen();
  pen.ok("new", ".");
  const packed = new Playpen();
  assert.is(
    packed.exec(process.execPath, [
      "--import",
      import.meta.resolve("tsx"),
      join(REPO, "generator/lsp/vscode/pack.ts"),
      "x.vsix",
    ]).stderr,
    "",
  );
  assert.is(packed.exec("unzip", ["-q", "x.vsix"]).status, 0);
  const { main, contributes } = JSON.parse(packed.read("extension/package.json"));
  assert.ok(
    [main, contributes.grammars[0].path, contributes.languages[0].configuration].every((path) =>
      packed.has(`extension/${path}`),
    ),
  );

  const editor = await Editor.start(
    pen.write({ "config.yaml": "package: risk" }),
    packed.path("extension/server/dist/generator/cli/main.js"),
  );
  editor.type("src/q.strm", "in x -> loans\ncheck c select nothing from loans;");
  assert.is((await editor.problems("src/q.strm"))[0].code, "sql");
  const params = editor.type("src/q.strm", "in x -> loans\ncheck c select ‸balance from loans;");
  const { documentChanges } = await editor.ask("rename", { ...params, newName: "owed" });
  assert.ok(documentChanges.some(({ textDocument }) => textDocument.uri.endsWith("scoreU.ts")));
  assert.equal([await editor.stop(), editor.stderr], [0, ""]);
});

test("the grammar tells keywords, queues, options, tests, queries and comments apart", async () => {
  await oniguruma.loadWASM(
    readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")),
  );
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () =>
      JSON.parse(readFileSync(join(REPO, "generator/lsp/vscode/grammar.json"), "utf8")),
  });
  const grammar = await registry.loadGrammar("source.strm");
  let state = textmate.INITIAL;
  for (const [line, wanted] of [
    [
      'Descr "it\'s in ${var.x}" // out',
      'Descr:control "it\'s in :string ${var.x}:variable ":string // out:comment',
    ],
    ["in s3://a/o'neil.csv -> größe sheet=1", "in:control ->:operator größe:type sheet:attribute =:operator"],
    [
      `  name=x where="a > 1.5 && b == 'x'"`,
      `name:attribute =:operator where:attribute =:operator ":string >:operator 1.5:constant &&:operator ==:operator 'x':string ":string`,
    ],
    ["node in((a b),", "node:control in:function a:type b:type"],
    ["  out)(null) batch", "out:type null:constant"],
    ["sql select 'a;' -- ;", "sql:control select:keyword 'a;':string -- ;:comment"],
    ["  , sum(a//b) into t; threads=2", "sum:function into:keyword t:type threads:attribute =:operator"],
    ["/* node", "/* node:comment"],
    ["*/", "*/:comment"],
    ["check c from t;", "check:control c:function from:keyword"],
    ["out t -> by/{n}.csv", "out:control t:type ->:operator"],
  ]) {
    const { tokens = [], ruleStack = state } = grammar?.tokenizeLine(line, state) ?? {};
    state = ruleStack;
    const marked = tokens.flatMap(({ startIndex, endIndex, scopes }) => {
      const kind =
        /comment|string|control|operator|type|function|attribute|constant(?=\.[nl])|variable|keyword(?=\.other)/.exec(
          scopes.at(-1) ?? "",
        );
      return kind ? [[line.slice(startIndex, endIndex), kind[0]]] : [];
    });
    const shown = marked.map(([text, kind], at) =>
      /string|comment/.test(kind) && marked[at + 1]?.[1] === kind && !/^'.*'$/.test(text)
        ? text
        : `${text}:${kind} `,
    );
    assert.is(shown.join("").trim(), wanted);
  }
});

test("the manual explains each diagnostic code", () => {
  const listed = PAGE.slice(PAGE.indexOf("| Code "))
    .match(/^\|.*?\|/gm)
    ?.join("")
    .match(/(?<=`)[a-z][a-z-]+(?=`)/g);
  assert.equal(listed?.toSorted(), [...CODES]);
});

test.after.each(stopRunning);
test.run();
