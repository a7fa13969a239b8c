import { homedir } from "node:os";
import { join } from "node:path";
import { PlaypenError } from "../../core/errors.js";

/** The keys and values under one path. */
export type Secret = Readonly<Record<string, string>>;

/** Where secrets are kept. */
export interface SecretStore {
  /** What messages call it. */
  readonly name: string;
  get(path: string): Promise<Secret | undefined>;
  set(path: string, secret: Secret): Promise<void>;
  /** Says whether there was one. */
  remove(path: string): Promise<boolean>;
  /** The paths under a prefix. */
  list(prefix: string): Promise<string[]>;
}

/** The folder of the user's own `config.yaml` and local secret store. */
export function userConfigFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "playpen");
}

/** A secret's path in its one spelling. */
export function secretPath(path: string): string {
  const parts = path.split("/").filter((part) => part !== "");
  if (parts.length > 0 && parts.every((part) => /^(?!\.\.?$)[\w.@+-]+$/.test(part))) return parts.join("/");
  // It is not echoed, since the commonest slip is to give the login itself.
  throw new PlaypenError(
    "a connection is a path in the secret store, such as risk/postgres; store the login with gen secret set",
  );
}

/** Whether a host is this machine, so that what is sent to it crosses no network. */
export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\]|\/.*)$/i.test(host);
}
