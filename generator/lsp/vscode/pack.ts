// Packs the VS Code extension, with the built server in it. DuckDB and the type checker are native code, so it is for this platform.
import { createWriteStream, existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { buildSync } from "esbuild";
import { ZipFile } from "yazl";
import { z } from "zod";

/** What `gen lsp` loads besides its own files. */
const NEEDED = [
  "vscode-languageserver",
  "vscode-languageserver-textdocument",
  "csv-parse",
  "yaml",
  "handlebars",
  "@duckdb/node-bindings",
  "ts-morph",
  "typescript",
  "@types/node",
];

const Manifest = z.looseObject({ name: z.string(), publisher: z.string(), displayName: z.string() });
const Versions = z.record(z.string(), z.string()).optional();
const Package = z.object({ version: z.string(), dependencies: Versions, optionalDependencies: Versions });

const here = import.meta.dirname;
const root = join(here, "../../..");
const readJson = (path: string): unknown => JSON.parse(readFileSync(path, "utf8"));
const manifest = {
  ...Manifest.parse(readJson(join(here, "manifest.json"))),
  version: Package.parse(readJson(join(root, "package.json"))).version,
};
const platform = `${process.platform}-${process.arch}`;
const target = process.argv[2] ?? `playpen-${manifest.version}-${platform}.vsix`;

const folders = new Set([join(root, "dist")]);
function addPackage(name: string, from: string): void {
  const folder = [from, root]
    .map((parent) => join(parent, "node_modules", name))
    .find((path) => existsSync(path));
  if (folder === undefined || folders.has(folder)) return;
  folders.add(folder);
  const { dependencies, optionalDependencies } = Package.parse(readJson(join(folder, "package.json")));
  for (const each of Object.keys({ ...dependencies, ...optionalDependencies })) addPackage(each, folder);
}
for (const name of NEEDED) addPackage(name, root);

const zip = new ZipFile();
const addText = (text: string, path: string): void => zip.addBuffer(Buffer.from(text), path);
const files = [...folders]
  .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
  .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));
for (const path of new Set([join(root, "package.json"), ...files]))
  zip.addFile(path, `extension/server/${relative(root, path).replaceAll("\\", "/")}`, {
    compressionLevel: 1,
  });
for (const name of ["grammar.json", "language.json"]) zip.addFile(join(here, name), `extension/${name}`);
zip.addFile(join(root, "LICENSE"), "extension/LICENSE");
const { outputFiles } = buildSync({
  entryPoints: [join(here, "extension.ts")],
  bundle: true,
  platform: "node",
  external: ["vscode"],
  write: false,
});
for (const { text } of outputFiles) addText(text, "extension/extension.cjs");
addText(JSON.stringify(manifest, undefined, 2), "extension/package.json");
addText(
  `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="${manifest.name}" Version="${manifest.version}" Publisher="${manifest.publisher}" TargetPlatform="${platform}"/>
    <DisplayName>${manifest.displayName}</DisplayName>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/></Assets>
</PackageManifest>`,
  "extension.vsixmanifest",
);
addText(
  `<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension=".json" ContentType="application/json"/><Default Extension=".vsixmanifest" ContentType="text/xml"/></Types>`,
  "[Content_Types].xml",
);
zip.end();
await pipeline(zip.outputStream, createWriteStream(target));
console.log(`Wrote ${target}`);
