import { openSource } from "../../connect/open.js";
import { list, PlaypenError, show } from "../../core/errors.js";
import { restoreLogs } from "../run/history.js";
import { recheck } from "../run/recheck.js";
import { Run } from "../run/run.js";
import { keptRuns, NOTHING_TO_RESUME, type Staged } from "./journal.js";
import { askedOf } from "./keep.js";
import { Outputs } from "./outputs.js";

/** Publishes what the last run of this name has left unpublished. No step runs. */
export async function resume(run: Run, outputs: Outputs): Promise<void> {
  const [{ staged } = { staged: undefined }] = keptRuns(run.recordFolder);
  if (staged === undefined) throw new PlaypenError(NOTHING_TO_RESUME);
  const { startedAt, state, inputs } = staged;
  const changed = [...changedSettings(run, staged), ...(await changedInputs(run, staged))];
  if (changed.length > 0)
    throw new PlaypenError(
      `cannot resume the run of ${state.resumedFrom ?? startedAt}, since ${list(changed)} ${changed.length === 1 ? "is" : "are"} not the same as then; put that back, or run without --resume`,
    );
  Object.assign(run.state, { resumedFrom: startedAt }, state, { resumable: true });
  [run.resumedJob, run.outputFolder] = [staged.job, staged.outputFolder];
  restoreLogs(run.recordFolder, startedAt);
  // A commit that has begun is finished if any of it cannot be put back.
  await outputs.settleEarlier();
  if (run.isComplete) return;
  outputs.found.push(...inputs);
  await outputs.adopt(staged);
  await outputs.publishAll();
}

function changedSettings(run: Run, { asked, state: { parameters = {} } }: Staged): string[] {
  const now = askedOf(run);
  return Object.keys({ ...asked, ...now })
    .filter((name) => asked[name] !== now[name])
    .map((name) =>
      name.startsWith("var.") && name in parameters ? `${name} (it was ${show(parameters[name])})` : name,
    );
}

/** A table cannot be told from what it was, and an input that the run has written itself is bound to differ. */
async function changedInputs(run: Run, { state, inputs, outputs }: Staged): Promise<string[]> {
  const changed = new Set<string>();
  const own = new Set([
    ...state.outputs.map(({ target }) => target),
    ...outputs.flatMap(({ targets }) => targets.map(({ path }) => path.shown)),
  ]);
  for (const input of state.inputs.filter(({ source }) => !own.has(source))) {
    const { status, detail } = await recheck(run, input.source, input);
    if (status === "unreadable") throw new PlaypenError(detail);
    if (status === "changed" || status === "missing") changed.add(input.source);
  }
  // A pattern may match more by now, or a file may have come into a folder that is searched sooner.
  for (const statement of changed.size > 0 ? [] : inputs) {
    const { name, files = [name] } = await openSource({ ...statement, run, params: run.params() });
    const read = new Set(state.inputs.flatMap(({ node, source }) => (node === statement.node ? source : [])));
    for (const file of files) if (!read.has(file) && !own.has(file)) changed.add(file);
  }
  return [...changed];
}
