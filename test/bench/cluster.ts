import { startNats, startWorker } from "../support/nats.js";
import { loanPlaypen, ROWS, untypedNode } from "./loans.js";
import { assertSameFile, race, report, timeGen } from "./measure.js";

const heavy =
  "worker({ pd }: Input) { let loss = 0; for (let path = 0; path < 12_000; path++) loss += Math.exp(-pd * path / 1000); this.out.scored.post({ loss }); }";
const files = {
  "src/p.strm": "in loans -> loans\nnode heavy(loans)(scored) threads=2\nout scored -> scored",
  "src/light.strm": "in loans -> loans\nnode score(loans)(scored) threads=2\nout scored -> scored",
  ...untypedNode("heavy", heavy),
  ...Object.fromEntries(
    ["one", "two"].map((alias) => [
      `${alias}.json`,
      JSON.stringify({ system: { nodes: { [`heavy@${alias}`]: 2, [`score@${alias}`]: 2 } } }),
    ]),
  ),
};
const [pen, large] = [loanPlaypen(files, ROWS / 50), loanPlaypen(files)];
const broker = await startNats();
const workers = await Promise.all(
  ["one", "two", "two"].map((alias) => startWorker(pen, broker.url, "--as", alias)),
);
const on = (alias: string, process: string, root: string) =>
  timeGen(["run", process, "--name", alias, "--options", `${alias}.json`, "--broker", broker.url], root);

const results = await race({
  "two workers": () => on("two", "p", pen.root),
  "one worker": () => on("one", "p", pen.root),
});
assertSameFile(pen.path("output/one/scored.csv"), pen.path("output/two/scored.csv"));
report(`${ROWS / 50} rows through a heavy node, on workers of one thread`, results);

const { cpuSeconds = 0 } = on("two", "light", large.root);
console.log(
  `\nThe coordinating process spends ${((cpuSeconds / ROWS) * 1e6).toFixed(2)} microseconds of CPU on each of ${ROWS} rows, CSV to CSV`,
);
await Promise.all(workers.map(({ stop }) => stop()));
await broker.stop();
