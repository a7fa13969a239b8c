import { once } from "node:events";
import { createServer, request, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { S3 } from "@aws-sdk/client-s3";
import { tempFolder } from "./playpen.js";
import { findProgram, freePort, startServer, testWithProgram } from "./servers.js";

export const testWithMinio = testWithProgram(
  "minio",
  "micromamba create -y -p DIR -c conda-forge minio-server",
);

export const BUCKET = "bucket";
const credentials = { accessKeyId: "test-user", secretAccessKey: "s3cret-of-the-tests" };

/** A MinIO on loopback, with one bucket. */
export async function startMinio() {
  const [folder, port] = [tempFolder(), await freePort()];
  const endpoint = `http://127.0.0.1:${port}`;
  const command = [findProgram("minio") ?? "minio", "server", join(folder, "data"), "--quiet"];
  const launch = () =>
    startServer(
      [...command, "--address", `127.0.0.1:${port}`, "--certs-dir", join(folder, "certs")],
      {
        env: {
          HOME: folder,
          PATH: process.env.PATH,
          MINIO_ROOT_USER: credentials.accessKeyId,
          MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
          MINIO_UPDATE: "off",
          MINIO_BROWSER: "off",
          MINIO_CALLHOME_ENABLE: "off",
        },
      },
      async () => (await fetch(`${endpoint}/minio/health/cluster`)).ok,
    );
  let server = await launch();
  const noFiles = {
    AWS_CONFIG_FILE: join(folder, "none"),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, "none"),
  };
  // Only the making of this client is silenced, so that the tests see whether `gen` warns.
  Object.assign(process.env, noFiles, { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" });
  const client = new S3({ endpoint, credentials, region: "us-east-1", forcePathStyle: true });
  delete process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED;
  await client.createBucket({ Bucket: BUCKET });
  const get = async (Key: string) =>
    buffer((await client.getObject({ Bucket: BUCKET, Key })).Body as IncomingMessage);
  return {
    client,
    port,
    env: {
      ...noFiles,
      // With a name in place of an address, only path-style requests reach the bucket.
      AWS_ENDPOINT_URL_S3: `http://localhost:${port}`,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    get,
    text: async (key: string) => (await get(key)).toString(),
    put: (Key: string, Body: string | Buffer, more = {}) =>
      client.putObject({ Bucket: BUCKET, Key, Body: Buffer.from(Body), ...more }),
    uploads: async (key: string) =>
      (await client.listMultipartUploads({ Bucket: BUCKET, Prefix: key })).Uploads?.length ?? 0,
    stop: () => server.stop(),
    restart: async () => void (server = await launch()),
  };
}

/** One request on its way to the server. */
export interface Passage {
  kind: "read" | "part" | "copy" | "complete" | "other";
  /** Sends it on, and gives the answer without passing that back. */
  ask: () => Promise<IncomingMessage>;
  response: ServerResponse;
}

/** A proxy on loopback, for faults at an exact moment. `meddle` gives true if it has dealt with a request. */
export async function startProxy(port: number, meddle: (passage: Passage) => unknown) {
  const server = createServer(async (incoming, response) => {
    const { method, url: path = "", headers } = incoming;
    try {
      const body = await buffer(incoming);
      const ask = () =>
        new Promise<IncomingMessage>((resolve, reject) =>
          request({ host: "127.0.0.1", port, method, path, headers, agent: false }, resolve)
            .on("error", reject)
            .end(body),
        );
      if ((await meddle({ kind: kindOf(incoming), ask, response })) === true) return;
      const answer = await ask();
      answer.on("error", () => response.destroy());
      response.on("close", () => answer.destroy());
      answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers));
    } catch {
      response.destroy();
    }
  });
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function kindOf({ method, url = "", headers }: IncomingMessage): Passage["kind"] {
  if (method === "GET" && headers["if-match"]) return "read";
  if (method === "PUT") return headers["x-amz-copy-source"] ? "copy" : "part";
  return method === "POST" && url.includes("uploadId=") ? "complete" : "other";
}
