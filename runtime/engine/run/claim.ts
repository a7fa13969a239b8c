import { mkdirSync, rmdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { isInUse, keepAlive, ownedFolders, ownerOf, ownFolderIn } from "../../connect/staging/owner.js";
import { Scratch } from "../../connect/staging/scratch.js";

const ATTEMPTS = 4;

/** The sole right to work in a folder. */
export interface Claim {
  readonly scratch: Scratch;
  /** The scratch folders of earlier holders that have died or given up. */
  readonly abandoned: readonly Scratch[];
  release(): Promise<void>;
}

/**
 * Claims a folder, or throws what `refusal` makes of its holder's process id. Each contender first makes a scratch
 * folder named after its process and only then looks for others, so two can never both find themselves alone.
 */
export async function claimFolder(
  parent: string,
  scratchAt: (folder: string) => Scratch,
  refusal: (holder: number) => Error,
): Promise<Claim> {
  const folder = ownFolderIn(parent);
  mkdirSync(parent, { recursive: true });
  for (let attempt = 1; ; attempt++) {
    mkdirSync(folder);
    const others = ownedFolders(parent).filter((other) => other !== folder);
    const rival = others.find(isInUse);
    if (rival === undefined) {
      const [scratch, stopHeartbeat] = [scratchAt(folder), keepAlive(folder)];
      return {
        scratch,
        abandoned: others.map(scratchAt),
        release: () => scratch.clear().finally(stopHeartbeat),
      };
    }
    rmdirSync(folder);
    if (attempt === ATTEMPTS) throw refusal(ownerOf(rival));
    await setTimeout(10 + Math.random() * 60);
  }
}
