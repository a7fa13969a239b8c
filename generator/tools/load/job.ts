import { readFileSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join, resolve } from "node:path";
import { unescape } from "node:querystring";
import * as z from "zod";
import { isPlainObject, list, PlaypenError, quote } from "../../../runtime/entries/basics.js";
import { CONNECTORS, databaseNamed, loginOf } from "../../../runtime/entries/connectors.js";
import { openDatabase, type Run, type Server } from "../../../runtime/entries/data.js";
import type { Destination } from "./destination.js";
import type { LoadFile } from "./files.js";

const LARGEST_JOB_BYTES = 1024 * 1024;

function use(...known: string[]): z.ZodType<string> {
  const error = (issue: { input?: unknown }): string =>
    `is ${typeof issue.input === "string" ? `the unknown ${quote(issue.input)}` : "missing"}; it can be ${list(known)}`;
  return z.enum(known, { error });
}

const text = z.string({ error: "must be text" });
const transform = z.strictObject({
  use: use(...["ExtraColumns", "Columns", "Flatten"].map((name) => `runner.iov2.transform#${name}Transform`)),
});
const step = z.strictObject({
  use: use(...["Input", "CreateTable", "Output", "CollectMeta"].map((name) => `runner.iov2.steps#${name}`)),
  transforms: z.array(transform).optional(),
});

// A key that is not known here may change what the job means, so it is an error too.
const schema = z.object({
  input: z.strictObject({
    use: use("xsv.iov2#XsvInput2"),
    source: text,
    delimiter: text.optional(),
    encoding: text.optional(),
    includes_header: z.boolean({ error: "must be true or false" }).optional(),
  }),
  output: z.strictObject({
    use: use("call:runner.iov2.db#todb"),
    dbo: text,
    schema: text.optional(),
    tablename: text,
  }),
  steps: z.array(step).optional(),
});

/** A job file: one file to load, and the way to its database. */
export interface LoadJob {
  readonly file: LoadFile;
  connect(run: Run): Promise<Destination>;
}

/** Reads a job file. Gives nothing if the path is any other kind of file. */
export function readJobFile(path: string): LoadJob | undefined {
  const json = jobJson(path);
  if (json === undefined) return undefined;
  const result = schema.safeParse(json);
  if (!result.success) {
    const problems = result.error.issues.map((issue) => {
      const problem =
        issue.code === "unrecognized_keys"
          ? `has ${list(issue.keys)}, which is not supported`
          : issue.message;
      return `${path}: ${issue.path.join(".")} ${problem}`;
    });
    throw new PlaypenError(problems.join("\nerror: "));
  }
  const { input, output } = result.data;
  const options = {
    db: "csv",
    ...(input.includes_header !== undefined && { header: String(input.includes_header) }),
    ...(input.delimiter && { delim: input.delimiter }),
    ...(input.encoding && { encoding: input.encoding }),
  };
  const source = resolve(dirname(path), input.source);
  return {
    file: {
      path: source,
      shown: source === input.source ? source : join(dirname(path), input.source),
      table: output.tablename,
      options,
    },
    connect: async (run) => ({ ...(await connectTo(output.dbo, path, run)), schema: output.schema }),
  };
}

function jobJson(path: string): unknown {
  try {
    if (!/\.json$/i.test(path) || statSync(path).size > LARGEST_JOB_BYTES) return undefined;
    const json: unknown = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    return isPlainObject(json) && isPlainObject(json.input) && "use" in json.input ? json : undefined;
  } catch {
    // Loading it as data reports why it cannot be read.
    return undefined;
  }
}

async function connectTo(dbo: string, path: string, run: Run): Promise<Omit<Destination, "schema">> {
  const file = /^duckdb:\/\/\/(.+)$/.exec(dbo)?.[1];
  if (file !== undefined)
    return {
      kind: "duckdb",
      database: await openDatabase(
        { options: { db: "duckdb", file: resolve(dirname(path), file) }, run },
        { table: "" },
      ),
    };
  const kind = /^postgres(?:ql)?[+:]/.test(dbo) ? "pg" : /^mssql[+:]/.test(dbo) ? "mssql" : undefined;
  if (kind === undefined || !URL.canParse(dbo))
    throw new PlaypenError(`${path}: output.dbo must be a postgresql://, mssql:// or duckdb:/// URL`);
  const url = new URL(dbo);
  const env = kind === "pg" ? process.env : {};
  const secret = {
    host: url.hostname.replaceAll(/[[\]]/g, "") || "localhost",
    port: url.port || env.PGPORT,
    database: unescape(url.pathname.slice(1)),
    user: unescape(url.username) || env.PGUSER || userInfo().username,
    password: unescape(url.password) || env.PGPASSWORD,
    sslmode: url.searchParams.get("sslmode"),
    sslrootcert: url.searchParams.get("sslrootcert"),
  };
  run.secrets.add(secret.password ?? "", "***");
  const given = Object.entries(secret).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return {
    kind,
    database: await (databaseNamed(CONNECTORS, kind) as Server).open(
      loginOf(Object.fromEntries(given), `${path}: output.dbo`),
    ),
  };
}
