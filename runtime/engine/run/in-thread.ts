import { pathToFileURL } from "node:url";
import { PlaypenError } from "../../core/errors.js";
import { MisuseError, userTrace } from "../failure.js";
import type { Process } from "../process.js";
import type { Run } from "./run.js";

/** Makes all that a node can do to its thread end in a failure of the run, with the user's own lines. */
export function guardThread(run: Run): void {
  process.on("uncaughtException", (error) => {
    run.fail(
      new PlaypenError(
        `a node threw outside init, worker and term; is an await missing? ${userTrace(error, run.root)}`,
      ),
    );
  });
  process.exit = (): never => {
    const error = new MisuseError("a node called process.exit; to end early, return or throw");
    run.fail(error);
    throw error;
  };
}

/** Keeps private values out of all that the nodes print. */
export function concealConsole({ secrets }: Run): void {
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const text = typeof chunk === "string" ? chunk : Buffer.from(chunk).toString();
      const concealed = secrets.conceal(text);
      return write(concealed === text ? chunk : concealed, ...rest);
    };
  }
}

/** Loads the bundled process, with the user's nodes. */
export async function loadProcess({ settings, root }: Run): Promise<Process> {
  process.setSourceMapsEnabled(true);
  try {
    const loaded = (await import(pathToFileURL(settings.code?.bundle ?? "").href)) as { default: Process };
    return { ...loaded.default, reads: settings.code?.reads ?? {} };
  } catch (error) {
    throw new PlaypenError(`cannot load the nodes: ${userTrace(error, root)}`);
  }
}
