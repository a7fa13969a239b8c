import type { Database } from "../../../runtime/entries/data.js";

/** Where tables are loaded. */
export interface Destination {
  /** As `db=` names it. */
  readonly kind: string;
  readonly database: Database;
  readonly schema: string | undefined;
}
