import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { attempt, count, sha256 } from "../../../runtime/entries/basics.js";
import { recheck, type Run, type Standing } from "../../../runtime/entries/data.js";
import type { CodeRecord, Contents } from "../../../runtime/entries/supervisor.js";
import { installed } from "../../project/packages.js";
import { asRecorded, installedPython, isPythonPackage } from "../../project/python-packages.js";
import type { FoundRecord } from "./find-record.js";

/** How one thing that a record names stands now. */
export interface Finding extends Standing {
  readonly kind: "input" | "output" | "code";
  readonly name: string;
}

/** Holds a record's inputs, outputs and code against what is there now. */
export async function verify(
  run: Run,
  { inputs = [], outputs = [], unsettled = [], code }: FoundRecord,
): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  const look = async (kind: Finding["kind"], name: string, contents: Contents): Promise<void> => {
    const { sha256: hash, version, rows } = contents;
    // A workbook is the target of several outputs.
    const key = JSON.stringify([kind, name, hash ?? version]);
    if (findings.has(key)) return;
    const standing: Standing =
      (hash ?? version) === undefined
        ? { status: "unchecked", detail: `it is not read again; the run counted ${count(rows ?? 0, "row")}` }
        : await recheck(run, name, contents);
    findings.set(key, { kind, name, ...standing });
  };
  for (const input of inputs) await look("input", input.source, input);
  for (const output of outputs) await look("output", output.target, output);
  return [
    ...findings.values(),
    ...unsettled.map(({ target }): Finding => ({
      kind: "output",
      name: target,
      status: "missing",
      detail: "the run stopped before it was published",
    })),
    ...(code ? verifyCode(run, code) : []),
  ];
}

function verifyCode({ root, config }: Run, { files, packages }: CodeRecord): Finding[] {
  const python = Object.keys(packages).some(isPythonPackage)
    ? asRecorded(() => installedPython(root, config))
    : {};
  const finding = (name: string, then: string, now: string | undefined): Finding => ({
    kind: "code",
    name,
    status: now === undefined ? "missing" : now === then ? "matches" : "changed",
  });
  return [
    ...Object.entries(files).map(([path, hash]) =>
      finding(
        path,
        hash,
        attempt(() => sha256(readFileSync(resolve(root, path)))),
      ),
    ),
    ...Object.entries(packages).map(([name, version]) =>
      finding(
        `the package ${name} ${version}`,
        version,
        isPythonPackage(name) ? python[name] : installed(root, name)?.version,
      ),
    ),
  ];
}
