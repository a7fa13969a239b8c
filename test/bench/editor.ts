// From a keystroke to its diagnostics, and to its completions, in a playpen of 500 tables.
import { Editor } from "../support/editor.js";
import { manyTables } from "./many-tables.js";

const KEYSTROKES = 31;

const pen = manyTables();
const fields = (first: number, spell = (name: string) => name) =>
  [0, 1, 2].map((at) => spell(`field${first + at}`)).join(", ");
const step = (at: number) =>
  at % 4 === 3
    ? `sql select * exclude (${fields(3 * at)}), ${fields(3 * at + 30, (name) => `null as ${name}`)} from table${at} into table${at + 1};`
    : `node n${at}(table${at})(table${at + 1}) where="field${3 * at} != nil"`;
for (const first of [0, 100, 200, 300, 400]) {
  const steps = Array.from({ length: 20 }, (_, at) => step(first + at));
  pen.write({
    [`src/p${first}.strm`]: [`in x -> table${first}`, ...steps, `out table${first + 20} -> y`].join("\n"),
  });
}
pen.ok("queues");

const editor = await Editor.start(pen);
console.log("\n500 tables of 30 fields, and five processes of 22 steps, five of each in SQL");
for (const [path, after, key] of [
  ["src/p0.strm", 'where="field', "1"],
  ["src/p0.strm", "exclude (field9", "9"],
  ["src/tables.csv", "Table number 3\nfield9", "9"],
  ["src/dictionary.csv", "\nfield7,n", "u"],
]) {
  const text = pen.read(path);
  const times = { diagnostics: [] as number[], completion: [] as number[] };
  for (let round = 0; round < KEYSTROKES; round++) {
    editor.type(path, text);
    await editor.problems(path, 0);
    const started = performance.now();
    const params = editor.press(path, text.indexOf(after) + after.length, key.repeat(1 + (round % 3)));
    const { items } = await editor.ask("completion", params);
    times.completion.push(performance.now() - started);
    const { length } = await editor.problems(path);
    times.diagnostics.push(performance.now() - started);
    if ((items.length === 0 && round % 3 === 0) || (length === 0 && round % 3 === 2))
      throw new Error(`no answer after ${after}`);
  }
  editor.type(path, text);
  const figures = Object.entries(times).map(([name, all]) => {
    const sorted = all.toSorted((a, b) => a - b);
    return `${name} ${sorted[KEYSTROKES >> 1].toFixed(0)} ms (nine in ten within ${sorted[Math.floor(KEYSTROKES * 0.9)].toFixed(0)})`;
  });
  console.log(`  ${`${path}, after ${JSON.stringify(after)}`.padEnd(52)} ${figures.join(", ")}`);
}
await editor.stop();
