import { once } from "node:events";
import { connect } from "node:net";
import { Playpen, tempFolder, until } from "./playpen.js";
import { findProgram, freePort, startServer } from "./servers.js";

/** Starts a JetStream broker on loopback. */
export async function startNats(...flags: string[]) {
  const port = await freePort();
  const command = [
    String(findProgram("nats-server")),
    "-a",
    "127.0.0.1",
    "-p",
    String(port),
    "-js",
    "-sd",
    tempFolder(),
    ...flags,
  ];
  const isUp = async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "data");
    return socket.destroy();
  };
  const start = () => startServer(command, {}, isUp);
  let server = await start();
  const restart = async () => {
    await server.stop();
    server = await start();
  };
  return { url: `nats://127.0.0.1:${port}`, port, stop: () => server.stop(), restart };
}

const workers: Array<() => Promise<unknown>> = [];

/** Ends the workers that a failed test has left, which would keep its file from ending. */
export async function stopWorkers() {
  await Promise.all(workers.splice(0).map((kill) => kill()));
}

/** Starts `gen worker` in a new copy of a playpen's sources. */
export async function startWorker(original: Playpen, url: string, ...args: string[]) {
  const pen = new Playpen(
    Object.fromEntries(Object.entries(original.tree("src")).map(([path, text]) => [`src/${path}`, text])),
  );
  pen.env = { XDG_CONFIG_HOME: original.env.XDG_CONFIG_HOME ?? tempFolder(), TMPDIR: tempFolder() };
  const worker = pen.start("worker", "--broker", url, "--threads", "1", ...args);
  await until("the worker", () => worker.stderr.includes("Serving") || worker.child.exitCode !== null);
  const stop = (signal: NodeJS.Signals = "SIGINT") => (worker.child.kill(signal), worker.ended);
  workers.push(() => stop("SIGKILL"));
  return Object.assign(worker, { pen, stop });
}
