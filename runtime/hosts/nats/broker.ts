import { jetstreamManager } from "@nats-io/jetstream";
import { connect, RequestError, type NatsConnection } from "@nats-io/transport-node";
import { reasonOf } from "../../connect/errors.js";
import { readLogin } from "../../connect/secrets/login.js";
import { PlaypenError } from "../../core/errors.js";
import type { Run } from "../../engine/run/run.js";
import { aliveSubject } from "./protocol.js";

const CONNECT_MS = 4000;
const PING_MS = 5000;

/** The start of the name of every run's stream. */
export const STREAM_PREFIX = "playpen-";

/** Connects to the run's broker. A worker outlasts a restart of the broker, and a run does not. */
export async function connectBroker(run: Run, reconnect: boolean): Promise<NatsConnection> {
  const { url = "", connection = run.config.brokerConnection } = run.settings.broker ?? {};
  const { hostname, host, protocol } = new URL(url);
  const login = connection === undefined ? undefined : await readLogin(connection, run);
  if (login !== undefined && login.host.toLowerCase() !== hostname.replaceAll(/[[\]]/g, "").toLowerCase()) {
    throw new PlaypenError(
      `the secret ${connection} is for the host ${login.host}, so it is not sent to ${hostname}`,
    );
  }
  const needsTls = protocol === "tls:" || login?.needsTls === true || login?.ca !== undefined;
  try {
    const broker = await connect({
      servers: host,
      name: "playpen",
      timeout: CONNECT_MS,
      pingInterval: PING_MS,
      maxPingOut: 3,
      reconnect,
      maxReconnectAttempts: -1,
      ...(login && { user: login.user, pass: login.password }),
      ...(needsTls && { tls: { ...(login?.ca !== undefined && { ca: login.ca }) } }),
    });
    await jetstreamManager(broker).catch((error: unknown) =>
      broker.close().then(() => Promise.reject(error)),
    );
    return broker;
  } catch (error) {
    const reason = reasonOf(error);
    const hint = /authorization/i.test(reason)
      ? "; give its login with --connection"
      : /jetstream/i.test(reason)
        ? "; start it with -js"
        : "";
    throw new PlaypenError(`cannot use the broker at ${host}: ${reason}${hint}`);
  }
}

/** Removes the streams of runs that were killed. The broker itself says that nobody listens for them. */
export async function removeDeadStreams(broker: NatsConnection): Promise<void> {
  const { streams } = await jetstreamManager(broker);
  for await (const name of streams.names()) {
    if (!name.startsWith(STREAM_PREFIX)) continue;
    const isDead = await broker.request(aliveSubject(name)).then(
      () => false,
      (error: unknown) => error instanceof RequestError && error.isNoResponders(),
    );
    // Another worker may remove it first.
    if (isDead) await streams.delete(name).catch(() => false);
  }
}
