import { flag } from "../../connect/options.js";
import { threadOptions } from "../../engine/sizing.js";

/** The options of a `sql` statement. */
export const sqlOptions = threadOptions.extend({ truncate: flag() });
