import * as z from "zod";
import { oneOf } from "../../connect/options.js";

/** The options of an S3 output, beyond those of its format. */
export const s3WriteOptions = z.object({ mode: oneOf("replace", "append").default("replace") });
