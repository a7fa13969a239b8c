import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { testIf } from "./needs.js";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** Where a server's program is, if it is installed. */
export function findProgram(name: string) {
  const versions = existsSync(DEBIAN_POSTGRES)
    ? readdirSync(DEBIAN_POSTGRES).map((version) => join(DEBIAN_POSTGRES, version, "bin"))
    : [];
  return [...versions, "/usr/sbin", ...(process.env.PATH ?? "").split(delimiter)]
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** uvu's `test` if a program is installed, and otherwise a skip with the command that installs it. */
export function testWithProgram(name: string, install: string) {
  const isThere = findProgram(name) !== undefined;
  if (!isThere && process.env.PLAYPEN_TEST_NO_SKIP) throw new Error(`${name} is not installed: ${install}`);
  return testIf(isThere, `${name} is not on the PATH; install it with: ${install}`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts a server, and waits until `isReady`. It is stopped by its id, at the latest when the tests end. */
export async function startServer(
  command: string[],
  options: object,
  isReady: () => Promise<unknown>,
  signal: NodeJS.Signals = "SIGKILL",
) {
  const child = spawn(command[0], command.slice(1), { stdio: "ignore", ...options });
  const exited = once(child, "exit");
  child.unref();
  process.prependListener("exit", () => child.kill(signal));
  for (let tries = 0; !(await isReady().catch(() => false)); tries++) {
    if (tries > 600 || child.exitCode !== null) throw new Error(`${command.join(" ")} did not start`);
    await setTimeout(100);
  }
  return {
    async stop() {
      child.ref();
      child.kill(signal);
      await exited;
    },
  };
}
