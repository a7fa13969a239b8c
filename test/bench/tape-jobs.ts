// Everyday jobs on the loan tape, each with the same work in DuckDB and in polars.
import { node, schema } from "../support/playpen.js";
import { TAPE_FIELDS, TAPE_ROWS } from "./tape-rows.js";

export interface Job {
  title: string;
  process: string;
  /** Its outputs, which the peers write under `peer/`. */
  outputs: string[];
  sql: string;
  /** Python, in which `tape(path)` scans a file and `scored(frame)` is the node. */
  polars: string;
}

const SCORED = "*, balance * pd * lgd as loss, balance * rate / 12 as interest";
const SCORING = "node score(tape)(scored) threads=2";
const TOTALS = "grade, region, sum(loss) as loss";
const POLARS_TOTALS = "group_by('grade', 'region').agg(pl.col('loss').sum())";
const SOME_LOANS = TAPE_ROWS / 5;

function converting(title: string, from: string, to: string, write: string, scoring = SCORING): Job {
  return {
    title,
    process: `in tape.${from} -> tape\n${scoring}\nout scored -> scored.${to}`,
    outputs: [`scored.${to}`],
    sql: `copy (select ${SCORED} from 'input/tape.${from}') to 'peer/scored.${to}'`,
    polars: `scored(tape('${from}')).${write}('peer/scored.${to}'${to.endsWith("gz") ? ", compression='gzip'" : ""})`,
  };
}

export const JOBS: Record<string, Job> = {
  csv: converting("CSV -> node -> CSV", "csv", "csv", "sink_csv"),
  plain: converting("The same with no threads=", "csv", "csv", "sink_csv", "node score(tape)(scored)"),
  chain: {
    title: "Two nodes with a side input, then both a CSV and a group by",
    process: `in tape.csv -> tape\nin weights.csv -> weights\n${SCORING}
      node weigh(scored, weights)(weighed) threads=2\nout weighed -> weighed.csv
      sql select ${TOTALS} from weighed into totals group by grade, region; threads=2\nout totals -> totals.csv`,
    outputs: ["weighed.csv", "totals.csv"],
    sql: `create temp table weighed as select s.*, balance * weight as capital
        from (select ${SCORED} from 'input/tape.csv') s left join 'input/weights.csv' using (grade);
      copy weighed to 'peer/weighed.csv'; copy (select ${TOTALS} from weighed group by all) to 'peer/totals.csv'`,
    polars: `weighed = scored(tape('csv')).join(pl.scan_csv('input/weights.csv'), on='grade', how='left')
weighed = weighed.with_columns(capital=pl.col('balance') * pl.col('weight')).drop('weight')
pl.collect_all([weighed.sink_csv('peer/weighed.csv', lazy=True), weighed.${POLARS_TOTALS}.sink_csv('peer/totals.csv', lazy=True)])`,
  },
  jsonl: converting("JSON Lines -> node -> JSON Lines", "jsonl", "jsonl", "sink_ndjson"),
  gzip: converting("gzip -> node -> gzip", "csv.gz", "csv.gz", "sink_csv"),
  toparquet: converting("CSV -> node -> Parquet", "csv", "parquet", "sink_parquet"),
  parquet: converting("Parquet -> node -> Parquet", "parquet", "parquet", "sink_parquet"),
  grouped: {
    title: "CSV -> group by",
    process: `in tape.csv -> tape
      sql select grade, region, sum(balance * pd * lgd) as loss from tape into totals group by grade, region; threads=2
      out totals -> totals.csv`,
    outputs: ["totals.csv"],
    sql: `copy (select ${TOTALS} from (select ${SCORED} from 'input/tape.csv') group by all) to 'peer/totals.csv'`,
    polars: `scored(tape('csv')).${POLARS_TOTALS}.sink_csv('peer/totals.csv')`,
  },
  sorted: {
    title: "Parquet -> order by -> Parquet",
    process:
      "in tape.parquet -> tape\nsql from tape into ranked order by balance, id; threads=2\nout ranked -> ranked.parquet",
    outputs: ["ranked.parquet"],
    sql: "copy (from 'input/tape.parquet' order by balance, id) to 'peer/ranked.parquet'",
    polars: "tape('parquet').sort('balance', 'id').sink_parquet('peer/ranked.parquet')",
  },
  expanded: {
    title: `${SOME_LOANS} loans -> 30 rows each -> group by`,
    process: `in some.csv -> tape\nnode project(tape)(years) threads=2
      sql select grade, year, sum(loss) as loss from years into yearly group by grade, year; threads=2\nout yearly -> yearly.csv`,
    outputs: ["yearly.csv"],
    sql: `copy (select grade, year, sum(balance * pd * lgd / year) as loss
      from 'input/some.csv', range(1, 31) as years(year) group by all) to 'peer/yearly.csv'`,
    polars: `years = pl.scan_csv('input/some.csv').join(pl.LazyFrame({'year': range(1, 31)}), how='cross')
loss = pl.col('balance') * pl.col('pd') * pl.col('lgd') / pl.col('year')
years.group_by('grade', 'year').agg(loss=loss.sum()).sink_csv('peer/yearly.csv')`,
  },
};

/** Makes the tape's other files. */
export const PREPARATION = `set TimeZone = 'UTC'; create table tape as from 'input/tape.csv';
  copy tape to 'input/tape.parquet'; copy tape to 'input/tape.jsonl'; copy tape to 'input/tape.csv.gz';
  copy (from tape limit ${SOME_LOANS}) to 'input/some.csv'`;

const scored = `${TAPE_FIELDS} loss:num interest:num`;

export const JOB_FILES = {
  ...schema({
    tape: TAPE_FIELDS,
    ranked: TAPE_FIELDS,
    scored,
    weights: "grade:char weight:num",
    weighed: `${scored} capital:num`,
    totals: "grade:char region:char loss:num",
    years: "id:char grade:char year:int loss:num",
    yearly: "grade:char year:int loss:num",
  }),
  ...node(
    "score",
    "override worker(row: Input) { this.out.scored.post({ loss: row.balance! * row.pd! * row.lgd!, interest: (row.balance! * row.rate!) / 12 }); }",
  ),
  ...node(
    "weigh",
    `private readonly weights = new Map<string | null, number>();
    override async init() { for await (const { grade, weight } of this.in.weights) this.weights.set(grade, weight!); }
    override worker(row: Input) { this.out.weighed.post({ capital: row.balance! * this.weights.get(row.grade)! }); }`,
  ),
  ...node(
    "project",
    `override worker(row: Input) {
      for (let year = 1; year <= 30; year++) this.out.years.post({ year: BigInt(year), loss: (row.balance! * row.pd! * row.lgd!) / year });
    }`,
  ),
  "input/weights.csv": "grade,weight\nA,0.2\nB,0.5\nC,0.75\nD,1\nE,1.5\n",
  "peer/.keep": "",
  ...Object.fromEntries(Object.entries(JOBS).map(([name, job]) => [`src/${name}.strm`, job.process])),
};
