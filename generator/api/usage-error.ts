import { PlaypenError } from "../../runtime/entries/basics.js";

/** A mistake in how `gen` was called, which has its own exit status. */
export class UsageError extends PlaypenError {}
