// The commands and their options. Loading it runs the one that the arguments name.
import { Argument, Command, CommanderError, Option } from "commander";
import { describeFailure, reasonOf, VERSION } from "../../runtime/entries/basics.js";
import { UsageError } from "../api/usage-error.js";
import type { Renaming } from "../tools/rename/plan.js";
import type { CheckArguments } from "./check.js";
import type { DiffArguments } from "./diff.js";
import type { InferArguments } from "./infer.js";
import type { LoadArguments } from "./load.js";
import { beQuiet, printFailure, printJson } from "./print.js";
import type { RunArguments } from "./run.js";
import type { WorkerArguments } from "./worker.js";

// Until the arguments have been parsed, which may fail.
let wantsJson = process.argv.includes("--json");

const program = new Command("gen")
  .description("Generates typed queues from two CSV files, and runs processes over them.")
  .version(VERSION)
  .option("-C <dir>", "act as if started in this folder")
  .option("-q, --quiet", "print no progress and no summary")
  .addHelpText("after", "\nExample:\n  gen new risk && cd risk && gen run example")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Run with --help to see the usage.")
  .exitOverride()
  .hook("preAction", (_, chosen) => {
    const { C, quiet } = program.opts<{ C?: string; quiet?: boolean }>();
    wantsJson = chosen.opts().json === true;
    if (quiet || wantsJson) beQuiet();
    enter(C);
  });

function enter(folder: string | undefined): void {
  try {
    if (folder !== undefined) process.chdir(folder);
  } catch (error) {
    throw new UsageError(`-C ${folder}: ${reasonOf(error)}`);
  }
}

