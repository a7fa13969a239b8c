// The files of earlier runs that could pass for this one's: other partitions, and those of outputs that are off.
import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { EndpointSpec, LocalFile, Occupant, Sink } from "../../connect/connector.js";
import { inStep, StepError } from "../../connect/errors.js";
import { fileIdentity, followLinks, isWithin } from "../../connect/files/paths.js";
import { storeOf } from "../../connect/lookup.js";
import { parseOptions, partitionOptions } from "../../connect/options.js";
import type { Change } from "../../connect/staging/change.js";
import { renaming } from "../../connect/staging/staged-file.js";
import { list } from "../../core/errors.js";
import { historyName } from "../run/history.js";
import type { StepRecord } from "../run/record.js";
import { Run } from "../run/run.js";

/** An output that writes a file for each value. */
export interface Partitioned extends EndpointSpec {
  readonly node: string;
  readonly shown: string;
}

/** All that it takes to find the leftovers. It goes in the journal, so it is plain data. */
export interface LeftoverPlan {
  readonly patterns: readonly Partitioned[];
  /** The files of the outputs that are off. */
  readonly unwritten: readonly LocalFile[];
  /** The identities of the files that the run has read, and of those that it has published already. */
  readonly read: readonly string[];
  readonly published: readonly string[];
}

/** The outputs that are about to be published. */
export type Writing = ReadonlyArray<{ readonly node: string; readonly sink: Pick<Sink, "identity"> }>;

/** Decides what becomes of a commit's leftovers. */
export class Leftovers {
  private readonly written: ReadonlySet<string>;
  /** The files at disabled outputs' targets in the run's folder. */
  private readonly retiring: ReadonlyMap<string, LocalFile>;

  constructor(
    private readonly run: Run,
    private readonly plan: LeftoverPlan,
    private readonly writing: Writing,
  ) {
    const { outputFolder, recordFolder } = run;
    this.written = new Set([...plan.published, ...writing.map(({ sink }) => sink.identity)]);
    const retiring = plan.unwritten.filter(({ path }) => {
      const folder = followLinks(dirname(path));
      const isOurs =
        isWithin(followLinks(outputFolder), folder) && !isWithin(followLinks(recordFolder), folder);
      return (
        isOurs && existsSync(path) && !lstatSync(path).isDirectory() && !this.written.has(fileIdentity(path))
      );
    });
    this.retiring = new Map(retiring.map((file) => [fileIdentity(file.path), file]));
  }

  /** The files at the paths of partitioned outputs that are to be removed. Any others must have been said to be kept. */
  async doomed(): Promise<Occupant[]> {
    const [{ run }, doomed] = [this, new Map<string, Occupant>()];
    for (const pattern of this.plan.patterns) {
      const { node, path, options } = pattern;
      if (parseOptions(partitionOptions, options).others === "keep") continue;
      const found = await storeOf(run.connectors, path.text)
        .findTargets({ ...pattern, run, params: run.params() })
        .catch((error: unknown) => Promise.reject(inStep(node, error)));
      const others = found.filter(
        ({ identity }) => !this.written.has(identity) && !this.retiring.has(identity),
      );
      if (others.length === 0) continue;
      this.checkRemoval(pattern, others);
      for (const other of others) doomed.set(other.identity, other);
      (run.state.nodes[node] as StepRecord).removed = others.map(({ name }) => run.secrets.conceal(name));
    }
    return [...doomed.values()];
  }

  /** Moves the files of disabled outputs to the run's history. */
  retirements(): Change[] {
    const { outputFolder, recordFolder } = this.run;
    return [...this.retiring.values()].map(({ path, name }) => {
      mkdirSync(join(recordFolder, "history"), { recursive: true });
      const kept = historyName(
        Date.now(),
        `output-${relative(outputFolder, path).replaceAll(/[/\\]/g, "-")}`,
      );
      return renaming(name, path, join(recordFolder, "history", kept));
    });
  }

  private checkRemoval({ node, shown, options }: Partitioned, others: readonly Occupant[]): void {
    const refuse = (files: readonly Occupant[], why: string): never => {
      throw new StepError(
        node,
        `${node}: ${shown} also matches ${list(files.map(({ name }) => name))}, ${why}`,
      );
    };
    const [inputs, given] = [new Set(this.plan.read), parseOptions(partitionOptions, options)];
    const read = others.filter(({ identity }) => inputs.has(identity));
    if (read.length > 0) refuse(read, "which this run reads; write to another folder, or add others=keep");
    if (given.others === undefined)
      refuse(
        others,
        "which this run does not write; add others=keep, or others=remove to delete such files for good",
      );
    if (!given.allow_empty && !this.writing.some((entry) => entry.node === node))
      refuse(
        others,
        "and there are no rows to write, so all would be removed; if that is meant, add allow_empty=true",
      );
  }
}
