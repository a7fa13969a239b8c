import * as z from "zod";
import { columnOptions, flag, oneOf, parsedBy, textOptions } from "../options.js";
import { secretPath } from "../secrets/store.js";

/** An option that lists names. */
export const nameList = parsedBy((text) => text.split(",").map((name) => name.trim()));

/** The options of every database input. */
export const tableReadOptions = textOptions.extend({ db: z.string(), select: z.string().optional() });

/** The options of every database output. */
export const tableWriteOptions = columnOptions.extend({
  db: z.string(),
  create: flag(),
  mode: oneOf("append", "replace").default("append"),
  key: nameList.optional(),
  allow_empty: flag(),
});

/** The option that says how to reach a database server. */
export const serverOptions = z.object({ connection: parsedBy(secretPath).optional() });

/** The option that names an embedded database's file. */
export const embeddedOptions = z.object({ file: z.string({ error: 'is needed: file="…"' }) });
