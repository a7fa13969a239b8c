import { isNode, isScalar, isMap, parseDocument } from "yaml";
import * as z from "zod";
import { didYouMean, list, quote, reasonOf, type Config } from "../../runtime/entries/basics.js";
import { Diagnostics, SourceFile, type Place, type Word } from "./diagnostics.js";

const text = z.string({ error: "must be text" }).min(1, { error: "must not be empty" });
const out = text.regex(/^[^\n]+$/, { error: "must be a path" });
const choice = <const Word extends string>(...words: Word[]): z.ZodEnum<{ [Each in Word]: Each }> =>
  z.enum(words, { error: `must be one of ${words.join(", ")}` });
const extension = choice("js", "ts", "none").default("js");

const TARGETS = {
  typescript: z.strictObject({ target: z.literal("typescript"), out, import_extension: extension }),
  zod: z.strictObject({ target: z.literal("zod"), out, import_extension: extension }),
  "json-schema": z.strictObject({ target: z.literal("json-schema"), out }),
  sql: z.strictObject({ target: z.literal("sql"), out, dialect: text }),
};
const TEMPLATE = z.strictObject({ template: text, out });

const SETTINGS = z.object(
  {
    python: text.optional(),
    "database-conn-path": text.optional(),
    "broker-conn-path": text.optional(),
    include: z.array(text, { error: "must be a list, such as [../common]" }).nullish(),
    package: text
      .regex(/^[A-Za-z]\w*(?:\.[A-Za-z]\w*)*$/, { error: "must be names joined by dots, such as bank.risk" })
      .optional(),
    emit: z
      .array(z.record(z.string(), z.unknown(), { error: "must be like { target: zod, out: schemas }" }), {
        error: "must be a list",
      })
      .nullish(),
    PLAY: z.unknown().optional(),
  },
  { error: "must hold lines of key: value" },
);

const GENERATING = ["emit", "include", "package"];

/** One entry of `emit`. */
export type Emit = (z.output<(typeof TARGETS)[keyof typeof TARGETS]> | z.output<typeof TEMPLATE>) & {
  readonly place: Place;
};

/** What a `config.yaml` says. */
export interface Settings {
  readonly run: Config;
  readonly include: readonly Word[];
  readonly package: string | undefined;
  readonly emit: readonly Emit[];
}

type Path = readonly PropertyKey[];

/** Reads a `config.yaml`. Gives nothing if it has an error. */
export function readSettings(file: SourceFile, diagnostics: Diagnostics): Settings | undefined {
  const document = parseDocument(file.text, { prettyErrors: false });
  for (const { pos, message } of document.errors)
    diagnostics.error(
      "config",
      file.at(pos[0]),
      /[{@]/.test(file.text.charAt(pos[0])) ? "put a value that holds { or starts with @ in quotes" : message,
    );
  if (document.errors.length > 0) return undefined;
  const placeOf = (path: Path): Place => {
    const parent: unknown = document.getIn(path.slice(0, -1), true);
    const node: unknown = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : document.getIn(path, true);
    return isNode(node)
      ? file.at(node.range?.[0] ?? 0)
      : path.length === 0
        ? file.at(0)
        : placeOf(path.slice(0, -1));
  };
  const check = <Schema extends z.ZodObject>(
    schema: Schema,
    value: unknown,
    at: Path,
  ): z.output<Schema> | undefined => {
    const result = schema.safeParse(value, { reportInput: true });
    for (const issue of result.error?.issues ?? []) {
      const name = String(issue.path.findLast((key) => typeof key === "string") ?? "the file");
      if (issue.code !== "unrecognized_keys")
        diagnostics.error(
          "config",
          placeOf([...at, ...issue.path]),
          `${name} ${issue.input === undefined ? "is missing" : issue.message}`,
        );
      else
        for (const key of issue.keys)
          diagnostics.error(
            "config",
            placeOf([...at, key]),
            `${key} does not apply to this target${didYouMean(key, Object.keys(schema.shape))}`,
          );
    }
    return result.data;
  };
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    diagnostics.error("config", file.at(0), reasonOf(error));
    return undefined;
  }
  const settings = check(SETTINGS, value, []);
  if (settings === undefined) return undefined;
  for (const key of Object.keys(value as object).filter((each) => !Object.hasOwn(SETTINGS.shape, each)))
    // To pass over one of these would remove what it has generated.
    if (didYouMean(key, GENERATING) !== "")
      diagnostics.error("config", placeOf([key]), `${key} is not a setting${didYouMean(key, GENERATING)}`);
    else
      diagnostics.warning(
        "ignored",
        placeOf([key]),
        `${key} is not a setting, and is ignored${didYouMean(key, Object.keys(SETTINGS.shape))}`,
      );
  const emit = (settings.emit ?? []).flatMap((entry, index): Emit | [] => {
    const [at, names] = [["emit", index], Object.keys(TARGETS)];
    const name = typeof entry.target === "string" ? entry.target : "";
    const schema =
      "template" in entry ? TEMPLATE : names.includes(name) && TARGETS[name as keyof typeof TARGETS];
    if (!schema)
      diagnostics.error(
        "config",
        placeOf([...at, "target"]),
        `unknown target ${quote(name)}${didYouMean(name, names) || `; the targets are ${list(names)}, or give a template`}`,
      );
    const own = schema && check(schema, entry, at);
    return own ? { ...own, place: placeOf(at) } : [];
  });
  return {
    run: {
      python: settings.python,
      connection: settings["database-conn-path"],
      brokerConnection: settings["broker-conn-path"],
    },
    include: (settings.include ?? []).map((name, index) => ({
      text: name,
      place: placeOf(["include", index]),
    })),
    package: settings.package,
    emit,
  };
}
