import { list, type TraceTest } from "../../runtime/entries/basics.js";
import { canTest } from "../../runtime/entries/data.js";
import { SourceError, SourceFile } from "../compiler/diagnostics.js";
import type { ProcessDef } from "../compiler/process/model.js";
import { compileWhere } from "../compiler/process/where/compile.js";
import type { TableDef } from "../compiler/schema/model.js";
import { UsageError } from "./usage-error.js";

/** Compiles the test of `--trace`. A field has one type in every table, so one function serves all queues that have its fields. */
export function compileTrace(source: string, { name, queues }: ProcessDef): TraceTest {
  const tables = queues.map(({ table }) => table);
  const file = new SourceFile("--trace", source);
  const all = {
    ...tables[0],
    name: `any queue of ${name}`,
    fields: tables.flatMap(({ fields }) => fields),
  } as TableDef;
  try {
    const { constants, test, fields, params } = compileWhere(
      { text: file.text, place: file.at(0), placeOf: (index) => file.at(index) },
      [all],
    );
    if (params.some(({ param }) => param.names.some((each) => /^(?:dyn|env)\./.test(each))))
      throw new UsageError("--trace: its parameters can be var and opt, but not dyn or env");
    if (!tables.some((table) => canTest({ fields }, table)))
      throw new UsageError(`--trace: no queue of ${name} has all of ${list(fields)}`);
    return { source, fields, test: `(params, op) => { ${constants.join(" ")} return (row) => ${test}; }` };
  } catch (error) {
    throw error instanceof SourceError
      ? new UsageError(`--trace, at character ${error.place.offset + 1}: ${error.message}`)
      : error;
  }
}
