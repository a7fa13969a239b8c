import { gzipSync } from "node:zlib";
import type { Endpoint } from "../../connect/connector.js";
import { CsvScanner } from "../../connect/delimited/scanner.js";
import { count, list, PlaypenError, quote } from "../../connect/errors.js";
import {
  formatOf,
  isCompressed,
  withUsualDelimiter,
  writeAs,
  type FileWriting,
} from "../../connect/files/file-kind.js";
import { gunzipped, isGzipped } from "../../connect/files/gzip.js";
import { TextWindow } from "../../connect/files/text-window.js";
import type { ByteSource } from "../../connect/format.js";
import { FORMATS } from "../../connect/formats.js";
import { MAX_ROW_BYTES } from "../../connect/limits.js";
import { isPlainObject } from "../../connect/values/json.js";
import { headerOf } from "../../core/table.js";
import { parseOptions } from "../../engine/step-options.js";
import { csvWriteOptions } from "../csv/options.js";
import { CsvBytes } from "../csv/write.js";
import type { S3Object, Version } from "./object.js";
import { isOwnWork } from "./receipts.js";
import type { ObjectOrigin } from "./staged-object.js";

const LF = 0x0a;

/** How an output's rows are joined to an object: whether they fit it, and what goes before them. */
export class Appender {
  hasRows = false;

  private readonly isGzip: boolean;
  private readonly names: readonly string[];
  private readonly csv: { readonly delimiter: string; readonly hasHeader: boolean } | undefined;

  constructor(
    private readonly object: S3Object,
    { path, options, table }: ObjectOrigin,
  ) {
    const format = formatOf(path.text, options);
    if (format !== FORMATS.csv && format !== FORMATS.jsonl)
      throw this.refusal(`mode=append is for CSV and JSON Lines, not ${format.title}`);
    this.isGzip = isCompressed(path.text, options);
    this.names = table.fields.map(headerOf);
    if (format === FORMATS.csv) {
      const { delim, header } = parseOptions(csvWriteOptions, withUsualDelimiter(path.text, options));
      this.csv = { delimiter: delim ?? ",", hasHeader: header };
    }
  }

  /** Writes the rows alone. Whether they need a header is only known at the commit. */
  writing({ path, options, table, run }: Endpoint): FileWriting {
    const bare = writeAs(path.text, table, { ...options, header: "false" }, run);
    return {
      ...bare,
      open: (target) => {
        const writer = bare.open(target);
        return {
          write: (rows) => {
            this.hasRows ||= rows.length > 0;
            return writer.write(rows);
          },
          close: () => writer.close(),
        };
      },
    };
  }

  /** Whether a version has any text. Throws if it has text that the rows do not fit. */
  async check(version: Version): Promise<boolean> {
    if (version.size === 0) return false;
    const stored = this.object.bytes(version);
    const isGzip = await isGzipped(stored);
    if (isGzip && !this.isGzip) throw this.refusal("it is gzipped, and this output is not; add compress");
    if (!isGzip && this.isGzip) throw this.refusal("it is not gzipped, and this output is");
    const window = new TextWindow(isGzip ? gunzipped(stored) : stored);
    try {
      await this.grow(window);
      if (window.isLast && window.bytes.length === 0) return false;
      await (this.csv ? this.checkCsv(window, this.csv) : this.checkJsonLines(window));
      return true;
    } finally {
      await window.close();
    }
  }

  /** What goes before the rows of a new object. */
  header(): Buffer {
    const text = Buffer.from(
      this.csv?.hasHeader ? new CsvBytes(this.csv.delimiter).header(this.names).take() : [],
    );
    return this.isGzip ? gzipSync(text) : text;
  }

  /** What goes between a version's text and the rows: the line end that it may lack. */
  async joint(version: Version): Promise<Buffer> {
    if (isOwnWork(version)) return Buffer.alloc(0);
    const end = this.isGzip ? this.unpacked(version) : this.object.bytes(version, version.size - 1);
    let last: number | undefined;
    for await (const chunk of end.chunks()) last = chunk.at(-1) ?? last;
    if (last === LF) return Buffer.alloc(0);
    return this.isGzip ? gzipSync("\n") : Buffer.from("\n");
  }

  /** Unpacks a version with a member added, which shows whether damage or padding would hide the rows. */
  private unpacked(version: Version): ByteSource {
    const stored = this.object.bytes(version);
    return gunzipped({
      name: `cannot append to ${stored.name}`,
      async *chunks(): AsyncGenerator<Buffer> {
        yield* stored.chunks();
        yield gzipSync("");
      },
    });
  }

  private async checkCsv(
    window: TextWindow,
    { delimiter, hasHeader }: { delimiter: string; hasHeader: boolean },
  ): Promise<void> {
    const scanner = new CsvScanner(delimiter.charCodeAt(0), true);
    for (; ; await this.grow(window)) {
      scanner.load(window.bytes, 1, window.isLast);
      if (scanner.scan()) break;
    }
    const { names } = this;
    const fits = scanner.fault === undefined && scanner.cellCount === names.length;
    if (fits && (!hasHeader || scanner.texts().every((text, at) => text === names[at]))) return;
    throw this.refusal(
      hasHeader
        ? `its header is ${quote(scanner.raw())}, and this output's is ${quote(names.join(delimiter))}` +
            firstDifference(scanner.texts(), names)
        : `its first row is not ${count(names.length, "cell")} with the delimiter ${quote(delimiter)}`,
    );
  }

  private async checkJsonLines(window: TextWindow): Promise<void> {
    const text = (): string => window.bytes.toString().trimStart();
    while (!window.isLast && !text().includes("\n")) await this.grow(window);
    const [line = ""] = text().split("\n", 1);
    if (line === "") return;
    const row = parseJson(line);
    if (!isPlainObject(row)) throw this.refusal("its first line is not a JSON object");
    // A row may leave keys out, so only one too many shows that the rows are of another kind.
    const others = Object.keys(row).filter((key) => !this.names.includes(key));
    if (others.length > 0) throw this.refusal(`this output lacks its keys ${list(others.map(quote))}`);
  }

  private async grow(window: TextWindow): Promise<void> {
    if (window.bytes.length > MAX_ROW_BYTES) throw this.refusal("its first row is too long");
    await window.grow().catch((error: unknown) => {
      // The reader's advice, to name an encoding, does not apply to an output.
      const isEncoding = error instanceof PlaypenError && error.message.includes("the text is not UTF-8");
      throw isEncoding ? this.refusal("it is not UTF-8 text") : error;
    });
  }

  private refusal(why: string): PlaypenError {
    return new PlaypenError(`cannot append to ${this.object.name}: ${why}`);
  }
}

/** Points into headers that may be too long to show whole. */
function firstDifference(found: readonly string[], wanted: readonly string[]): string {
  const at = wanted.findIndex((name, column) => name !== found[column]);
  return `; they differ from column ${(at < 0 ? wanted.length : at) + 1}`;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
