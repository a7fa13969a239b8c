import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { didYouMean, explain, PlaypenError } from "../../runtime/errors.js";
import type { Config } from "../../runtime/run/job.js";

const text = z.string({ error: "must be text" }).optional();
const shape = { python: text, "database-conn-path": text, PLAY: z.unknown().optional() };

/** Reads the playpen's `config.yaml`. */
export function readConfig(root: string): Config {
  const path = join(root, "config.yaml");
  let settings: unknown;
  try {
    settings = parse(readFileSync(path, "utf8"), { logLevel: "error" }) ?? {};
  } catch (error) {
    throw explain("cannot read config.yaml", error);
  }
  const result = z.strictObject(shape, { error: "must hold lines of key: value" }).safeParse(settings);
  if (result.success) return { python: result.data.python };
  const problems = result.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => `${key} is not a setting${didYouMean(key, Object.keys(shape))}`)
      : [`${issue.path.join(".") || "the file"} ${issue.message}`],
  );
  throw new PlaypenError(`config.yaml: ${problems.join("; ")}`);
}
