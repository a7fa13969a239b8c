import { TextDecoder } from "node:util";
import { readText } from "../../core/bytes.js";
import { PlaypenError } from "../../core/errors.js";

const US_ASCII = 28;

/** TextDecoder's labels for the codes in a file's header. 0 and 204 leave the encoding open. */
const ENCODINGS: ReadonlyMap<number, string> = new Map([
  ...numbered(29, "iso-8859-", 1, 11),
  ...numbered(60, "windows-", 1250, 1258),
  [0, "windows-1252"],
  [20, "utf-8"],
  [40, "iso-8859-15"],
  [49, "ibm866"],
  [51, "windows-874"],
  [69, "macintosh"],
  [76, "x-mac-cyrillic"],
  [118, "big5"],
  [123, "big5"],
  [125, "gb18030"],
  [126, "gbk"],
  [134, "euc-jp"],
  [136, "shift_jis"],
  [138, "shift_jis"],
  [140, "euc-kr"],
  [141, "euc-kr"],
  [142, "euc-kr"],
  [167, "iso-2022-jp"],
  [204, "windows-1252"],
  [205, "gb18030"],
  [227, "iso-8859-14"],
  [242, "iso-8859-13"],
  [246, "x-mac-cyrillic"],
]);

function numbered(code: number, stem: string, first: number, last: number): Array<[number, string]> {
  return Array.from({ length: last - first + 1 }, (_, at) => [code + at, `${stem}${first + at}`]);
}

/** The usual name of an encoding that a SAS file could have; any other is an error. */
export function encodingNamed(label: string): string {
  const name = decoderFor(label)?.encoding;
  if (name !== undefined && !name.startsWith("utf-16")) return name;
  throw new PlaypenError("it is no known encoding of SAS files; try utf-8, windows-1252 or shift_jis");
}

function decoderFor(label: string | undefined): TextDecoder | undefined {
  try {
    return label === undefined ? undefined : new TextDecoder(label, { fatal: true, ignoreBOM: true });
  } catch {
    return undefined;
  }
}

/** Decodes a file's padded text. Where there is no decoder for its encoding, ASCII is still read. */
export class SasText {
  private decoder: TextDecoder | undefined;
  private readonly encoding: string | undefined;

  constructor(
    private readonly code: number,
    override?: string,
  ) {
    this.decoder = decoderFor(override === undefined ? ENCODINGS.get(code) : encodingNamed(override));
    this.encoding = this.decoder?.encoding;
  }

  /** The text without its padding, or nothing if the bytes are not valid. */
  decode(bytes: Buffer, start = 0, paddedEnd = bytes.length): string | undefined {
    let end = paddedEnd;
    while (end > start && (bytes[end - 1] === 0x20 || bytes[end - 1] === 0)) end--;
    let bits = 0;
    for (let at = start; at < end; at++) bits |= bytes[at] ?? 0;
    if (bits < 0x80 && this.encoding !== "iso-2022-jp") return readText(bytes, start, end);
    if (this.decoder === undefined) return undefined;
    try {
      // Without `stream`, Node 20 reads windows-1252 as Latin-1.
      const text = this.decoder.decode(bytes.subarray(start, end), { stream: true }) + this.decoder.decode();
      // Node's EUC-KR lacks the syllables that Windows added, and turns them into control characters.
      return this.encoding === "euc-kr" && /[\u0080-\u009f]/.test(text) ? undefined : text;
    } catch {
      this.decoder = decoderFor(this.encoding);
      return undefined;
    }
  }

  /** The same for text that is only shown to people, with a mark for each doubtful byte. */
  display(bytes: Buffer): string {
    return (
      this.decode(bytes) ??
      bytes
        .toString("latin1")
        .replaceAll(/[\u0080-\u00ff]/g, "\ufffd")
        .trimEnd()
    );
  }

  /** The error for text that `decode` refused. `what` has the file's name in it. */
  invalid(what: string): PlaypenError {
    const ascii =
      this.code === US_ASCII ? "ASCII" : `ASCII, and SAS encoding number ${this.code} is not supported`;
    return new PlaypenError(
      `${what} is not valid ${this.encoding ?? ascii}; name the file's encoding, such as encoding=windows-1252`,
    );
  }
}
