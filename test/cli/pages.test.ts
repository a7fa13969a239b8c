import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { chromium } from "playwright-core";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { layOut } from "../../generator/tools/pages/layout.js";
import { assertHas, node, numbers, Playpen, schema } from "../support/playpen.js";
import { findProgram, testWithProgram } from "../support/servers.js";

const testInChromium = testWithProgram("chromium", "apt-get install chromium");
const MARKUP = `<img src=x onerror='document.title=1'></a></svg><script>document.title=2</script> &amp; --> {{x}}`;

const overlap = (a, b) =>
  a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

let launched: ReturnType<typeof chromium.launch> | undefined;

/** Opens a file with the network off. `others` collects whatever else the page asks for or throws. */
async function open(path: string, colorScheme: "light" | "dark" = "light") {
  const browser = await (launched ??= chromium.launch({ executablePath: findProgram("chromium") }));
  const page = await browser.newPage({ offline: true, colorScheme });
  const [url, others] = [pathToFileURL(path).href, [] as string[]];
  page.on("request", (request) => request.url() === url || others.push(request.url()));
  page.on("console", (message) => others.push(message.text()));
  await page.goto(url);
  const box = (name: string) => page.locator(".box", { has: page.getByText(name, { exact: true }) });
  const text = async (name: string) => (await box(name).innerText()).replaceAll(/\s+/g, " ");
  return { page, others, box, text };
}

testInChromium(
  "gen doc draws each process, and a chosen queue shows where its fields come from",
  async () => {
    const pen = new Playpen();
    pen.ok("new", ".");
    pen
      .write({
        "src/wait.strm":
          'label "Second"\nnode total()() setdyn=sum\nin x -> loans getdyn=sum label="Late loans"\nout loans -> y',
      })
      .ok("doc");
    const { page, others, box } = await open(pen.path("docs/index.html"));
    assert.equal(
      await page.locator("#process-example .box b").allInnerTexts(),
      "in_loans in_grades score out_scored out_watchlist loans grades scored watchlist".split(" "),
    );
    assert.is(await page.locator("#process-example svg g path").count(), 8);
    assertHas(String(await page.locator("#process-wait").textContent()), /Second[^]*fact sum[^]*Late loans/);

    const places = await Promise.all((await page.locator(".box").all()).map((each) => each.boundingBox()));
    assert.not(places.some((a) => places.some((b) => overlap(a, b))));

    assert.is(await page.locator("aside:visible").count(), 0);
    await box("watchlist").click();
    const rows = await page.locator("aside:visible tr").allInnerTexts();
    assert.equal(
      rows.slice(1).map((row) => [row.split(/\s/)[0], row.trim().split(/\s/).at(-1)]),
      [
        ["loan_id", "loans"],
        ["borrower", "loans"],
        ["days_past_due", "loans"],
        ["ecl", "scored"],
      ],
    );
    await page.locator("aside:visible").getByText("Close").click();
    assert.is(await page.locator("aside:visible").count(), 0);
    assert.equal(others, []);
  },
);

