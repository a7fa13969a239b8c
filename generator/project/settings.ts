import { join, resolve } from "node:path";
import {
  DEFAULT_JOB,
  isPresent,
  JOB_OPTIONS,
  userConfigFolder,
  type Config,
  type Job,
} from "../../runtime/entries/basics.js";
import { Diagnostics } from "../compiler/diagnostics.js";
import { DiagnosticsError, formatDiagnostics } from "../compiler/format-diagnostics.js";
import { CONFIG } from "../compiler/sources.js";
import { readCode } from "./find.js";

/** The user's own `config.yaml`, overridden by the playpen's. Its parser is loaded only if there is one. */
export async function loadConfig(root: string, warn: (text: string) => void): Promise<Config> {
  let config: Config = {};
  for (const path of [join(userConfigFolder(), CONFIG), join(root, CONFIG)].filter((each) =>
    isPresent(each),
  )) {
    const diagnostics = new Diagnostics();
    const { run } =
      (await import("../compiler/config.js")).readSettings(readCode("", path), diagnostics) ?? {};
    if (run === undefined) throw new DiagnosticsError(diagnostics);
    for (const text of formatDiagnostics(diagnostics)) warn(text);
    config = {
      ...config,
      ...Object.fromEntries(Object.entries(run).filter(([, value]) => value !== undefined)),
    };
  }
  return config;
}

/** A playpen's job options, with those of another file laid over them. Their reader is slow to load, so it is loaded only if there are any. */
export async function loadJob(root: string, shown: string | undefined, path = shown): Promise<Job> {
  const own = resolve(root, JOB_OPTIONS);
  const files = [
    ...(isPresent(own, JOB_OPTIONS) ? [{ path: own, shown: JOB_OPTIONS }] : []),
    ...(shown === undefined ? [] : [{ path: path ?? "", shown }]),
  ];
  return files.length === 0 ? DEFAULT_JOB : (await import("./job-options.js")).readJob(files);
}
