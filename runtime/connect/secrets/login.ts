import { existsSync, readFileSync } from "node:fs";
import { PlaypenError } from "../../core/errors.js";
import type { Context } from "../connector.js";
import type { Login } from "../database/database.js";
import { didYouMean, explain } from "../errors.js";
import { openSecretStore } from "./open.js";
import { isLoopback, secretPath, type Secret } from "./store.js";

/** The keys of a connection's secret. */
export const LOGIN_KEYS = ["host", "port", "database", "user", "password", "sslmode", "sslrootcert"];

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/** Where Debian, Red Hat and macOS keep the certificates that they trust. Elsewhere, Node's own are used. */
const SYSTEM_CERTIFICATES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

/** The login at a statement's `connection=`, or else at the configured `database-conn-path`. */
export function readLogin(connection: string | undefined, run: Context): Promise<Login> {
  const given = connection ?? run.config.connection;
  if (given === undefined) {
    throw new PlaypenError(
      'no connection is set: add connection="<path>", or database-conn-path to config.yaml. For a file, add db=csv',
    );
  }
  const path = secretPath(given);
  return run.shared(`login ${path}`, async () => {
    const store = await openSecretStore();
    const secret = await store.get(path);
    if (secret === undefined) {
      const near = didYouMean(path, await store.list("").catch(() => []));
      throw new PlaypenError(
        `there is no secret ${path} in ${store.name}${near || `; make it with: gen secret set ${path} host=… user=…`}`,
      );
    }
    run.secrets.add(secret.password ?? "", "***");
    return loginOf(secret, `the secret ${path}`);
  });
}

/** Checks a connection's secret. `name` is what messages call it. */
export function loginOf(secret: Secret, name: string): Login {
  const {
    host = secret.hostname,
    user = secret.username,
    database = secret.dbname,
    port,
    password = "",
    sslmode,
    sslrootcert,
  } = secret;
  if (!host || !user) throw new PlaypenError(`${name} has no ${host ? "user" : "host"}`);
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) > 0 && Number(port) < 65_536))
    throw new PlaypenError(`${name} has a port that is not 1 to 65535`);
  if (sslmode !== undefined && !SSL_MODES.includes(sslmode))
    throw new PlaypenError(`${name} has an sslmode that is not one of ${SSL_MODES.join(", ")}`);
  if (sslrootcert === "system" && sslmode === "disable")
    throw new PlaypenError(`${name} has sslrootcert=system, which does not go with sslmode=disable`);
  const caFile =
    sslrootcert === "system"
      ? (process.env.SSL_CERT_FILE ?? SYSTEM_CERTIFICATES.find((path) => existsSync(path)))
      : sslrootcert;
  const isOptional = sslmode === undefined || sslmode === "allow" || sslmode === "prefer";
  const needsTls =
    sslmode !== "disable" &&
    !(isOptional && sslrootcert !== "system" && isLoopback(host.replace(/\\.*/, "")));
  try {
    return {
      host,
      port: port === undefined ? undefined : Number(port),
      database,
      user,
      password,
      needsTls,
      triesTls: sslmode === "disable" ? "never" : sslmode === "prefer" ? "first" : "second",
      ca: caFile && readFileSync(caFile, "utf8"),
    };
  } catch (error) {
    throw explain(`cannot read the sslrootcert of ${name}`, error);
  }
}
