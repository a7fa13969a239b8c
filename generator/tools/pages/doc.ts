import { header } from "../../compiler/emit/header.js";
import { render } from "../../compiler/emit/render.js";
import type { Generation } from "../../compiler/generate.js";
import { drawProcess, fieldLine, tableSheet } from "./draw.js";

/** The page of `gen doc`: every process, table and field of a playpen. */
export function docPage(title: string, { processes, tables, fields }: Generation): string {
  const holders = new Map(fields.map((field) => [field.name, [] as string[]]));
  for (const table of tables) for (const field of table.fields) holders.get(field.name)?.push(table.name);
  return render("page.html", {
    header: header(["src/"]),
    title,
    run: null,
    processes: processes.map((process) => {
      const drawing = drawProcess(process, false);
      const plain = (box: object): object => ({ ...box, state: "", figures: [], rows: "" });
      const { boxes, overview } = drawing;
      return {
        ...drawing,
        boxes: boxes.map(plain),
        overview: overview && { ...overview, boxes: overview.boxes.map(plain) },
      };
    }),
    tables: tables.map(tableSheet),
    fields: fields.map((field) => ({ ...fieldLine(field), tables: holders.get(field.name) })),
  });
}
