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
export function readConfig(paths: readonly string[]): Config {
  return paths.map(readFile).reduce(
    (under, over) => ({
      python: over.python ?? under.python,
      connection: over.connection ?? under.connection,
      brokerConnection: over.brokerConnection ?? under.brokerConnection,
    }),
    {},
  );
}

function readFile(path: string): Config {
  let settings: unknown;
  try {
    settings = parse(readFileSync(path, "utf8").replaceAll(/\r\n?/g, "\n"), { logLevel: "error" }) ?? {};
  } catch (error) {
    throw explain(`cannot read ${path}`, error);
  }
  const result = z.strictObject(shape, { error: "must hold lines of key: value" }).safeParse(settings);
  if (result.success)
    return {
      python: result.data.python,
      connection: result.data["database-conn-path"],
      brokerConnection: result.data["broker-conn-path"],
    };
  const problems = result.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `${key} is not a setting${didYouMean(key, Object.keys(shape))}`)
      : [`${issue.path.join(".") || "the file"} ${issue.message}`],
  );
  throw new PlaypenError(`${path}: ${problems.join("; ")}`);
}
