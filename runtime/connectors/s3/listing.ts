import { DeleteObjectCommand, paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { SLOT, type Context, type Endpoint, type Match, type Occupant } from "../../connect/connector.js";
import { inNameOrder, matches, parsePattern } from "../../connect/files/pattern.js";
import type { Expanded } from "../../connect/params/params.js";
import { COMMIT_ORDER, type Change, type Plan, type Recovery } from "../../connect/staging/change.js";
import { PlaypenError } from "../../core/errors.js";
import { explainS3 } from "./failure.js";
import { S3Object } from "./object.js";
import { openS3Source } from "./source.js";
import { StagedObject } from "./staged-object.js";

/** The removal of an object, for the journal. */
export interface RemovalPlan extends Plan {
  readonly removes: Expanded;
  readonly server: S3Object["connection"]["server"];
}

interface Listed {
  readonly own: string;
  readonly path: Expanded;
  readonly size: number;
  readonly version: string | undefined;
}

/** The objects that a pattern matches. */
export async function findObjectSources(endpoint: Endpoint): Promise<Match[] | undefined> {
  const listed = await listObjects(endpoint, /[*?]/);
  if (listed.some(({ path }) => path.text === endpoint.path.text)) return undefined;
  return listed.map(({ own, path, size, version }) => ({
    name: own,
    shown: path.shown,
    size,
    version,
    open: () => openS3Source({ ...endpoint, path }),
  }));
}

/** The objects that are at an output's path with slots in it. */
export async function findObjectTargets(endpoint: Endpoint): Promise<Occupant[]> {
  const { run, options, table } = endpoint;
  const occupants: Occupant[] = [];
  for (const { path } of await listObjects(endpoint, new RegExp(SLOT))) {
    const object = await S3Object.at({ path, run });
    const { name, identity, target } = new StagedObject(object, run.scratch, undefined, {
      path,
      options,
      table,
    });
    occupants.push({ name, identity, target, removal: () => removal(object, path) });
  }
  return occupants;
}

/** Finds the removal of a run that stopped while publishing. */
export async function recoverRemoval(
  { removes: path, server }: RemovalPlan,
  run: Context,
): Promise<Recovery> {
  const object = await S3Object.at({ path, run });
  if (object.connection.server !== server) throw new PlaypenError(`${object.name} is on another S3 endpoint`);
  return {
    isMade: async () => (await object.current()) === undefined,
    redo: async () => removal(object, path),
  };
}

function removal({ connection, address, name }: S3Object, path: Expanded): Change {
  return {
    order: COMMIT_ORDER.object,
    appends: false,
    plan: (): RemovalPlan => ({ kind: "s3", removes: path, server: connection.server }),
    async commit(): Promise<void> {
      await connection.client
        .send(new DeleteObjectCommand(address))
        .catch((error: unknown) => Promise.reject(explainS3(`cannot remove ${name}`, error)));
    },
  };
}

async function listObjects({ path, run }: Endpoint, wildcards: RegExp): Promise<Listed[]> {
  const {
    connection,
    address: { Bucket, Key },
  } = await S3Object.at({ path, run });
  const pattern = parsePattern(Key, wildcards);
  const shown = wildcards.test(path.shown) ? parsePattern(path.shown, wildcards).folder : `${path.shown}: `;
  const found = new Map<string, Listed>();
  try {
    for await (const { Contents = [] } of paginateListObjectsV2(
      { client: connection.client },
      { Bucket, Prefix: pattern.folder + pattern.prefix },
    )) {
      for (const { Key: key = "", Size: size = 0, ETag: version } of Contents) {
        const own = key.slice(pattern.folder.length);
        if (!key.endsWith("/") && matches(pattern, own))
          found.set(own, { own, size, version, path: { text: `s3://${Bucket}/${key}`, shown: shown + own } });
      }
    }
  } catch (error) {
    throw explainS3(`cannot list ${shown}, which takes s3:ListBucket`, error);
  }
  return inNameOrder([...found.keys()]).map((own) => found.get(own) as Listed);
}
