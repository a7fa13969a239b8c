// The VS Code extension. It only starts `gen lsp`, and tells it about the files that it serves.
import { join, resolve } from "node:path";
import { workspace, type ExtensionContext } from "vscode";
import { LanguageClient, TransportKind } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

/** VS Code calls this when it finds a playpen, or opens a process. */
export async function activate({ extensionPath }: ExtensionContext): Promise<void> {
  const chosen = workspace.getConfiguration("playpen").get("server", "");
  const folder =
    chosen === ""
      ? join(extensionPath, "server")
      : resolve(workspace.workspaceFolders?.[0]?.uri.fsPath ?? "", chosen);
  client = new LanguageClient(
    "playpen",
    "Playpen",
    { module: join(folder, "dist/generator/cli/main.js"), args: ["lsp"], transport: TransportKind.stdio },
    {
      documentSelector: [
        { scheme: "file", language: "strm" },
        { scheme: "file", pattern: "**/{dictionary,tables}.csv" },
      ],
      middleware: {
        // A rename reaches into TypeScript and Python, which the server reads from the disk.
        async provideRenameEdits(document, position, name, token, next) {
          const unsaved = workspace.textDocuments.filter(
            ({ isDirty, isUntitled, fileName }) =>
              isDirty && !isUntitled && /\.(?:[cm]?[jt]sx?|py|json|lock)$/.test(fileName),
          );
          if (unsaved[0] !== undefined)
            throw new Error(`Save ${workspace.asRelativePath(unsaved[0].uri)} first`);
          return next(document, position, name, token);
        },
      },
    },
  );
  await client.start();
}

/** VS Code calls this when the window closes. */
export async function deactivate(): Promise<void> {
  await client?.stop();
}
