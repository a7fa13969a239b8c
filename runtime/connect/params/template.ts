import { PlaypenError, quote } from "../../core/errors.js";
import { didYouMean } from "../errors.js";

/** `${var.x ?? env.X ?? "default"}`: the names to try in turn, and what to use if none is set. */
export interface Param {
  readonly names: readonly string[];
  readonly fallback: string | undefined;
  /** The parameter in its usual spelling, without `${` and `}`. */
  readonly text: string;
}

const KINDS = ["var", "env", "dyn", "opt", "run"];

/** Matches a parameter's name and nothing else. */
export const PARAM_NAME = /^(?:(?:var|env|dyn)\.[\w-]+|opt(?:\.[\w-]+)+|run\.id)$/;

const INSIDE = String.raw`(?:"[^"]*"|'[^']*'|[^"'{}\n])*`;

/** Matches `${…}` or `{{…}}`. */
export const PARAM_TOKEN = new RegExp(String.raw`\$\{${INSIDE}\}|\{\{${INSIDE}\}\}`);

/** Reads one parameter, with or without its braces. */
export function parseParam(token: string): Param {
  const body = /^\$\{(.*)\}$|^\{\{(.*)\}\}$/s.exec(token)?.slice(1).join("") ?? token;
  const choices = body.split(/\?\?(?=(?:"[^"]*"|'[^']*'|[^"'])*$)/).map((choice) => choice.trim());
  const literal = /^"([^"]*)"$|^'([^']*)'$|^(-?\d[\d.]*|true|false)$/.exec(choices.at(-1) ?? "");
  const names = (literal ? choices.slice(0, -1) : choices).map((name) => name.replace(/^\./, ""));
  const wrong = names.length === 0 ? body : names.find((name) => !PARAM_NAME.test(name));
  if (wrong !== undefined) {
    const [kind = "", ...rest] = wrong.split(".");
    const near = KINDS.includes(kind)
      ? ""
      : didYouMean(
          wrong,
          KINDS.map((known) => [known, ...rest].join(".")),
        );
    throw new PlaypenError(
      `${quote(wrong)} is not a parameter such as var.x, env.X, dyn.x, opt.a.b or run.id${near}`,
    );
  }
  const text = [...names, ...(literal ? [literal[0]] : [])].join(" ?? ");
  return { names, fallback: literal?.slice(1).join(""), text };
}

/** Splits text into its literal pieces and its parameters. */
export function parseTemplate(text: string): Array<string | Param> {
  const pieces = text.split(new RegExp(`(${PARAM_TOKEN.source})`));
  return pieces.flatMap((piece, at): Array<string | Param> => {
    if (at % 2 === 1) return [parseParam(piece)];
    if (/\$\{|\{\{/.test(piece)) throw new PlaypenError(`a parameter in ${quote(text)} is not closed`);
    return piece === "" ? [] : [piece];
  });
}

/** The parameters in some text. */
export function paramsIn(text: string): Param[] {
  return parseTemplate(text).filter((part) => typeof part !== "string");
}

/** The names of the facts that a parameter may read. */
export function factsOf({ names }: Param): string[] {
  return names.filter((name) => name.startsWith("dyn.")).map((name) => name.slice("dyn.".length));
}
