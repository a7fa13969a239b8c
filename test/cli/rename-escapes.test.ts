import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertHas, node, Playpen } from "../support/playpen.js";
import { renames, SCHEMA, sides } from "../support/rename.js";

const UNFOLLOWED = [
  "byName(input)",
  "byParts(input)",
  "(input as any).amount ?? 0",
  '(input as unknown as Record<string, number>)["amo" + "unt"]!',
  'Number(input[this.param("var.k", "amount") as keyof Input])',
  "JSON.stringify([input]).length",
  "[input].map((row: unknown) => Object.keys(row as object)[1]!.length)[0]!",
  'Number(Reflect.get(input, "amount"))',
  "((row: { id: bigint | null }) => (row as { id: null; amount?: number }).amount ?? 0)(input)",
  "(<Row,>(row: Row) => Object.entries(row as object).length)(input)",
];

test("nothing changes until --force, and each place is named where a row may reach a use that has no type", () => {
  const lines = UNFOLLOWED.map((expression, at) => `way${at}(input: Input) { return ${expression}; }`);
  const pen = new Playpen({
    ...Object.fromEntries(Object.entries(SCHEMA).map(([path, text]) => [path, sides(text)[0]])),
    ...node("one", lines.join("\n"), 'import { byName, byParts } from "../../helper.js";'),
    "src/helper.js":
      'export const byName = (r) => r.amount ?? 0;\nexport const byParts = (r) => r["amo" + "unt"] ?? 0;',
  });
  const before = pen.withStubs().tree("src");
  const { stderr } = pen.fails(/Nothing was written[^]*--force/, "rename", "field", "amount", "balance");
  for (const at of lines.keys()) assertHas(stderr, new RegExp(`oneU.ts:${at + 3}:\\d+: error: `));
  assert.equal(pen.tree("src"), before);
});

test("rows that are kept, sorted, logged and passed to typed helpers need no --force", async () => {
  const { stderr, assertSameOutputs } = await renames(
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
  await assertSameOutputs();
});

test.run();
