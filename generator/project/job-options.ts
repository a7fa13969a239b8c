import { readFileSync } from "node:fs";
import * as z from "zod";
import {
  DEFAULT_JOB,
  didYouMean,
  explain,
  isPlainObject,
  MAX_NESTING,
  PlaypenError,
  reasonOf,
  type Job,
  type JsonValue,
} from "../../runtime/entries/basics.js";
import { MOST_THREADS } from "../../runtime/entries/connectors.js";

const JSON_TOKEN = /"(?:\\.|[^"\\])*"|-?\d[\d.e+-]*|[[\]{}]/gi;

function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodOptional<z.ZodObject<Shape, z.core.$strict>> {
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === "unrecognized_keys"
      ? `is not a job option${didYouMean(issue.keys[0] ?? "", Object.keys(shape))}`
      : "must be an object";
  return z.strictObject(shape, { error }).optional();
}

const yesOrNo = z.boolean({ error: "must be true or false" });
const amount = z.int({ error: "must be a whole number" }).min(1, { error: "must be at least 1" });
const sizeError = { error: 'must be a size such as "512MB" or "2GiB"' };

const schema = section({
  PLAY: z.unknown().optional(),
  processoptions: z.record(z.string(), z.json(), { error: "must be an object" }).optional(),
  system: section({
    PLAY: z.unknown().optional(),
    scenario: z.unknown().optional(),
    var: z
      .record(
        z.string(),
        z.union([z.string(), z.number(), z.boolean()], { error: "must be text, a number, true or false" }),
      )
      .optional(),
    lookthroughpath: z
      .union([z.string(), z.array(z.string())], { error: "must be a folder or a list of folders" })
      .optional(),
    output: section({
      execwhen: z
        .record(z.string(), yesOrNo, { error: 'must be an object such as {"debug": true}' })
        .optional(),
      usedate: yesOrNo.optional(),
    }),
    nodes: z
      .record(z.string(), amount.max(MOST_THREADS, { error: `must be at most ${MOST_THREADS}` }), {
        error: 'must be an object such as {"score": 4}',
      })
      .optional(),
    bufferlen: amount.optional(),
    seed: z.int({ error: "must be a whole number" }).optional(),
    memory: z
      .string(sizeError)
      .regex(/^(?=.*[1-9])\d+(?:\.\d+)?\s*[kmgt]i?b$/i, sizeError)
      .optional(),
  }),
});

type JobOptions = NonNullable<z.output<typeof schema>>;

/** Reads job options files, each of which overrides those before it. */
export function readJob(files: ReadonlyArray<{ path: string; shown: string }>): Job {
  return files.map(({ path, shown }) => readOptions(path, shown)).reduce(layOver, DEFAULT_JOB);
}

function readOptions(path: string, shown: string): JobOptions {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw explain(`cannot read ${shown}`, error);
  }
  const result = schema.safeParse(
    parseJson(text, shown, (digits) => !Number.isSafeInteger(Number(digits)) && /^-?\d+$/.test(digits)),
  );
  if (!result.success) {
    const problems = result.error.issues.map((issue) => {
      const key = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])].join(
        ".",
      );
      return `${shown}: ${key || "the file"} ${issue.message}`;
    });
    throw new PlaypenError(problems.join("\nerror: "));
  }
  // A variable is text, so 2025.10 must keep its last digit.
  const spelt = parseJson(text, shown, () => true) as JobOptions;
  return { ...result.data, system: { ...result.data?.system, var: spelt.system?.var } };
}

/** Parses JSON. A number that `asText` picks comes as it was written. */
function parseJson(text: string, shown: string, asText: (digits: string) => boolean): unknown {
  try {
    JSON.parse(text);
  } catch (error) {
    const position = /position (\d+)/.exec(reasonOf(error))?.[1];
    const line = position === undefined ? "" : `:${text.slice(0, Number(position)).split("\n").length}`;
    // The parser quotes the text around its mistake, which may be a password.
    const cause = reasonOf(error).replace(/, (?:\.\.\.)?".*is not valid JSON$/s, "");
    throw new PlaypenError(`${shown}${line}: this is not JSON: ${cause}`);
  }
  let depth = 0;
  const marked = text.replaceAll(JSON_TOKEN, (token) => {
    if (/^[[\]{}]/.test(token)) depth += /[[{]/.test(token) ? 1 : -1;
    if (depth > MAX_NESTING)
      throw new PlaypenError(`${shown}: it is nested deeper than the limit of ${MAX_NESTING}`);
    return /^[-\d]/.test(token) && asText(token) ? `"${token}"` : token;
  });
  return JSON.parse(marked);
}

function layOver(job: Job, { system = {}, processoptions = {} }: JobOptions): Job {
  const switches = Object.entries(system.output?.execwhen ?? {}).map(
    ([flag, isOn]) => [flag.toLowerCase(), isOn] as const,
  );
  const flags = new Map([...job.flags.map((flag) => [flag, true] as const), ...switches]);
  return {
    vars: {
      ...job.vars,
      ...Object.fromEntries(Object.entries(system.var ?? {}).map(([name, value]) => [name, String(value)])),
    },
    opts: merge(job.opts, processoptions),
    lookthroughpath: [system.lookthroughpath ?? job.lookthroughpath].flat().filter((folder) => folder !== ""),
    flags: [...flags].filter(([, isOn]) => isOn).map(([flag]) => flag),
    usedate: system.output?.usedate ?? job.usedate,
    nodes: { ...job.nodes, ...system.nodes },
    bufferlen: system.bufferlen ?? job.bufferlen,
    memory: system.memory ?? job.memory,
    seed: system.seed ?? job.seed,
  };
}

function merge(under: JsonValue | undefined, over: JsonValue): JsonValue {
  if (!isPlainObject(under) || !isPlainObject(over)) return over;
  const merged = Object.entries(over).map(([key, value]) => [key, merge(under[key], value)]);
  return { ...under, ...(Object.fromEntries(merged) as Record<string, JsonValue>) };
}
