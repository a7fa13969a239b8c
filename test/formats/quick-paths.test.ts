// Plain values are read straight from their bytes. That must give just what the general readers give.
import { deepStrictEqual } from "node:assert";
import { deserialize, serialize } from "node:v8";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { guessColumns } from "../../generator/tools/diff/guess.js";
import { infer } from "../../generator/tools/infer/infer.js";
import { tableOf, tryFields } from "../../generator/tools/infer/probe.js";
import { parseNum } from "../../runtime/batch/types/num.js";
import { PLAIN_MARKS } from "../../runtime/batch/types/type.js";
import { CONNECTORS } from "../../runtime/builtins.js";
import { writeAs } from "../../runtime/connect/files/file-kind.js";
import { cutter } from "../../runtime/connect/lookup.js";
import { textEncoder } from "../../runtime/connect/text/encode.js";
import { verbatimCells } from "../../runtime/connect/text/verbatim.js";
import { survivesAsNum } from "../../runtime/connect/values/guessed.js";
import { parseDecimal, POINT_FORM } from "../../runtime/connect/values/number-text.js";
import { random } from "../bench/loans.js";
import { Playpen, schema } from "../support/playpen.js";
import { context, readPieces, sourceOf } from "../support/read.js";

const FIELDS = ["n:num", "i:int", "c:char", "b:bool", "d:date", "t:datetime", "a:array"];
const queues = await new Playpen(
  schema(Object.fromEntries(FIELDS.map((field) => [`q${field[0]}`, `k:int ${field}`]))),
).queues();
const next = random(15);
const pick = <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)];

const PLAIN =
  String.raw`0 -0 7 -12 007 1.5 1.50 0.001 12.345 1,234 1,234.5 12,345,678.25 1.234,5 1.234.567 0,5 1e3 1E-2 -1.5e+300 2e400 9223372036854775807 -9223372036854775808 20250331
  123456789012345 9007199254740993 0.30000000000000004 1234567.123456789012 true false TRUE t N y 1 null NaN -Infinity
  2025-03-31 2024-02-29 2025-03-31T23:59:59Z 2025-03-31T00:00:00.5 31/03/2025 [] [1] [1,2.5] [-0,1e3] [1,null] é a\"b \u00e9 \ud800 \n`.split(
    /\s+/,
  );

/** A value that is plain, or one slip away from that. */
function spelling() {
  const text = pick(PLAIN);
  const at = Math.floor(next() * (text.length + 1));
  return next() < 0.5
    ? text
    : text.slice(0, at) + pick([..."0,.-1 []\\e:".split(""), ""]) + text.slice(at + pick([0, 1]));
}

/** The rows and the bad rows of a file, or else its error. */
async function resultOf(type: string, text: string, options: object, name?: string) {
  const { table } = queues[`Q${type}Queue`];
  const bad: string[] = [];
  // Where JSON is broken, the message says at which character.
  const onBad = ({ reason }) => bad.push(reason.replace(/(is not JSON|an object for each row).*/s, "$1"));
  return readPieces(table, sourceOf(table, text, options, 4096, name).read({}), onBad).then(
    ({ rows }) => ({ rows, bad }),
    (error) => ({ rows: [], bad: [error.message] }),
  );
}

test("a CSV cell is read the same, whatever the form of its column", async () => {
  let good = 0;
  for (const [type] of FIELDS) {
    for (const [opening, options] of [
      ["1,234.5"],
      ["1234.5"],
      ["1.234,5"],
      ["", { decimal: "," }],
      ["", { thousands: "," }],
    ] as const) {
      for (let round = 0; round < 12; round++) {
        const delimiter = pick([",", ";"]);
        const cells = [
          ...Array.from({ length: 30 }, () => (/[nia]/.test(type) ? opening : "")),
          ...Array.from({ length: 12 }, spelling),
        ];
        const text = `k${delimiter}${type}\n${cells.map((cell, at) => `${at}${delimiter}"${cell.replaceAll('"', '""')}"\n`).join("")}`;
        const quick = await resultOf(type, text, { ...options, footer: "0" });
        // A missing value that has a digit leaves every cell to the general reader.
        deepStrictEqual(quick, await resultOf(type, text, { ...options, footer: "0", na: "none0" }), text);
        good += quick.rows.filter(({ k, ...row }) => Number(k) >= 30 && row[type] !== null).length;
      }
    }
  }
  assert.ok(good > 700, `${good} values were read`);
});

