import type { Context } from "../../connect/connector.js";
import { digestOf } from "../../connect/digest.js";
import { storeOf } from "../../connect/lookup.js";
import type { Expanded } from "../../connect/params/params.js";
import { grouped, PlaypenError } from "../../core/errors.js";
import type { Contents } from "./record.js";

/** How something that a record names stands now. */
export interface Standing {
  readonly status: "matches" | "changed" | "missing" | "unreadable" | "unchecked";
  readonly detail?: string;
}

/** The path of a name in a record, which shows `env` parameters as they were written. */
export function recordedPath({ secrets }: Context, shown: string): Expanded {
  const text = shown.replaceAll(/\$\{env\.([\w-]+)\}/g, (_, name: string) => {
    const value = secrets.readEnv(name);
    if (value === undefined) throw new PlaypenError(`set ${name} in the environment, as it was for the run`);
    return value;
  });
  return { text, shown };
}

/** Whether a file or an object still has the contents that a record gives it. */
export async function recheck(run: Context, name: string, contents: Contents): Promise<Standing> {
  const { status, detail } = await standingOf(run, name, contents);
  const variable = /^(?:changed|missing)$/.test(status) ? /\$\{env\.([\w-]+)\}/.exec(name)?.[1] : undefined;
  const details = [detail, variable && `or ${variable} is not as it was for the run`].filter(Boolean);
  return { status, ...(details.length > 0 && { detail: details.join(", ") }) };
}

async function standingOf(
  run: Context,
  name: string,
  { sha256, bytes, version }: Contents,
): Promise<Standing> {
  if (sha256 === undefined && version === undefined) return { status: "unchecked", detail: "it has no hash" };
  try {
    const path = recordedPath(run, name);
    const now = await storeOf(run.connectors, path.text).bytesAt(path, run);
    if (now === undefined) return { status: "missing" };
    if (now.version === undefined)
      return { status: "unchecked", detail: "it is no plain file, and cannot be read again" };
    if (sha256 === undefined)
      return now.version === version
        ? { status: "matches" }
        : { status: "changed", detail: "it has been written since" };
    if (now.size !== bytes)
      return {
        status: "changed",
        detail: `it had ${grouped(bytes ?? 0)} bytes, and has ${grouped(now.size ?? 0)}`,
      };
    return { status: (await digestOf(now)).sha256 === sha256 ? "matches" : "changed" };
  } catch (error) {
    if (!(error instanceof PlaypenError)) throw error;
    return { status: "unreadable", detail: run.secrets.conceal(error.message) };
  }
}
