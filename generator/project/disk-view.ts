import { createHash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { attempt, fileVersion } from "../../runtime/entries/basics.js";

const CODE_FILE = /\.(?:[cm]?[jt]sx?|json)$/;
const INSTALLED = /[/\\]node_modules[/\\]/;

/** The code files and folders in a folder. */
export interface Listing {
  readonly files: string[];
  readonly directories: string[];
}

/** The questions that can be asked of a path. */
type Question = "kind" | "text" | "version" | "realPath" | "listing";

/** What was asked of the disk, and a hash of the answers. */
export interface Observations {
  readonly questions: ReadonlyArray<readonly [Question, string]>;
  readonly digest: string;
}

/**
 * The disk as it was when each path was first looked at, with some files laid over it. The bundler and the compiler
 * share one, so that a save in between cannot make them see different code.
 */
export class DiskView {
  private readonly texts = new Map<string, string | undefined>();
  /** For each folder that holds a laid-over file, the names that lead there. */
  private readonly laid = new Map<string, Set<string>>();
  private readonly hidden: ReadonlySet<string>;
  private asked: Map<string, readonly [Question, string]> | undefined;
  private readonly answers = new Map<string, unknown>();

  /** `files` are by their path from `root`. One with no text counts as gone. */
  constructor(
    readonly root: string,
    files: Iterable<readonly [string, string | undefined]> = [],
  ) {
    this.hidden = new Set(["input", "output"].map((name) => join(root, name)));
    for (const [path, text] of files) this.lay(path, text);
  }

  lay(path: string, text: string | undefined): void {
    const file = resolve(this.root, path);
    this.texts.set(file, text);
    for (let inner = file; text !== undefined && inner !== dirname(inner); inner = dirname(inner))
      this.laid.set(dirname(inner), (this.laid.get(dirname(inner)) ?? new Set()).add(inner));
  }

  kind(path: string): "file" | "folder" | undefined {
    return this.ask("kind", path, (file) => {
      if (this.texts.has(file)) return this.texts.get(file) === undefined ? undefined : "file";
      const stat = this.laid.has(file) ? undefined : attempt(() => statSync(file, { throwIfNoEntry: false }));
      return this.laid.has(file) || stat?.isDirectory() ? "folder" : stat && "file";
    });
  }

  text(path: string): string | undefined {
    return this.ask("text", path, (file) =>
      this.texts.has(file)
        ? this.texts.get(file)
        : attempt(() => new TextDecoder().decode(readFileSync(file))),
    );
  }

  /** It changes whenever the file's text does. */
  version(path: string): string | undefined {
    return this.ask("version", path, fileVersion);
  }

  realPath(path: string): string {
    return this.ask("realPath", path, (file) => attempt(() => realpathSync.native(file)) ?? file);
  }

  /** The playpen's data is left out, since it is no code and changes with every run. */
  listing(path: string): Listing {
    return this.ask("listing", path, (folder) => {
      const present = (attempt(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
      const paths = [...new Set([...present, ...(this.laid.get(folder) ?? [])])]
        .filter((each) => !this.hidden.has(each))
        .toSorted();
      const { asked } = this;
      this.asked = undefined;
      const named = (kind: string): string[] =>
        paths
          .filter((each) => this.kind(each) === kind)
          .map((each) => each.slice(folder.length).replace(/^[/\\]/, ""));
      const listing = {
        files: named("file").filter((name) => CODE_FILE.test(name)),
        directories: named("folder").filter((name) => !name.startsWith(".")),
      };
      this.asked = asked;
      return listing;
    });
  }

  /** Does some work, and notes all that it has asked. Work that depends on nothing else gives the same result while those answers hold. */
  observe<Result>(work: () => Result): { result: Result; observations: Observations } {
    const asked = (this.asked = new Map<string, readonly [Question, string]>());
    try {
      const result = work();
      const questions = [...asked.values()];
      this.asked = undefined;
      return { result, observations: { questions, digest: this.digestOf(questions) } };
    } finally {
      this.asked = undefined;
    }
  }

  stillHolds({ questions, digest }: Observations): boolean {
    return this.digestOf(questions) === digest;
  }

  private digestOf(questions: Observations["questions"]): string {
    const hash = createHash("sha256");
    for (const [question, path] of questions) {
      const answer = this[question](path);
      const text = typeof answer === "object" ? JSON.stringify(answer) : answer;
      hash.update(`${text?.length}:`).update(text ?? "");
    }
    return hash.digest("hex");
  }

  private ask<Answer>(question: Question, path: string, look: (file: string) => Answer): Answer {
    const file = resolve(this.root, path);
    const key = `${question} ${file}`;
    // Packages have megabytes of types, which take longer to read and hash than all the rest of a small run.
    if (this.asked && question === "text" && INSTALLED.test(file)) this.version(file);
    else this.asked?.set(key, [question, file]);
    if (!this.answers.has(key)) this.answers.set(key, look(file));
    return this.answers.get(key) as Answer;
  }
}
