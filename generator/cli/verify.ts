import { count, grouped, PlaypenError, quote, VERSION } from "../../runtime/entries/basics.js";
import { groupBy } from "../compiler/name-map.js";
import { findPlaypen } from "../project/find.js";
import { lastPublished, nearestRun, runNamed } from "../tools/audit/find-record.js";
import { verify, type Finding } from "../tools/audit/verify.js";
import { withScratchRun } from "../tools/scratch-run.js";
import { isTalking, note, printJson, say, summarize } from "./print.js";
import { alignColumns } from "./terminal.js";

/** With more things of a kind than this, those that match are only counted. */
const MOST_LISTED = 12;

/** `gen verify`. */
export async function verifyCommand(given: string, { json }: { json?: boolean }): Promise<number> {
  const root = findPlaypen(process.cwd());
  const name = runNamed(root, given);
  if (name === undefined)
    throw new PlaypenError(`there is no run named ${quote(given)}${nearestRun(root, given)}`);
  const record = lastPublished(root, name);
  const { id, path, startedAt, version } = record;
  if (id === undefined)
    throw new PlaypenError(
      `${path} has no hashes, so nothing can be verified: ${record.options === undefined ? "its run was killed" : "an earlier version of Playpen wrote it"}`,
    );
  process.chdir(root);
  const findings = await withScratchRun((run) => verify(run, record));
  const wrong = findings.filter(({ status }) => status !== "matches" && status !== "unchecked");
  if (record.status === "failed")
    note(`warning: that run failed after it had published some outputs: ${record.error}`);
  if (version !== VERSION) note(`warning: it ran on Playpen ${version}, and this is ${VERSION}`);
  if (json) printJson({ status: wrong.length === 0 ? "succeeded" : "failed", id, record: path, findings });
  else {
    const unchecked = findings.filter(({ status }) => status === "unchecked").length;
    summarize(`The run ${id} of ${startedAt}, as ${path} has it\n`);
    const listed = isTalking() ? findings : wrong;
    for (const line of alignColumns([...groupBy(listed, ({ kind }) => kind).values()].flatMap(rowsOf)))
      say(line);
    const verdict =
      wrong.length === 0
        ? "All that can be checked matches the record"
        : `${grouped(wrong.length)} of ${grouped(findings.length)} ${wrong.length === 1 ? "does" : "do"} not match the record`;
    summarize(`\n${unchecked === 0 && wrong.length === 0 ? "Everything matches the record" : verdict}`);
  }
  return wrong.length === 0 ? 0 : 1;
}

function rowsOf(findings: readonly Finding[]): string[][] {
  const listed = findings.filter(({ status }) => status !== "matches" || findings.length <= MOST_LISTED);
  const rest = findings.length - listed.length;
  return [
    ...listed.map(({ kind, name, status, detail }) => [kind, name, detail ? `${status}: ${detail}` : status]),
    ...(rest === 0
      ? []
      : [[findings[0]?.kind ?? "", count(rest, listed.length > 0 ? "other file" : "file"), "match"]]),
  ];
}
