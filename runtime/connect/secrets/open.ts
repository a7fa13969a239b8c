import { userConfigFolder, type SecretStore } from "./store.js";

/** Vault if `VAULT_ADDR` is set, and otherwise the local file. */
export async function openSecretStore(): Promise<SecretStore> {
  const address = process.env.VAULT_ADDR;
  return address
    ? new (await import("./vault.js")).Vault(address)
    : new (await import("./local.js")).LocalStore(userConfigFolder());
}
