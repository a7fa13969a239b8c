import {
  createConnection,
  DidChangeWatchedFilesNotification,
  LSPErrorCodes,
  ResponseError,
  TextDocuments,
  TextDocumentSyncKind,
  type ServerCapabilities,
  type TextDocumentPositionParams,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { describeFailure, VERSION } from "../../runtime/entries/basics.js";
import { complete } from "./completion/complete.js";
import { fixesAt } from "./fixes.js";
import { hoverText } from "./hover.js";
import { definitionsOf, referencesTo } from "./navigation.js";
import { outlineOf } from "./outline.js";
import { offsetAt, rangeOf } from "./ranges.js";
import { mentionAt, type Mention } from "./symbols.js";
import { Workspace, type Site } from "./workspace.js";

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  // A list that opens at the end of a line takes the Enter that was meant to start the next, so `,` and `;` open none.
  completionProvider: { triggerCharacters: ["(", "=", ".", '"', "'", "{"] },
  hoverProvider: true,
  definitionProvider: true,
  referencesProvider: true,
  renameProvider: { prepareProvider: true },
  documentSymbolProvider: true,
  codeActionProvider: { codeActionKinds: ["quickfix"] },
};

/** `gen lsp`: serves an editor on standard input and output, until that says to exit. */
export function serveEditor(): void {
  const connection = createConnection(process.stdin, process.stdout);
  const [documents, workspace] = [new TextDocuments(TextDocument), new Workspace(connection)];
  let canWatch = false;

  /** Answers a request about the name under the cursor, if there is one. */
  const atName =
    <Params extends TextDocumentPositionParams, Result>(
      answer: (site: Site, mention: Mention, params: Params) => Result | Promise<Result>,
    ) =>
    async (params: Params): Promise<Result | null> => {
      const site = await workspace.siteOf(params.textDocument.uri);
      const mention =
        site && mentionAt(site.file, site.analysis.schema, offsetAt(site.file, params.position));
      return site && mention ? answer(site, mention, params) : null;
    };

  connection.onInitialize(({ capabilities }) => {
    canWatch = capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration ?? false;
    return { capabilities: CAPABILITIES, serverInfo: { name: "playpen", version: VERSION } };
  });
  connection.onInitialized(() => {
    const watchers = ["**/*.strm", "**/{dictionary.csv,tables.csv,queues.lock,config.yaml}"].map(
      (globPattern) => ({ globPattern }),
    );
    // Without this, a change on the disk shows at the next keystroke.
    if (canWatch)
      connection.client.register(DidChangeWatchedFilesNotification.type, { watchers }).catch(() => {});
  });
  connection.onDidChangeWatchedFiles(({ changes }) => changes.forEach(({ uri }) => workspace.touched(uri)));
  documents.onDidChangeContent(({ document }) => workspace.changed(document));
  documents.onDidSave(({ document }) => workspace.changed(document));
  documents.onDidClose(({ document }) => workspace.closed(document.uri));

  connection.onCompletion(async ({ textDocument: { uri }, position }) => {
    const site = await workspace.siteOf(uri, true);
    const list = site ? complete(site, documents.get(uri)?.getText() ?? site.file.text, position) : null;
    workspace.typed();
    return list;
  });
  connection.onCodeAction(async ({ textDocument: { uri }, range }) => {
    const site = await workspace.siteOf(uri);
    return site ? fixesAt(site, uri, range) : null;
  });
  connection.onDocumentSymbol(async ({ textDocument: { uri } }) => {
    const site = await workspace.siteOf(uri);
    return site ? outlineOf(site) : null;
  });
  connection.onHover(
    atName((site, mention) => {
      const value = hoverText(site, mention);
      return value === undefined
        ? null
        : { contents: { kind: "markdown" as const, value }, range: rangeOf(mention.place) };
    }),
  );
  connection.onDefinition(
    atName((site, mention) =>
      definitionsOf(site, mention).map((place) => workspace.locationOf(site.playpen, place)),
    ),
  );
  connection.onReferences(
    atName((site, mention, { context }) =>
      referencesTo(site, mention)
        .filter(({ isDefinition }) => context.includeDeclaration || !isDefinition)
        .map(({ place }) => workspace.locationOf(site.playpen, place)),
    ),
  );
  connection.onPrepareRename(atName((_, { kind, place }) => (isRenamable(kind) ? rangeOf(place) : null)));
  connection.onRenameRequest(
    atName(async (site, { kind, text }, { newName }) => {
      if (!isRenamable(kind)) return null;
      try {
        // It loads ts-morph, which nothing else needs.
        const { edit, warnings } = await (
          await import("./rename.js")
        ).renameEdits(workspace, site, { kind, from: text, to: newName });
        if (warnings.length > 0)
          connection.window.showWarningMessage(`These may need the new name too:\n${warnings.join("\n")}`);
        return edit;
      } catch (error) {
        return new ResponseError<void>(LSPErrorCodes.RequestFailed, describeFailure(error));
      }
    }),
  );

  documents.listen(connection);
  connection.listen();
}

function isRenamable(kind: Mention["kind"]): kind is "field" | "table" | "node" {
  return kind === "field" || kind === "table" || kind === "node";
}
