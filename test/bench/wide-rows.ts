import { Playpen, schema } from "../support/playpen.js";

const TYPES = { c: "char", n: "num", i: "int", d: "date", b: "bool" };
const NAMES = "c0 c1 c2 c3 c4 n0 n1 n2 n3 n4 n5 n6 i0 i1 i2 i3 d0 d1 d2 b0".split(" ");
const FIELDS = NAMES.map((name) => `${name}:${TYPES[name[0]]}`).join(" ");

/** Twenty mixed fields, of which about one in ten is missing. */
export function wideRow(index: number, next: () => number) {
  const makers = {
    c: (name: string) => (name === "c0" ? `L${index}` : `code${Math.floor(next() * 500)}`),
    n: () => Math.round(next() * 1e7) / 100,
    i: () => BigInt(Math.floor(next() * 1e6)),
    d: () =>
      `20${10 + Math.floor(next() * 15)}-0${1 + Math.floor(next() * 9)}-${10 + Math.floor(next() * 18)}`,
    b: () => next() < 0.5,
  };
  return Object.fromEntries(
    NAMES.map((name) => [name, name !== "c0" && next() < 0.1 ? null : makers[name[0]](name)]),
  );
}

export function widePlaypen() {
  return new Playpen(schema({ wide: FIELDS }));
}
