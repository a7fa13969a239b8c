import { deepStrictEqual } from "node:assert";
import protobuf from "protobufjs";
import { loan, loanPlaypen, random, ROWS } from "./loans.js";
import { race, report, timeCall } from "./measure.js";

const BATCH = 1000;

const pen = loanPlaypen({}, 1);
const { LoansQueue } = await pen.queues();
const batch = protobuf.parse(pen.read("src/queues/queues.proto")).root.lookupType("LoansBatch");
const next = random();
const rows = Array.from({ length: BATCH }, (_, index) => loan(index, next));
const schema = String(LoansQueue.table.fingerprint);

const ours = () => LoansQueue.unmarshal(LoansQueue.marshal(rows));
const theirs = () => Reflect.get(batch.decode(batch.encode({ rows, schema }).finish()), "rows");
deepStrictEqual(ours(), rows);
deepStrictEqual(JSON.parse(JSON.stringify(theirs())), rows);

const repeat = (roundTrip: () => unknown) => () =>
  timeCall(() => {
    for (let done = 0; done < ROWS; done += BATCH) roundTrip();
  });
report(
  `Marshal plus unmarshal, ${ROWS} rows of six fields in batches of ${BATCH}`,
  await race({ playpen: repeat(ours), protobufjs: repeat(theirs) }, 5),
);
