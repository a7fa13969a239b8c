import { test } from "uvu";
import * as assert from "uvu/assert";
import { testWithData } from "../support/needs.js";
import { DATA, node, Playpen, schema } from "../support/playpen.js";

testWithData("a process reproduces the check values of NOAA's Seattle weather", async () => {
  const pen = new Playpen({
    ...schema({
      days: "date:date! precipitation:num! weather:char!",
      totals: "count:int rainy:int precipitation:num!",
    }),
    "src/p.strm": `in "${DATA}/weather/seattle-weather.csv" -> days\nnode total(days)(totals)\nout totals -> totals`,
    ...node(
      "total",
      `count = 0n; rainy = 0n; sum = 0;
       worker(day: Input) { this.count++; this.sum += day.precipitation; if (day.weather === "rain") this.rainy++; }
       term() { this.out.totals.post({ count: this.count, rainy: this.rainy, precipitation: Number(this.sum.toFixed(6)) }); }`,
    ),
  });
  await pen.runs();
  assert.is(pen.read("output/p/totals.csv"), "count,rainy,precipitation\n1461,641,4426\n");
});

test.run();
