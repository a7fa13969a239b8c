import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { PlaypenError } from "../../core/errors.js";
import { explain } from "../errors.js";
import { isLoopback, type Secret, type SecretStore } from "./store.js";

const TIMEOUT_MS = 10_000;
const MOST_REDIRECTS = 3;
const DEFAULT_MOUNT = "secret";

/** The parts of Vault's answers that are read here. */
interface Answer {
  readonly status: number;
  readonly location?: string | undefined;
  readonly data?: Readonly<Record<string, unknown>>;
  readonly errors?: readonly string[];
}

/** A path split at its mount. */
interface Location {
  readonly mount: string;
  readonly rest: string;
  readonly isV2: boolean;
}

/** Secrets in Vault's KV engine, version 1 or 2. A path that starts with no mount is under `secret/`. */
export class Vault implements SecretStore {
  readonly name: string;
  private readonly address: URL;

  constructor(address: string) {
    if (!/^https?:\/\//.test(address) || !URL.canParse(address))
      throw new PlaypenError("VAULT_ADDR must be a URL such as https://vault.example.com:8200");
    this.address = new URL(address.replace(/\/*$/, "/"));
    this.name = `Vault at ${this.address.origin}`;
    refuseClearText(this.address, this.name);
  }

  async get(path: string): Promise<Secret | undefined> {
    const at = await this.locate(path);
    const { status, data } = await this.request("GET", apiPath(at, "data"));
    if (status === 404) return undefined;
    const values = Object.entries((at.isV2 ? data?.data : data) ?? {});
    return Object.fromEntries(
      values.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
    );
  }

  async set(path: string, secret: Secret): Promise<void> {
    const at = await this.locate(path);
    const write = (body: object, allowed: number[] = []): Promise<Answer> =>
      this.request("POST", apiPath(at, "data"), body, allowed);
    let { status } = await write(at.isV2 ? { data: secret } : secret, at.isV2 ? [400] : []);
    if (status === 400) {
      // Under `cas_required`, a write must name the version that it replaces.
      const { version = 0 } = ((await this.request("GET", apiPath(at, "data"))).data?.metadata ?? {}) as {
        version?: number;
      };
      ({ status } = await write({ data: secret, options: { cas: version } }));
    }
    if (status === 404) throw new PlaypenError(`${this.name} has no place for a secret at ${path}`);
  }

  /** In version 2 this deletes the latest version, which Vault can bring back. */
  async remove(path: string): Promise<boolean> {
    if ((await this.get(path)) === undefined) return false;
    await this.request("DELETE", apiPath(await this.locate(path), "data"));
    return true;
  }

  async list(prefix: string): Promise<string[]> {
    const { data } = await this.request("GET", `${apiPath(await this.locate(prefix), "metadata")}?list=true`);
    const paths = ((data?.keys ?? []) as string[]).map((key) => (prefix === "" ? key : `${prefix}/${key}`));
    return (
      await Promise.all(
        paths.map(async (path) =>
          path.endsWith("/") ? this.list(path.slice(0, -1)) : (await this.isDeleted(path)) ? [] : [path],
        ),
      )
    ).flat();
  }

  /** A deleted secret keeps its name in version 2. */
  private async isDeleted(path: string): Promise<boolean> {
    const at = await this.locate(path);
    const { data } = at.isV2 ? await this.request("GET", apiPath(at, "metadata"), undefined, [403]) : {};
    const versions = (data?.versions ?? {}) as Partial<
      Record<string, { deletion_time: string; destroyed: boolean }>
    >;
    const latest = versions[String(data?.current_version as number)];
    return (
      latest !== undefined &&
      (latest.destroyed || Date.parse(latest.deletion_time) <= Date.now() + TIMEOUT_MS)
    );
  }

  private async locate(path: string): Promise<Location> {
    for (const whole of [path, `${DEFAULT_MOUNT}/${path}`].filter(Boolean)) {
      // Vault answers 403 both for a bad token and for a path that is under no mount.
      const { data } = await this.request("GET", `sys/internal/ui/mounts/${whole}`, undefined, [403]);
      if (typeof data?.path !== "string" || (data.type !== "kv" && data.type !== "generic")) continue;
      const isV2 = (data.options as { version?: string } | null)?.version === "2";
      return { mount: data.path, rest: whole.slice(data.path.length), isV2 };
    }
    throw new PlaypenError(
      `${this.name} denies access to ${path || DEFAULT_MOUNT}: check VAULT_TOKEN and its policy, and that the path starts with a KV mount`,
    );
  }

  private async request(
    method: string,
    path: string,
    body?: object,
    allowed: readonly number[] = [],
  ): Promise<Answer> {
    let url = new URL(`v1/${path}`, this.address);
    let answer = await send(method, url, body);
    // A standby sends its clients to the active server.
    for (
      let hops = 0;
      answer.status === 307 && answer.location !== undefined && hops < MOST_REDIRECTS;
      hops++
    ) {
      url = new URL(answer.location, url);
      refuseClearText(url, `${this.name} redirects to ${url.origin}, which`);
      answer = await send(method, url, body);
    }
    if (answer.status < 300 || answer.status === 404 || allowed.includes(answer.status)) return answer;
    throw new PlaypenError(
      `${this.name} answered ${answer.status} for ${path}: ${(answer.errors ?? []).join("; ").replaceAll(/\s+/g, " ").trim()}`,
    );
  }
}

function refuseClearText({ protocol, hostname }: URL, name: string): void {
  if (protocol !== "https:" && !isLoopback(hostname))
    throw new PlaypenError(`${name} would get the token in clear text; use an https address`);
}

async function send(method: string, url: URL, body: object | undefined): Promise<Answer> {
  const { VAULT_NAMESPACE, VAULT_CACERT } = process.env;
  const headers = {
    "X-Vault-Token": token(),
    ...(VAULT_NAMESPACE && { "X-Vault-Namespace": VAULT_NAMESPACE }),
  };
  try {
    const request = (url.protocol === "https:" ? https : http).request(url, {
      method,
      headers,
      agent: false,
      rejectUnauthorized: true,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(VAULT_CACERT && { ca: readFileSync(VAULT_CACERT) }),
    });
    const [response] = (await once(request.end(body && JSON.stringify(body)), "response")) as [
      IncomingMessage,
    ];
    const json = await text(response);
    return {
      ...(json.startsWith("{") && (JSON.parse(json) as object)),
      status: response.statusCode ?? 0,
      location: response.headers.location,
    };
  } catch (error) {
    throw explain(
      `cannot reach Vault at ${url.origin}`,
      error instanceof SyntaxError ? "its answer is damaged" : error,
    );
  }
}

function apiPath({ mount, rest, isV2 }: Location, section: "data" | "metadata"): string {
  return `${mount}${isV2 ? `${section}/` : ""}${rest}`;
}

function token(): string {
  const file = join(homedir(), ".vault-token");
  const found = process.env.VAULT_TOKEN || (existsSync(file) ? readFileSync(file, "utf8") : "");
  if (found.trim() === "")
    throw new PlaypenError("VAULT_ADDR is set, but there is no token: set VAULT_TOKEN, or run vault login");
  return found.trim();
}
