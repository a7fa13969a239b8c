import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { crc32, createInflateRaw } from "node:zlib";
import { SaxesParser } from "saxes";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { reasonOf } from "../../connect/errors.js";
import { MAX_ROW_BYTES, MAX_WORKBOOK_BYTES } from "../../connect/limits.js";
import { PlaypenError } from "../../core/errors.js";

/** Hears an XML document. Names come without their namespace prefix. */
export interface XmlListener {
  open?(name: string, attributes: Readonly<Record<string, string | undefined>>): void;
  text?(text: string): void;
  close?(name: string): void;
}

const openZip = promisify<string, yauzl.Options, ZipFile>(yauzl.open);

/** The zip file that a workbook is. */
export class Archive {
  private constructor(
    readonly name: string,
    private readonly path: string,
    private readonly zip: ZipFile,
    private readonly entries: ReadonlyMap<string, Entry>,
  ) {}

  static async open(path: string, name: string): Promise<Archive> {
    const entries = new Map<string, Entry>();
    let zip: ZipFile | undefined;
    try {
      const opened = (zip = await openZip(path, { autoClose: false }));
      await new Promise((resolve, reject) => {
        opened.on("entry", (entry: Entry) => entries.set(entry.fileName.toLowerCase(), entry));
        opened.on("end", resolve).on("error", reject);
      });
    } catch (error) {
      zip?.close();
      throw new PlaypenError(
        `${name}: this is not a whole .xlsx workbook; is it cut off, an old .xls, or locked by a password? (${reasonOf(error)})`,
      );
    }
    // `stream` holds each part to the size that it declares, so this sum can be trusted.
    if (
      [...entries.values()].reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0) >
      MAX_WORKBOOK_BYTES
    ) {
      zip.close();
      throw new PlaypenError(
        `${name}: the workbook unpacks to more than the limit of ${MAX_WORKBOOK_BYTES >> 20} MiB; save the sheet as CSV`,
      );
    }
    return new Archive(name, path, zip, entries);
  }

  /** Parses a part, and yields the share that is done after each piece, so that the caller can use what it has heard. */
  async *stream(part: string, listener: XmlListener): AsyncGenerator<number> {
    const parser = new SaxesParser({ position: false, xmlns: false });
    const local = (name: string): string => name.slice(name.indexOf(":") + 1);
    let sinceTag = 0;
    parser.on("opentag", ({ name, attributes }) => {
      sinceTag = 0;
      listener.open?.(local(name), attributes);
    });
    parser.on("closetag", ({ name }) => listener.close?.(local(name)));
    for (const event of ["text", "cdata"] as const) parser.on(event, (text) => listener.text?.(text));
    try {
      const entry = this.entries.get(part.toLowerCase());
      if (entry === undefined) throw new Error("it is missing");
      const decoder = new TextDecoder("utf-8", { fatal: true });
      let [checksum, size] = [0, 0];
      for await (const chunk of await this.bytesOf(entry)) {
        if (size + chunk.length > entry.uncompressedSize) throw new Error("it is larger than it says");
        if ((sinceTag += chunk.length) > MAX_ROW_BYTES)
          throw new Error(`a cell is longer than the limit of ${MAX_ROW_BYTES >> 20} MiB`);
        checksum = crc32(chunk, checksum);
        parser.write(decoder.decode(chunk, { stream: true }));
        yield (size += chunk.length) / entry.uncompressedSize;
      }
      parser.close();
      if (checksum !== entry.crc32) throw new Error("its checksum is wrong");
    } catch (error) {
      throw error instanceof PlaypenError
        ? error
        : new PlaypenError(`${this.name}: the workbook is damaged, in ${part}: ${reasonOf(error)}`);
    }
  }

  /** Parses a whole part. */
  async read(part: string, listener: XmlListener): Promise<void> {
    const pieces = this.stream(part, listener);
    while (!(await pieces.next()).done);
  }

  close(): void {
    this.zip.close();
  }

  /** yauzl would inflate in pieces so small that a tenth of the time went in waiting for them. */
  private async bytesOf(entry: Entry): Promise<AsyncIterable<Buffer>> {
    if (entry.isEncrypted() || (entry.compressionMethod !== 0 && !entry.isCompressed()))
      throw new Error("it is encrypted, or packed in an unknown way");
    const { fileDataStart: start } = await this.zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const stored = createReadStream(this.path, { start, end: start + Math.max(entry.compressedSize, 1) - 1 });
    return entry.isCompressed()
      ? pipeline(stored, createInflateRaw({ chunkSize: 128 * 1024 }), () => {})
      : stored;
  }
}
