import { posix } from "node:path";
import { didYouMean, quote } from "../../../runtime/entries/basics.js";
import { lineOf, type Diagnostics, type SourceFile, type Word } from "../diagnostics.js";
import { nameProblem } from "../emit/names.js";
import { NameMap } from "../name-map.js";
import type { Schema } from "../schema/model.js";
import { checkGraph } from "./check-graph.js";
import type { ProcessDef } from "./model.js";
import { OptionSet } from "./options.js";
import { parseProcess } from "./parse.js";
import { Scope } from "./scope.js";
import { ioStep, nameSteps, nodeStep, type StepDraft } from "./steps.js";
import type { SqlStatement, Statement, SubprocessStatement } from "./syntax.js";

const MOST_STEPS = 1000;

interface ParsedFile {
  readonly file: SourceFile;
  readonly stem: string;
  readonly statements: readonly Statement[];
  readonly isSound: boolean;
}

/** Reads and checks every `.strm` file. One that another uses as a subprocess is no process itself. */
export async function readProcesses(
  files: readonly SourceFile[],
  schema: Schema | undefined,
  diagnostics: Diagnostics,
): Promise<ProcessDef[]> {
  const parsed = files.map((file): ParsedFile => {
    const errorsBefore = diagnostics.errorCount;
    const statements = parseProcess(file, diagnostics);
    return {
      file,
      stem: posix.parse(file.path).name,
      statements,
      isSound: diagnostics.errorCount === errorsBefore,
    };
  });
  if (schema === undefined) return [];
  const byStem = new NameMap(parsed.map((each) => [each.stem, each]));
  const included = new Set(
    parsed.flatMap(({ statements }) => includesOf(statements)).map((name) => byStem.get(name)),
  );
  const processes = new NameMap<ProcessDef>();
  const reached = new Set<ParsedFile>();
  // Files that only include each other are read last, to report their cycle.
  for (const root of parsed.toSorted((a, b) => Number(included.has(a)) - Number(included.has(b)))) {
    if (reached.has(root)) continue;
    const process = await new ProcessReader(byStem, reached, diagnostics).read(root, schema);
    const first = processes.claim(process.name, process);
    first?.sources.push(root.file.path);
    if (first !== undefined)
      diagnostics.error(
        "duplicate",
        process.place,
        `the process ${quote(process.name)} is already defined at ${lineOf(first.place)}`,
      );
  }
  return processes.values();
}

function includesOf(statements: readonly Statement[]): string[] {
  return statements.flatMap((each) =>
    each.kind !== "subprocess" ? [] : each.body ? includesOf(each.body) : [each.name.text],
  );
}

/** Turns one process's statements, and those of its subprocesses, into steps. */
class ProcessReader {
  private readonly drafts: StepDraft[] = [];
  private readonly sources: string[] = [];
  private readonly subprocesses = new NameMap<Word>();
  /** Whether every statement and queue was understood, so that a gap in the graph is a real one. */
  private isComplete = true;

  constructor(
    private readonly files: NameMap<ParsedFile>,
    private readonly reached: Set<ParsedFile>,
    private readonly diagnostics: Diagnostics,
  ) {}

  async read(root: ParsedFile, schema: Schema): Promise<ProcessDef> {
    const { diagnostics } = this;
    const about = this.about(root.statements);
    const name = about.get("name") ?? { text: root.stem, place: root.file.at(0) };
    const problem = nameProblem("process", name.text);
    if (problem !== undefined) diagnostics.error("bad-name", name.place, problem);
    const scope = new Scope(schema, diagnostics);
    await this.addFile(root, scope, []);
    const steps = nameSteps(this.drafts, diagnostics);
    if (steps.length > MOST_STEPS)
      diagnostics.error("limit", name.place, `the process has more than the limit of ${MOST_STEPS} steps`);
    else if (this.isComplete && scope.isSound) checkGraph(steps, diagnostics);
    const queues = new Set(
      steps.flatMap(({ input, sides, outputs }) =>
        [...input, ...sides, ...outputs].map(({ queue }) => queue),
      ),
    );
    const [label = "", descr = ""] = [about.get("label")?.text, about.get("descr")?.text];
    return {
      name: name.text,
      label,
      descr,
      file: root.file,
      sources: this.sources,
      place: name.place,
      queues: [...queues],
      steps,
    };
  }

  private about(statements: readonly Statement[]): NameMap<Word> {
    const about = new NameMap<Word>();
    for (const { keyword, value } of statements.filter((each) => each.kind === "about")) {
      const first = about.claim(keyword.text, value);
      // VOR Stream's own processes repeat `type`, which only describes the process.
      if (first === undefined || /^type$/i.test(keyword.text)) continue;
      const hint = `for the statement above, write ${keyword.text}=`;
      this.diagnostics.error(
        "duplicate",
        keyword.place,
        `the process already has a ${keyword.text}, at ${lineOf(first.place)}; ${hint}`,
      );
    }
    return about;
  }

  private async addFile(file: ParsedFile, scope: Scope, trail: readonly ParsedFile[]): Promise<void> {
    this.reached.add(file);
    this.sources.push(file.file.path);
    this.isComplete &&= file.isSound;
    await this.addAll(file.statements, scope, [...trail, file]);
  }

  private async addAll(
    statements: readonly Statement[],
    scope: Scope,
    trail: readonly ParsedFile[],
  ): Promise<void> {
    for (const statement of statements) {
      if (statement.kind === "in" || statement.kind === "out")
        this.drafts.push(ioStep(statement, scope, this.diagnostics));
      else if (statement.kind === "node") this.drafts.push(nodeStep(statement, scope, this.diagnostics));
      else if (statement.kind === "subprocess") await this.addSubprocess(statement, scope, trail);
      else if (statement.kind === "sql") await this.addSql(statement, scope);
    }
  }

  private async addSql(statement: SqlStatement, scope: Scope): Promise<void> {
    // DuckDB is slow to load, and only a playpen with SQL needs it.
    const { sqlStep } = await import("./sql/step.js");
    const draft = await sqlStep(statement, scope, this.diagnostics);
    if (draft === undefined) this.isComplete = false;
    else this.drafts.push(draft);
  }

  private async addSubprocess(
    statement: SubprocessStatement,
    outer: Scope,
    trail: readonly ParsedFile[],
  ): Promise<void> {
    const { name, inputs, outputs, body } = statement;
    const options = new OptionSet(statement.options, this.diagnostics);
    for (const about of ["label", "descr"]) options.take(about);
    options.takeRest([], "a subprocess");
    const scope = outer.inner(name.text, [...outer.useAll(inputs.flat()), ...outer.useAll(outputs)]);
    const file = this.files.get(name.text);
    if (body === undefined && file !== undefined && trail.includes(file)) {
      const cycle = [...trail.slice(trail.indexOf(file)), file].map(({ stem }) => stem).join(" -> ");
      return this.refuse(name, `subprocesses go in a cycle: ${cycle}`);
    }
    const first = this.subprocesses.claim(name.text, name);
    const problem = first
      ? `the subprocess ${name.text} is already used at ${lineOf(first.place)}`
      : nameProblem("subprocess", name.text);
    if (problem !== undefined) return this.refuse(name, problem);
    if (body !== undefined) return this.addAll(body, scope, trail);
    if (file !== undefined) return this.addFile(file, scope, trail);
    return this.refuse(
      name,
      `this subprocess has no { body }, and there is no src/${name.text}.strm${didYouMean(name.text, this.files.names())}`,
    );
  }

  private refuse({ place }: Word, message: string): void {
    this.diagnostics.error("subprocess", place, message);
    this.isComplete = false;
  }
}
