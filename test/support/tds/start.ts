import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPO, tempFolder } from "../playpen.js";
import { freePort, startServer } from "../servers.js";
import type { Settings } from "./server.js";

const PASSWORD = "hunter2;[Pa55]'é";

/** Starts the test server in a process of its own, since running `gen` blocks this one. */
export async function startTds() {
  const [folder, port] = [tempFolder(), await freePort()];
  const logPath = join(folder, "log.jsonl");
  const server = {
    login: { host: "127.0.0.1", port, database: "risk", user: "loader", password: PASSWORD },

    /** Sets how later connections behave, and empties the log. */
    set(settings: Partial<Settings> = {}) {
      writeFileSync(join(folder, "settings.json"), JSON.stringify({ password: PASSWORD, ...settings }));
      writeFileSync(logPath, "");
    },

    log: () =>
      readFileSync(logPath, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),

    /** Runs a statement through FreeTDS, and gives the lines that it prints. */
    tsql(sql: string) {
      const conf = join(folder, "freetds.conf");
      writeFileSync(conf, "[global]\ntds version = 7.4\nclient charset = UTF-8\n");
      const args = [
        "-H",
        "127.0.0.1",
        "-p",
        String(port),
        "-U",
        "loader",
        "-P",
        PASSWORD,
        "-o",
        "fhq",
        "-t",
        "|",
      ];
      const { stdout, stderr } = spawnSync("tsql", args, {
        input: `${sql}\ngo\nexit\n`,
        encoding: "utf8",
        env: { PATH: process.env.PATH, FREETDSCONF: conf, LC_ALL: "C.UTF-8" },
        timeout: 30_000,
      });
      return (stdout || stderr).split("\n").filter(Boolean);
    },
  };
  server.set();
  const command = [
    process.execPath,
    "--import",
    "tsx",
    join(import.meta.dirname, "server.ts"),
    String(port),
    folder,
  ];
  await startServer(command, { cwd: REPO }, async () => server.log().length > 0);
  return server;
}

/** A self-signed certificate for a host's name. */
export function certificate(name: string) {
  const cwd = tempFolder();
  const args = `req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key -out cert -subj /CN=${name} -addext subjectAltName=DNS:${name}`;
  execFileSync("openssl", args.split(" "), { cwd, stdio: "ignore" });
  const path = join(cwd, "cert");
  return { path, tls: { key: readFileSync(join(cwd, "key"), "utf8"), cert: readFileSync(path, "utf8") } };
}
