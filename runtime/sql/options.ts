import { flag } from "../formats/options.js";
import { threadOptions } from "../steps/threads.js";

/** The options of a `sql` statement. */
export const sqlOptions = threadOptions.extend({ truncate: flag() });