test("a cell that is copied from its input is written as its value would be", async () => {
  const fields = "num num int char bool date datetime decimal array char num".split(" ").map((type, at) => ({
    name: `f${at}`,
    type,
    ...(type === "decimal" && { precision: 18, scale: 2 }),
  }));
  const near =
    String.raw`0.000001 0.0000001 -0.5 .5 5. -0.0 00 100 10.0 0.10 +1 True false 2025-03-31T23:59:59 2025-03-31T23:59:59.000Z 2025-03-31T23:59:59.120Z
    2025-03-31T23:59:59.120000Z 2025-03-31T23:59:59.000001Z 999999999999999 0.12345678901234 a"b`.split(
      /\s+/,
    );
  const cell = () =>
    pick([spelling(), pick(near), "", "\ufeffa", " 1", "1 ", "a b", "a  bcd e", "a b ", "a \t", '""', '"1"']);
  let copied = 0;
  for (let round = 0; round < 60; round++) {
    const [from, to] = [pick([",", ",", ";", "\t", " "]), pick([undefined, undefined, undefined, ","])];
    const options = {
      delim: from,
      header: "false",
      footer: "0",
      trim: pick(["true", "false"]),
      decimal: pick([".", ".", ","]),
    };
    // A bad row would have its batch rebuilt, so each cell is one that its field takes.
    const good = await Promise.all(
      fields.map(async (field) => {
        const tried = Array.from({ length: 60 }, cell).filter(
          (text) => !text.includes(from) && !/^"(?!1?"$)/.test(text),
        );
        const table = { name: "t", fields: [{ name: "k", type: "int" }, field] };
        const text = tried.map((each, at) => `${at}${from}${each}\n`).join("");
        const { rows } = await readPieces(table, sourceOf(table, text, options).read({}), () => {}).catch(
          () => ({ rows: [] }),
        );
        return ["", ...rows.map(({ k }) => tried[Number(k)])];
      }),
    );
    const ending = pick(["\n", "\n", "\r\n"]);
    const text = Array.from({ length: 200 }, () => good.map(pick).join(from) + ending).join("");
    const order =
      next() < 0.5
        ? [...fields.keys()]
        : Array.from({ length: 14 }, (_, at) => (next() < 0.7 ? at % 11 : pick([...fields.keys()])));
    const [table, written] = [
      { name: "t", fields },
      { name: "t", fields: order.map((at) => fields[at]) },
    ];
    const { style } = await writeAs("x.csv", written, { delim: to ?? from }, context).open({ write() {} });
    const encode = (columns) =>
      Buffer.from(textEncoder(style, written)({ length: columns[0].valid.length, columns }).bytes).toString();
    let earlier;
    for await (const piece of sourceOf(table, text, options, 4096).read({ blockBytes: () => 4096 })) {
      for (const rows of cutter(CONNECTORS, table)(piece)) {
        const { batch } = rows.decode();
        const columns = order.map((at) => batch.columns[at]);
        copied += verbatimCells(columns, style.delimiter).filter((cells) => cells?.has(0)).length;
        for (const each of [columns, earlier ?? columns])
          assert.is(encode(each), encode(each.map((column) => ({ ...column }))));
        earlier = columns;
      }
    }
  }
  assert.ok(copied > 200, `${copied} first cells were copied`);
});

