// Every generated name and path is decided here, and so is which of the user's names can have one.
import { basename } from "node:path";
import { pythonName, quote } from "../../../runtime/entries/basics.js";

const IDENTIFIER = /^[\p{XIDS}_]\p{XIDC}*$/u;
const LONGEST_NAME = 100;
const LONGEST_FILE_NAME = 200;
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|com\d|lpt\d)$/i;

/** Class names that would hide something that a stub needs, or that its author may want. */
const TAKEN_CLASS_NAMES = new Set(
  `BaseNode Input Group Array BigInt Blob Boolean Buffer Date Error Event File Function Headers Infinity Intl Iterable
   Iterator JSON Map Math NaN Number Object Omit Partial Pick Promise Proxy Readonly Record Reflect RegExp Request
   Required Response Set String Symbol URL WeakMap WeakSet`.split(/\s+/),
);

/** Says why a field cannot have this name, or nothing if it can. */
export function fieldNameProblem(name: string): string | undefined {
  if (name === "") return "this row has no name";
  if (name === "__proto__") return `a field cannot be called ${quote(name)}`;
  if (IDENTIFIER.test(name)) return undefined;
  return (
    `${quote(name)} cannot be a field's name: use letters, digits and _, with no digit first. ` +
    'If data files spell it that way, put that spelling in a column headed "column"'
  );
}

/** Says why a thing that gets a file of its own cannot have this name, or nothing if it can. */
export function nameProblem(
  kind: "table" | "node" | "process" | "subprocess",
  name: string,
): string | undefined {
  const cannot = `${quote(name)} cannot be a ${kind}'s name`;
  const [pattern, marks] =
    kind === "process"
      ? [/^\p{XIDC}[\p{XIDC}-]*$/u, "_ and -"]
      : [/^\p{XIDS}\p{XIDC}*$/u, "_, with a letter first"];
  if (!pattern.test(name)) return `${cannot}: use letters, digits and ${marks}`;
  if (name.length > LONGEST_NAME) return `${cannot}: it is longer than ${LONGEST_NAME} characters`;
  if (Buffer.byteLength(name) > LONGEST_FILE_NAME) return `${cannot}: it is too long for the name of a file`;
  if (WINDOWS_DEVICE.test(name)) return `${cannot}: Windows allows no such file`;
  if (kind === "table" && /^index$/i.test(name)) return `${cannot}: src/queues/index.ts lists all the queues`;
  if (kind === "table" && /^null$/i.test(name)) return `${cannot}: it stands for the null queue`;
  return undefined;
}

/** `loan_book` as `LoanBook`. */
export function pascalCase(name: string): string {
  return name.replaceAll(/(?:^|[_-]+)(.?)/gu, (_, letter: string) => letter.toUpperCase());
}

/** A name in ASCII, as protobuf needs it. It depends on nothing else: `größe` is always `gr_u00f6_u00df_e`. */
export function protoName(name: string): string {
  const escape = (letter: string): string => `u${(letter.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`;
  return (name.match(/\w+|\W/gu) ?? []).map((part) => (/\w/.test(part) ? part : escape(part))).join("_");
}

/** The name that protobuf libraries derive for a field. */
export function jsonName(name: string): string {
  return name.replaceAll(/_+(.?)/g, (_, letter: string) => letter.toUpperCase());
}

/** The names of a table's generated types. */
export function tableNames(
  table: string,
): Record<"row" | "queue" | "message" | "batch" | "schema" | "json" | "file", string> {
  const [stem, ascii] = [pascalCase(table), pascalCase(protoName(table))];
  return {
    row: `${stem}Row`,
    queue: `${stem}Queue`,
    message: `${ascii}Row`,
    batch: `${ascii}Batch`,
    schema: `${stem}Schema`,
    json: `${stem}Json`,
    file: table.toLowerCase(),
  };
}

/** The class in a node's stub. */
export function nodeClassName(node: string): string {
  const name = pascalCase(node);
  return TAKEN_CLASS_NAMES.has(name) ? `${name}Node` : name;
}

/** What is said of a stub whose default export is not that class. */
export const NO_NODE_CLASS = "a node's file needs: export default class … extends BaseNode";

/** The name under which a process imports a node's class. It differs wherever node names do. */
export function nodeImportName(node: string): string {
  return `${node}Node`;
}

/** The module, in the generated package, of a Python node's base class. */
export function pythonNodeModule(node: string): string {
  return `node_${node.toLowerCase()}`;
}

/** Says why Python code could not use a queue or a field, or nothing if it can. */
export function pythonNameProblem(name: string, isOutputField: boolean): string | undefined {
  const spelling = pythonName(name);
  const isTaken =
    ["None", "True", "False"].includes(spelling) ||
    name.startsWith("_") ||
    (isOutputField && spelling === "Post");
  return isTaken
    ? `a Python node cannot use ${quote(name)}, since the name ${spelling} is reserved there; rename it`
    : undefined;
}

/** The paths of generated files and stubs, from the playpen's root. */
export const paths = {
  queue: (table: string): string => `src/queues/${table.toLowerCase()}.ts`,
  queues: "src/queues",
  /** Protobuf's tools expect a package's file in folders of its name. */
  proto: (protoPackage?: string): string =>
    ["src/queues", ...(protoPackage?.split(".") ?? []), "queues.proto"].join("/"),
  process: (name: string): string => `src/processes/${name.toLowerCase()}.ts`,
  nodeBase: (node: string): string => `src/nodes/${node.toLowerCase()}/${node.toLowerCase()}.ts`,
  nodeStub: (node: string): string => `src/nodes/${node.toLowerCase()}/${node.toLowerCase()}U.ts`,
  pythonPackage: "src/python/playpen",
  pythonStub: (node: string): string => `src/python/${node.toLowerCase()}U.py`,
} as const;

/** A source's name without its folders and endings. */
export function stemOf(path: string): string {
  return basename(path)
    .replace(/\.gz$/i, "")
    .replace(/(?<=.)\.[a-z]\w*$/i, "");
}

const LONGEST_WORDS = 56;

/** Any text as lower-case words joined by `_`. */
export function allWordsOf(text: string): string {
  return (
    text
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  ).join("_");
}

/** Those words, cut short enough for every database to take as a name. */
export function wordsOf(text: string): string {
  const words = Array.from(allWordsOf(text).slice(0, LONGEST_WORDS).toWellFormed());
  while (Buffer.byteLength(words.join("")) > LONGEST_WORDS) words.pop();
  return words.join("");
}
