import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { didYouMean, list, PlaypenError, secretPath } from "../../runtime/entries/basics.js";
import { LOGIN_KEYS, loginOf, openSecretStore } from "../../runtime/entries/connectors.js";
import { UsageError } from "../api/usage-error.js";
import { byCodeUnit } from "../compiler/name-map.js";
import { say, summarize } from "./print.js";

/** `gen secret set`. */
export async function setSecret(
  given: string,
  pairs: readonly string[],
  options: { passwordStdin?: boolean },
): Promise<number> {
  const path = secretPath(given);
  const values = Object.fromEntries(pairs.map(readPair));
  if (values.sslrootcert !== undefined && values.sslrootcert !== "system")
    values.sslrootcert = resolve(values.sslrootcert);
  loginOf(values, "the secret");
  const store = await openSecretStore();
  const password = options.passwordStdin
    ? (await text(process.stdin)).replace(/\r?\n$/, "")
    : await askPassword();
  await store.set(path, { ...values, password });
  summarize(`Stored ${path} in ${store.name}`);
  return 0;
}

/** `gen secret list`. It prints paths, never values. */
export async function listSecrets(prefix: string | undefined): Promise<number> {
  const paths = await (await openSecretStore()).list(prefix === undefined ? "" : secretPath(prefix));
  for (const path of paths.toSorted(byCodeUnit)) say(path);
  return 0;
}

/** `gen secret rm`. */
export async function removeSecret(given: string): Promise<number> {
  const [path, store] = [secretPath(given), await openSecretStore()];
  if (!(await store.remove(path))) throw new PlaypenError(`there is no secret ${path} in ${store.name}`);
  summarize(`Removed ${path} from ${store.name}`);
  return 0;
}

function readPair(pair: string): [string, string] {
  const [, key, value] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
  // Nothing but a key is echoed, in case it is a password.
  if (key === undefined || value === undefined) throw new UsageError("write each value as key=value");
  if (key === "password")
    throw new UsageError(
      "a password on the command line is seen by others; type it at the prompt, or use --password-stdin",
    );
  if (LOGIN_KEYS.includes(key)) return [key, value];
  throw new UsageError(
    `unknown key ${key}${didYouMean(key, LOGIN_KEYS) || `; the keys are ${list(LOGIN_KEYS.filter((known) => known !== "password"))}`}`,
  );
}

async function askPassword(): Promise<string> {
  if (!process.stdin.isTTY)
    throw new UsageError("there is no terminal to ask for the password on; use --password-stdin");
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const prompt = createInterface({ input: process.stdin, output: silence, terminal: true });
  process.stderr.write("Password: ");
  try {
    return await new Promise((answered, cancelled) => {
      prompt.once("line", answered).once("close", () => cancelled(new PlaypenError("nothing was stored")));
    });
  } finally {
    prompt.close();
    process.stderr.write("\n");
  }
}
