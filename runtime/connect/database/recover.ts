import { PlaypenError } from "../../core/errors.js";
import type { Context } from "../connector.js";
import type { Change, Recovery } from "../staging/change.js";
import { openDatabase } from "./open.js";
import { TableTarget } from "./target.js";
import { Transaction, wasCommitted, type LoadPlan, type TransactionPlan } from "./transaction.js";

/** Finds the transaction of a run that stopped while publishing. */
export async function recoverTransaction(
  { location, loads }: TransactionPlan,
  run: Context,
): Promise<Recovery> {
  const first = loads[0] as LoadPlan;
  const database = await openDatabase({ options: first.options, run }, first.tableName);
  if (database.location !== location)
    throw new PlaypenError(`the connection of ${first.name} now leads to another database`);
  return {
    isMade: (receipt) => wasCommitted(run, database, receipt),
    async redo(): Promise<Change> {
      const transaction = Transaction.of(run, database);
      for (const load of loads) {
        const target = new TableTarget(database, load.tableName, load.name, load.shape, load.options);
        transaction.add(load, {
          node: undefined,
          table: target,
          load: await target.ready(await transaction.join(), load.rows),
        });
      }
      await transaction.complete();
      return transaction;
    },
  };
}