test("text that is left in its input, with or without quotes, is written and spilled as its value would be", async () => {
  const table = { name: "t", fields: ["a", "b", "c"].map((name) => ({ name, type: "char" })) };
  let unmade = 0;
  for (let round = 0; round < 300; round++) {
    const [delim, trim] = [pick([",", ",", ";", "\t", " "]), pick(["true", "false"])];
    const exact = [
      "x",
      "",
      "long enough for a word",
      "é",
      `"a${delim}b"`,
      '"say ""a"""',
      `"${delim}\r\n"`,
      '""""',
    ];
    const others = [
      '"a"',
      '""',
      '" a"',
      '"a\nb"',
      'a"b',
      ` "a${delim}b"`,
      `"a${delim}b" `,
      "\ufeffa",
      `"\ufeff${delim}"`,
      "a ",
    ];
    // A space is only padding where it is not the delimiter, and a quote after it only opens a cell that is trimmed.
    const fits = (cell: string) =>
      delim !== " " ? trim === "true" || !cell.startsWith(' "') : !/^[^"].* |^ | $/.test(cell);
    const choices = table.fields.map(() => [...exact, ...(next() < 0.4 ? [pick(others)] : [])].filter(fits));
    const ending = pick(["\n", "\n", "\r\n"]);
    const text = `x${delim}x${delim}x${ending}${Array.from({ length: 40 }, () => choices.map(pick).join(delim) + ending).join("")}`;
    const { style } = await writeAs("x.csv", table, { delim }, context).open({ write() {} });
    const encode = (batch) => Buffer.from(textEncoder(style, table)(batch).bytes).toString();
    const options = { delim, trim, header: "false", footer: "0" };
    for await (const piece of sourceOf(table, text, options).read({})) {
      let left;
      for (const rows of cutter(CONNECTORS, table)(piece)) {
        const { batch } = rows.decode([], undefined, true);
        const written = encode(batch);
        unmade += verbatimCells(batch.columns, style.delimiter).filter((cells) =>
          cells?.hasAll(batch.length),
        ).length;
        assert.is(written, encode(deserialize(serialize(batch))), text);
        [left] = rows.decode([], undefined, true).batch.columns;
      }
      assert.throws(() => left.data, /after its block had gone/);
    }
  }
  assert.ok(unmade > 300, `${unmade} columns were only copied`);
});

test("a flat row of JSON is read as it would be with an object in it", async () => {
  let good = 0;
  for (const [type] of FIELDS) {
    const lines = Array.from({ length: 1500 }, (_, at) => {
      const value = next() < 0.5 ? `"${spelling()}"` : spelling();
      const members = [
        `"k":${at}`,
        `"${pick([type, type, type.toUpperCase(), "other", "k"])}"${pick([":", ": ", " :"])}${value}`,
      ];
      return (next() < 0.2 ? members.toReversed() : members).join(pick([",", ", ", " ,\t"]));
    });
    // Some values cast doubt on a whole file, so each is tried in a small one.
    for (let at = 0; at < lines.length; at += 10) {
      const read = (extra: string) =>
        resultOf(
          type,
          [`"k":0,"${type}":null`, ...lines.slice(at, at + 10)]
            .map((line) => `{${extra}${line}}${at % 20 ? "\r" : ""}\n`)
            .join(""),
          {},
          "x.jsonl",
        );
      const quick = await read("");
      deepStrictEqual(quick, await read('"z":{},'), lines.slice(at, at + 10).join("\n"));
      good += quick.rows.filter((row) => row[type] !== null).length;
    }
  }
  assert.ok(good > 700, `${good} values were read`);
});

test("a strict reading takes a long number only if its double gives its digits back", () => {
  const [view, taken] = [new DataView(new ArrayBuffer(8)), { shortest: 0, others: 0, refused: 0 }];
  for (let round = 0; round < 20_000; round++) {
    const value = next() * 10 ** Math.floor(next() * 14 - 4);
    const near = value.toPrecision(16 + Math.floor(next() * 4)).replace(/\d$/, pick(["$&", "1", "5", "9"]));
    const text = round % 2 ? String(value) : near;
    if (parseNum(Buffer.from(text), 0, text.length, view, 0, PLAIN_MARKS, true)) {
      assert.is(view.getFloat64(0, true), Number(text), text);
      assert.ok(survivesAsNum(parseDecimal(text, POINT_FORM)), text);
      taken[round % 2 ? "shortest" : "others"]++;
    } else taken.refused++;
  }
  assert.ok(taken.shortest > 9500 && taken.others > 2000 && taken.refused > 2000, JSON.stringify(taken));
});

test("a value far down a column changes its inferred type as it would near the top", async () => {
  const seen = new Set<string>();
  for (let round = 0; round < 12; round++) {
    const columns = Array.from({ length: 12 }, () => {
      const usual = pick([
        ["7", "12"],
        ["1.5", "22.25"],
        ["1.1", "2.5"],
        ["310", "-4"],
        ["1.0"],
        ["1,234.50", "12.5"],
        ["1.234,5"],
        ["1,234"],
        ["2.5%"],
        ["(3)", "4"],
        ["0.30000000000000004"],
        ["[1, 2.5]", "[]"],
        ["31.03.2025"],
        ["01/02/2025"],
        ["2025-03-31"],
        ["true"],
        ["2025-03-31T23:59:59Z"],
      ]);
      const places = pick([[], [2150], [2150], [-1, 2190], [2150, 2190]]);
      const odd = [
        pick([
          "1.10",
          "1.50",
          "-0",
          "3-",
          "1.125",
          "0.30000000000000005",
          "[007]",
          "0,123",
          "31.13.2025",
          "13/02/2025",
          spelling(),
        ]),
        spelling(),
      ];
      return Array.from({ length: 2200 }, (_, at) => odd[places.indexOf(at)] ?? usual[at % usual.length]);
    });
    const isJson = round % 3 === 0;
    const token = (cell: string) =>
      /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|\[1, 2.5\]|\[\])$/.test(cell) ? cell : JSON.stringify(cell);
    const rows = columns[0].map((_, row) => columns.map((column) => column[row]));
    const text = isJson
      ? rows.map((cells) => `{${cells.map((cell, at) => `"c${at}":${token(cell)}`).join()}}`).join("\n")
      : [columns.map((_, at) => `c${at}`), ...rows]
          .map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join())
          .join("\n");
    const open = (table) =>
      Promise.resolve(
        sourceOf(table, text, isJson ? {} : { footer: "0" }, undefined, isJson ? "x.jsonl" : "x.csv"),
      );
    const inferred = async (options: object) =>
      (await infer(Object.assign(open, { options: { truncate: false, ...options } }), () => {})).columns;
    const quick = await inferred({});
    // With `na=`, every value is looked at in full.
    deepStrictEqual(quick, await inferred({ na: ["none"] }));
    for (const { type, note } of quick) seen.add(`${type} ${note !== undefined}`);
  }
  assert.ok(seen.size >= 7, [...seen].join());
});

