import { readFileSync } from "node:fs";
import { parse } from "yaml";
import * as z from "zod";
import { didYouMean, explain, PlaypenError, type Config } from "../../runtime/entries/basics.js";

const text = z.string({ error: "must be text" }).optional();
const shape = {
  python: text,
  "database-conn-path": text,
  "broker-conn-path": text,
  PLAY: z.unknown().optional(),
};

/** Reads `config.yaml` files, each of which overrides those before it. */
export function readConfig(paths: readonly string[], warn: (text: string) => void): Config {
  return paths
    .map((path) => readFile(path, warn))
    .reduce(
      (under, over) => ({
        python: over.python ?? under.python,
        connection: over.connection ?? under.connection,
        brokerConnection: over.brokerConnection ?? under.brokerConnection,
      }),
      {},
    );
}

function readFile(path: string, warn: (text: string) => void): Config {
  let settings: unknown;
  try {
    settings = parse(readFileSync(path, "utf8").replaceAll(/\r\n?/g, "\n"), { logLevel: "error" }) ?? {};
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
  const result = z.object(shape, { error: "must hold lines of key: value" }).safeParse(settings);
  if (!result.success)
    throw new PlaypenError(
      `${path}: ${result.error.issues.map((issue) => `${issue.path.join(".") || "the file"} ${issue.message}`).join("; ")}`,
    );
  for (const key of Object.keys(settings as object).filter((each) => !Object.hasOwn(shape, each)))
    warn(`${path}: warning: ${key} is not a setting, and is ignored${didYouMean(key, Object.keys(shape))}`);
  return {
    python: result.data.python,
    connection: result.data["database-conn-path"],
    brokerConnection: result.data["broker-conn-path"],
  };
}
