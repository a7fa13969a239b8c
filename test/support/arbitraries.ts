import fc from "fast-check";

const time = fc.date({ min: new Date("0001-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
const awkward = fc.constantFrom(
  "",
  " ",
  '"',
  ",",
  ";",
  "\n",
  "\r",
  "\r\n",
  "\t",
  "NA",
  "é",
  "Łódź",
  "😀",
  "\ufeff",
  "\ufffd",
  "\\",
  "a",
);
const money = fc
  .tuple(fc.integer(), fc.integer({ min: 0, max: 8 }))
  .map(([digits, places]) => digits / 10 ** places);

/** Any value of each type, leaning to the edges. */
export const VALUES = {
  num: fc.oneof(fc.double(), money, fc.constantFrom(NaN, Infinity, -Infinity, -0)),
  int: fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-(10n ** 10n), 10n ** 10n)),
  char: fc.oneof(
    fc.string({ unit: awkward }),
    fc.string({ unit: "binary" }),
    fc.string({ maxLength: 300, size: "max" }),
  ),
  bool: fc.boolean(),
  date: time.map((date) => date.toISOString().slice(0, 10)),
  datetime: fc
    .tuple(time, fc.constantFrom("000", "001", "999"))
    .map(([date, micros]) => date.toISOString().replace("Z", `${micros}Z`)),
  array: fc.array(fc.double(), { maxLength: 20 }),
};

export type Type = keyof typeof VALUES;
export const TYPES = Object.keys(VALUES) as Type[];

/** Rows for fields written as `name:type`, with `!` for required. */
export function rowsOf(fields: string) {
  const entries = fields.split(" ").map((field) => {
    const [name, type] = field.replace("!", "").split(":");
    const value: fc.Arbitrary<unknown> = VALUES[type as Type];
    return [name, field.endsWith("!") ? value.filter((each) => !Number.isNaN(each)) : fc.option(value)];
  });
  return fc.array(fc.record(Object.fromEntries(entries), { noNullPrototype: true }), { maxLength: 8 });
}

export const ALL_TYPES = "k:int! n:num i:int c:char b:bool d:date t:datetime a:array";
