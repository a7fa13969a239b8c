import { S3Client } from "@aws-sdk/client-s3";
import { sha256 } from "../../connect/digest.js";

/** How long a server may stay silent before a request is given up and tried again. */
export const SILENCE_MS = 30_000;

const CONNECT_MS = 10_000;

/** A client, and which server it talks to. */
export interface Connection {
  readonly client: S3Client;
  /** Tells servers apart without showing their address, which may hold a password. */
  readonly server: string;
}

/** Makes a client from the SDK's usual settings. Nothing is sent to S3 yet. */
export async function connect(): Promise<Connection> {
  // The SDK's version is pinned, so what its later versions need is nothing that a user can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { config } = new S3Client({});
  const endpoint = await config.serviceConfiguredEndpoint?.();
  const region = await config.region().catch(() => process.env.AWS_DEFAULT_REGION || "us-east-1");
  // A paused read keeps its socket, so with a limit the inputs could wait for each other for ever.
  const agent = { keepAlive: true, maxSockets: Infinity };
  const client = new S3Client({
    region,
    followRegionRedirects: true,
    forcePathStyle: Boolean(endpoint),
    // Not every server knows the newer checksums. Each part carries an MD5 instead.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: {
      connectionTimeout: CONNECT_MS,
      socketTimeout: SILENCE_MS,
      httpAgent: agent,
      httpsAgent: agent,
    },
  });
  const server = sha256(endpoint ?? "").slice(0, 16);
  return { client, server };
}
