// Times every job on the tape, or those in BENCH_JOBS.
import { Playpen } from "../support/playpen.js";
import { writeRows } from "./loans.js";
import { race, report, timeGen } from "./measure.js";
import { assertSameRows, duckPeer, pythonPeer } from "./peers.js";
import { JOB_FILES, JOBS, PREPARATION } from "./tape-jobs.js";
import { TAPE_ROWS, tapeRow } from "./tape-rows.js";

const POLARS = `import polars as pl
def tape(ending):
    scan = {'jsonl': pl.scan_ndjson, 'parquet': pl.scan_parquet}.get(ending, lambda path: pl.scan_csv(path, try_parse_dates=True))
    return scan(f'input/tape.{ending}')
def scored(frame):
    balance = pl.col('balance')
    return frame.with_columns(loss=balance * pl.col('pd') * pl.col('lgd'), interest=balance * pl.col('rate') / 12)
`;

const pen = new Playpen(JOB_FILES);
const names = process.env.BENCH_JOBS?.split(",") ?? Object.keys(JOBS);
writeRows(pen.path("input/tape.csv"), TAPE_ROWS, tapeRow);
if (names.join() !== "csv") duckPeer(PREPARATION, pen)();

console.log(`\nA tape of ${TAPE_ROWS} rows of 16 mixed fields`);
for (const name of names) {
  const { title, outputs, sql, polars } = JOBS[name];
  const ours = () => timeGen(["run", name], pen.root);
  const peers = { "DuckDB in pure SQL": duckPeer(sql, pen), ...pythonPeer("polars", POLARS + polars, pen) };
  ours();
  for (const peer of Object.values(peers)) {
    peer();
    for (const file of outputs)
      await assertSameRows(pen.path(`output/${name}/${file}`), pen.path(`peer/${file}`));
  }
  report(title, await race({ playpen: ours, ...peers }));
}
