import { deepStrictEqual } from "node:assert";
import { Packr } from "msgpackr";
import protobuf from "protobufjs";
import { loan, loanPlaypen, random, ROWS } from "./loans.js";
import { race, report, timeCall } from "./measure.js";
import { widePlaypen, wideRow } from "./wide-rows.js";

const BATCH = 1000;

const SHAPES = [
  ["six fields", loanPlaypen({}, 1), "Loans", loan, ROWS],
  ["20 mixed fields", widePlaypen(), "Wide", wideRow, ROWS / 4],
] as const;

for (const [title, pen, name, make, total] of SHAPES) {
  const queue = (await pen.queues())[`${name}Queue`];
  const batch = protobuf.parse(pen.read("src/queues/queues.proto")).root.lookupType(`${name}Batch`);
  const next = random();
  const rows = Array.from({ length: BATCH }, (_, index) => ({ ...make(index, next) }));
  // protobufjs has no bigint, so it is given its own form of the same rows.
  const message = batch.decode(queue.marshal(rows));
  const packr = new Packr({ useRecords: true });

  const roundTrips = {
    playpen: () => queue.unmarshal(queue.marshal(rows)),
    protobufjs: () => batch.decode(batch.encode(message).finish()),
    msgpackr: () => packr.unpack(packr.pack(rows)),
  };
  for (const again of [
    roundTrips.playpen(),
    queue.unmarshal(batch.encode(roundTrips.protobufjs()).finish()),
    roundTrips.msgpackr(),
  ])
    deepStrictEqual(again, rows);

  const repeat = (roundTrip: () => unknown) => () =>
    timeCall(() => {
      for (let done = 0; done < total; done += BATCH) roundTrip();
    });
  const contenders = Object.fromEntries(
    Object.entries(roundTrips).map(([contender, roundTrip]) => [contender, repeat(roundTrip)]),
  );
  report(
    `Marshal plus unmarshal, ${total} rows of ${title} in batches of ${BATCH}`,
    await race(contenders, 5),
  );
}
