import { join } from "node:path";
import { isPresent, userConfigFolder, type Config } from "../../runtime/entries/basics.js";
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