testInChromium(
  "the report has each step's rows, time and rejects, marks the step that failed, and is legible in both themes",
  async () => {
    const pen = new Playpen({
      ...schema({ a: "n:num!", b: "n:num!" }),
      "src/p.strm": "in x -> a on_error=reject\nnode one(a)(b) threads=${var.n ?? 1}\nout b -> y",
      "input/x.csv": `${numbers(1500)}oops\n`,
      ...node(
        "one",
        'override worker({ n }: Input) { if (n === Number(this.param("var.stop", "0"))) throw new Error("<b>no</b>"); if (n > 500) this.out.b.post(); }',
      ),
    });
    for (const threads of [1, 2]) {
      pen.ok("run", "p", "--var", `n=${threads}`);
      const { page, text } = await open(pen.path("output/p/_run/report.html"));
      assertHas(await text("in_a"), /1,501 in, 1,500 out \d+\.\d\d s · 1 rejected$/);
      assertHas(await text("one"), "1,500 in, 1,000 out");
      assert.equal(
        [await text("a"), await text("b"), await page.locator(".box.failed").count()],
        ["a 1,500 rows", "b 1,000 rows", 0],
      );
    }

    pen.fails("<b>no</b>", "run", "p", "--var", "stop=7");
    const themes = [];
    for (const scheme of ["light", "dark"] as const) {
      const { page, others } = await open(pen.path("output/p/_run/report.html"), scheme);
      assert.equal(await page.locator(".box.failed b").allInnerTexts(), ["one"]);
      assert.ok((await page.locator(".box.stopped b").allInnerTexts()).includes("out_b"));
      assertHas(await page.locator(".error").innerText(), "row 7 of a (input/x.csv:8): <b>no</b>");
      const lightness = (property: string) =>
        page
          .locator("body")
          .evaluate(
            (body, name) => Number(/\d+/.exec(getComputedStyle(body).getPropertyValue(name))),
            property,
          );
      themes.push([(await lightness("background-color")) > 200, (await lightness("color")) > 200, others]);
    }
    assert.equal(themes, [
      [true, false, []],
      [false, true, []],
    ]);
  },
);

testInChromium("markup in any of the user's text stays text", async () => {
  const quoted = `"${MARKUP}"`;
  const plain = quoted.replace(" {{x}}", "");
  const pen = new Playpen({
    "src/dictionary.csv": `name,type,descr,column\nn,char,${quoted},${quoted}\n`,
    "src/tables.csv": `name,descr\na,${quoted}\nn\n`,
    "src/p.strm": `label ${quoted}\ndescr ${quoted}\nin "<i>.csv" -> a descr=${quoted} label=${quoted}\nout a -> y where='n != ${plain.replaceAll("'", "")}'`,
    "input/<i>.csv": "n\nx\n",
    "input/joboptions.json": JSON.stringify({ processoptions: { [MARKUP]: MARKUP } }),
  });
  pen.ok("doc");
  pen.ok("run", "p");
  for (const path of ["docs/index.html", "output/p/_run/report.html"]) {
    const { page, others, box } = await open(pen.path(path));
    await box("a").click();
    assert.is((await page.locator("aside:visible").innerText()).split(MARKUP).length - 1, 3);
    assert.is(await box("a").getAttribute("title"), MARKUP);
    assert.equal([await page.locator("img, script, i").count(), others], [0, []]);
  }
});

test("a step that fails before or after the rows is marked too, and no password or env value reaches a page", () => {
  const pen = new Playpen({
    ...schema({ a: "n:num" }),
    "src/p.strm": "in ${env.PLACE} -> a\nout a -> ${var.to ?? 'y'}",
    "src/q.strm": "in s3://me:hunter2@host/key -> a\nout a -> y",
    "input/x.csv": numbers(1),
    "output/p/file": "",
  });
  pen.env = { PLACE: "private-name" };
  pen.fails("cannot find", "run", "p");
  assert.is(pen.record().failedNode, "in_a");
  pen.ok("doc");
  assert.not.match(
    pen.read("output/p/_run/report.html") + pen.read("docs/index.html"),
    /private-name|hunter2/,
  );
  pen.env = { PLACE: "x" };
  pen.fails("cannot write", "run", "p", "--var", "to=file/y");
  assert.is(pen.record().failedNode, "out_a");
});

