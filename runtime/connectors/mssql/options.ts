import * as z from "zod";
import { nameList } from "../../connect/database/options.js";
import { flag, wholeNumber } from "../../connect/options.js";

/** The options of a SQL Server bulk load. */
export const bulkOptions = z.object({
  check_constraints: flag(true),
  fire_triggers: flag(true),
  keep_nulls: flag(true),
  tablock: flag(),
  kb: wholeNumber(1).optional(),
  rows: wholeNumber(1).optional(),
  order: nameList.optional(),
});
