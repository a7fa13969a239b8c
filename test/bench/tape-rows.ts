export const TAPE_ROWS = Number(process.env.BENCH_ROWS ?? 1_000_000);

const NAMES = [
  "Acme Holdings",
  '"Smith, Jones & Co"',
  "Müller GmbH",
  "Nordic Freight AB",
  '"The ""Old"" Mill"',
  "J Lee",
];
export const TAPE_FIELDS =
  "id:char borrower:char grade:char region:char product:char opened:date matures:date updated:datetime " +
  "term:int score:int secured:bool balance:num rate:num pd:num lgd:num collateral:num";

/** A row of a loan tape: five texts, some quoted or not ASCII, two dates, a time, two ints, a bool and five numbers. */
export function tapeRow(index: number, next: () => number) {
  const pick = <Item>(items: readonly Item[]) => items[Math.floor(next() * items.length)];
  const time = (days: number) =>
    new Date(Date.UTC(2015, 0, 1) + Math.floor(next() * days * 86_400) * 1000).toISOString();
  return {
    id: `L${String(index).padStart(9, "0")}`,
    borrower: pick(NAMES),
    grade: pick(["A", "B", "C", "D", "E"]),
    region: pick(["north", "south", "east", "west"]),
    product: pick(["mortgage", "card", "auto", "term loan"]),
    opened: time(3650).slice(0, 10),
    matures: time(9000).slice(0, 10),
    updated: time(3650).slice(0, 19).replace("T", " "),
    term: 12 * Math.ceil(next() * 30),
    score: 300 + Math.floor(next() * 550),
    secured: next() < 0.6,
    balance: Math.round(1e5 + next() * 5e7) / 100,
    rate: Math.round(next() * 1500) / 1e4,
    pd: Math.round(10 + next() * 20_000) / 1e5,
    lgd: Math.round(1000 + next() * 8000) / 1e4,
    collateral: next() < 0.3 ? "" : Math.round(next() * 8e7) / 100,
  };
}
