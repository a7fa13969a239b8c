import type { Diagnostics, SourceFile } from "./diagnostics.js";

type Reader<Result> = (file: SourceFile, diagnostics: Diagnostics) => Result;

/**
 * A reader that remembers, by its path, the last file that had nothing to report. Most saves and keystrokes leave most
 * files as they were. Nothing may change what it gives.
 */
export function readOnce<Result>(read: Reader<Result>): Reader<Result> {
  const clean = new Map<string, { text: string; result: Result }>();
  return (file, diagnostics) => {
    const [last, before] = [clean.get(file.path), diagnostics.items.length];
    if (last?.text === file.text) return last.result;
    const result = read(file, diagnostics);
    if (diagnostics.items.length === before) clean.set(file.path, { text: file.text, result });
    return result;
  };
}
