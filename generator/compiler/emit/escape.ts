// The user's text gets into generated code only through these functions.

/** Text as one line that can stand in a line comment. */
export function oneLine(text: string): string {
  // Control and direction characters could end the comment, or disguise the code after it.
  return text.replaceAll(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
}

/** Text as one line that can stand in a doc comment without ending it or becoming a tag. */
export function docText(text: string): string {
  return oneLine(text)
    .replaceAll("*/", String.raw`*\/`)
    .replaceAll(/(?<!\w)@/g, String.raw`\@`);
}

/** Text as a string literal. */
export function literal(text: string): string {
  const hex = (character: string): string => character.charCodeAt(0).toString(16).padStart(4, "0");
  return JSON.stringify(text).replaceAll(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${hex(character)}`,
  );
}

/** An array of string literals. */
export function literals(texts: readonly string[]): string {
  return `[${texts.map(literal).join(", ")}]`;
}

/** An object literal with plain values. Its keys must be identifiers. */
export function objectLiteral(
  object: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>,
): string {
  const entries = Object.entries(object).flatMap(([key, value]) =>
    value === undefined
      ? []
      : [
          `${key}: ${typeof value === "string" ? literal(value) : typeof value === "object" ? literals(value) : String(value)}`,
        ],
  );
  return `{ ${entries.join(", ")} }`;
}

/** A union of string literal types. */
export function union(texts: readonly string[]): string {
  return texts.map(literal).join(" | ") || "never";
}

/** Text as a Python string literal. */
export function pythonLiteral(text: string): string {
  return literal(oneLine(text).toWellFormed());
}
