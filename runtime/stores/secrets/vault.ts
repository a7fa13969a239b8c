import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { explain, PlaypenError } from "../../errors.js";
import { isLoopback, type Secret, type SecretStore } from "./store.js";

const TIMEOUT_MS = 10_000;
const DEFAULT_MOUNT = "secret";

/** The parts of Vault's answers that are read here. */
interface Answer {
  readonly status: number;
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
    if (this.address.protocol === "http:" && !isLoopback(this.address.hostname)) {
      throw new PlaypenError(`${this.name} would get the token in clear text; use an https address`);
    }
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
    const { status } = await this.request("POST", apiPath(at, "data"), at.isV2 ? { data: secret } : secret);
    if (status === 404) throw new PlaypenError(`${this.name} has no place for a secret at ${path}`);
  }

  async remove(path: string): Promise<boolean> {
    if ((await this.get(path)) === undefined) return false;
    await this.request("DELETE", apiPath(await this.locate(path), "metadata"));
    return true;
  }

  async list(prefix: string): Promise<string[]> {
    const { data } = await this.request("GET", `${apiPath(await this.locate(prefix), "metadata")}?list=true`);
    const paths = ((data?.keys ?? []) as string[]).map((key) => (prefix === "" ? key : `${prefix}/${key}`));
    return (
      await Promise.all(
        paths.map(async (path) => (path.endsWith("/") ? this.list(path.slice(0, -1)) : [path])),
      )
    ).flat();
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
    const { VAULT_NAMESPACE, VAULT_CACERT } = process.env;
    const headers = {
      "X-Vault-Token": token(),
      ...(VAULT_NAMESPACE && { "X-Vault-Namespace": VAULT_NAMESPACE }),
    };
    let answer: Answer;
    try {
      const options = {
        method,
        headers,
        agent: false,
        rejectUnauthorized: true,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      };
      const client = this.address.protocol === "https:" ? https : http;
      const request = client.request(new URL(`v1/${path}`, this.address), {
        ...options,
        ...(VAULT_CACERT && { ca: readFileSync(VAULT_CACERT) }),
      });
      const [response] = (await once(request.end(body && JSON.stringify(body)), "response")) as [
        IncomingMessage,
      ];
      const json = await text(response);
      answer = {
        ...(json.startsWith("{") && (JSON.parse(json) as object)),
        status: response.statusCode ?? 0,
      };
    } catch (error) {
      throw explain(
        `cannot reach ${this.name}`,
        error instanceof SyntaxError ? "its answer is damaged" : error,
      );
    }
    if (answer.status < 300 || answer.status === 404 || allowed.includes(answer.status)) return answer;
    throw new PlaypenError(
      `${this.name} answered ${answer.status} for ${path}: ${(answer.errors ?? []).join("; ").replaceAll(/\s+/g, " ").trim()}`,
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
