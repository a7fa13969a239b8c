import type { TraceTest } from "../../runtime/entries/basics.js";
import type { Sources } from "../compiler/sources.js";
import type { DiskView } from "../project/disk-view.js";
import type { Prepared } from "./prepared.js";

/** A process that has been generated, and the disk as its build is to see it. */
export interface Generated {
  readonly prepared: Prepared;
  readonly view: DiskView;
  readonly sources: Sources;
  /** For a trace, its compiled test. */
  readonly trace?: TraceTest | undefined;
}

/** That, or else why it could not be generated, with its name if that is known. */
export type Preparation = Generated | { readonly failure: unknown; readonly process: string | undefined };
