import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { findProgram, freePort, startServer } from "./servers.js";

export const PASSWORD = `hushed 'word";`;

const NOBODY = 65_534;

/** PostgreSQL and PgBouncer refuse to run as root. */
export const SERVER_USER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

/** A temporary folder with these files, which a server's user owns. */
export function serverFolder(files: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "playpen-postgres-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o600 });
  for (const name of SERVER_USER ? [".", ...Object.keys(files)] : [])
    chownSync(join(folder, name), NOBODY, NOBODY);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 9 }));
  return folder;
}

/** Starts PostgreSQL on loopback, with the superuser `etl`. `files` are put beside its data. */
export async function startPostgres(
  settings: string[] = [],
  files: Record<string, string> = {},
  insistsOnTls = false,
) {
  const bin = dirname(String(findProgram("initdb")));
  const options = { cwd: serverFolder({ password: PASSWORD, ...files }), ...SERVER_USER };
  execFileSync(
    join(bin, "initdb"),
    "-D data -U etl --pwfile password -A scram-sha-256 -E UTF8 --locale=C --no-sync".split(" "),
    options,
  );

  const login = {
    host: "127.0.0.1",
    port: await freePort(),
    database: "postgres",
    user: "etl",
    password: PASSWORD,
  };
  const connect = async () => {
    const client = new pg.Client({
      ...login,
      ssl: insistsOnTls && { rejectUnauthorized: false },
      types: { getTypeParser: () => String },
    }).on("error", () => {});
    await client.connect();
    return client;
  };
  /** Runs SQL, and gives the last result's rows as text. */
  const sql = async (text: string) => {
    const client = await connect();
    const results = [await client.query({ text, rowMode: "array" }).finally(() => client.end())].flat();
    return results.at(-1)?.rows ?? [];
  };
  const flags = [
    `port=${login.port}`,
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=off",
    ...settings,
  ].flatMap((each) => ["-c", each]);
  const start = () =>
    startServer([join(bin, "postgres"), "-D", "data", ...flags], options, () => sql("select 1"), "SIGQUIT");
  let server = await start();
  const restart = async () => void (server = await start());
  return { login, bin, sql, connect, stop: () => server.stop(), restart };
}
