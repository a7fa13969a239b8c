import { generate } from "../../generator/compiler/generate.js";

/** Generates in memory. Each message starts with its line and column. */
export async function generated(files: Record<string, string | Uint8Array>) {
  const result = await generate(
    new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])),
  );
  const messages = result.diagnostics.items.map(({ place, severity, message }) => {
    const at = typeof place === "string" ? undefined : place.file.locate(place.offset);
    return `${at?.line}:${at?.column}: ${severity}: ${message}`;
  });
  return { ...result, messages };
}
