import { gzipSync } from "node:zlib";
import type { Context, Endpoint, EndpointSpec } from "../../connect/connector.js";
import { isCompressed, writeAs, writeOptionsOf, type FileWriting } from "../../connect/files/file-kind.js";
import { gunzipped, isGzipped } from "../../connect/files/gzip.js";
import { counted, type Appending, type ByteSource } from "../../connect/format.js";
import { MAX_ROW_BYTES } from "../../connect/limits.js";
import { formatOf, formatsIn } from "../../connect/lookup.js";
import { TextWindow } from "../../connect/text/window.js";
import { PlaypenError } from "../../core/errors.js";
import type { S3Object, Version } from "./object.js";
import { isOwnWork } from "./receipts.js";

const LF = 0x0a;

/** How an output's rows are joined to an object: whether they fit it, and what goes before them. */
export class Appender {
  hasRows = false;

  private readonly isGzip: boolean;
  private readonly appending: Appending;

  constructor(
    private readonly object: S3Object,
    { path, options, table }: EndpointSpec,
    { connectors }: Context,
  ) {
    const format = formatOf(connectors, path.text, options.db);
    const appending = format.writer?.appending?.(table, writeOptionsOf(format.writer, path.text, options));
    if (appending === undefined) {
      const titles = formatsIn(connectors).flatMap(({ title, writer }) => (writer?.appending ? title : []));
      throw this.refusal(`mode=append is for ${titles.join(" and ")}, not ${format.title}`);
    }
    this.appending = appending;
    this.isGzip = isCompressed(path.text, options);
  }

  /** Writes the rows alone. Whether they need a header is only known at the commit. */
  writing({ path, options, table, run }: Endpoint): FileWriting {
    const bare = writeAs(path.text, table, { ...options, header: "false" }, run);
    return {
      ...bare,
      open: async (target) => counted(await bare.open(target), (rows) => (this.hasRows ||= rows > 0)),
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
      for (; ; await this.grow(window)) {
        const objection = this.appending.objection(window.bytes, window.isLast);
        if (objection === undefined) return true;
        if (objection !== true) throw this.refusal(objection);
      }
    } finally {
      await window.close();
    }
  }

  /** What goes before the rows of a new object. */
  header(): Buffer {
    const text = Buffer.from(this.appending.header);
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
