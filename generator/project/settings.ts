import { join } from "node:path";
import { isPresent } from "../../runtime/connect/files/paths.js";
import { userConfigFolder } from "../../runtime/connect/secrets/store.js";
import type { Config } from "../../runtime/engine/run/job.js";

/** The user's own `config.yaml`, overridden by the playpen's. Its parser is loaded only if there is one. */
export async function loadConfig(root = ""): Promise<Config> {
  const paths = [join(userConfigFolder(), "config.yaml"), join(root, "config.yaml")].filter((path) =>
    isPresent(path),
  );
  return paths.length === 0 ? {} : (await import("./config.js")).readConfig(paths);
}
