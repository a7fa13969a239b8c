import { sha256 } from "../../../runtime/entries/basics.js";

const SEAL = /(?<=\[stub )[\da-f]*(?=\])/;

/** Fills in the mark by which a stub can be told from one that has been edited. */
export function sealed(text: string): string {
  const plain = text.replaceAll("\r\n", "\n").replace(SEAL, "");
  return plain.replace(SEAL, sha256(plain).slice(0, 8));
}

/** Whether a stub is still just as it was written, line ends aside. */
export function isUntouched(text: string): boolean {
  return SEAL.test(text) && sealed(text) === text.replaceAll("\r\n", "\n");
}
