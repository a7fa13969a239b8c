import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, open, rename, rm, type FileHandle } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as z from "zod";
import { PlaypenError } from "../../core/errors.js";
import { codeOf, explain } from "../errors.js";
import type { Secret, SecretStore } from "./store.js";

const ABANDONED_MS = 5000;

const contents = z.object({
  version: z.literal(1),
  secrets: z.array(z.object({ path: z.string(), values: z.record(z.string(), z.string()) })),
});

/** Secrets in a file that only its owner can read. */
export class LocalStore implements SecretStore {
  readonly name: string;

  constructor(private readonly folder: string) {
    this.name = join(folder, "secrets.json");
  }

  async get(path: string): Promise<Secret | undefined> {
    return this.read().get(path);
  }

  async list(prefix: string): Promise<string[]> {
    return [...this.read().keys()].filter((path) => prefix === "" || `${path}/`.startsWith(`${prefix}/`));
  }

  async set(path: string, secret: Secret): Promise<void> {
    await this.change((secrets) => secrets.set(path, secret));
  }

  remove(path: string): Promise<boolean> {
    return this.change((secrets) => secrets.delete(path));
  }

  private read(): Map<string, Secret> {
    if (!existsSync(this.name)) return new Map();
    if (process.platform !== "win32" && (statSync(this.name).mode & 0o077) !== 0) {
      throw new PlaypenError(
        `${this.name} can be read by others; change its passwords if need be, and run chmod 600 on it`,
      );
    }
    try {
      return new Map(
        contents
          .parse(JSON.parse(readFileSync(this.name, "utf8")))
          .secrets.map(({ path, values }) => [path, values]),
      );
    } catch (error) {
      // A parser's message may quote the file.
      throw codeOf(error)
        ? explain(`cannot read ${this.name}`, error)
        : new PlaypenError(`${this.name} is damaged, or is from a later version`);
    }
  }

  /** The next version of the file is also the lock, so two changes at once are both kept. */
  private async change<Result>(edit: (secrets: Map<string, Secret>) => Result): Promise<Result> {
    const next = `${this.name}.next`;
    const file = await this.lock(next).catch((error: unknown) =>
      Promise.reject(explain(`cannot write ${this.name}`, error)),
    );
    try {
      const secrets = this.read();
      const result = edit(secrets);
      await file.writeFile(
        `${JSON.stringify({ version: 1, secrets: [...secrets].map(([path, values]) => ({ path, values })) }, undefined, 2)}\n`,
      );
      await file.sync();
      await file.close();
      await rename(next, this.name);
      return result;
    } catch (error) {
      await file.close();
      await rm(next, { force: true });
      throw explain(`cannot write ${this.name}`, error);
    }
  }

  private async lock(path: string): Promise<FileHandle> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    for (;;) {
      try {
        return await open(path, "wx", 0o600);
      } catch (error) {
        if (codeOf(error) !== "EEXIST") throw error;
        const made = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
        await (Math.abs(Date.now() - made) > ABANDONED_MS ? rm(path, { force: true }) : setTimeout(20));
      }
    }
  }
}
