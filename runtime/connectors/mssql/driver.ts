// All that relies on the insides of `mssql` and `tedious` is here, and fails if they are not as expected.
import { createRequire } from "node:module";
import { isIP } from "node:net";
import { checkServerIdentity, type TLSSocket } from "node:tls";
import mssql from "mssql";
import type * as Tedious from "tedious";
import type { Login } from "../../connect/database/database.js";
import { reasonOf } from "../../connect/errors.js";
import { PlaypenError } from "../../core/errors.js";

/** The port of a login that names none. */
export const DEFAULT_PORT = 1433;

const CONNECT_MS = 15_000;

/** A wire type of the driver's. */
export type DataType = Parameters<Tedious.Request["addParameter"]>[1];

/** A column's collation as the wire has it. */
export type Collation = NonNullable<Tedious.Connection["databaseCollation"]>;

/** What the server says of a result's column. */
export interface Metadata {
  readonly colName: string;
  readonly type: DataType;
  readonly dataLength?: number | undefined;
  readonly scale?: number | undefined;
  readonly collation?: Collation | undefined;
}

interface ValueParser {
  readValue: (bytes: Buffer, offset: number, metadata: Metadata, options: object) => { value: unknown };
}

interface Iconv {
  encode(text: string, codePage: string): Buffer;
  decode(bytes: Buffer, codePage: string, options: { stripBOM: boolean }): string;
}

const fromMssql = createRequire(createRequire(import.meta.url).resolve("mssql"));
const fromTedious = createRequire(fromMssql.resolve("tedious"));

/** The copy of tedious that `mssql` uses. */
export const tedious = fromMssql("tedious") as typeof Tedious;

/** The driver's code pages. */
export const iconv = fromTedious("iconv-lite") as Iconv;

/** Whether the driver would pass a column's values through a double, so that we take their bytes instead. */
export function isExact({ type }: Metadata): boolean {
  return /Decimal|Numeric|Money/.test(type.name);
}

// The driver has no hook for decoding, and a cast in SQL cannot be put around every query. Connections
// that are not ours, such as a node's own, keep the driver's behaviour.
const ours = new WeakSet<object>();
const parser = fromTedious("./value-parser.js") as ValueParser;
const { readValue } = parser;
parser.readValue = (bytes, offset, metadata, options) => {
  const result = readValue(bytes, offset, metadata, options) as { value: unknown; offset: number };
  if (typeof result.value === "number" && ours.has(options) && isExact(metadata))
    result.value = bytes.subarray(offset + (metadata.type.name.endsWith("N") ? 1 : 0), result.offset);
  return result;
};

const TYPES = new Map<string, DataType>(
  Object.entries(tedious.TYPES).map(([name, type]) => [name.toLowerCase(), type]),
);
const LENGTHS = Array.from({ length: 18 }, (_, length) => Buffer.of(length));

/** The driver's type for a column, changed to take values that are already bytes. */
export function encodedType({ base, kind }: { base: string; kind: string }): DataType {
  const type = { ...(TYPES.get(base) as DataType), validate: (value: unknown) => value };
  if (kind === "text") return type;
  return {
    ...type,
    generateParameterLength: ({ value }) => LENGTHS[(value as Buffer | null)?.length ?? 0] as Buffer,
    *generateParameterData({ value }) {
      if (value !== null) yield value as Buffer;
    },
  };
}

/** The driver's own statement escapes no names and lacks two of the hints, and it claims the database's collation for every column. */
export function overrideBulkLoad(
  load: Tedious.BulkLoad,
  statement: string,
  collations: ReadonlyArray<Collation | undefined>,
): void {
  load.getBulkInsertSql = () => statement;
  for (const [at, collation] of collations.entries())
    if (collation !== undefined) Object.assign(load.columns[at] ?? {}, { collation });
}

/** The driver goes on parsing what had arrived before the end, and throws if no request is there to take it. */
function absorbLateData(connection: Tedious.Connection): void {
  connection.once("end", () => (connection.request ??= new tedious.Request("", () => {})));
}

/** Logs in. The connection is in no pool, since a pool would replace a lost one outside its transaction. */
export async function logIn(login: Login): Promise<Tedious.Connection> {
  const { host, port = DEFAULT_PORT, database, user, password, needsTls, ca } = login;
  // As in Microsoft's clients, a port makes the name of an instance needless. The driver would drop the port.
  const machine = host.replace(/\\.*/, "");
  // TLS takes no address as a server's name, so for an address the certificate is checked here.
  const isAddress = isIP(machine) !== 0;
  const pool = new mssql.ConnectionPool({
    server: login.port === undefined ? host : machine,
    port,
    user,
    password,
    ...(database !== undefined && { database }),
    connectionTimeout: CONNECT_MS,
    requestTimeout: 0,
    options: {
      // Where TLS is not needed it is still taken if offered, as some servers insist on it.
      encrypt: true,
      trustServerCertificate: !needsTls || isAddress,
      ...(isAddress && { serverName: "localhost" }),
      cryptoCredentialsDetails: ca === undefined ? {} : { ca },
      appName: "playpen",
      useUTC: true,
      abortTransactionOnError: true,
      packetSize: 16_384,
    },
    beforeConnect: (connection) => guardLogin(connection, needsTls, isAddress ? machine : undefined),
  });
  pool.on("error", () => {});
  try {
    if (typeof tedious.Connection.prototype.sendLogin7Packet !== "function")
      throw new Error("this version of tedious is not supported");
    const connection = await (
      pool as unknown as { _poolCreate(): Promise<Tedious.Connection> }
    )._poolCreate();
    ours.add(connection.config.options);
    absorbLateData(connection);
    return connection;
  } catch (error) {
    const reason = reasonOf(error).replace(/^(?:Failed to connect to \S+|Connection lost) - /, "");
    const hint = /certificate|encrypt/.test(reason)
      ? "; add sslrootcert to its secret to trust a certificate, or sslmode=disable to log in unprotected"
      : "";
    throw new PlaypenError(`cannot connect to SQL Server at ${host}:${port}: ${reason}${hint}`);
  }
}

/** Left alone, the driver logs in in clear text when a server declines encryption. */
function guardLogin(connection: Tedious.Connection, needsTls: boolean, address: string | undefined): void {
  const send = connection.sendLogin7Packet.bind(connection);
  connection.sendLogin7Packet = () => {
    if (needsTls && connection.messageIo.tlsNegotiationComplete !== true)
      throw new Error("the server declined to encrypt, so the login was not sent");
    if (needsTls && address !== undefined)
      verify(connection.messageIo.securePair?.cleartext, connection.routingData?.server ?? address);
    // Doing without TLS was allowed for the host in the secret, not for one that it names.
    if (!needsTls && connection.routingData !== undefined)
      throw new Error("the server redirects to another, which needs sslmode=verify-full");
    send();
  };
}

function verify(socket: TLSSocket | undefined, host: string): void {
  // The name is looked at only once the chain has passed, and the name that was sent is a stand-in.
  const problem = socket?.authorized ? undefined : String(socket?.authorizationError);
  if (socket === undefined || (problem !== undefined && problem !== "ERR_TLS_CERT_ALTNAME_INVALID"))
    throw new Error(
      `its certificate is not trusted: ${problem
        ?.toLowerCase()
        .replaceAll("_", " ")
        .replace(/\bcert\b/, "certificate")}`,
    );
  const mismatch = checkServerIdentity(host, socket.getPeerCertificate());
  if (mismatch !== undefined) throw mismatch;
}
