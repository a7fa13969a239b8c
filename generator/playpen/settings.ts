import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../runtime/run/job.js";
import { userConfigFolder } from "../../runtime/stores/secrets/store.js";

/** The user's own `config.yaml`, overridden by the playpen's. Its parser is loaded only if there is one. */
export async function loadConfig(root = ""): Promise<Config> {
  const paths = [join(userConfigFolder(), "config.yaml"), join(root, "config.yaml")].filter((path) =>
    existsSync(path),
  );
  return paths.length === 0 ? {} : (await import("./config.js")).readConfig(paths);
}
