import type { Scratch } from "../../connect/staging/scratch.js";

/** A multipart upload to S3. */
export interface OpenUpload {
  readonly id: string;
  readonly bucket: string;
  readonly key: string;
  /** The name of its object, for messages. */
  readonly name: string;
  /** Stands for the endpoint that it is on. */
  readonly server: string;
  readonly startedAt: number;
}

/** The uploads that a run has begun, and has neither completed nor aborted. */
export function openUploads(scratch: Scratch): OpenUpload[] {
  const closed = scratch.noted<string>("closed");
  return scratch.noted<OpenUpload>("upload").filter(({ id }) => !closed.includes(id));
}
