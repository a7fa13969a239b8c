// An editor, as `gen lsp` sees one.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMessageConnection } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { GEN, type Playpen } from "./playpen.js";

/** Where the cursor is, in a text that is typed. */
export const CURSOR = "‸";

export class Editor {
  readonly messages: string[] = [];
  stderr = "";

  private readonly documents = new Map<string, TextDocument>();
  private readonly diagnostics = new Map();
  private readonly child;
  private readonly connection;
  private heard = () => {};

  constructor(
    private readonly pen: Playpen,
    gen = GEN,
  ) {
    this.child = pen.spawn(process.execPath, [gen, "lsp", "--stdio"]).child;
    this.child.stderr.on("data", (chunk) => (this.stderr += chunk));
    this.connection = createMessageConnection(this.child.stdout, this.child.stdin);
    this.connection.onNotification("textDocument/publishDiagnostics", (params) => {
      this.diagnostics.set(params.uri, params);
      this.heard();
    });
    this.connection.onRequest("window/showMessageRequest", ({ message }) => void this.messages.push(message));
    this.connection.onClose(() => this.connection.dispose());
    this.connection.listen();
  }

  static async start(pen: Playpen, gen?: string) {
    const editor = new Editor(pen, gen);
    await editor.connection.sendRequest("initialize", {
      processId: process.pid,
      rootUri: null,
      capabilities: {},
    });
    await editor.connection.sendNotification("initialized", {});
    return editor;
  }

  /** Gives the server's exit status. */
  async stop() {
    const ended = new Promise((resolve) => this.child.on("exit", resolve));
    await this.connection.sendRequest("shutdown");
    await this.connection.sendNotification("exit");
    return ended.finally(() => this.connection.dispose());
  }

  uri(path: string) {
    return pathToFileURL(path.startsWith("/") ? path : this.pen.path(path)).href;
  }

  /** Opens a file, or gives it other text, and saves nothing. Gives the parameters of a request at the cursor. */
  type(path: string, typed = this.pen.read(path)) {
    const [uri, text] = [this.uri(path), typed.replace(CURSOR, "")];
    const version = (this.documents.get(uri)?.version ?? 0) + 1;
    const document = TextDocument.create(uri, "", version, text);
    this.documents.set(uri, document);
    if (version === 1)
      this.notify("textDocument/didOpen", { textDocument: { uri, languageId: "", version, text } });
    else
      this.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
    return { textDocument: { uri }, position: document.positionAt(typed.indexOf(CURSOR)) };
  }

  /** Types some text at an offset of an open file, as an editor sends a keystroke. */
  press(path: string, offset: number, text: string) {
    const document = this.documents.get(this.uri(path)) as TextDocument;
    const [start, { uri }] = [document.positionAt(offset), document];
    const contentChanges = [{ range: { start, end: start }, text }];
    TextDocument.update(document, contentChanges, document.version + 1);
    this.notify("textDocument/didChange", {
      textDocument: { uri, version: document.version },
      contentChanges,
    });
    return { textDocument: { uri }, position: document.positionAt(offset + text.length) };
  }

  close(path: string) {
    this.documents.delete(this.uri(path));
    this.notify("textDocument/didClose", { textDocument: { uri: this.uri(path) } });
  }

  notify(method: string, params: object) {
    void this.connection.sendNotification(method, params);
  }

  ask(method: string, params: object) {
    return this.connection.sendRequest(`textDocument/${method}`, params);
  }

  /** The diagnostics of a file's newest text, once there are as many as are wanted. */
  async problems(path: string, wanted?: number) {
    const uri = this.uri(path);
    for (const deadline = Date.now() + 20_000; ;) {
      const { version, diagnostics } = this.diagnostics.get(uri) ?? {};
      if (
        diagnostics &&
        version === this.documents.get(uri)?.version &&
        diagnostics.length === (wanted ?? diagnostics.length)
      )
        return diagnostics;
      if (Date.now() > deadline || this.child.exitCode !== null)
        throw new Error(`gave up waiting for ${path}: ${JSON.stringify(diagnostics)} ${this.stderr}`);
      await new Promise<void>((resolve) => {
        this.heard = resolve;
        setTimeout(resolve, 200);
      });
    }
  }

  /** The text in a range of a file. */
  textAt(uri: string, range?) {
    return this.documentAt(uri).getText(range);
  }

  /** A location as `path:line text`. */
  show({ uri, range }) {
    return `${relative(this.pen.root, fileURLToPath(uri))}:${range.start.line + 1} ${this.textAt(uri, range)}`.trim();
  }

  /** Makes the changes of a workspace edit, and saves them. */
  apply({ changes = {}, documentChanges = [] }) {
    const edits = Object.entries(changes).map(([uri, each]) => ({ textDocument: { uri }, edits: each }));
    for (const change of [...edits, ...documentChanges]) {
      const path = fileURLToPath(change.newUri ?? change.uri ?? change.textDocument.uri);
      mkdirSync(dirname(path), { recursive: true });
      if (change.kind === "rename") renameSync(fileURLToPath(change.oldUri), path);
      else
        writeFileSync(
          path,
          change.kind === "create"
            ? ""
            : TextDocument.applyEdits(this.documentAt(change.textDocument.uri), change.edits),
        );
    }
  }

  private documentAt(uri: string) {
    return (
      this.documents.get(uri) ??
      TextDocument.create(uri, "", 0, this.pen.read(relative(this.pen.root, fileURLToPath(uri))))
    );
  }
}
