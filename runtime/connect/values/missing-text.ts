const MISSING = /^(?:|na|n\/a|#n\/a|null|\.)$/i;

/** Whether text is one of the usual spellings of a missing value, or one that `na=` names. */
export function isMissingText(text: string, na?: readonly string[]): boolean {
  return MISSING.test(text) || (na?.includes(text) ?? false);
}
