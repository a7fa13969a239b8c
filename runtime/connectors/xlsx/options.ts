import * as z from "zod";
import { frameOptions } from "../../connect/frame/options.js";
import { textOptions } from "../../connect/options.js";

/** The options of an input. */
export const readOptions = textOptions.extend({
  sheet: z.string().optional(),
  ...frameOptions.shape,
});

/** The options of an output. */
export const writeOptions = z.object({
  sheet: z
    .string()
    .regex(/^(?!'|history$)[^\\/?*[\]:\p{Cc}]{1,31}(?<!')$/iu, {
      error: "must be 1 to 31 characters, with none of \\ / ? * [ ] :",
    })
    .optional(),
});

/** An input's options, read. */
export type XlsxReadOptions = z.output<typeof readOptions>;
