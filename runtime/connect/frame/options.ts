import * as z from "zod";
import type { ReadContext } from "../format.js";
import { optionalFlag, wholeNumber } from "../options.js";

/** The options that say where a table begins and ends. Where one is not given, the file's looks decide. */
export const frameOptions = z.object({
  header: optionalFlag,
  skip: wholeNumber(0).optional(),
  units: wholeNumber(0)
    .refine((rows) => rows < 50, { error: "must be less than 50" })
    .optional(),
  footer: wholeNumber(0).optional(),
  keep_empty: optionalFlag,
});

/** Those options, read. */
export type FrameOptions = z.output<typeof frameOptions>;

/** Whether a row with no value is data. In a table of one column, nothing else can stand for a missing value. */
export function keepsEmptyRows({ keep_empty }: FrameOptions, width: number): boolean {
  return keep_empty ?? width === 1;
}

/** Tells of the rows around a table. A file with fewer than `footer=` gives is an error, so that many are left out. */
export function reportFrame(
  { preamble }: { preamble: number },
  { footer = 0 }: FrameOptions,
  context: ReadContext,
): void {
  context.passOver?.("aboveHeader", preamble);
  context.passOver?.("inFooter", footer);
}
