import { test } from "uvu";
import * as assert from "uvu/assert";
import { node, Playpen } from "../support/playpen.js";
import { renames, SCHEMA, sides } from "../support/rename.js";

const UNFOLLOWED: Array<[string, object?]> = [
  ["fee(input)", { "src/helper.js": "export const fee = (r) => r.amount ?? 0;" }],
  ["fee(input)", { "src/helper.js": 'export const fee = (r) => r["amo" + "unt"] ?? 0;' }],
  ["(input as any).amount ?? 0"],
  ['(input as unknown as Record<string, number>)["amo" + "unt"]!'],
  ['Number(input[this.param("var.k", "amount") as keyof Input])'],
  ["JSON.stringify([input]).length"],
  ["[input].map((row: unknown) => Object.keys(row as object)[1]!.length)[0]!"],
  ['Number(Reflect.get(input, "amount"))'],
  ["((row: { id: bigint | null }) => (row as { id: null; amount?: number }).amount ?? 0)(input)"],
  ["(<Row,>(row: Row) => Object.entries(row as object).length)(input)"],
];

for (const [expression, files] of UNFOLLOWED) {
  test(`nothing changes until --force where a row may reach ${expression}`, () => {
    const pen = new Playpen({
      ...Object.fromEntries(Object.entries(SCHEMA).map(([path, text]) => [path, sides(text)[0]])),
      ...node(
        "one",
        `worker(input: Input) { this.out.b.post({ loss: ${expression} }); }`,
        files ? 'import { fee } from "../../helper.js";' : "",
      ),
      ...files,
    });
    const before = pen.withStubs().tree("src");
    pen.fails(
      /oneU.ts:3:\d+: error: [^]*Nothing was written[^]*--force/,
      "rename",
      "field",
      "amount",
      "balance",
    );
    assert.equal(pen.tree("src"), before);
  });
}

test("rows that are kept, sorted, logged and passed to typed helpers need no --force", () => {
  const { stderr, assertSameOutputs } = renames(
    {
      ...SCHEMA,
      ...node(
        "one",
        `private readonly rows: Input[] = [];
        private readonly byId = new Map<bigint | null, { row: Input; rank: number }>();
        override async worker(input: Input): Promise<void> {
          this.rows.push(structuredClone(input));
          this.byId.set(input.id, { row: await Promise.resolve(input), rank: idOf(input) });
          this.log(input);
          console.log(this.rows);
        }
        override term(): void {
          const sorted = [...this.rows].sort((a, b) => b.«amount|balance» - a.«amount|balance»).filter((row) => row.id !== null);
          for (const { row, rank } of this.byId.values()) this.out.b.post({ «amount|balance»: first(sorted).«amount|balance» + row.«amount|balance», loss: rank });
        }`,
        "const first = <Item,>(items: Item[]): Item => items[0]!; const idOf = (row: { id: bigint | null }) => Number(row.id);",
      ),
    },
    "field",
    "amount",
    "balance",
  );
  assert.is(stderr, "");
  assertSameOutputs();
});

test.run();
