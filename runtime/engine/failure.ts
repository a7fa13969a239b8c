import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { PlaypenError, show } from "../core/errors.js";
import { PACKAGE_ROOT } from "./package-root.js";

const OUR_CODE = join(PACKAGE_ROOT, "dist");

/** One line on what a user's code threw. */
export function headline(thrown: unknown): string {
  if (!(thrown instanceof Error)) return `it threw ${show(thrown)}`;
  return thrown instanceof PlaypenError || thrown.name === "Error"
    ? thrown.message
    : `${thrown.name}: ${thrown.message}`;
}

/** What a user's code threw, with the stack frames that are theirs, and its causes. */
export function userTrace(thrown: unknown, root: string, depth = 0): string {
  if (!(thrown instanceof Error)) return headline(thrown);
  const frames = (thrown.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at .*:\d+:\d+\)?$/.test(line) && !/[( ]node:|[/\\]\.playpen[/\\]/.test(line))
    .filter((line) => !line.includes(pathToFileURL(OUR_CODE).href) && !line.includes(OUR_CODE))
    .filter(
      (line) => !/[/\\]src[/\\](?:queues|processes)[/\\]|[/\\]nodes[/\\](\p{XIDC}+)[/\\]\1\.ts:/u.test(line),
    )
    .map((line) => line.replace(`${pathToFileURL(root).href}/`, "").replace(root + sep, ""));
  const explained = thrown instanceof PlaypenError || thrown.cause === undefined || depth >= 3;
  const cause = explained ? [] : [`  caused by: ${userTrace(thrown.cause, root, depth + 1)}`];
  return [headline(thrown), ...frames, ...cause].join("\n");
}

/** A wrong use of a node's API. It is a fault in the code, so it stops the run even under `on_error=reject`. */
export class MisuseError extends PlaypenError {}
