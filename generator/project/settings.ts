import { join } from "node:path";
import { isPresent, userConfigFolder, type Config } from "../../runtime/entries/basics.js";

/** The user's own `config.yaml`, overridden by the playpen's. Its parser is loaded only if there is one. */
export async function loadConfig(root: string, warn: (text: string) => void): Promise<Config> {
  const paths = [join(userConfigFolder(), "config.yaml"), join(root, "config.yaml")].filter((path) =>
    isPresent(path),
  );
  return paths.length === 0 ? {} : (await import("./config.js")).readConfig(paths, warn);
}
