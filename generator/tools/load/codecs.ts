import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { stop, transform } from "esbuild";
import { PlaypenError } from "../../../runtime/connect/errors.js";
import type { Field, Table } from "../../../runtime/core/table.js";
import { builtFile } from "../../../runtime/engine/package-root.js";
import type { Run } from "../../../runtime/engine/run/run.js";
import { paths } from "../../compiler/emit/names.js";
import { DICTIONARY, generate, TABLES } from "../../compiler/generate.js";

const RUNTIME_URL = builtFile("index").href;

/** Generates and loads the code of tables whose fields are only known now. */
export class Codecs {
  private readonly known = new Map<string, Promise<Table>>();

  constructor(private readonly run: Run) {
    run.onEnd(stop);
  }

  /** A table of these fields. Files whose columns have the same types share its code. */
  async tableOf(fields: readonly Field[]): Promise<Table> {
    const dictionary = fields.map(({ name, type }) => `${name},${type}\n`).join("");
    const table =
      this.known.get(dictionary) ?? this.compile(dictionary, fields.map(({ name }) => `${name}\n`).join(""));
    this.known.set(dictionary, table);
    return { ...(await table), fields };
  }

  private async compile(dictionary: string, names: string): Promise<Table> {
    const sources = { [DICTIONARY]: `name,type\n${dictionary}`, [TABLES]: `name\nloaded\n${names}` };
    const { files, diagnostics } = await generate(
      new Map(Object.entries(sources).map(([path, text]) => [path, Buffer.from(text)])),
    );
    if (diagnostics.items[0] !== undefined) throw new PlaypenError(diagnostics.items[0].message);
    const { code } = await transform(files.get(paths.queue("loaded")) ?? "", { loader: "ts" });
    const path = `${this.run.newPath("queue")}.mjs`;
    writeFileSync(
      path,
      code.replace('"playpen-gen/runtime"', () => JSON.stringify(RUNTIME_URL)),
    );
    return ((await import(pathToFileURL(path).href)) as { LoadedQueue: { table: Table } }).LoadedQueue.table;
  }
}