function command(usage: string, summary: string, example: string, parent = program): Command {
  return parent.command(usage).description(summary).addHelpText("after", `\nExample:\n  ${example}`);
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

function exitWith(status: number): void {
  process.exitCode = status;
}

// Each command is loaded only when it is called, which keeps the others quick to start.

command(
  "new <dir>",
  "make a playpen with an example that runs at once",
  "gen new risk && cd risk && gen run example",
)
  .option("--empty", "leave the example out")
  .action(async (folder: string, options: { empty?: boolean }) =>
    exitWith(await (await import("./new.js")).newCommand(folder, options)),
  );

command("init", "add the two schema files to the project in this folder", "gen init").action(async () =>
  exitWith((await import("./new.js")).initCommand()),
);

command("schema", "print the resolved tables and fields as JSON", "gen schema").action(async () =>
  exitWith(await (await import("./schema.js")).schemaCommand()),
);

command("queues", "generate queues, processes, node bases and missing stubs", "gen queues")
  .option("--watch", "generate again on each save")
  .action(async ({ watch }: { watch?: boolean }) =>
    exitWith(
      await (watch
        ? (await import("./watch.js")).watchCommand()
        : (await import("./queues.js")).queuesCommand()),
    ),
  );

command("watch", "generate again on each save", "gen watch").action(async () =>
  exitWith(await (await import("./watch.js")).watchCommand()),
);

command(
  "run <process>",
  "generate what is stale, check the types, and run a process",
  "gen run example --name march --var month=2025-03",
)
  .option("--name <name>", "the run's folder under output/ (default: the process's name)")
  .option("--var <name=value>", "set the parameter var.<name>; may be repeated", collect)
  .option("--options <file>", "job options to lay over input/joboptions.json")
  .option("--exec-when <flags>", "turn on the outputs with these exec_when flags", collect)
  .option("--broker <url>", "send the nodes that system.nodes places to workers, over NATS")
  .option("--connection <path>", "the broker's login in the secret store")
  .option("--trace <test>", "show the rows that pass a where test at each step, and publish nothing")
  .option("--resume", "publish the outputs of a run that has failed while publishing, and run no node")
  .option("--json", "print the run's record in place of its summary")
  .option("--watch", "run again on each save in src/ or input/")
  .option("--no-check", "do not check the types of the nodes' code first")
  .action(async (name: string, options: RunArguments) =>
    exitWith(await (await import("./run.js")).runCommand(name, options)),
  );

command(
  "verify <run>",
  "say whether a run's inputs, outputs and code still match its record",
  "gen verify march",
)
  .option("--json", "print the result as JSON")
  .action(async (name: string, options: { json?: boolean }) =>
    exitWith(await (await import("./verify.js")).verifyCommand(name, options)),
  );

command(
  "diff <a> <b> [option=value...]",
  "compare two files, or the outputs of two runs",
  "gen diff march april --key loan_id --tolerance 0.01",
)
  .option(
    "--key <fields>",
    "the columns that tell which rows belong together (default: the table's key)",
    collect,
  )
  .option("--ignore <fields>", "columns to leave out, such as the date of the run", collect)
  .option("--tolerance <number>", "the largest difference of two numbers that is no change")
  .option("--out <file>", "write every difference to this file")
  .option("--options <file>", "job options to take system.memory from")
  .option("--json", "print the result as JSON")
  .action(async (a: string, b: string, pairs: string[], options: DiffArguments) =>
    exitWith(await (await import("./diff.js")).diffCommand([a, b], pairs, options)),
  );

command(
  "check",
  "look for mistakes, type errors and stale generated files, and change nothing",
  "gen check --strict",
)
  .option("--strict", "fail on warnings too")
  .option("--against <ref>", "also fail on each change since a git ref that breaks old bytes or old readers")
  .option("--json", "print the result as JSON")
  .action(async (options: CheckArguments) =>
    exitWith(await (await import("./check.js")).checkCommand(options)),
  );

command(
  "test [word...]",
  "run the playpen's *.test.ts files, or those with a word in their path",
  "gen test score",
)
  .option("--no-check", "do not check the types of the tests and their nodes first")
  .action(async (words: string[], options: { check: boolean }) =>
    exitWith(await (await import("./test.js")).testCommand(words, options)),
  );

command(
  "rename",
  "rename a field, a table or a node in the CSVs, the processes and your code",
  "gen rename field balance exposure --dry-run",
)
  .addArgument(new Argument("<kind>", "what to rename").choices(["field", "table", "node"]))
  .argument("<old>", "its name now")
  .argument("<new>", "its new name")
  .option("--dry-run", "show the changes, and make none")
  .option("--force", "rename a field even where a row may reach a use that cannot be followed")
  .action(
    async (
      kind: Renaming["kind"],
      from: string,
      to: string,
      options: { dryRun?: boolean; force?: boolean },
    ) => exitWith(await (await import("./rename.js")).renameCommand({ kind, from, to }, options)),
  );

command(
  "doc",
  "write docs/index.html, which draws each process with its tables and fields",
  "gen doc",
).action(async () => exitWith(await (await import("./doc.js")).docCommand()));

command("lsp", "serve an editor, on standard input and output", "gen lsp")
  // Editors add these by themselves.
  .addOption(new Option("--stdio").hideHelp())
  .addOption(new Option("--clientProcessId <id>").hideHelp())
  .action(async () => (await import("../lsp/server.js")).serveEditor());

command(
  "worker",
  "serve nodes for runs on other machines",
  "gen worker --broker nats://broker.example.com:4222 --as big",
)
  .requiredOption("--broker <url>", "the NATS server")
  .option("--connection <path>", "the broker's login in the secret store")
  .option("--as <alias>", "the name under which system.nodes places nodes here", "default")
  .option("--threads <number>", "the most instances of one node (default: one for each core)")
  .action(async (options: WorkerArguments) =>
    exitWith(await (await import("./worker.js")).workerCommand(options)),
  );

/** Adds the options that name a database. */
function withDatabase(base: Command): Command {
  return base
    .option("--db <kind>", "pg, mssql or duckdb; or a file format, to override the ending")
    .option("--connection <path>", "the login's path in the secret store")
    .option("--file <path>", "the DuckDB file");
}

withDatabase(
  command(
    "infer <source> [option=value...]",
    "print the dictionary and table rows that a file, object or table needs",
    "gen infer loans.xlsx sheet=March --table loans --write",
  ),
)
  .option("--table <name>", "the table's name (default: the source's)")
  .option("--write", "add the rows to the playpen")
  .action(async (source: string, pairs: string[], options: InferArguments) =>
    exitWith(await (await import("./infer.js")).inferCommand(source, pairs, options)),
  );

withDatabase(
  command(
    "load <source...>",
    "load files or folders into database tables, or run a job file",
    "gen load exports --ext csv,xlsx --mode append --move-to done",
  ),
)
  .option("--schema <name>", "the schema of the tables")
  .option("--table <name>", "one table for all the files (default: one named after each)")
  .addOption(
    new Option("--mode <mode>", "what to do with a table that exists").choices(["append", "replace"]),
  )
  .addOption(
    new Option("--on-change <mode>", "what to do with the rows of the last file of the same name").choices([
      "append",
      "replace",
    ]),
  )
  .option("--widen-to-text", "let a stored column become text if a file has other values for it")
  .option("--ext <endings>", "in a folder, only files with these endings")
  .option("--like <pattern>", "in a folder, only files whose names match this SQL LIKE pattern")
  .option("--move-to <dir>", "where to move files that have loaded")
  .option("--json", "print the result as JSON")
  .action(async (sources: string[], options: LoadArguments) =>
    exitWith(await (await import("./load.js")).loadCommand(sources, options)),
  );

const secret = command(
  "secret",
  "keep database logins in the local store, or in Vault if VAULT_ADDR is set",
  "gen secret list",
);
const secrets = (): Promise<typeof import("./secret.js")> => import("./secret.js");

command(
  "set <path> <key=value...>",
  "store a login, and ask for its password",
  "gen secret set risk/pg host=db.example.com port=5432 database=risk user=etl",
  secret,
)
  .option("--password-stdin", "read the password from standard input")
  .action(async (path: string, pairs: string[], options: { passwordStdin?: boolean }) =>
    exitWith(await (await secrets()).setSecret(path, pairs, options)),
  );

command("list [prefix]", "list the paths of secrets", "gen secret list risk", secret).action(
  async (prefix: string | undefined) => exitWith(await (await secrets()).listSecrets(prefix)),
);

command("rm <path>", "remove a secret", "gen secret rm risk/pg", secret).action(async (path: string) =>
  exitWith(await (await secrets()).removeSecret(path)),
);

// `gen … | head` closes the pipe early, which is no reason to fail the work.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  const isUsage = error instanceof CommanderError;
  exitWith(isUsage ? (error.exitCode === 0 ? 0 : 2) : printFailure(error));
  if (wantsJson && process.exitCode !== 0)
    printJson({
      status: "failed",
      error: isUsage ? error.message.replace(/^error: /, "") : describeFailure(error),
    });
}
