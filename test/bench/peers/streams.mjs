import { createReadStream, createWriteStream } from "node:fs";
import { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { parse } from "csv-parse";
import { stringify } from "csv-stringify";

const score = new Transform({
  objectMode: true,
  transform({ id, grade, region, ...numbers }, _, done) {
    const [amount, pd, lgd] = [Number(numbers.amount), Number(numbers.pd), Number(numbers.lgd)];
    done(null, { id, grade, region, amount, pd, lgd, loss: amount * pd * lgd });
  },
});

const [input, output] = process.argv.slice(2);
await pipeline(
  createReadStream(input),
  parse({ columns: true }),
  score,
  stringify({ header: true }),
  createWriteStream(output),
);
