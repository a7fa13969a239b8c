import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { node, Playpen } from "../support/playpen.js";

export const ROWS = Number(process.env.BENCH_ROWS ?? 2_000_000);

/** A seeded stream of numbers from 0 up to 1. */
export function random(seed = 1) {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

export function loan(index: number, next: () => number) {
  return {
    id: `L${String(index).padStart(9, "0")}`,
    grade: "ABCDEFG"[Math.floor(next() * 7)],
    region: ["north", "south", "east", "west", "central"][Math.floor(next() * 5)],
    amount: Math.round(1e5 + next() * 5e7) / 100,
    pd: Math.round(10 + next() * 20_000) / 1e5,
    lgd: Math.round(1000 + next() * 8000) / 1e4,
  };
}

export function writeRows(path: string, rows: number, make: (index: number, next: () => number) => object) {
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "w");
  const next = random();
  let text = `${Object.keys(make(0, random())).join(",")}\n`;
  for (let index = 0; index < rows; index++) {
    text += `${Object.values(make(index, next)).join(",")}\n`;
    if (text.length < 1e6 && index < rows - 1) continue;
    writeSync(file, text);
    text = "";
  }
  closeSync(file);
}

/** A playpen with `rows` loans of six fields, and a node `score` that adds a seventh. */
export function loanPlaypen(files: Record<string, string>, rows = ROWS) {
  const pen = new Playpen({
    "src/dictionary.csv":
      "name,type\nid,char\ngrade,char\nregion,char\namount,num\npd,num\nlgd,num\nloss,num\n",
    "src/tables.csv":
      "name,type,descr,inherit\nloans\nid\ngrade\nregion\namount\npd\nlgd\n\nscored,,,loans\nloss\n\ntotals,,,scored\ngrade keep\nregion keep\nloss keep\n",
    ...node(
      "score",
      "override worker(row: Input) { this.out.scored.post({ loss: row.amount! * row.pd! * row.lgd! }); }",
    ),
    ...files,
  });
  writeRows(pen.path("input/loans.csv"), rows, loan);
  return pen;
}

/** A node that holds a function's compiled text, which has lost its types. */
export function untypedNode(...given: Parameters<typeof node>) {
  return Object.fromEntries(
    Object.entries(node(...given)).map(([path, text]) => [path, `// @ts-nocheck\n${text}`]),
  );
}
