import { spawnSync } from "node:child_process";
import { delimiter } from "node:path";
import { testIf } from "./needs.js";

/** A PATH whose `python3` has the libraries for data frames, if PLAYPEN_TEST_FRAMES names its folder or the usual one has them. */
export const FRAMES_PATH = [process.env.PLAYPEN_TEST_FRAMES ?? [], process.env.PATH].flat().join(delimiter);

const LOOK = "import importlib.util as u; assert all(map(u.find_spec, ['pyarrow', 'pandas', 'polars']))";
const isThere = spawnSync("python3", ["-c", LOOK], { env: { PATH: FRAMES_PATH } }).status === 0;
const install = "pip install pyarrow pandas polars";
if (!isThere && process.env.PLAYPEN_TEST_NO_SKIP) throw new Error(`python3 lacks a library: ${install}`);

export const testWithFrames = testIf(isThere, `python3 lacks a library; run: ${install}`);
