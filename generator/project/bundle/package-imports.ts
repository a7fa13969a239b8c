import { createRequire, isBuiltin } from "node:module";
import { isAbsolute, join, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "esbuild";
import { isWithin } from "../../../runtime/entries/basics.js";
import type { DiskView } from "../disk-view.js";

/** Matches the package in an import. */
export const PACKAGE_NAME = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/;

const TYPESCRIPT = /\.[cm]?tsx?$/;

/**
 * Leaves npm packages for Node to load, since they may hold native code or look for their own files. One that exports
 * TypeScript is bundled, as is any name that `paths` in `tsconfig.json` leads elsewhere.
 */
export function packageImports(view: DiskView, bundleFolder: string): Plugin {
  return {
    name: "playpen-packages",
    setup(bundler): void {
      bundler.onResolve({ filter: /^[\w@]/ }, async ({ path, importer, resolveDir, kind, pluginData }) => {
        const name = PACKAGE_NAME.exec(path)?.[0];
        if (name === undefined || isBuiltin(path) || pluginData === "asking") return undefined;
        const found = await bundler.resolve(path, { importer, resolveDir, kind, pluginData: "asking" });
        if (found.errors.length > 0) return { path, external: true };
        const home = installedFolder(view, resolveDir, name);
        if (home === undefined || !isWithin(home, found.path) || TYPESCRIPT.test(found.path))
          return undefined;
        // A file from outside the playpen has packages of its own, which the bundle cannot find by name.
        if (home === installedFolder(view, bundleFolder, name)) return { path, external: true };
        return {
          path: kind === "require-call" ? found.path : relativeUrl(bundleFolder, found.path),
          external: true,
        };
      });
    },
  };
}

/** A file as an import from a folder, in a form that does not depend on where both are. */
export function relativeUrl(folder: string, path: string): string {
  const way = relative(folder, path);
  return isAbsolute(way) ? pathToFileURL(path).href : `./${way.split(sep).map(encodeURIComponent).join("/")}`;
}

function installedFolder(view: DiskView, from: string, name: string): string | undefined {
  const places = createRequire(join(from, "package.json")).resolve.paths(`${name}/`) ?? [];
  const folder = places.map((place) => join(place, name)).find((place) => view.kind(place) === "folder");
  return folder && view.realPath(folder);
}
