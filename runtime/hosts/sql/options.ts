import { flag, oneOf } from "../../connect/options.js";
import { threadOptions } from "../../engine/sizing.js";

/** The options of a `sql` statement. */
export const sqlOptions = threadOptions.extend({ truncate: flag() });

/** The options of a `check` statement. */
export const checkOptions = threadOptions.extend({ severity: oneOf("error", "warn").default("error") });