test("a local date is read the same, whatever its order or pattern", async () => {
  const dates =
    "31/03/2025 03/31/2025 01.02.2025 29-02-2024 29/02/2025 01/02-2025 00/01/2025 2025-03-31 1/2/2025 01/02/0000".split(
      " ",
    );
  let good = 0;
  for (const type of "dt") {
    for (const [opening, dateformat] of [
      ["31/03/2025"],
      ["03-31-2025"],
      [""],
      ["", "dd/mm/yyyy"],
      ["", "MM.DD.YYYY"],
      ["", "yyyy-dd-mm"],
    ]) {
      for (const cell of dates.flatMap((date) =>
        ["", " 10:30:00", "T10:30:00.5Z"].map((time) => date + time),
      )) {
        const text = `k,${type}\n${`0,${opening}\n`.repeat(30)}1,${cell}\n`;
        const options = { footer: "0", ...(dateformat && { dateformat }) };
        const quick = await resultOf(type, text, options);
        deepStrictEqual(quick, await resultOf(type, text, { ...options, na: "none0" }), text);
        good += quick.rows.filter(({ k }) => k === 1n).length;
      }
    }
  }
  assert.ok(good > 60, `${good} dates were read`);
});

test("a type that is guessed from the opening rows, and borne out, is that of the whole file", async () => {
  const openings = [
    "7",
    "1.5",
    "1,234.5",
    "true",
    "2025-03-31",
    "31/03/2025",
    "2025-03-31 10:00:00",
    "NA",
    "",
    "2-",
    "x",
  ];
  const lates =
    "1e-05 3.7000000000000005e-05 0.10000000000000000001 0.10000000000000001 5. 2- NA inf 2025-03-31T00:00:00+02:00".split(
      " ",
    );
  const outcomes = { borneOut: 0, refuted: 0 };
  const trials = Array.from(
    { length: 400 },
    (_, round) => [pick(openings), pick([spelling(), pick(lates)]), round % 3 === 0] as const,
  );
  for (const [first, late, isJson] of [...trials, ["true", "TRUE", true] as const]) {
    const openerOf = (cells: string[]) => {
      const token = (cell: string) =>
        /^(?:[1-9]\d*(?:\.\d+)?|true)$/.test(cell) ? cell : JSON.stringify(cell);
      const text = isJson
        ? cells.map((cell) => `{"k":"k","c":${cell ? token(cell) : null}}\n`).join("")
        : `k,c\n${cells.map((cell) => `a,${cell && `"${cell.replaceAll('"', '""')}"`}\n`).join("")}`;
      const [options, name] = isJson ? [{}, "x.jsonl"] : [{ footer: "0", header: "true" }, "x.csv"];
      return Object.assign(async (table) => sourceOf(table, text, options, undefined, name), {
        options: { truncate: false },
      });
    };
    const cells = Array.from({ length: 60 }, () => first);
    const [opening, whole] = [openerOf(cells), openerOf([...cells, late])];
    const guessed = (await guessColumns(opening, await (await opening(tableOf([]))).columns()))?.[1];
    if (guessed === undefined) continue;
    const isRefuted =
      (
        await tryFields(
          whole,
          [
            { name: "k", type: "char" },
            { ...guessed, name: "c" },
          ],
          () => {},
        )
      ).size > 0;
    outcomes[isRefuted ? "refuted" : "borneOut"]++;
    if (!isRefuted)
      assert.is((await infer(whole, () => {})).columns[1].type, guessed.type, `${first}, then ${late}`);
  }
  assert.ok(outcomes.borneOut > 25 && outcomes.refuted > 150, JSON.stringify(outcomes));
});

test.run();