test("any graph is drawn with no two boxes overlapping, up to the most steps that a process may have", () => {
  const pairs = (size: number) =>
    fc.array(fc.tuple(fc.nat(size - 1), fc.nat(size - 1), fc.boolean()), {
      maxLength: 3 * size,
      size: "max",
    });
  const graphs = fc.constantFrom(2, 9, 40).chain((size) => fc.tuple(fc.constant(size), pairs(size)));
  const chain = Array.from({ length: 1999 }, (_, at): [number, number, boolean] => [at, at + 1, false]);
  const holds = ([size, edges]: [number, Array<[number, number, boolean]>]) => {
    const items = Array.from({ length: size }, (_, at) => ({
      width: 90 + (at % 3) * 70,
      height: 30 + (at % 2) * 60,
    }));
    const links = edges
      .filter(([from, to, waits]) => (waits ? from !== to : from < to))
      .map(([from, to, waits]) => ({ from: items[from], to: items[to], text: waits ? "signal x" : "" }));
    const { boxes, arrows, width, height } = layOut(items, links, { x: 26, y: 38 });
    assert.not(boxes.some((a) => boxes.some((b) => overlap(a, b))));
    assert.ok(
      boxes.every(
        (box) => box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height,
      ),
    );
    assert.ok(edges.every(([from, to, waits]) => waits || from >= to || boxes[from].y < boxes[to].y));
    assert.not.match(JSON.stringify(arrows), /NaN|Infinity|"[xy]":null/);
  };
  fc.assert(fc.property(graphs, holds), { seed: 1, examples: [[[2000, chain]]] });
});

test("gen doc gives the same page each time, and replaces no page of the user's", () => {
  const pen = new Playpen({ ...schema({ a: "n:num" }), "src/empty.strm": "" });
  const page = (pen.ok("doc"), pen.read("docs/index.html"));
  assert.is((pen.ok("doc"), pen.read("docs/index.html")), page);
  pen.write({ "docs/index.html": "mine" }).fails("lacks the generated header", "doc");
  assert.is(pen.read("docs/index.html"), "mine");
});

test.after(async () => (await launched)?.close());
testInChromium(
  "the report of 30 steps opens with the outcome, and shows its whole graph at once",
  async () => {
    const chain = Array.from({ length: 26 }, (_, at) => `sql from q${at} into q${at + 1}; name=step_${at}`);
    const fan = Array.from({ length: 27 }, (_, at) => `out q0 -> y${at} name=step_${at}`);
    for (const [steps, last] of [
      [chain, "out q26 -> y\nout q3 -> z"],
      [fan, "out q0 -> z name=z"],
    ] as const) {
      const pen = new Playpen({
        ...schema(Object.fromEntries(Array.from({ length: 27 }, (_, at) => [`q${at}`, "n:num t:char"]))),
        "src/p.strm": [
          `in x -> q0 where="t != '\${var.t}'"`,
          "check some from q0 where n > 1; severity=warn",
          ...steps,
          last,
        ].join("\n"),
        "input/x.csv": `n,t\n1,a\n2,${MARKUP}\n`,
      });
      const { id = "", outputs } = await pen.runs("p", { vars: { t: `${MARKUP}!` } });
      await pen.runs("p", { vars: { t: "" }, trace: "n == 2" });
      const { page, others } = await open(pen.path("output/p/_run/report.html"), "dark");
      assert.equal((await page.locator("main h2:visible").allInnerTexts()).slice(0, 2), [
        "Checks",
        "Outputs",
      ]);
      for (const text of [id, outputs[0].sha256 ?? "none", `${MARKUP}!`])
        assertHas(await page.locator("main").innerText(), text);
      await page.setViewportSize({ width: 1500, height: 900 });
      const boxes = await Promise.all(
        (await page.locator(".overview rect").all()).map((each) => each.boundingBox()),
      );
      const whole = await page.locator(".overview").boundingBox();
      assert.equal([boxes.length, boxes.some((a) => boxes.some((b) => overlap(a, b)))], [30, false]);
      assert.ok(
        whole &&
          whole.height <= 900 &&
          whole.x + whole.width <= 1500 &&
          boxes.every((box) => box && box.height > 16),
      );
      await page.locator(".overview a", { hasText: "step_7" }).click();
      assertHas(await page.locator("aside:visible").innerText(), "step_7");

      const trace = await open(pen.path("output/p/_run/trace/report.html"));
      assertHas(await trace.page.locator(".trace").first().innerText(), MARKUP);
      assert.equal([others, trace.others, await trace.page.locator("img, script").count()], [[], [], 0]);
    }
  },
);

test.run();
