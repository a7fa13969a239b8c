// Damages good inputs at random. Each must end in a result or in an error that is meant for users.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_TYPES } from "../support/arbitraries.js";
import { generated } from "../support/generate.js";
import { Playpen, schema } from "../support/playpen.js";
import { readBytes } from "../support/read.js";

const SCHEMA = schema({ a: ALL_TYPES, b: ALL_TYPES });
const CSV =
  'Title\nk,n,i,c,b,d,t,a\n1,(1.5),2,"Łódź ""x""\r\n",true,1 Mar 2025,2025-03-30 02:30:00,"[1,2]"\n2,1e3,,,n,13/03/2025,,{}\n';
const pen = new Playpen({
  ...SCHEMA,
  "input/x.csv": CSV,
  "src/p.strm": "in x -> a\nout a -> y.json\nout a -> y.jsonl\nout a -> y.xlsx",
});
await pen.runs();
const { AQueue } = await pen.queues();

const piece = fc.oneof(
  fc.uint8Array({ maxLength: 3 }),
  fc
    .constantFrom(
      ..."\" ' , ; \n \r ( ) { } [ ] ${ {{ // /* \\ - . = e 9 nil ! __proto__ constructor".split(" "),
      " ",
    )
    .map((text) => Buffer.from(text)),
);
const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 0, 1, 1, 2, 9, 1e6), piece), {
  minLength: 1,
  maxLength: 3,
});

function mutate(original: string | Uint8Array, changes: Array<[number, number, Uint8Array]>) {
  return changes.reduce((bytes, [place, cut, added]) => {
    const at = place % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]);
  }, Buffer.from(original));
}

/** `read` says whether it took the input. Some mutants must be refused, or the test proves nothing. */
function survives(
  title: string,
  original: string | Uint8Array,
  runs: number,
  read: (bytes: Buffer) => unknown,
) {
  test(`damaged ${title} ends in a result or a clear error`, async () => {
    assert.ok(await read(Buffer.from(original)));
    let refused = 0;
    for (const changes of fc.sample(edits, { seed: 21, numRuns: runs, unbiased: true })) {
      const bytes = mutate(original, changes);
      try {
        if (!(await read(bytes))) refused++;
      } catch (error) {
        assert.is(
          error.name,
          "PlaypenError",
          `${(error as Error).stack}\nfor ${JSON.stringify(bytes.toString())}`,
        );
        refused++;
      }
    }
    assert.ok(refused > runs / 4);
  });
}

const generates = async (files: object) =>
  (await generated({ ...SCHEMA, ...files })).diagnostics.errorCount === 0;

survives("CSV", CSV, 3000, (bytes) => readBytes(AQueue, bytes, {}, 16));
for (const [name, runs] of Object.entries({ "y.json": 2000, "y.jsonl": 2000, "y.xlsx": 300 })) {
  survives(name, readFileSync(pen.path(`output/p/${name}`)), runs, (bytes) =>
    readBytes(AQueue, bytes, {}, 4096, name),
  );
}
survives("batch", AQueue.marshal((await readBytes(AQueue, CSV)).rows), 10_000, (bytes) =>
  AQueue.unmarshal(bytes),
);
survives("tables.csv", `${SCHEMA["src/tables.csv"]}\nchild,nofanout,"a, b",a,b\nk keep\n`, 1000, (bytes) =>
  generates({ "src/tables.csv": bytes }),
);
survives("dictionary.csv", SCHEMA["src/dictionary.csv"], 1000, (bytes) =>
  generates({ "src/dictionary.csv": bytes }),
);
survives(
  "where",
  "lower(c) != 'a\\n' && (n + i * 2 >= ${var.x ?? 1} || !b) && d < '2025-03-01' && len(a) == nil",
  3000,
  (bytes) =>
    generates({
      "src/p.strm": Buffer.concat([Buffer.from('in x -> a where="'), bytes, Buffer.from('"\nout a -> y')]),
    }),
);
survives(
  ".strm",
  'name p // note\nin "x y" -> a getsig=s delim=";"\n/* c */ subprocess sub(a)(b) {\n node n((a), null)(b) setsig=s,t lang=python\n}\nout b -> t.${var.t} db=mssql(rows=5 tablock)\n',
  3000,
  (bytes) => generates({ "src/p.strm": bytes }),
);
survives(
  "SQL",
  "in x -> a\nsql select 1 as k, c, a.n, ${var.x} as i from a into b where c like 'a${var.y}%' group by c; // c\nout b -> y",
  120,
  (bytes) => generates({ "src/p.strm": bytes }),
);

test.run();
