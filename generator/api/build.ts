import { url as inspectorUrl } from "node:inspector";
import { sha256, type Code } from "../../runtime/entries/basics.js";
import { Diagnostics } from "../compiler/diagnostics.js";
import { DiagnosticsError, formatDiagnostics } from "../compiler/format-diagnostics.js";
import { BuildFolder } from "../project/bundle/build-folder.js";
import { bundleFile, type Bundle } from "../project/bundle/bundle.js";
import { DiskView } from "../project/disk-view.js";
import { readSources } from "../project/find.js";
import { readPythonSources } from "../project/python-sources.js";
import { nodeOfStub, reportUnusedStubs, stubProblem, stubsOnDisk } from "../project/stubs.js";
import { typeErrorsUnlessPassed } from "../project/typescript/verdict.js";
import type { Generated, Preparation } from "./preparation.js";
import { recallPrepared } from "./prepared.js";
import { UsageError } from "./usage-error.js";

const ENVIRONMENT_NAME = /\b(?:env|environ|environ\.get|getenv)(?:\.|[[(]["'`])(?!get\b)(\w+)/g;

/** One version of a process's code. */
export interface Build {
  readonly code: Code;
  readonly bundle: Bundle;
  /** The playpen's Python files, if the process has a Python node. */
  readonly python: ReadonlyMap<string, Buffer>;
  /** Removes its files. */
  discard(): void;
}

/** Generates what is stale for a process. The generator is slow to load, so it is loaded only if it has work. */
export async function generateProcess(root: string, key: string, trace?: string): Promise<Preparation> {
  try {
    const [sources, view] = [await readSources(root), new DiskView(root)];
    const prepared = trace === undefined ? recallPrepared(view, key, sources) : undefined;
    return prepared
      ? { prepared, view, sources }
      : await (await import("./prepare.js")).prepare(root, key, sources, trace);
  } catch (failure) {
    if (failure instanceof UsageError) throw failure;
    return { failure, process: undefined };
  }
}

/** Bundles a process afresh, and checks its nodes. Throws if it must not run. */
export async function buildProcess(
  { prepared, view }: Generated,
  { check = true, warn }: { check?: boolean | undefined; warn: (text: string) => void },
): Promise<Build> {
  const { root } = view;
  const { process: name, stubs, otherWords } = prepared;
  const [warnings, errors] = [new Diagnostics(), new Diagnostics()];
  const onDisk = stubsOnDisk(root);
  const mayBeUsed = onDisk.filter((path) => otherWords.includes(nodeOfStub(path)));
  const unused = reportUnusedStubs(root, [...prepared.usedStubs, ...mayBeUsed], warnings);
  for (const warning of [...prepared.warnings, ...formatDiagnostics(warnings)]) warn(warning);
  for (const stub of stubs) {
    const problem = stubProblem(stub, view.text(stub.path), unused);
    if (problem !== undefined) errors.error("stub", stub.path, problem);
  }
  if (errors.errorCount > 0) throw new DiagnosticsError(errors);

  const folder = new BuildFolder(root);
  try {
    const inTypeScript = stubs.map(({ path }) => path).filter((path) => path.endsWith(".ts"));
    const [bundle, typeErrors] = await Promise.all([
      bundleFile(view, prepared.entry, folder, errors),
      check ? typeErrorsUnlessPassed(view, name.toLowerCase(), { stubs: inTypeScript }) : [],
    ]);
    // A mistake that both have found is told once.
    if (typeErrors.length > 0) throw new DiagnosticsError(Diagnostics.of(typeErrors));
    if (bundle === undefined) throw new DiagnosticsError(errors);
    const others = onDisk.filter((path) => !stubs.some((stub) => stub.path === path));
    const python =
      inTypeScript.length < stubs.length ? readPythonSources(view, others) : new Map<string, Buffer>();
    const snapshot = JSON.stringify(
      Object.fromEntries([...python].map(([path, bytes]) => [path, bytes.toString("base64")])),
    );
    const named = [bundle.code, ...python.values()].join("\n").matchAll(ENVIRONMENT_NAME);
    const environment = Object.fromEntries(
      [...named].map(([, variable = ""]) => [variable, sha256(JSON.stringify([process.env[variable]]))]),
    );
    const code = {
      bundle: bundle.path,
      // A debugger can look at any field.
      reads: inspectorUrl() === undefined ? bundle.reads : {},
      python: python.size === 0 ? undefined : folder.write("python.json", snapshot),
      hash: sha256(bundle.code + snapshot),
      environment,
    };
    return { code, bundle, python, discard: () => folder.remove() };
  } catch (error) {
    folder.remove();
    throw error;
  }
}
