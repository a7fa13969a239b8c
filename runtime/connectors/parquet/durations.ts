import type { Field } from "@uwdata/flechette";
import { DURATION_UNITS, type DurationUnit } from "../../connect/format.js";
import { attempt } from "../../connect/errors.js";

/** The unit of each column that holds durations, by its header. Parquet stores bare counts, and only the Arrow schema in its metadata has the unit. */
export async function durationUnits(arrowSchema: unknown): Promise<Map<string, DurationUnit>> {
  const units = new Map<string, DurationUnit>();
  if (typeof arrowSchema !== "string") return units;
  const { tableFromIPC, Type } = await import("@uwdata/flechette");
  const visit = ({ type }: Field, header: string): void => {
    if (type.typeId === Type.Duration) units.set(header, DURATION_UNITS[type.unit]);
    else if ("children" in type)
      for (const part of type.children)
        visit(part, type.typeId === Type.Struct ? `${header}_${part.name}` : header);
  };
  // DuckDB reads the rows without this schema, so one with a type that is too new must not stop it.
  const fields = attempt(() => tableFromIPC(Buffer.from(arrowSchema, "base64")).schema.fields);
  for (const field of fields ?? []) visit(field, field.name);
  return units;
}
