import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt, didYouMean, list, PlaypenError } from "../../../runtime/entries/basics.js";
import {
  Journal,
  keptRuns,
  pastRecords,
  readRecord,
  type RunRecord,
} from "../../../runtime/entries/supervisor.js";

/** A record of any version, of a run that has published. */
export interface FoundRecord extends Partial<RunRecord> {
  readonly name: string;
  /** Its file, from the root. */
  readonly path: string;
}

/** The name of the run that an argument means, if a playpen has one: `march`, or `output/march`. */
export function runNamed(root: string, given: string): string | undefined {
  const name = given
    .replaceAll("\\", "/")
    .replace(/^(?:.*\/)?output\/(?=.)/, "")
    .replace(/\/(?:_run\/?)?$/, "");
  return existsSync(join(root, "output", name, "_run")) ? name : undefined;
}

/** A hint for a name that is no run's. */
export function nearestRun(root: string, given: string): string {
  const names =
    attempt(() => readdirSync(join(root, "output")))?.filter((name) => runNamed(root, name)) ?? [];
  return didYouMean(given, names) || (names.length === 0 ? "" : `; the runs are ${list(names)}`);
}

/** The record of the last run of a name that has published. A later one that failed before that has changed no output. */
export function lastPublished(root: string, name: string): FoundRecord {
  const folder = `output/${name}/_run`;
  const hasPublished = ({ status, outputs = [] }: Partial<RunRecord>): boolean =>
    status === "succeeded" || outputs.length > 0;
  const damaged = (path: string): Error =>
    new PlaypenError(`${folder}/${path} is damaged: it is not the JSON of a run's record`);
  if (keptRuns(join(root, folder)).some((kept) => Journal.open(kept.folder)))
    throw new PlaypenError(
      `the last run named ${name} stopped half-way through publishing; finish it with gen run --resume first`,
    );
  if (existsSync(join(root, folder, "run.json"))) {
    const latest = attempt(() => readRecord(join(root, folder, "run.json")));
    if (latest?.status === undefined) throw damaged("run.json");
    if (hasPublished(latest)) return inFolder(latest, name, `${folder}/run.json`);
  }
  for (const { path, record } of pastRecords(join(root, folder))) {
    if (record.status === undefined) throw damaged(path);
    if (hasPublished(record)) return inFolder(record, name, `${folder}/${path}`);
  }
  throw new PlaypenError(`no run named ${name} has published anything`);
}

/** A run's folder may have been copied or renamed. Its record then stands for the files that are beside it. */
function inFolder(record: Partial<RunRecord>, name: string, path: string): FoundRecord {
  const { name: first = name, inputs = [], outputs = [] } = record;
  const moved = (file: string): string =>
    file.startsWith(`output/${first}/`) ? `output/${name}/${file.slice(`output/${first}/`.length)}` : file;
  return {
    ...record,
    name,
    path,
    inputs: inputs.map((input) => ({ ...input, source: moved(input.source) })),
    outputs: outputs.map((output) => ({ ...output, target: moved(output.target) })),
  };
}
