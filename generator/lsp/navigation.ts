import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Place } from "../compiler/diagnostics.js";
import { paths } from "../compiler/emit/names.js";
import { nameKey } from "../compiler/name-map.js";
import type { StepDef } from "../compiler/process/model.js";
import { isSameName, mentionsIn, type Mention } from "./symbols.js";
import type { Site } from "./workspace.js";

/** Where a name is defined. For a node that is its code, and for an input its file. */
export function definitionsOf(site: Site, mention: Mention): Array<Place | string> {
  const [{ kind, text }, { schema, files }] = [mention, site.analysis];
  const isThere = (path: string): boolean => existsSync(join(site.playpen.root, path));
  if (kind === "field" || kind === "table")
    return [(kind === "field" ? schema.fields : schema.tables).get(text)?.place ?? []].flat();
  if (kind === "file")
    return ["input", ""]
      .flatMap((folder) => [text, `${text}.csv`].map((name) => join(folder, name)))
      .filter(isThere)
      .slice(0, 1);
  if (kind === "subprocess")
    return [...files.keys()].filter((path) => nameKey(path) === nameKey(`src/${text}.strm`));
  if (kind === "node") {
    const isPython = stepsAround(site).some(
      (step) => step.kind === "python" && nameKey(step.name) === nameKey(text),
    );
    return [isPython ? paths.pythonStub(text) : paths.nodeStub(text)].filter(isThere);
  }
  return sentAround(site, kind)
    .filter((word) => nameKey(word.text) === nameKey(text))
    .map(({ place }) => place);
}

/** The signals, or else the facts, that the processes of a file send. */
export function sentAround(site: Site, kind: Mention["kind"]): StepDef["setsig"] {
  return stepsAround(site).flatMap(({ setsig, setdyn }) => (kind === "signal" ? setsig : setdyn));
}

function stepsAround({ analysis: { processes }, file }: Site): StepDef[] {
  return processes.filter(({ sources }) => sources.includes(file.path)).flatMap(({ steps }) => steps);
}

/** Every mention of a name in the schema files and the processes. A signal or a fact is known only within its process. */
export function referencesTo(
  { analysis: { files, schema, processes }, file }: Site,
  mention: Mention,
): Mention[] {
  const near = new Set([
    file.path,
    ...processes.flatMap(({ sources }) => (sources.includes(file.path) ? sources : [])),
  ]);
  return [...files.values()]
    .filter(({ path }) => near.has(path) || (mention.kind !== "signal" && mention.kind !== "fact"))
    .flatMap((each) => mentionsIn(each, schema))
    .filter((each) => isSameName(each, mention));
}
