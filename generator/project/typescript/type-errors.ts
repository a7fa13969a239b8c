import { join, relative, resolve } from "node:path";
import {
  flattenDiagnosticMessage,
  type API,
  type Diagnostic as CompilerError,
  type Program,
} from "typescript/sync";
import { SourceFile, type Diagnostic, type Place } from "../../compiler/diagnostics.js";
import { hasHeader } from "../../compiler/emit/header.js";
import { NO_NODE_CLASS } from "../../compiler/emit/names.js";
import type { DiskView } from "../disk-view.js";
import { readCompilerConfig, withCompiler, type CompilerConfig } from "./compiler.js";
import { decimalComparisons } from "./decimal-operators.js";
import { layProbes } from "./probes.js";
import { unknownProperties } from "./unknown-properties.js";

/** "Object literal may only specify known properties", without and with a suggestion. */
const UNKNOWN_PROPERTY = [2353, 2561];
/** "Could not find a declaration file for module". */
const UNTYPED_MODULE = 7016;
const DECLARATIONS = /\.d(?:\.\w+)?\.[cm]?ts$/;

/** What to check. All are paths from the playpen's root. */
export interface CheckScope {
  /** The files of nodes. They, and all that they import, are held to strict null checks. */
  readonly stubs: readonly string[];
  /** Other files that are about to run. */
  readonly entries?: readonly string[];
  /** Adds each file of `tsconfig.json` that passes, under the settings of that file alone. */
  readonly includes?: (path: string) => boolean;
}

/** The compiler's errors in the user's files, and any stub whose default export is not its node. */
export function typeErrors(view: DiskView, scope: CheckScope): Diagnostic[] {
  const errors = withCompiler(view, (api) => new TypeCheck(api, view, scope).errors());
  return errors.map((error) => ({ severity: "error", code: "typescript", ...error }));
}

type Finding = Pick<Diagnostic, "place" | "message">;

class TypeCheck {
  private readonly config: CompilerConfig;
  private readonly probes: ReadonlyMap<string, string>;
  private readonly sources = new Map<string, SourceFile>();

  constructor(
    private readonly api: API,
    private readonly view: DiskView,
    private readonly scope: CheckScope,
  ) {
    this.probes = layProbes(view, scope.stubs);
    this.config = readCompilerConfig(api, view);
  }

  errors(): Finding[] {
    const { config, scope, view } = this;
    if (config.errors.length > 0) return config.errors.flatMap((error) => this.describe(error));
    const files = config.fileNames.filter(
      (file) => scope.includes?.(this.pathOf(file)) && !hasHeader(view.text(file) ?? ""),
    );
    const toRun = [...this.probes.keys(), ...(scope.entries ?? []).map((path) => join(view.root, path))];
    if (scope.includes === undefined) return this.check(toRun, true, ({ code }) => code !== UNTYPED_MODULE);
    if (config.options.strictNullChecks ?? config.options.strict ?? true)
      return this.check([...files, ...toRun], true);
    return [...this.check(files, false), ...this.check(toRun, true)];
  }

  /** The errors in some files and in all that they import. */
  private check(
    roots: readonly string[],
    isStrict: boolean,
    matters: (error: CompilerError) => boolean = () => true,
  ): Finding[] {
    const { api, config, view } = this;
    const options = {
      ...config.options,
      ...(isStrict && { strictNullChecks: true }),
      ...this.lenience(isStrict),
    };
    const program = api.createProgram(
      [...roots, ...config.fileNames.filter((file) => DECLARATIONS.test(file))],
      options,
    );
    const own = program
      .getSourceFileNames()
      .filter(
        (file) => !(DECLARATIONS.test(file) && this.isOutside(file)) && !hasHeader(view.text(file) ?? ""),
      );
    const comparisons = program
      .getSourceFileNames()
      .some((file) => !DECLARATIONS.test(file) && view.text(file)?.includes("Decimal"))
      ? own.flatMap((file) =>
          decimalComparisons(program, file).map(({ position, message }) => ({
            place: this.placeAt(file, position),
            message,
          })),
        )
      : [];
    const errorsOf = (each: Program): Finding[] => {
      const syntax = own.length === 0 ? [] : each.getSyntacticDiagnostics(own);
      const meaning = own.length === 0 || syntax.length > 0 ? [] : each.getSemanticDiagnostics(own);
      return [...each.getProgramDiagnostics(), ...each.getGlobalDiagnostics(), ...syntax, ...meaning]
        .filter(matters)
        .flatMap((error) => this.describe(error, each))
        .concat(comparisons);
    };
    const errors = errorsOf(program);
    // Most files play no part, but one that nothing imports may declare a global.
    const loaded = new Set<string>(own);
    const others =
      errors.length === 0
        ? []
        : config.fileNames.filter((file) => !loaded.has(file) && !hasHeader(view.text(file) ?? ""));
    return others.length === 0 ? errors : errorsOf(api.createProgram([...roots, ...others], options));
  }

  /** Strict null checks must not bring in the check that depends on them. */
  private lenience(isStrict: boolean): object {
    const { strict = true, strictNullChecks = strict } = this.config.options;
    return isStrict && !strictNullChecks ? { strictPropertyInitialization: false } : {};
  }

  private describe(error: CompilerError, program?: Program): Finding[] {
    const { fileName, pos, code } = error;
    const message = flattenDiagnosticMessage(error, "\n  ").replace(
      /(?<=type 'DecimalLike')\.$/,
      '; write a number as text, such as "1.19", or use Decimal.fromNumber',
    );
    if (fileName === undefined) return [{ place: "tsconfig.json", message }];
    const stub = this.probes.get(resolve(fileName));
    if (stub !== undefined) return [{ place: stub, message: NO_NODE_CLASS }];
    const unknown =
      program && UNKNOWN_PROPERTY.includes(code) ? unknownProperties(program, fileName, pos) : [];
    // The types that refuse an unknown field are there for the compiler, and say little to a reader.
    const [, field, row] =
      /(?:NoSuchField<"(\p{XIDC}+)", |does not exist in type '(?:Changes|TestRow)<)(\p{XIDC}+Row)>/u.exec(
        message,
      ) ?? [];
    if (row === undefined && unknown.length < 2)
      return [{ place: this.placeAt(fileName, pos, error.end), message }];
    const written = this.view.text(fileName)?.slice(pos, error.end).replaceAll(/["']/g, "") ?? "";
    return (unknown.length > 0 ? unknown : [{ name: field ?? written, position: pos }]).map(
      ({ name, position }) => ({
        place: this.placeAt(fileName, position),
        message: `"${name}" is not a field of ${row ?? "this object's type"}`,
      }),
    );
  }

  private placeAt(file: string, position: number, end?: number): Place {
    const text = this.view.text(file) ?? "";
    const source = this.sources.get(file) ?? new SourceFile(this.pathOf(file), text);
    this.sources.set(file, source);
    return { ...source.atRaw(text, position), end: end && source.atRaw(text, end).offset };
  }

  private pathOf(file: string): string {
    return relative(this.view.root, file).replaceAll("\\", "/");
  }

  private isOutside(file: string): boolean {
    return /^\.\.\/|^\w:|(?:^|\/)node_modules\//.test(this.pathOf(file));
  }
}
